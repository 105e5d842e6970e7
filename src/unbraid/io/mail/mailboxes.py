"""The messages in an mbox, a Maildir, a folder of files, one file or standard input."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from io import BufferedReader, BytesIO
from pathlib import Path

from unbraid.core.errors import InputError
from unbraid.io.compression import compression_of, uncompressed_name
from unbraid.io.input_file import InputFile, PathLike
from unbraid.io.mail.mbox import MAX_MESSAGE_BYTES, begins_mbox, is_plainly_mbox, split_mbox

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".pst")
_ARCHIVES = {
    b"PK\x03\x04": "a zip archive",
    b"!BDN": "an Outlook PST",
    b"\xd0\xcf\x11\xe0": "an Outlook message",
}
# What mail programs keep beside the messages.
_NOT_MAIL = re.compile(
    r"\..*|dovecot[-.].*|courier.*|maildir(folder|size)|subscriptions|cmds|.*\.msf|Thumbs\.db"
    r"|desktop\.ini|msgFilterRules\.dat|popstate\.dat|table_of_contents"
)
_NUMBER = re.compile(r"\d+")
# Most messages are smaller, and are read with one call.
_FIRST_READ = 1 << 16


class Mailbox:
    """Iterate, as often as needed, for each message's place and bytes.

    Attributes:
        members: The files below a folder.
    """

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self._path, self._encoding = Path(path), encoding
        self._file = None if self._path.is_dir() else InputFile(path, encoding)
        self.members = [] if self._file else list(_files_under(str(self._path)))

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        if self._file:
            yield from messages_in(self._file)
        for name in self.members:
            yield from self._messages_of_member(name)

    def _messages_of_member(self, name: str) -> Iterable[tuple[str, bytes]]:
        """Whatever else it holds, a file in a folder is one message, unless it is an mbox."""
        with open(name, "rb", buffering=0) as stream:  # noqa: PTH123
            data = stream.read(_FIRST_READ)
            is_whole = len(data) < _FIRST_READ
            is_mbox = begins_mbox(data) and not _holds_one_message(name)
            if self._encoding or _is_packed(name, data) or (is_mbox and not is_whole):
                return messages_in(InputFile(name, self._encoding))
            if is_mbox:
                return _numbered(name, split_mbox([data]))
            if not is_whole:
                data += stream.read(min(os.fstat(stream.fileno()).st_size, MAX_MESSAGE_BYTES))
        return [(_printable(name), data)]


def messages_in(file: InputFile) -> Iterator[tuple[str, bytes]]:
    """Each message's place and bytes, in an mbox or a file that is one message."""
    kinds = [kind for magic, kind in _ARCHIVES.items() if file.head.startswith(magic)]
    if kinds or file.head[257:262] == b"ustar":
        kind = kinds[0] if kinds else "a tar archive"
        raise InputError(f"{file.name} is {kind}; unpack or export it as .eml files or an mbox.")
    if begins_mbox(file.head) and not _holds_one_message(file.name):
        yield from _numbered(file.name, split_mbox(file.chunks()))
        return
    data = bytearray()
    for chunk in file.chunks():
        data += chunk
        if len(data) >= MAX_MESSAGE_BYTES:
            break
    if data.strip():
        yield _printable(file.name), bytes(data)


def mail_format(file: InputFile, stated: str | None = None) -> str | None:
    """`mbox` or `eml` if the user, the file's name or plainly its first lines say so."""
    if stated:
        return stated.lower() if stated.lower() in ("mbox", "eml") else None
    if _is_eml(file.name):
        return "eml"
    return "mbox" if is_plainly_mbox(file.head) else None


def _numbered(name: str, messages: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    name = _printable(name)
    return ((f"{name}#{number}", raw) for number, raw in enumerate(messages, 1))


def _holds_one_message(name: str) -> bool:
    return _is_eml(name) or _is_in_maildir(name)


def _is_eml(name: str) -> bool:
    return ".eml" in name.lower() and uncompressed_name(Path(name)).suffix.lower() == ".eml"


def _is_in_maildir(name: str) -> bool:
    """Its folder and its own name, which starts with a time, both say so."""
    folder, _, own = name.rpartition(os.sep)
    return folder.rpartition(os.sep)[2] in ("cur", "new") and own[:1].isdigit()


def _is_packed(name: str, head: bytes) -> bool:
    """By its name; or in a Maildir, where servers compress messages in place, by its bytes."""
    if ",S=" in name and _is_in_maildir(name):
        return compression_of(BufferedReader(BytesIO(head))) is not None
    return _marks_packing(name.rpartition(".")[2]) if "." in name[-4:] else False


@lru_cache(64)
def _marks_packing(extension: str) -> bool:
    path = Path(f"mail.{extension}")
    return uncompressed_name(path) != path or path.suffix.lower() in _ARCHIVE_SUFFIXES


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _files_under(folder: str) -> Iterator[str]:
    """In the order of their names, numbers by value. Hidden folders are a Maildir's others."""
    entries = sorted(os.scandir(folder), key=lambda e: _NUMBER.sub(_widened, e.name))
    is_maildir = {"cur", "new"} <= {entry.name for entry in entries}
    for entry in entries:
        if _NOT_MAIL.fullmatch(entry.name) or (is_maildir and entry.name == "tmp"):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _files_under(entry.path)
        elif entry.is_file():
            yield entry.path


def _widened(number: re.Match[str]) -> str:
    return number[0].zfill(20)
