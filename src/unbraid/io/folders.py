"""Files that are one document each: plain text, or the visible text of HTML."""

from __future__ import annotations

import codecs
import mimetypes
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl

from unbraid.core.arrays import Bools
from unbraid.core.errors import InputError, LimitError
from unbraid.core.progress import Progress, silent
from unbraid.io.compression import uncompressed_name
from unbraid.io.html import visible_text
from unbraid.io.input_file import InputFile
from unbraid.io.table import Block, Copier, Table
from unbraid.io.text_table import wrong_encoding

MAX_DOCUMENT_BYTES = 16 << 20

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_HTML_START = re.compile(r"\s*<(?:!doctype html|html[\s>])", re.IGNORECASE)
_CHARSET = re.compile(rb"<meta[^>]{0,200}charset\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_HEAD_BYTES, _SMALL_FILE_BYTES = 8192, 1 << 17
_FILES_PER_BLOCK = 32


def files_under(folder: Path) -> list[Path]:
    """In order of their paths. Hidden names are left out, and links to folders not followed."""
    found = []
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith(".")]
    for entry in sorted(visible, key=lambda entry: entry.name):
        if entry.is_dir(follow_symlinks=False):
            found += files_under(folder / entry.name)
        elif entry.is_file(follow_symlinks=False) or Path(entry).is_file():
            found.append(folder / entry.name)
    return found


def is_html_name(path: Path) -> bool:
    return uncompressed_name(path).suffix.lower() in _HTML_SUFFIXES


def shown(path: Path) -> str:
    """A path as valid text, whatever bytes its name holds."""
    return os.fsencode(path).decode(errors="backslashreplace")


def read_document(path: Path, encoding: str | None = None) -> str | None:
    """None for a file that is not text, and for a page that shows none."""
    kind = mimetypes.guess_type(uncompressed_name(path).name)[0] or ""
    if kind.startswith(("application/pdf", "image/")):
        return None
    data = _contents(path, None)
    text = None if data is None else _decoded(data)
    # Few folders are in one encoding throughout, and other text is hardly ever valid UTF-8.
    if encoding and (text is None or text.isascii()):
        data = _contents(path, encoding)
        text = None if data is None else _decoded(data)
    if data is None:
        return None
    if text is None:
        raise wrong_encoding(str(path))
    if is_html_name(path) or _HTML_START.match(text):
        return visible_text(text).strip() or None
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")


def _contents(path: Path, encoding: str | None) -> bytearray | None:
    """None for a binary file."""
    if not encoding and path.stat().st_size <= _SMALL_FILE_BYTES:
        # Most files are small and plain, and take longer to open as an input than to read.
        data = bytearray(path.read_bytes())
        if b"\0" not in data and _decoded(data) is not None:
            return data
    file, data = InputFile(path, encoding), bytearray()
    if b"\0" in file.head[:_HEAD_BYTES]:
        return None
    for chunk in file.chunks():
        data += chunk
        if len(data) > MAX_DOCUMENT_BYTES:
            raise LimitError(
                f"{path} is over {MAX_DOCUMENT_BYTES >> 20} MB, too long for one document; cut it"
                " up, or pass --format lines to compare lines."
            )
    return data


def _decoded(data: bytearray) -> str | None:
    """As UTF-8, or else in the charset that a page declares."""
    with suppress(UnicodeError):
        return data.decode("utf-8-sig")
    declared = _CHARSET.search(data[:_HEAD_BYTES])
    with suppress(LookupError, UnicodeError):
        name = codecs.lookup(declared[1].decode() if declared else "").name
        # Browsers read both of these labels as Windows-1252.
        text = data.decode("cp1252" if name in ("iso8859-1", "ascii") else name)
        text.encode()  # Some codecs can yield half a surrogate pair.
        return text
    return None


class _FileBlock(Block):
    def __init__(self, table: DocumentFiles, paths: Sequence[Path]) -> None:
        self.table, self.paths = table, paths

    def __len__(self) -> int:
        return len(self.paths)

    def frame(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return pl.DataFrame([self.column(name) for name in columns or self.table.columns])

    def column(self, name: str) -> pl.Series:
        if name == "path":
            return pl.Series(name, map(shown, self.paths), pl.String)
        return pl.Series(name, map(self.table.text_of, self.paths), pl.String)

    def place(self, row: int) -> str:
        return str(self.paths[row])


class DocumentFiles(Table):
    """One row for each file, with its `path` and its `text`.

    Args:
        home: The folder that relative paths start from.
        root: A folder that holds them all. Copies keep their paths below it.

    Attributes:
        unread: Why some files have no text. One such file does not stop the rest of a folder.
    """

    format = "documents"

    def __init__(self, paths: Sequence[Path], home: Path, root: Path, encoding: str | None) -> None:
        self.paths, self.home, self.root, self.encoding = paths, home, root, encoding
        self.name, self.columns, self.details = str(root), ["path", "text"], {}
        self.unread: dict[Path, str] = {}

    def text_of(self, path: Path) -> str | None:
        try:
            return read_document(self.home / path, self.encoding)
        except InputError as error:
            self.unread[path] = str(error)
            return None

    def blocks(self, progress: Progress = silent, stage: str = "Reading") -> Iterator[Block]:
        for start in range(0, len(self.paths), _FILES_PER_BLOCK):
            progress(stage, start, len(self.paths))
            yield _FileBlock(self, self.paths[start : start + _FILES_PER_BLOCK])

    @contextmanager
    def copier(self, path: Path) -> Iterator[Copier]:
        """`path` is a folder."""

        def copy(block: Block, chosen: Bools) -> None:
            assert isinstance(block, _FileBlock)
            for row in np.flatnonzero(chosen).tolist():
                source = self.home / block.paths[row]
                shutil.copy2(source, place_for(source, self.root, path))

        yield copy


def root_of(inputs: Sequence[Path]) -> Path:
    """The deepest folder that holds all these files and folders."""
    folders = [_tidy(path) if path.is_dir() else _tidy(path).parent for path in inputs]
    try:
        return Path(os.path.commonpath(folders))
    except ValueError:
        raise InputError("The inputs are on different drives; put them on one.") from None


def name_under(root: Path, path: Path) -> Path:
    return _tidy(path).relative_to(root)


def place_for(source: Path, root: Path, folder: Path) -> Path:
    """Where in `folder` the counterpart of a file under `root` goes. Its parent is made."""
    target = folder / name_under(root, source)
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def _tidy(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
