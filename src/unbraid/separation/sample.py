"""The bounded part of a stream on which its sources are searched for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Floats, Ints, offsets_of
from unbraid.core.events import Events
from unbraid.core.kernels import kernel
from unbraid.core.workers import ordered_map
from unbraid.separation.clock import PAUSE_CLASSES, pause_classes, steady_clock

# More windows see more of a log's phases; longer ones see its slower rhythms.
_WINDOWS = 32
# Events kept around the first occurrence of a symbol that every window missed.
_MARGIN = 24


@dataclass(frozen=True)
class Sample:
    """Events laid end to end, with their symbols numbered afresh from 0.

    Attributes:
        codes: Each event's symbol.
        symbols: For each of those, its code in the stream that was sampled.
        clock: Strictly increasing seconds, or empty when the stream has no usable times.
        pauses: The class of the pause before each event; see `pause_classes`.
    """

    codes: Codes
    symbols: Codes
    clock: Floats
    pauses: Codes

    @classmethod
    def of(
        cls,
        codes: NDArray[np.integer],
    ) -> Sample:
        """A sample without times."""
        present = np.bincount(codes) > 0
        renumbered = (np.cumsum(present, dtype=np.int32) - 1)[codes]
        symbols = np.flatnonzero(present).astype(np.int32)
        return cls(renumbered, symbols, np.empty(0), np.zeros(len(codes), np.int32))

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def pause_classes(self) -> int:
        return PAUSE_CLASSES if len(self.clock) else 1

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes)

    @cached_property
    def offsets(self) -> Ints:
        """Symbol `s` occurs at `occurrences[offsets[s]:offsets[s + 1]]`."""
        return offsets_of(self.counts)

    @cached_property
    def occurrences(self) -> Codes:
        narrow = self.codes.astype(np.min_scalar_type(len(self.symbols)))  # Sorts by radix.
        return np.argsort(narrow, kind="stable").astype(np.int32)

    def positions(self, symbol: int) -> Codes:
        return self.occurrences[self.offsets[symbol] : self.offsets[symbol + 1]]

    def untimed(self) -> Sample:
        return replace(self, clock=np.empty(0), pauses=0 * self.pauses) if len(self.clock) else self

    def commonest(self, count: int) -> Sample:
        """The events of the `count` commonest symbols alone."""
        if len(self.symbols) <= count:
            return self
        rows = np.isin(self.codes, np.argsort(-self.counts, kind="stable")[:count])
        inner = Sample.of(self.codes[rows])
        clock = self.clock[rows] if len(self.clock) else self.clock
        return Sample(inner.codes, self.symbols[inner.symbols], clock, self.pauses[rows])

    def thinned(self, size: int) -> Sample:
        """About `size` of the events, with every symbol still there and under the same number."""
        if len(self) <= size:
            return self
        inner = draw_sample([Events(self.codes)], self.counts, size, seed=0)
        return inner if len(inner.symbols) == len(self.symbols) else self

    def turns(self, owners: NDArray[np.integer], sources: int) -> Floats:
        """Whose turn followed whose, given each event's source; see `Chains.turns`."""
        shape = self.pause_classes, sources, sources
        cells = np.ravel_multi_index((self.pauses[1:], owners[:-1], owners[1:]), shape)
        return np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(np.float64)


def count_symbols(blocks: Iterable[Events], symbol_count: int, workers: int | None) -> Ints:
    """How often each symbol occurs in a whole stream."""

    def count(block: Events) -> Ints:
        lanes = np.zeros((4, symbol_count), np.int64)
        _count_in_lanes(block.codes, lanes)
        counts: Ints = lanes.sum(axis=0)
        return counts

    return sum(ordered_map(count, blocks, workers), np.zeros(symbol_count, np.int64))


@kernel
def _count_in_lanes(codes: NDArray[np.integer], lanes: Ints) -> None:
    """Count into four rows in turn, so that a repeated symbol does not wait on its own store."""
    for position in range(len(codes)):
        lanes[position & 3, np.uint32(codes[position])] += 1


def draw_sample(blocks: Iterable[Events], counts: Ints, size: int, seed: int) -> Sample:
    """All of a short stream, or `size` events in evenly spaced windows of a long one.

    Windows can miss a rare symbol, so up to `size // 2` more events come from around the first
    occurrence of each one they lack. `counts` is the stream's count of each symbol.
    """
    length = int(counts.sum())
    if length <= size:
        spans = np.array([[0, length]])
    else:
        starts = np.linspace(0, length - size // _WINDOWS, _WINDOWS).astype(np.int64)
        spans = np.column_stack([starts, starts + size // _WINDOWS])
    windows = _cut(blocks, spans)
    missing = counts > 0
    for window in windows:
        missing[window.codes] = False
    if missing.any():
        firsts = _first_occurrences(blocks, missing, limit=size // (4 * _MARGIN))
        around = np.column_stack([np.maximum(firsts - _MARGIN, 0), firsts + _MARGIN])
        windows = _cut(blocks, _without_overlap(np.concatenate([spans, around])))
    events = Events.join(windows)
    sample = Sample.of(events.codes)
    if events.times is None:
        return sample
    joints = np.cumsum([len(window) for window in windows])[:-1]
    clock = steady_clock(events.times, joints, seed)
    return sample if clock is None else replace(sample, clock=clock, pauses=pause_classes(events))


def _cut(blocks: Iterable[Events], spans: Ints) -> list[Events]:
    """The events of each span; spans are sorted and do not overlap."""
    pieces: list[list[Events]] = [[] for _ in spans]
    start = 0
    for block in blocks:
        inside = np.clip(spans - start, 0, len(block))
        for span in np.flatnonzero(inside[:, 0] < inside[:, 1]):
            pieces[span].append(block[np.arange(*inside[span])])  # A view would pin the block.
        start += len(block)
    return [Events.join(piece) for piece in pieces]


def _first_occurrences(blocks: Iterable[Events], wanted: NDArray[np.bool_], limit: int) -> Ints:
    wanted = wanted.copy()
    found: list[int] = []
    start = 0
    for block in blocks:
        rows = np.flatnonzero(wanted[block.codes])
        codes, firsts = np.unique(block.codes[rows], return_index=True)
        wanted[codes] = False
        found += np.sort(start + rows[firsts]).tolist()
        start += len(block)
        if len(found) >= limit or not wanted.any():
            break
    return np.array(found[:limit], np.int64)


def _without_overlap(spans: Ints) -> Ints:
    starts, ends = np.sort(spans, axis=0).T
    apart = starts[1:] > ends[:-1]
    return np.column_stack([starts[np.r_[True, apart]], ends[np.r_[apart, True]]])
