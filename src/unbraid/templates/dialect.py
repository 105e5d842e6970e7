"""What no single line can tell about a log, decided once from its start."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np

from unbraid.core.arrays import Bools, Bytes, Ints
from unbraid.core.errors import InputError
from unbraid.core.model_files import ModelFile
from unbraid.core.texts import Texts
from unbraid.templates.calendars import first_time
from unbraid.templates.grammar import DOUBT_GROUPS
from unbraid.templates.hashing import number_distinct, pack, unpack
from unbraid.templates.headers import MESSAGE, Doubt, column
from unbraid.templates.joining import FEW_RUNS, TIMED_SHARE, own_indents, unstamped_lines_continue
from unbraid.templates.line_ends import split_lines
from unbraid.templates.lines import Lines
from unbraid.templates.times import (
    DATE_ORDERS,
    DATED,
    NO_TIME,
    SECOND,
)

HEAD_BYTES = 1 << 20
HEAD_CELLS = 10_000
# The size of the pieces by which a log with no years is followed to its end.
GLIMPSE_BYTES = 4096

# A doubtful field is header if this share of a layout's distinct patterns has it.
_HEADER_SHARE = 0.8
# So many lines of each later piece are looked at for stamps.
_GLIMPSED = 8
_UNSURE_SYSLOG = re.compile(rb"(?!Mon).* host program:")
_PREFIXES = ("", "doubt_prefix")


@dataclass(frozen=True, slots=True)
class Dialect:
    """How to read one log.

    Attributes:
        headers_end_at: The places of doubt past which the text is message, not header.
        joins_unstamped: Whether any line without a header belongs to the record before it.
        joins_indented: Whether an indented line does; not so when all lines are indented.
        own_indents: The widths of indentation at which a line does not, being a program's own.
        date_order: How to read 01/02/03, one of `DATE_ORDERS`.
        timed: Whether the records have times.
        start: The first stamp's time in microseconds, or None for "lately".
    """

    headers_end_at: frozenset[Doubt] = frozenset()
    joins_unstamped: bool = False
    joins_indented: bool = True
    own_indents: frozenset[int] = frozenset()
    date_order: str = DATE_ORDERS[0]
    timed: bool = False
    start: int | None = None

    @classmethod
    def of_log(
        cls, head: bytes, near: datetime | None = None, later: Iterable[bytes] = ()
    ) -> Dialect:
        """Study a log's first `HEAD_BYTES`. `near` and `later` are those of `dated`."""
        raw = _first_lines(head)
        if len(raw) == 1 and not head.endswith(b"\n") and "\r" in raw[0]:
            raise InputError(
                "This log's lines end in carriage returns alone; convert them with tr '\\r' '\\n'."
            )
        lines, ends_at = _settle_doubts(raw)
        indents = own_indents(lines)
        openers = ~lines.continuations(indents)
        joins_indented = bool(openers.any() or lines.blank().all())
        lines = lines.take(openers)
        # Joining would hide a program that starts later, so a mere head must show it repeatedly.
        least_runs = 1 if len(head) < HEAD_BYTES else FEW_RUNS
        joins_unstamped = unstamped_lines_continue(lines, least_runs)
        date_order = _date_order(lines)
        times, kinds = lines.times(date_order)
        stamped = int(((kinds != NO_TIME) | lines.has("same_time")).sum())
        timed = (kinds != NO_TIME).any() and (
            joins_unstamped or stamped >= TIMED_SHARE * len(kinds)
        )
        dialect = cls(ends_at, joins_unstamped, joins_indented, indents, date_order, bool(timed))
        return dialect._starting(times, kinds, near, later)

    def dated(self, head: bytes, near: datetime | None, later: Iterable[bytes] = ()) -> Dialect:
        """This dialect for another log. One with no years is taken to end in the year up to `near`.

        Args:
            near: By default now.
            later: Pieces from along the rest of the log, which are read only if it has no years.
        """
        return self._starting(*self._stamps(_first_lines(head)), near, later)

    def _starting(
        self, times: Ints, kinds: Bytes, near: datetime | None, later: Iterable[bytes]
    ) -> Dialect:
        if not self.timed or not (kinds != NO_TIME).any():
            return self
        if not (kinds == DATED).any():
            # A piece starts and ends amid a line.
            lines = [line for piece in later for line in piece.split(b"\n")[1:-1][-_GLIMPSED:]]
            more_times, more_kinds = self._stamps(pack(lines))
            is_partial = more_kinds != DATED
            times = np.concatenate([times, more_times[is_partial]])
            kinds = np.concatenate([kinds, more_kinds[is_partial]])
        return replace(self, start=first_time(times, kinds, near))

    def _stamps(self, lines: Texts) -> tuple[Ints, Bytes]:
        return Lines.parse(lines, self.headers_end_at).times(self.date_order)

    @classmethod
    def of_cells(cls, cells: Texts) -> Dialect:
        """Study the first `HEAD_CELLS` of a column of messages."""
        return cls(
            _settle_doubts(cells.take(np.arange(min(len(cells), HEAD_CELLS))))[1] | {_PREFIXES}
        )

    def continuations(self, lines: Lines) -> Bools:
        """The lines that belong to the record before them."""
        if not self.joins_indented:
            return lines.blank()
        joined = lines.continuations(self.own_indents)
        return joined | ~lines.headed() if self.joins_unstamped else joined

    def to_json(self) -> dict[str, Any]:
        """All but the start, since a saved model meets later logs."""
        return {
            "headers_end_at": sorted(map(list, self.headers_end_at)),
            "joins_unstamped": self.joins_unstamped,
            "joins_indented": self.joins_indented,
            "own_indents": sorted(self.own_indents),
            "date_order": self.date_order,
            "timed": self.timed,
        }

    @classmethod
    def from_model(cls, file: ModelFile, name: str) -> Dialect:
        saved = file.field(name, dict)
        places, order = saved.get("headers_end_at"), saved.get("date_order")
        flags = {key: saved.get(key) for key in ("joins_unstamped", "joins_indented", "timed")}
        file.require(isinstance(places, list) and all(map(_is_doubt, places)), name)
        file.require(order in DATE_ORDERS and all(type(on) is bool for on in flags.values()), name)
        widths = saved.get("own_indents", [])
        file.require(isinstance(widths, list) and all(map(_is_width, widths)), name)
        settings: dict[str, Any] = {**flags, "date_order": order, "own_indents": frozenset(widths)}
        return cls(frozenset(map(tuple, places or ())), **settings)


