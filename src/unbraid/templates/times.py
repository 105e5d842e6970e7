"""Turn the parts of stamps into microseconds since 1970 in UTC. A stamp with no zone is UTC."""

from __future__ import annotations

import re

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates.grammar import STAMP_GROUPS
from unbraid.templates.hashing import DIGITS_ALIKE, index, number_distinct
from unbraid.templates.headers import column
from unbraid.templates.lexicon import VALUE_SHIFT, look_up

# What a stamp tells. One with no year is read in 2000, a leap year; one with no date, in 1970.
NO_TIME, DATED, NO_YEAR, NO_DATE = range(4)
# Ways to read 01/02/03.
DATE_ORDERS = ("year-first", "month-first", "day-first")

SECOND = 1_000_000
DAY = 86_400 * SECOND
YEAR_2000 = 10_957 * DAY
MARCH_2000 = YEAR_2000 + 60 * DAY

_YEAR, _MONTH, _MONTH_NAME, _DAY = map(column, ("year", "month", "month_name", "day"))
_HOUR, _MINUTE, _SECOND, _MERIDIEM = map(column, ("hour", "minute", "second", "meridiem"))
_FRACTION, _MILLIS, _ZONE = map(column, ("fraction", "millis", "zone"))
_EPOCH, _UNORDERED = map(column, ("epoch", "unordered"))
_ISO = re.compile(
    r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)[T ]"
    r"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?:\.(?P<fraction>\d{1,9}))?"
    r"(?P<zone>Z|[-+]\d\d(?::?\d\d)?)?",
    re.ASCII,
)
_POWERS_OF_TEN = 10 ** np.arange(7)
_DAYS_SINCE_MARCH = (153 * np.arange(12) + 2) // 5
_MOST_DAYS = np.array([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_LAST_EPOCH = 1 << 32


def read_times(lines: Texts, shapes: Ints, spans: Codes, date_order: str) -> tuple[Ints, Bytes]:
    """Each line's time and what it tells; `spans[shapes[i]]` are the parts of line `i`."""
    times, kinds = np.zeros(len(lines), np.int64), np.zeros(len(lines), np.uint8)
    order = DATE_ORDERS.index(date_order)
    _read_times(lines.data, lines.starts, shapes, spans, order, times, kinds)
    return times, kinds


def read_iso_times(cells: Texts) -> tuple[Ints, Bytes] | None:
    """The same for a column, if each cell is empty or a valid time in the commonest spelling."""
    shapes, firsts = number_distinct(cells, DIGITS_ALIKE)
    spans = np.full((len(firsts), 2 * len(STAMP_GROUPS)), -1, np.int32)
    for parts, row in zip(spans, firsts.tolist(), strict=True):
        if stamp := _ISO.fullmatch(cells[row]):
            for group in _ISO.groupindex:
                parts[column(group) : column(group) + 2] = stamp.span(group)
        elif cells[row]:
            return None
    times, kinds = read_times(cells, shapes, spans, DATE_ORDERS[0])
    return (times, kinds) if ((kinds == DATED) | (cells.starts == cells.ends)).all() else None


@kernel
def _read_times(
    data: Bytes, starts: Ints, shapes: Ints, spans: Codes, order: int, times: Ints, kinds: Bytes
) -> None:
    for row in range(len(starts)):
        line, parts = starts[row], spans[shapes[row]]
        micros = _micros(data, line + parts[_FRACTION], line + parts[_FRACTION + 1])
        if parts[_EPOCH] >= 0:
            start, end = line + parts[_EPOCH], line + parts[_EPOCH + 1]
            whole = min(end, start + 10)
            seconds = _number(data, start, whole)
            times[row] = seconds * SECOND + (_micros(data, whole, end) or micros)
            kinds[row] = DATED if seconds < _LAST_EPOCH else NO_TIME
            continue
        if parts[_HOUR] < 0:
            continue
        start, end = line + parts[_MILLIS], line + parts[_MILLIS + 1]
        micros += _micros(data, start, end) if end > start + 3 else _number(data, start, end) * 1000
        year = _number(data, line + parts[_YEAR], line + parts[_YEAR + 1])
        month = _number(data, line + parts[_MONTH], line + parts[_MONTH + 1])
        day = _number(data, line + parts[_DAY], line + parts[_DAY + 1])
        hour = _number(data, line + parts[_HOUR], line + parts[_HOUR + 1])
        minute = _number(data, line + parts[_MINUTE], line + parts[_MINUTE + 1])
        second = _number(data, line + parts[_SECOND], line + parts[_SECOND + 1])
        if parts[_MONTH_NAME] >= 0:
            month = look_up(data, line + parts[_MONTH_NAME], line + parts[_MONTH_NAME + 1])
            month >>= VALUE_SHIFT
        elif parts[_UNORDERED] >= 0 and order == 0 and year < 100:
            year, month, day = month, day, year
        elif (order == 2 or month > 12) and (parts[_UNORDERED] >= 0 or parts[_YEAR] < 0):
            month, day = day, month
        if parts[_MERIDIEM] >= 0:
            hour = hour % 12 + (12 if data[line + parts[_MERIDIEM]] == 80 else 0)
        kind = DATED
        if parts[_DAY] < 0:
            kind, year, month, day = NO_DATE, 1970, 1, 1
        elif parts[_YEAR] < 0:
            kind, year = NO_YEAR, 2000
        elif parts[_YEAR + 1] - parts[_YEAR] < 4:
            year += 2000 if year < 70 else 1900
        is_date = 1 <= month <= 12 and 1 <= day <= _MOST_DAYS[month - 1]
        if is_date and hour <= 24 and minute < 60 and second <= 60:
            minute -= _zone_minutes(data, line + parts[_ZONE], line + parts[_ZONE + 1])
            seconds = (hour * 60 + minute) * 60 + second
            times[row] = _days_since_1970(year, month, day) * DAY + seconds * SECOND + micros
            kinds[row] = kind


@inlined
def _number(data: Bytes, start: int, end: int) -> int:
    if end - start == 2:
        return int((data[index(start)] & 15) * 10 + (data[index(start + 1)] & 15))
    value = 0
    while start < end:
        value = value * 10 + (data[index(start)] & 15)
        start += 1
    return value


@inlined
def _micros(data: Bytes, start: int, end: int) -> int:
    """The digits after a decimal point, as millionths."""
    digits = min(end - start, 6)
    return int(_number(data, start, start + digits) * _POWERS_OF_TEN[6 - digits])


@inlined
def _zone_minutes(data: Bytes, start: int, end: int) -> int:
    if end - start < 3:
        return 0
    if data[start] >= 65:
        return look_up(data, start, end) >> VALUE_SHIFT
    minutes = _number(data, start + 1, start + 3) * 60 + _number(data, max(start + 3, end - 2), end)
    return -minutes if data[start] == 45 else minutes


@inlined
def _days_since_1970(year: int, month: int, day: int) -> int:
    """Howard Hinnant's `days_from_civil`: years begin in March, so leap days come last."""
    if month <= 2:
        year, month = year - 1, month + 12
    leap_days = (year >> 2) - year // 100 + (year // 100 >> 2)
    return int(365 * year + leap_days + _DAYS_SINCE_MARCH[month - 3] + day - 719_469)
