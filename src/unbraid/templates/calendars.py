"""Complete the stamps that lack a year or a date, by following the log from its start."""

from __future__ import annotations

import numpy as np

from unbraid.core.arrays import Bytes, Ints
from unbraid.templates.times import DAY, MARCH_2000, NO_DATE, NO_TIME, NO_YEAR, YEAR_2000

# Logs run forward. A step back of over a twelfth of a cycle (a month, or two hours) begins the
# next cycle, and only a step forward of over eleven twelfths is a straggler from the last.
_STEPS_BACK_WITHIN = 1 / 12
_CYCLES = {NO_YEAR: 366 * DAY, NO_DATE: DAY}


class Calendar:
    """Carries the year, the day and the latest time from each block of a log to the next."""

    def __init__(self, start: int) -> None:
        """`start` is the time of the log's first stamp."""
        self._latest = start
        self._start = start
        self._cycles: dict[int, tuple[int, int]] = {}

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
        first = int(times[0])
        cycle, previous = self._cycles.get(kind) or (nearest_cycle(first, kind, self._start), first)
        steps = np.diff(times, prepend=previous)
        slack = int(_CYCLES[kind] * _STEPS_BACK_WITHIN)
        forward, back = steps < -slack, steps > _CYCLES[kind] - slack
        cycles = np.array([cycle])
        if forward.any() or back.any():
            cycles = cycle + np.cumsum(forward) - np.cumsum(back)
        self._cycles[kind] = int(cycles[-1]), int(times[-1])
        return place(times, kind, cycles)


def place(times: Ints, kind: int, cycles: Ints) -> Ints:
    """Move partial times to the given years or days, counted from 1970."""
    if kind == NO_DATE:
        return times + cycles * DAY
    starts, ends = np.array([cycles, cycles + 1], "M8[Y]").astype("M8[us]").astype(np.int64)
    missing_leap_day = _CYCLES[NO_YEAR] - (ends - starts)
    placed: Ints = times + (starts - YEAR_2000) - (times >= MARCH_2000) * missing_leap_day
    return placed


def nearest_cycle(time: int, kind: int, near: int) -> int:
    """The year or day, counted from 1970, that puts a partial time closest to `near`."""
    cycles = near // (DAY if kind == NO_DATE else int(365.2425 * DAY)) + np.arange(-1, 2)
    return int(cycles[np.abs(place(np.array([time]), kind, cycles) - near).argmin()])