def _first_lines(head: bytes) -> Texts:
    lines, _ = split_lines(np.frombuffer(bytearray(head[:HEAD_BYTES]), np.uint8))
    is_cut = len(head) >= HEAD_BYTES and len(lines) > 1
    return lines.take(np.arange(len(lines) - is_cut))


def _is_width(saved: Any) -> bool:
    return type(saved) is int and 0 < saved <= HEAD_BYTES


def _is_doubt(saved: Any) -> bool:
    match saved:
        case [str(layout), group]:
            return layout.isascii() and group in DOUBT_GROUPS
    return False


def _settle_doubts(texts: Texts) -> tuple[Lines, frozenset[Doubt]]:
    """End headers wherever most lines have nothing more, and parse the lines that way."""
    lines = Lines.parse(texts, ())
    # Each pattern votes once, so that one chatty message cannot pass for a format.
    voting_lines = lines.patterns()[2]
    voters = lines.shapes[voting_lines]
    spans, layouts = lines.headers.spans[voters], lines.headers.layouts.take(voters)
    starts = lines.texts.starts[voting_lines]
    reached, passed = Counter[Doubt](), Counter[Doubt]()
    for group in DOUBT_GROUPS:
        rows = np.flatnonzero(spans[:, column(group)] >= 0)
        at, length = spans[rows, column(group)], spans[rows, column(group) + 1]
        before = Texts(layouts.data, layouts.starts[rows], layouts.starts[rows] + length)
        places, firsts = number_distinct(before)
        beyond = Texts(lines.texts.data, starts[rows] + at, starts[rows] + spans[rows, MESSAGE])
        more = layouts.ends[rows] > before.ends
        if group == "doubt_fields":
            more &= ~lines.headers.has("enclosed")[voters[rows]]
            # `job done:` looks like a host and a program, so it takes syslog's stamp or a pid.
            if not lines.headers.has("pid").any():
                more &= np.array(
                    [not _UNSURE_SYSLOG.match(text) for text in unpack(layouts.take(rows))], bool
                )
        elif group != "doubt_prefix":
            more = np.array([bool(text.strip()) for text in unpack(beyond)], bool)
        for number, first in enumerate(firsts):
            reached[before[first], group] = int((places == number).sum())
            passed[before[first], group] = int(more[places == number].sum())
    ends_at = {place for place, count in reached.items() if passed[place] < _HEADER_SHARE * count}
    if _PREFIXES not in reached:
        ends_at.add(_PREFIXES)
    if any(passed[place] for place in ends_at):
        lines = Lines.parse(texts, ends_at)
    return lines, frozenset(ends_at)


def _date_order(lines: Lines) -> str:
    """The order that reads the most stamps, and then makes the clock travel the least."""

    def cost(order: str) -> tuple[int, int]:
        times, kinds = lines.times(order)
        valid = kinds != NO_TIME
        return -int(valid.sum()), int(np.abs(np.diff(times[valid] // SECOND)).sum())

    lines = lines.take(lines.has("unordered") | (lines.has("month") & ~lines.has("year")))
    if not len(lines.shapes):
        return DATE_ORDERS[0]
    dotted = ".D.Y" in lines.headers.layouts[int(lines.shapes[0])]
    return min(DATE_ORDERS[::-1] if dotted else DATE_ORDERS, key=cost)
