"""The messages in an mbox, a Maildir, a folder of files, one file or standard input."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from io import BufferedReader, BytesIO
from pathlib import Path

from unbraid.core.errors import InputError
from unbraid.io.compression import compression_of, uncompressed_name
from unbraid.io.input_file import InputFile, PathLike

# Of a larger message only the start is read.
MAX_MESSAGE_BYTES = 1 << 26

# A line of text may begin with `From ` too. The one that opens a message has a date, or else
# stands between a blank line and a header.
_SEPARATOR = re.compile(
    rb"\n(?=From [^\n]{0,300}[A-Z][a-z]{2} +\d\d? +\d\d?:\d\d)"
    rb"|\n\r?\n(?=From \S{1,300}(?: [^\n]{0,40}\d:\d\d[^\n]{0,40})?\r?\n[A-Z][\w-]{1,40}:)"
)
_LONGEST_SEPARATOR = 500
_QUOTED_FROM = re.compile(rb"\n>(>*From )")
_HEAD_BYTES = 64
_MBOX = re.compile(rb"(?:\xef\xbb\xbf)?\s*From [^:]")
_MBOX_WITH_HEADER = re.compile(_MBOX.pattern + rb".{0,300}\d:\d\d.*\n[A-Z][\w-]{1,40}:")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".pst")
_ARCHIVES = {
    b"PK\x03\x04": "a zip archive",
    b"!BDN": "an Outlook PST",
    b"\xd0\xcf\x11\xe0": "an Outlook message",
}
# What mail programs keep beside the messages.
_NOT_MAIL = re.compile(
    r"\..*|dovecot[-.].*|courier.*|maildir(folder|size)|subscriptions|cmds|.*\.msf|Thumbs\.db"
)


class Mailbox:
    """Iterate, as often as needed, for each message's place and bytes."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self._path, self._encoding = Path(path), encoding
        self._file = None if self._path.is_dir() else InputFile(path, encoding)
        self._paths = [] if self._file else list(_files_under(self._path))

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        if self._file:
            yield from messages_in(self._file)
        for path in self._paths:
            with path.open("rb") as stream:
                head = stream.read(_HEAD_BYTES)
                is_mbox = _MBOX.match(head) and not _is_eml(path)
                if is_mbox or self._encoding or _is_packed(path, head):
                    yield from messages_in(InputFile(path, self._encoding))
                else:  # Whatever else it holds, a file is one message.
                    rest = min(path.stat().st_size, MAX_MESSAGE_BYTES)
                    yield _printable(str(path)), head + stream.read(rest)

    @property
    def paths(self) -> list[Path]:
        return self._paths or [self._path]


def mail_format(file: InputFile, stated: str | None = None) -> str | None:
    """`mbox` or `eml` if the user, the file's name or plainly its first lines say so."""
    if stated:
        return stated.lower() if stated.lower() in ("mbox", "eml") else None
    if _is_eml(file.path):
        return "eml"
    return "mbox" if _MBOX_WITH_HEADER.match(file.head) else None


def _is_eml(path: Path | None) -> bool:
    return path is not None and uncompressed_name(path).suffix.lower() == ".eml"


def _is_packed(path: Path, head: bytes) -> bool:
    """By its name; or in a Maildir, where servers compress messages in place, by its bytes."""
    if path.parent.name in ("cur", "new") and ",S=" in path.name:
        return compression_of(BufferedReader(BytesIO(head))) is not None
    return uncompressed_name(path) != path or path.suffix.lower() in _ARCHIVE_SUFFIXES


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _files_under(folder: Path) -> Iterator[Path]:
    """In the order of their names, numbers by value. Hidden folders are a Maildir's others."""
    entries = sorted(
        os.scandir(folder), key=lambda e: re.sub(r"\d+", lambda n: n[0].zfill(20), e.name)
    )
    is_maildir = {"cur", "new"} <= {entry.name for entry in entries}
    for entry in entries:
        if _NOT_MAIL.fullmatch(entry.name) or (is_maildir and entry.name == "tmp"):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _files_under(Path(entry.path))
        elif entry.is_file():
            yield Path(entry.path)


def messages_in(file: InputFile) -> Iterator[tuple[str, bytes]]:
    """Each message's place and bytes, in an mbox or a file that is one message."""
    kinds = [kind for magic, kind in _ARCHIVES.items() if file.head.startswith(magic)]
    if kinds or file.head[257:262] == b"ustar":
        kind = kinds[0] if kinds else "a tar archive"
        raise InputError(f"{file.name} is {kind}; unpack or export it as .eml files or an mbox.")
    name = _printable(file.name)
    if _is_eml(file.path) or not _MBOX.match(file.head):
        data = bytearray()
        for chunk in file.chunks():
            data += chunk
            if len(data) >= MAX_MESSAGE_BYTES:
                break
        if data.strip():
            yield name, bytes(data)
        return
    pieces = (piece for piece in _cut(file.chunks()) if _MBOX.match(piece))
    for number, piece in enumerate(pieces, 1):
        yield f"{name}#{number}", _QUOTED_FROM.sub(rb"\n\1", piece.lstrip())


def _cut(chunks: Iterator[bytes]) -> Iterator[bytes]:
    held, searched = bytearray(), 0
    for chunk in chunks:
        held += chunk
        start = 0
        for end in [match.end() for match in _SEPARATOR.finditer(held, searched)]:
            yield bytes(held[start:end])
            start = end
        del held[:start]
        del held[MAX_MESSAGE_BYTES:-_LONGEST_SEPARATOR]
        searched = max(len(held) - _LONGEST_SEPARATOR, 0)
    yield bytes(held)
