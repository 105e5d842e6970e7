"""Mail, in whatever form users hold it."""

from __future__ import annotations

import email.message
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import polars as pl

from unbraid.core.errors import UsageError
from unbraid.io.columns import require_column
from unbraid.io.extensions import table_format
from unbraid.io.formats import open_table
from unbraid.io.mail.mailboxes import Mailbox
from unbraid.io.mail.mime import parse_message
from unbraid.io.table import Table
from unbraid.spam.memory import NAMES
from unbraid.spam.message import Digest

RawMessage: TypeAlias = bytes | bytearray | memoryview | str | email.message.Message
Source: TypeAlias = "Mail | str | os.PathLike[str] | Iterable[RawMessage] | Iterable[Path]"
Item = TypeVar("Item")

# Messages handed to the kernels at once. More would leave a thread idle longer at either end.
BATCH_SIZE = 256


def digest(raw: RawMessage) -> Digest:
    if isinstance(raw, email.message.Message):
        raw = _flattened(raw)
    if isinstance(raw, str):
        raw = raw.encode(errors="replace")
    if not isinstance(raw, bytes | bytearray | memoryview):
        raise UsageError(f"A message is its raw bytes, not a {type(raw).__name__}; read it first.")
    return Digest.of(parse_message(bytes(raw)))


class Mail:
    """Messages that can be gone through again and again.

    Args:
        paths: Each is an mbox, a Maildir, a folder, one message or `-`; or a table with a column
            of text and perhaps one named `subject`.
        format: That of the tables, if their extension does not say.
        text: Their column of text.
    """

    def __init__(
        self,
        *paths: str | os.PathLike[str],
        format: str | None = None,
        encoding: str | None = None,
        text: str | None = None,
    ) -> None:
        self._files = [os.fspath(path) for path in paths]
        self._parts: list[Iterable[tuple[str, RawMessage]]] = []
        for path in map(Path, paths):
            is_table = format not in ("mbox", "eml") and (format or table_format(path))
            if is_table and not path.is_dir():
                self._parts.append(_Rows(open_table(path, format=format, encoding=encoding), text))
            else:
                self._parts.append(mailbox := Mailbox(path, encoding))
                self._files += mailbox.members

    @classmethod
    def of(cls, source: Source) -> Mail:
        """A string is a path."""
        if isinstance(source, Mail):
            return source
        if isinstance(source, str | os.PathLike):
            return cls(source)
        if hasattr(source, "columns"):
            raise UsageError("Pass a frame's column of messages, not the whole frame.")
        messages: list[Any] = [source] if isinstance(source, RawMessage) else list(source)
        if messages and all(isinstance(each, os.PathLike) for each in messages):
            return cls(*messages)
        if messages and all(map(_names_a_file, messages)):
            raise UsageError("Strings in a list are messages; give paths as pathlib.Path.")
        mail = cls()
        mail._parts.append([(str(place), raw) for place, raw in enumerate(messages)])
        return mail

    def __iter__(self) -> Iterator[tuple[str, Digest]]:
        return ((place, digest(raw)) for part in self._parts for place, raw in part)

    @cached_property
    def files(self) -> dict[tuple[int, int], str]:
        """Every file and folder that is read, by its `identity`."""
        return {identity(name): name for name in self._files}

    @cached_property
    def size(self) -> int:
        return sum(1 for part in self._parts for _ in part)


def batched(items: Iterable[Item], size: int = BATCH_SIZE) -> Iterator[list[Item]]:
    stream = iter(items)
    return iter(lambda: list(islice(stream, size)), [])


def listed(placed: list[tuple[str, Digest]]) -> pl.DataFrame:
    """The columns that name a message."""
    rows = [(place, *each.names) for place, each in placed]
    return pl.DataFrame(rows, dict.fromkeys(("message", *NAMES), pl.String), orient="row")


def identity(path: str | Path) -> tuple[int, int]:
    """The same for all names of one file."""
    status = os.stat(0 if path == "-" else path)  # noqa: PTH116
    return status.st_dev, status.st_ino


def _flattened(message: email.message.Message) -> bytes | str:
    try:
        return message.as_bytes()
    except UnicodeError:  # It was parsed from a string.
        return message.as_string()


def _names_a_file(text: object) -> bool:
    return isinstance(text, str) and os.path.isfile(text)  # noqa: PTH113 (It takes any text.)


class _Rows:
    def __init__(self, table: Table, text: str | None) -> None:
        self._table = table
        self._subject = next((c for c in table.columns if c.strip().lower() == "subject"), None)
        self._text = require_column([c for c in table.columns if c != self._subject], "text", text)

    def __iter__(self) -> Iterator[tuple[str, RawMessage]]:
        number = 0
        for block in self._table.blocks():
            subjects = block.column(self._subject) if self._subject else [None] * len(block)
            for subject, text in zip(subjects, block.column(self._text), strict=True):
                number += 1
                head = (
                    f"Subject: {' '.join(str(subject or '').split())}\n\n" if self._subject else ""
                )
                yield f"{self._table.name}#{number}", f"{head}{text or ''}"
