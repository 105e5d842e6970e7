"""Read a table whose case ids are partly missing, and show it to the linker."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from unbraid.api.events.coding import record
from unbraid.api.events.reading import EventInput
from unbraid.api.events.table import Rows, alongside
from unbraid.api.events.vocabulary import symbols_of
from unbraid.core.arrays import Bools, Codes, Ints
from unbraid.core.errors import InputError, LimitError, UsageError
from unbraid.core.events import Events
from unbraid.core.progress import Progress
from unbraid.io.columns import free_name, listing, pick_column
from unbraid.io.logs import LOG_COLUMNS
from unbraid.io.xes.writer import LIFECYCLE
from unbraid.linking.log import NONE, CaseLog
from unbraid.linking.values import MAX_COLUMNS, gather_values, message_parts, numbered
from unbraid.metrics.links import predecessors

MAX_EVENTS = 20_000_000

_PLACEHOLDERS = ("-", "--", "?", "0", "-1", "na", "n/a", "nan", "none", "null", "nil", "unknown")
_MANY_ROWS = 50

_COLOR = r"\x1b\[[0-9;]*m"
# Parts of a log line's date and time would pass for values that neighbors share.
_STAMP = r"^\W*\p{L}{3} +\d\d? |\d+[-/]\w+[-/]\d+T?|\d+(:\d\d)+([.,]\d+)?Z?"


@dataclass(frozen=True, slots=True)
class Hints:
    """What the user knows: events that start or end a case, and columns that must agree."""

    start: tuple[str, ...] = ()
    end: tuple[str, ...] = ()
    agree: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.start or self.end or self.agree)

    def __or__(self, other: Hints) -> Hints:
        pairs = (self.start + other.start, self.end + other.end, self.agree + other.agree)
        return Hints(*(tuple(dict.fromkeys(hints)) for hints in pairs))


@dataclass(frozen=True)
class CaseInput:
    """A whole input in memory.

    Attributes:
        frame: Its rows, with a column `case` that holds the known ids.
        codes: Each row's symbol.
        times: Each row's microseconds, if it has times.
        pattern: What found the ids in the messages, if they had no column.
    """

    source: EventInput
    frame: pl.DataFrame
    case: str
    codes: Codes
    symbols: Sequence[str]
    times: Ints | None
    pattern: str | None

    @classmethod
    def read(
        cls,
        source: EventInput,
        case: str | None,
        pattern: str | None,
        workers: int | None,
        progress: Progress,
    ) -> CaseInput:
        """`case` is the name of a column, which is added if the input lacks it."""
        table = source.table
        table.expect_second_pass(all_columns=True)
        recording = record(source, workers, progress)
        if len(recording) > MAX_EVENTS:
            raise LimitError(f"cases takes up to {MAX_EVENTS:,} events at a time; split the input.")
        events = Events.join(list(recording) or [Events(np.empty(0, np.int32))])
        rows, codes = Rows(source, recording.vocabulary), np.asarray(events.codes, np.int32)
        blocks = alongside(table.blocks(progress), [(codes,)])
        frames = [rows.of(block, part) for block, (part,) in blocks]
        frame = pl.concat(frames or [rows.empty()])
        case = case or free_name("case", frame.columns)
        if case not in frame.columns:
            ids = pl.Series(dtype=pl.String).clear(len(frame))
            if pattern and source.column:
                ids = _find(frame[source.column].cast(pl.String), pattern)
            frame = frame.with_columns(ids.alias(case))
        symbols = [str(symbol) for symbol in symbols_of(recording.vocabulary)]
        return cls(source, frame, case, codes, symbols, events.times, pattern)

    def without_id(self, placeholder: str) -> CaseInput:
        """With every id emptied that is this text."""
        ids = self.frame[self.case]
        emptied = pl.when(self._ids.ne_missing(placeholder.strip())).then(ids).alias(self.case)
        return replace(self, frame=self.frame.with_columns(emptied))

    def likely_placeholder(self) -> str | None:
        """The id of the largest case, if logs often write that where they have none."""
        sizes = np.bincount(self.known + 1, minlength=2)[1:]
        if sizes.max() <= _MANY_ROWS:
            return None
        text: str = self._ids[int((self.known == sizes.argmax()).argmax())]
        return text if text.lower() in _PLACEHOLDERS else None

    @property
    def has_messages(self) -> bool:
        return self.source.kind != "symbols"

    @cached_property
    def order(self) -> Ints:
        """The rows as they happened. A raw log's order outranks its clock, which may step back."""
        rows = np.arange(len(self.codes))
        if self.times is None or self.source.kind == "log" or not len(rows):
            return rows
        if self.times[0] > self.times[-1] and (np.diff(self.times) <= 0).all():
            return rows[::-1].copy()  # Newest first, so ties are too.
        return np.argsort(self.times, kind="stable")

    @cached_property
    def known(self) -> Codes:
        """The number of each row's case, or `NONE`."""
        return numbered(self._ids)[0]

    def useful_columns(self, ignore: Sequence[str], agree: Sequence[str]) -> list[str]:
        """The columns that may tell cases apart: those whose values known cases keep most."""
        taken = {self.case, self.source.column, self.source.time, *ignore}
        taken |= set(LOG_COLUMNS if self.source.kind == "log" else ())
        taken |= {LIFECYCLE} if self._has_lifecycle else set()
        before = predecessors(self.known[self.order])
        merits, is_unknown = dict.fromkeys(agree, np.inf), self.known == NONE
        for column in self.frame:
            if column.name in taken or column.name in merits or not _is_plain(column):
                continue
            ranks, distinct = numbered(_cells(column))
            is_filled = ranks != NONE
            repeats = 1 < len(distinct) < is_filled.sum()
            # What only the rows with ids have would flatter the trial, and help nowhere.
            if repeats and (is_filled[is_unknown].any() or not is_unknown.any()):
                ranks, shares = ranks[self.order], np.bincount(ranks[is_filled]) / len(ranks)
                keeps = ((ranks == ranks[before]) & (ranks != NONE))[before != NONE]
                merits[column.name] = (keeps.mean() if len(keeps) else 0) - (shares**2).sum()
        return sorted(merits, key=lambda name: -merits[name])[:MAX_COLUMNS]

    def log(self, columns: Sequence[str], hints: Hints, timed: bool) -> CaseLog:
        """The events in order, with the values of `columns` and of their messages."""
        count, parts = len(self.codes), None
        if self.has_messages:
            parts = message_parts(self._messages(), self.codes, self.symbols)
        cells = [_cells(self.frame[self.column(name, "agree")]).alias(name) for name in columns]
        keys = np.empty((count, len(hints.agree)), np.int32)
        for place, name in enumerate(hints.agree):
            keys[:, place] = numbered(_cells(self.frame[self.column(name, "agree")]))[0]
        log = CaseLog(
            *self._types(),
            self.has_messages,
            self.times if timed and self.times is not None else np.zeros(count, np.int64),
            gather_values(cells, parts, count),
            self.known,
            self.matching(hints.start),
            self.matching(hints.end),
            keys,
        )[self.order]
        steps = np.maximum(np.diff(log.times, prepend=log.times[:1]), 0)
        return replace(log, times=log.times[:1] + np.cumsum(steps))

    def has_column(self, name: str) -> bool:
        with suppress(UsageError, InputError):
            return bool(self.column(name, "agree"))
        return False

    def column(self, name: str, option: str) -> str:
        found = pick_column(self.frame.columns, option, name)
        if found is None or not _is_plain(self.frame[found]):
            raise InputError(f"The column {name!r} must hold text or numbers.")
        return found

    def matching(self, hints: Sequence[str]) -> Bools:
        """The rows whose symbol is one of `hints`, or whose message or template contains one."""
        hints = [unicodedata.normalize("NFC", hint) for hint in hints]
        codes, symbols = self._types()
        if not self.has_messages:
            return _flags(codes, [name in hints for name in symbols]) | _flags(
                self.codes, [name in hints for name in self.symbols]
            )
        found = _flags(codes, [any(hint in name for hint in hints) for name in symbols])
        if hints:
            found |= self._messages().str.contains_any(hints).fill_null(False).to_numpy()
        return found

    @property
    def _ids(self) -> pl.Series:
        if not _is_plain(self.frame[self.case]):
            raise InputError(f"The column {self.case!r} must hold text or numbers.")
        return _cells(self.frame[self.case])

    @property
    def _has_lifecycle(self) -> bool:
        return LIFECYCLE in self.frame.columns and not self.has_messages

    def _types(self) -> tuple[Codes, Sequence[str]]:
        """As is usual for XES, starting an activity and completing it are different types."""
        if not self._has_lifecycle:
            return self.codes, self.symbols
        names = pl.Series([*self.symbols, None], dtype=pl.String).gather(self.codes)
        codes, symbols = numbered(names + ("+" + _cells(self.frame[LIFECYCLE])).fill_null(""))
        return codes, symbols.to_list()

    def _messages(self) -> pl.Series:
        texts = self.frame[self.source.column or ""].cast(pl.String)
        if self.pattern:  # Only the lines that need no help have the id.
            texts = texts.str.replace_all(self.pattern, " ")
        if self.source.kind == "log":
            first_lines = texts.str.extract(r".*\S.*", 0).str.replace_all(_COLOR, "")
            texts = first_lines.str.replace_all(_STAMP, " ")
        return texts.str.normalize("NFC")


