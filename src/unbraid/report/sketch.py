"""What is kept of a labeled stream in order to draw it, in memory that does not grow with it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Ints
from unbraid.core.events import Events
from unbraid.report.colors import PALETTE
from unbraid.separation.labels import NO_SOURCE, Labels

# The largest sources have a lane each. Two more hold the other sources, and events that have none.
OTHERS, UNKNOWN, LANES = len(PALETTE), len(PALETTE) + 1, len(PALETTE) + 2

_SECOND, _DAY = 10**6, 86_400 * 10**6
# Events are counted in the finest of these cells that keeps the counts few. Each divides the next.
_COUNT_CELLS = tuple(10**power for power in range(19))
_TIME_CELLS = (*_COUNT_CELLS[:8], 60 * _SECOND, 600 * _SECOND, 3600 * _SECOND, _DAY, 100 * _DAY)
_MOST_COUNTS = 100_000
_BARS = 160
# Bars span round times, or stamps in whole seconds would fall unevenly into them.
_COUNT_BARS = tuple(digit * cell for cell in _COUNT_CELLS[:-1] for digit in (1, 2, 5))
_TIME_BARS = (
    *_COUNT_BARS[:18],
    *(count * _SECOND for count in (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800)),
    *(hours * 3600 * _SECOND for hours in (1, 2, 3, 6, 12)),
    *(days * _DAY for days in _COUNT_BARS[:21]),
)
# So few events, if their times lie far from all others, may not squeeze the rest out of sight.
_STRAY_SHARE = 0.005
_STRETCH_EVENTS, _MOST_STRETCHES = 2048, 64


@dataclass(frozen=True, slots=True)
class Activity:
    """`counts[lane, bar]` events fell in `width` microseconds, or positions, from `start` on."""

    counts: Ints
    start: int
    width: int
    timed: bool
    left_out: int

    @property
    def edges(self) -> Ints:
        return np.array([self.start + self.width * bar for bar in range(self.counts.shape[1] + 1)])


@dataclass(frozen=True, slots=True)
class Stretch:
    """Consecutive events from position `first` on."""

    first: int
    codes: Codes
    lanes: Codes


class Sketch:
    """Counts over time, and evenly spaced stretches of events. Blocks may be of any size."""

    def __init__(self) -> None:
        self.events, self.by_workflow = 0, False
        self._by_position, self._by_time = _Counts(_COUNT_CELLS), _Counts(_TIME_CELLS)
        self._stretches: dict[int, Stretch] = {}
        self._stride = 1

    def add_labeled(self, events: Events, labels: Labels, source_count: int) -> None:
        """A lone source would only repeat the stream, so its workflows get the lanes."""
        groups = labels.workflows if source_count == 1 else labels.sources
        self.by_workflow |= source_count == 1 and bool((groups > 0).any())
        self.add(events, groups)

    def add(self, events: Events, groups: NDArray[np.integer]) -> None:
        lanes = np.minimum(groups, OTHERS).astype(np.int32)
        lanes[groups == NO_SOURCE] = UNKNOWN
        self._by_position.add(np.arange(self.events, self.events + len(lanes)), lanes)
        if events.times is not None:
            self._by_time.add(events.times, lanes)
        self._keep_stretches(np.asarray(events.codes, np.int32), lanes)
        self.events += len(lanes)

    def lane_name(self, lane: int) -> str:
        return f"workflow 0.{lane}" if self.by_workflow else f"source {lane}"

    @property
    def stretches(self) -> list[Stretch]:
        return list(self._stretches.values())

    def activity(self) -> Activity:
        """Over time; or by position, if there are too few different times to show anything."""
        by_time = self._by_time.frame()["cell"].n_unique() >= min(10, max(self.events, 2))
        counter = self._by_time if by_time else self._by_position
        cells, lanes, counts = (column.to_numpy() for column in counter.frame().sort("cell"))
        moments = cells * counter.cell
        shares = np.cumsum(counts) / counts.sum()
        low, high = moments[np.searchsorted(shares, [_STRAY_SHARE, 1 - _STRAY_SHARE])]
        near = (moments >= low - (high - low)) & (moments <= high + (high - low))
        moments, lanes, counts = moments[near], lanes[near], counts[near]
        grain = max(int(np.gcd.reduce(moments - moments[0])), counter.cell)
        least = max(np.ptp(moments) / _BARS, grain)
        widths = _TIME_BARS if by_time else _COUNT_BARS
        width = next(width for width in widths if width >= least and width % counter.cell == 0)
        bars = moments // width - moments[0] // width
        table = np.zeros((LANES, bars[-1] + 1), np.int64)
        np.add.at(table, (lanes, bars), counts)
        start = int(moments[0] // width * width)
        return Activity(table, start, width, by_time, self.events - int(counts.sum()))

    def _keep_stretches(self, codes: Codes, lanes: Codes) -> None:
        last = (self.events + len(codes) - 1) // _STRETCH_EVENTS
        while last >= self._stride * _MOST_STRETCHES:
            self._stride *= 2
            self._stretches = {n: old for n, old in self._stretches.items() if not n % self._stride}
        for number in range(self.events // _STRETCH_EVENTS, last + 1):
            if not number % self._stride:
                first = number * _STRETCH_EVENTS
                rows = slice(max(first - self.events, 0), first + _STRETCH_EVENTS - self.events)
                old = self._stretches.get(number, Stretch(first, codes[:0], lanes[:0]))
                self._stretches[number] = Stretch(
                    first, np.append(old.codes, codes[rows]), np.append(old.lanes, lanes[rows])
                )


class _Counts:
    """Events by lane and cell. It is sparse, so that one wild time coarsens nothing."""

    def __init__(self, cells: tuple[int, ...]) -> None:
        self.cell, *self._coarser = cells
        self._parts = [pl.DataFrame(schema={"cell": pl.Int64, "lane": pl.Int32, "n": pl.Int64})]
        self._rows = 0

    def add(self, moments: Ints, lanes: Codes) -> None:
        cells = moments // self.cell
        if len(cells) and np.ptp(cells) * LANES < len(cells):  # The usual case in a long stream.
            first = cells.min()
            table = np.bincount((cells - first) * LANES + lanes)
            used = np.flatnonzero(table)
            columns = [first + used // LANES, used % LANES, table[used]]
        else:
            columns = [cells, lanes, np.ones(len(cells), np.int64)]
        self._parts.append(pl.DataFrame(columns, self._parts[0].schema, orient="col"))
        self._rows += len(columns[0]) + 100  # Each part has a cost of its own.
        if self._rows > 2 * _MOST_COUNTS:
            self.frame()

    def frame(self) -> pl.DataFrame:
        counts = pl.concat(self._parts).group_by("cell", "lane").sum()
        while len(counts) > _MOST_COUNTS and self._coarser:
            factor = self._coarser[0] // self.cell
            self.cell, *self._coarser = self._coarser
            counts = counts.group_by(pl.col("cell") // factor, "lane").sum()
        self._parts, self._rows = [counts], len(counts)
        return counts
