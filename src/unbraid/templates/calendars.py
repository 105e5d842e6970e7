"""Complete the stamps that lack a year or a date, by following the log from its start."""

from __future__ import annotations

from collections import deque
from datetime import UTC, datetime

import numpy as np

from unbraid.core.arrays import Bytes, Ints
from unbraid.templates.times import (
    DATED,
    DAY,
    MARCH_2000,
    NO_DATE,
    NO_TIME,
    NO_YEAR,
    SECOND,
    YEAR_2000,
)

# Logs run forward. A step back of over a twelfth of a cycle (a month, or two hours) begins the
# next cycle, and only a step forward of over eleven twelfths is a straggler from the last.
_STEPS_BACK_WITHIN = 1 / 12
_CYCLES = {NO_YEAR: 366 * DAY, NO_DATE: DAY}
# A jump to within so long of where one of the last jumps began goes back to that year.
_RESUMES, _MOST_CLOCKS = 14 * DAY, 12


class Calendar:
    """Carries the year, the day and the latest time from each block of a log to the next."""

    def __init__(self, start: int) -> None:
        """`start` is the time of the log's first stamp."""
        self._latest = start
        self._start = start
        self._counters: dict[int, _Counter] = {}

    def complete(self, times: Ints, kinds: Bytes) -> Ints:
        """Fill in `times`. A record with no stamp takes the time of the record before it."""
        for kind in _CYCLES:
            rows = kinds == kind
            if rows.any():
                times[rows] = self._unwind(times[rows], kind)
        missing = kinds == NO_TIME
        if missing.any():
            stamped = np.maximum.accumulate(np.where(missing, -1, np.arange(len(times))))
            times = np.where(stamped < 0, self._latest, times[stamped])
        self._latest = int(times[-1]) if len(times) else self._latest
        return times

    def _unwind(self, times: Ints, kind: int) -> Ints:
        if kind not in self._counters:
            first = int(times[0])
            self._counters[kind] = _Counter(kind, first, _nearest_cycle(first, kind, self._start))
        cycles = self._counters[kind].count(times)
        return _place(times, kind, cycles if (cycles != cycles[0]).any() else cycles[:1])


class _Counter:
    """Counts the years or days that pass along partial times."""

    def __init__(self, kind: int, time: int, cycle: int) -> None:
        self._kind, self._time, self._cycle = kind, time, cycle
        # Where the log lately jumped away from. Writers whose clocks are months apart take turns.
        self._left: deque[tuple[int, int]] = deque(maxlen=_MOST_CLOCKS if kind == NO_YEAR else 0)

    def count(self, times: Ints) -> Ints:
        """The cycle of each of the next times."""
        length, before = _CYCLES[self._kind], np.append(self._time, times[:-1])
        slack = int(length * _STEPS_BACK_WITHIN)
        jumps = np.flatnonzero(np.abs(times - before) > slack)
        cycles = [self._cycle]
        for left, reached in zip(before[jumps].tolist(), times[jumps].tolist(), strict=True):
            resumed = next((at for at in self._left if abs(at[0] - reached) < _RESUMES), None)
            if resumed:
                self._left.remove(resumed)
            self._left.appendleft((left, cycles[-1]))
            passed = (reached < left) - (reached - left > length - slack)
            cycles.append(resumed[1] if resumed else cycles[-1] + passed)
        self._time, self._cycle = int(times[-1]), cycles[-1]
        return np.repeat(cycles, np.diff(jumps, prepend=0, append=len(times)))


def first_time(times: Ints, kinds: Bytes, near: datetime | None = None) -> int:
    """The time of the first stamp, completed from the first full date.

    With no full date, it is the latest that puts none of the stamps after `near`, by default now.
    """
    row = int((kinds != NO_TIME).argmax())
    first, kind = int(times[row]), int(kinds[row])
    if kind not in _CYCLES:
        return first
    if (kinds == DATED).any():
        cycle = _nearest_cycle(first, kind, int(times[kinds == DATED][0]))
        return int(_place(np.array([first]), kind, np.array([cycle]))[0])
    # The log's own zone may be hours ahead.
    now = int((near or datetime.now(UTC)).timestamp() + 1) * SECOND + DAY * (kind == NO_YEAR)
    times = times[kinds == kind]
    cycles = _Counter(kind, first, 0).count(times)
    latest = int(_place(times, kind, cycles).argmax())
    cycles += _nearest_cycle(int(times[latest]), kind, now) - cycles[latest]
    cycles -= _place(times, kind, cycles)[latest] > now
    leap_days = (times >= MARCH_2000 - DAY) & (times < MARCH_2000)
    if leap_days.any():
        cycles -= (1970 + cycles[leap_days][0]) % 4
    return int(_place(times[:1], kind, cycles[:1])[0])


def _place(times: Ints, kind: int, cycles: Ints) -> Ints:
    """Move partial times to the given years or days, counted from 1970."""
    if kind == NO_DATE:
        return times + cycles * DAY
    starts, ends = np.array([cycles, cycles + 1], "M8[Y]").astype("M8[us]").astype(np.int64)
    missing_leap_day = _CYCLES[NO_YEAR] - (ends - starts)
    placed: Ints = times + (starts - YEAR_2000) - (times >= MARCH_2000) * missing_leap_day
    return placed


def _nearest_cycle(time: int, kind: int, near: int) -> int:
    """The year or day, counted from 1970, that puts a partial time closest to `near`."""
    cycles = near // (DAY if kind == NO_DATE else int(365.2425 * DAY)) + np.arange(-1, 2)
    return int(cycles[np.abs(_place(np.array([time]), kind, cycles) - near).argmin()])