def case_column(source: EventInput, case: str | None, *, is_needed: bool) -> str | None:
    """The column of ids. Unless one is needed, `case` may also name a column to add."""
    columns = source.table.empty().columns  # In JSON Lines, a key may first appear late.
    try:
        found = pick_column(columns, "case", case) if columns else case
    except UsageError:
        if not is_needed:
            return case
        if source.is_plain_text:
            raise UsageError("Plain text has no column of ids; pass --case-pattern.") from None
        raise
    if found is not None and found in (source.column, source.time):
        raise UsageError(
            f"{found!r} cannot hold both cases and events or times; pick those with --event,"
            f" --message or --time ({listing(columns)})."
        )
    return found


def _find(texts: pl.Series, pattern: str) -> pl.Series:
    """The pattern's first group, or all of it if it has none."""
    try:
        return texts.str.extract(pattern, 1).fill_null(texts.str.extract(pattern, 0))
    except pl.exceptions.PolarsError:
        raise UsageError(f"--case-pattern {pattern!r} is no regular expression.") from None


def _is_plain(column: pl.Series) -> bool:
    return not column.dtype.is_nested() and column.dtype not in (pl.Object, pl.Binary, pl.Duration)


def _cells(column: pl.Series) -> pl.Series:
    """Text that is equal where values are, however they were typed or stored; null if empty."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String).str.strip_chars().str.normalize("NFC").replace("", None)


def _flags(codes: Codes, of_symbols: list[bool]) -> Bools:
    return np.array([*of_symbols, False])[codes]
