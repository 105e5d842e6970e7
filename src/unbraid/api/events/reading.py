"""Decide how an input holds its events: as a raw log, as messages or as ready-made symbols."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from unbraid.api.events.vocabulary import Vocabulary
from unbraid.core.errors import InputError, UsageError
from unbraid.io.binary import require_text
from unbraid.io.columns import has_usual, listing, pick_column
from unbraid.io.formats import (
    READERS,
    apparent_format,
    first_lines,
    stated_format,
    table_of,
)
from unbraid.io.frames import Frame, is_frame
from unbraid.io.input_file import InputFile
from unbraid.io.json.documents import is_document
from unbraid.io.lines import Lines
from unbraid.io.logs import LOG_COLUMNS, Log
from unbraid.io.other_formats import other_format
from unbraid.io.table import Table
from unbraid.templates import Templates

Kind = Literal["log", "messages", "symbols"]

_SAMPLE_VALUES = 1000
# So many events in a row are hardly all of different kinds.
_LEAST_ROW_IDS = 20
_SHORT_NAME = re.compile(r"[^:,=/]{1,24}")
# A file of symbols may have a title or a slip of the hand among them.
_TOKEN_SHARE = 0.95


@dataclass(frozen=True, slots=True)
class EventInput:
    """A table, and the columns that hold its events.

    Attributes:
        kind: `log` also for a table that was made from a raw log, whose `text` has headers.
        column: The column of symbols or messages. None only for a table with no columns.
        time: The column of times, if any is used.
    """

    table: Table
    kind: Kind
    column: str | None
    time: str | None = None
    time_format: str | None = None

    @classmethod
    def open(
        cls,
        source: Any,
        *,
        format: str | None = None,
        encoding: str | None = None,
        vocabulary: Vocabulary | None = None,
        workers: int | None = None,
        live: bool = False,
        **columns: Any,
    ) -> EventInput:
        """Open a path, `-` or a frame.

        Args:
            vocabulary: A saved model's, which settles whether events are messages or symbols.
            live: Read a pipe once, as its lines arrive.
            columns: The options of `of`.
        """
        if is_frame(source):
            return cls.of(Frame(source), vocabulary, **columns)
        if not isinstance(source, str | os.PathLike):
            raise UsageError(f"Expected a path or a frame, not {type(source).__name__}.")
        file = InputFile(source, encoding, live=live)
        picked = columns.get("event") or columns.get("message")
        table = table_in(file, format, workers, vocabulary, picked=picked)
        return cls.of(table, vocabulary, **columns)

    @classmethod
    def of(
        cls,
        table: Table,
        vocabulary: Vocabulary | None = None,
        *,
        event: str | None = None,
        message: str | None = None,
        time: str | Literal[False] | None = None,
        time_format: str | None = None,
    ) -> EventInput:
        """Pick a table's columns. `time` may be False or "none", to use no times."""
        if event is not None and message is not None:
            raise UsageError("Give --event or --message, not both.")
        if time is False or (time == "none" and time not in table.columns):
            time = None
        elif table.columns:
            time = pick_column(table.columns, "time", time)
        if isinstance(table, Log | Lines):
            if event or message:
                raise UsageError(
                    f"{table.name} is read as plain text, which has no columns to pick; if it is"
                    " a table, pass --format csv or --format jsonl."
                )
            return cls(
                table, "log" if isinstance(table, Log) else "symbols", table.columns[-1], time
            )
        kind, column = _event_column(table, event, message, time, vocabulary)
        return cls(table, kind, column, time, time_format)

    @property
    def is_plain_text(self) -> bool:
        return isinstance(self.table, Log | Lines)

    def choices(self) -> str:
        """A sentence on the columns in use, or "" when there was nothing to choose."""
        if self.is_plain_text or self.column is None:
            return ""
        role = "symbols" if self.kind == "symbols" else "messages"
        times = f" and times from {self.time!r}" if self.time else ", with no times"
        return f"Reading {role} from the column {self.column!r}{times}."


