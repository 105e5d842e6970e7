"""What no single line can tell about a log, decided once from its start."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from unbraid.core.arrays import Bools, Bytes, Ints
from unbraid.core.errors import InputError
from unbraid.core.model_files import ModelFile
from unbraid.core.texts import Texts
from unbraid.templates.calendars import nearest_cycle, place
from unbraid.templates.grammar import DOUBT_GROUPS
from unbraid.templates.hashing import number_distinct, unpack
from unbraid.templates.headers import MESSAGE, Doubt, column
from unbraid.templates.line_ends import LINE_FEED, split_lines
from unbraid.templates.lines import Lines
from unbraid.templates.times import (
    DATE_ORDERS,
    DATED,
    DAY,
    MARCH_2000,
    NO_DATE,
    NO_TIME,
    NO_YEAR,
    SECOND,
)

HEAD_BYTES = 1 << 20
HEAD_CELLS = 10_000

# A doubtful field is header if this share of a layout's distinct patterns has it.
_HEADER_SHARE = 0.8
# With fewer of its records stamped, a log's times would be mostly made up.
_TIMED_SHARE = 0.1
# Unstamped lines are a program's own if they come in this many runs, or more, that no pattern
# before them predicts; or in many runs that make up a good share of the log.
_FEW_RUNS = 3
_MANY_RUNS, _GOOD_SHARE = 20, 0.25
_PREDICTS = 0.9
_UNSURE_SYSLOG = re.compile(rb"(?!Mon).* host program:")
_PREFIXES = ("", "doubt_prefix")


@dataclass(frozen=True, slots=True)
class Dialect:
    """How to read one log.

    Attributes:
        headers_end_at: The places of doubt past which the text is message, not header.
        joins_unstamped: Whether any line without a header belongs to the record before it.
        joins_indented: Whether an indented line does; not so when all lines are indented.
        date_order: How to read 01/02/03, one of `DATE_ORDERS`.
        timed: Whether the records have times.
        start: The first stamp's time in microseconds, or None for "lately".
    """

    headers_end_at: frozenset[Doubt] = frozenset()
    joins_unstamped: bool = False
    joins_indented: bool = True
    date_order: str = DATE_ORDERS[0]
    timed: bool = False
    start: int | None = None

    @classmethod
    def of_log(cls, head: bytes, near: datetime | None = None) -> Dialect:
        """Study a log's first `HEAD_BYTES`.

        A log with no years is taken to start in the year before `near`, by default now.
        """
        data = np.frombuffer(bytearray(head[:HEAD_BYTES]), np.uint8)
        raw, _ = split_lines(data)
        if len(raw) == 1 and data[-1] != LINE_FEED and "\r" in raw[0]:
            raise InputError(
                "This log's lines end in carriage returns alone; convert them with tr '\\r' '\\n'."
            )
        if len(data) == HEAD_BYTES and len(raw) > 1:  # The last line may be cut short.
            raw = raw.take(np.arange(len(raw) - 1))
        lines, ends_at = _settle_doubts(raw)
        openers = ~lines.continuations()
        joins_indented = bool(openers.any() or lines.blank().all())
        lines = lines.take(openers)
        # Joining would hide a program that starts later, so a mere head must show it repeatedly.
        least_runs = 1 if len(data) < HEAD_BYTES else _FEW_RUNS
        joins_unstamped = _unstamped_lines_continue(lines, least_runs)
        date_order = _date_order(lines)
        times, kinds = lines.times(date_order)
        stamped = int((kinds != NO_TIME).sum())
        timed = stamped > 0 and (joins_unstamped or stamped >= _TIMED_SHARE * len(kinds))
        start = first_time(times, kinds, near) if timed else None
        return cls(ends_at, joins_unstamped, joins_indented, date_order, timed, start)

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
        joined = lines.continuations()
        return joined | ~lines.headed() if self.joins_unstamped else joined

    def to_json(self) -> dict[str, Any]:
        """All but the start, since a saved model meets later logs."""
        return {
            "headers_end_at": sorted(map(list, self.headers_end_at)),
            "joins_unstamped": self.joins_unstamped,
            "joins_indented": self.joins_indented,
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
        settings: dict[str, Any] = {**flags, "date_order": order}
        return cls(frozenset(map(tuple, places or ())), **settings)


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


def _unstamped_lines_continue(lines: Lines, least_runs: int) -> bool:
    """Whether lines with no header are the rest of long messages, not another program's lines."""
    headed = lines.headed()
    followed = headed[:-1] & ~headed[1:]
    runs = int(followed.sum())
    if runs < least_runs or (runs >= _MANY_RUNS and 1 - headed.mean() >= _GOOD_SHARE):
        return False
    if len(headed) >= _MANY_RUNS and headed.mean() < _TIMED_SHARE:
        return False
    patterns, numbers, _ = lines.patterns()
    before = numbers[:-1]
    seen = np.bincount(before, minlength=len(patterns))
    led = np.bincount(before[followed], minlength=len(patterns))
    unpredicted = led[(led > 0) & (led < _PREDICTS * seen)]
    if len(unpredicted) >= _FEW_RUNS:
        return False
    return bool(unpredicted.sum() < max(_FEW_RUNS, runs / 3))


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


def first_time(times: Ints, kinds: Bytes, near: datetime | None = None) -> int:
    """The time of the first stamp, completed from the first full date or else from `near`."""
    row = int((kinds != NO_TIME).argmax())
    time, kind = times[row : row + 1], int(kinds[row])
    if kind not in (NO_YEAR, NO_DATE):
        return int(time[0])
    now = int((near or datetime.now(UTC)).timestamp()) * SECOND
    # About half a cycle before now is nearest to the latest year or day that is not in the future.
    anchor = now - (180 * DAY if kind == NO_YEAR else DAY // 2)
    dated = times[kinds == DATED]
    cycle = nearest_cycle(int(time[0]), kind, int(dated[0]) if len(dated) else anchor)
    leap_day = (kinds == NO_YEAR) & (times >= MARCH_2000 - DAY) & (times < MARCH_2000)
    if kind == NO_YEAR and not len(dated) and leap_day.any():
        cycle -= (1970 + cycle + int(time[0] >= MARCH_2000)) % 4
    return int(place(time, kind, np.array([cycle]))[0])