def table_in(
    file: InputFile,
    format: str | None,
    workers: int | None,
    vocabulary: Vocabulary | None = None,
    *,
    picked: str | None = None,
) -> Table:
    """A file of events as a table. Plain text is a raw log, unless its lines are symbols.

    `picked` is the column of events that the user named.
    """
    format = stated_format(file, format)
    if format is None and (other := other_format(file)):
        raise InputError(
            f"{file.name} is {other}, which {READERS[other]} read; to take its lines for events,"
            " pass --format log."
        )
    if format is None:
        format = apparent_format(file, picked)
        if format == "log":  # By its name, though it may hold symbols.
            format = None
        elif format == "jsonl" and not picked and _is_json_log(file, vocabulary):
            format = "log"
    if format is None and vocabulary is not None:
        format = "log" if isinstance(vocabulary, Templates) else "lines"
    if format is None:
        lines = [line.decode(errors="replace") for line in first_lines(file)]
        format = "lines" if _are_symbols(lines) else "log"
    if format not in ("log", "lines"):
        return table_of(file, format)
    require_text(file)
    if format == "lines":
        return Lines(file, "event", skip_blank=True)
    return Log(file, workers, vocabulary.dialect if isinstance(vocabulary, Templates) else None)


def _is_json_log(file: InputFile, vocabulary: Vocabulary | None) -> bool:
    """JSON in a pipe is a program's log, as it would be in a file named app.log."""
    if is_document(file):
        return False
    if isinstance(vocabulary, Templates):  # Those of a table's messages have no headers.
        return any(vocabulary.layouts)
    keys = table_of(file, "jsonl").columns
    return vocabulary is None and (has_usual(keys, "message") or not has_usual(keys, "event"))


def _event_column(
    table: Table,
    event: str | None,
    message: str | None,
    time: str | None,
    vocabulary: Vocabulary | None,
) -> tuple[Kind, str | None]:
    columns = table.columns
    if not columns:
        return "symbols", None
    if event is not None:
        return "symbols", pick_column(columns, "event", event)
    if message is not None:
        return "messages", pick_column(columns, "message", message)
    wants_messages = isinstance(vocabulary, Templates)
    if set(LOG_COLUMNS) <= set(columns) and (wants_messages or vocabulary is None):
        return "log", "text"
    if not wants_messages and (column := pick_column(_without_row_ids(table), "event")):
        return "symbols", column
    others = [name for name in columns if name != time]
    column = pick_column(columns, "message") or (others[0] if len(others) == 1 else None)
    if column is None:
        raise InputError(
            f"Name the column of {table.name} that holds symbols with --event, or the one that"
            f" holds log messages with --message; {listing(columns)}."
        )
    if vocabulary is None:
        values = _first_values(table, column)
        wants_messages = values.dtype == pl.String and not _are_symbols(values.to_list())
    return "messages" if wants_messages else "symbols", column


def _without_row_ids(table: Table) -> list[str]:
    """In Windows, an event id says what happened. In a database it numbers the rows."""

    def numbers_rows(name: str) -> bool:
        if not (name.lower().endswith("id") and has_usual([name], "event")):
            return False
        values = _first_values(table, name)
        return len(values) >= _LEAST_ROW_IDS and values.n_unique() == len(values)

    kept = [name for name in table.columns if not numbers_rows(name)]
    return kept if has_usual(kept, "event") or has_usual(kept, "message") else table.columns


def _first_values(table: Table, column: str) -> pl.Series:
    block = table.first_block()
    return block.column(column).drop_nulls().head(_SAMPLE_VALUES) if block else pl.Series()


def _are_symbols(texts: Sequence[str]) -> bool:
    """Whether these are single tokens that name events, whose digits must not be masked."""
    tokens = [text for text in texts if len(text.split()) <= 1 and not text.startswith("{")]
    if not texts or len(tokens) < _TOKEN_SHARE * len(texts):
        return False
    return 2 * len(set(tokens)) <= len(tokens) or all(map(_SHORT_NAME.fullmatch, tokens))
