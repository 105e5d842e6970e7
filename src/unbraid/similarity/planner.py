"""Choose how to search a shelf, by trying the strategies on a sample of it.

A formula cannot know that some reads share a primer or that some pages share a footer, so the
planner times the real thing. It builds a filter only if the filter could still win at its best.
The exact strategies all give the same answer, so timing affects nothing but speed.
"""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.similarity.counts import ROW_BITS, CountFilter
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.myers import WORD
from unbraid.similarity.partition import MAX_SEGMENTS, Partition, lay_out
from unbraid.similarity.scan import Scan
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategy import Batch, Strategy

# The least that each step can cost, in seconds. They only decide what is worth a trial.
_POSTING, _PROBE, _SYMBOL = 5e-9, 4e-9, 1e-9
_SKETCH_ROW, _SHAPE_TRIAL, _WORD_SWEPT = 0.7e-9, 2e-3, 0.1e-9

# Work this small is scanned without a trial.
_NOT_WORTH_PLANNING = 1e-3
# The scan has no shortcut for near-equal items, and its tables outgrow the cache past here.
_LONGEST_SCANNED = 4096
# A trial grows until it takes this long, and a scan is tried on this many members at first.
_TRIAL_SECONDS, _SCANNED_IN_TRIAL = 1e-3, 256
_TRIAL_SIZES = (1, 4, 32, 256)
# A plan is made again once the shelf has seen this many times the queries it was made for.
_REPLAN_FACTOR = 4
_MOST_POSTINGS = (1 << 31) - 64
_MOST_PLANS = 64

# Windows counts a thread's time in ticks too coarse for a trial.
_clock = time.perf_counter if sys.platform == "win32" else time.thread_time


@dataclass(frozen=True, slots=True)
class Plan:
    strategy: Strategy
    seconds_per_query: float


@dataclass(frozen=True, slots=True)
class _Offer:
    """A strategy that may not exist yet, with the least that it can cost."""

    make: Callable[[], Strategy]
    seconds_to_make: float
    seconds_per_query: float


class Planner:
    """Plans for one shelf, and keeps the filters that won. Safe to share between threads."""

    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self.built: dict[Cutoff, Strategy] = {}
        self._plans: dict[Cutoff, tuple[Plan, int]] = {}
        self._queries_seen: dict[Cutoff, int] = {}
        self._lock = threading.Lock()

    def plan(self, cutoff: Cutoff, queries: int, workers: int | None = 1) -> Plan:
        """The plan for so many more queries. Those that came before count toward a build."""
        with self._lock:
            if len(self._plans) > _MOST_PLANS:
                self._plans.clear()
                self._queries_seen.clear()
            seen = self._queries_seen[cutoff] = self._queries_seen.get(cutoff, 0) + queries
            known = self._plans.get(cutoff)
            if known is None or seen > _REPLAN_FACTOR * known[1]:
                known = self._plans[cutoff] = self._race(cutoff, max(seen, 1), workers), seen
            return known[0]

    def _race(self, cutoff: Cutoff, queries: int, workers: int | None) -> Plan:
        shelf = self.shelf
        sample = shelf.members[np.random.default_rng(0).integers(len(shelf), size=_TRIAL_SIZES[-1])]
        starts, ends = shelf.reachable(shelf.items.lengths[sample], cutoff)
        pairs = float((ends - starts).mean())
        length = shelf.symbols / len(shelf)
        full_sweep = length * (min(cutoff.budget(shelf.longest), length) / WORD + 1) * _WORD_SWEPT
        is_small = len(shelf) * queries * full_sweep < _NOT_WORTH_PLANNING
        if is_small and shelf.longest <= _LONGEST_SCANNED:
            return Plan(Scan(shelf), pairs * full_sweep)

        offers = self._offers(cutoff, pairs, workers)
        offers.sort(key=lambda offer: offer.seconds_to_make + queries * offer.seconds_per_query)
        best = None
        for offer in offers:
            least = offer.seconds_to_make / queries + offer.seconds_per_query
            if best is None or least < best.seconds_per_query:
                to_beat = best.seconds_per_query if best else np.inf
                strategy = offer.make()
                seconds = _trial(strategy, sample[: queries // 16 + 4], cutoff, to_beat)
                best = Plan(strategy, seconds) if seconds < to_beat else best
        assert best is not None
        if not isinstance(best.strategy, Scan) and best.strategy not in self.built.values():
            self.built[cutoff] = best.strategy
        return best

    def _offers(self, cutoff: Cutoff, pairs: float, workers: int | None) -> list[_Offer]:
        """`pairs` is the number of members whose length suits a typical query."""
        shelf = self.shelf
        length = int(shelf.symbols / len(shelf))
        edits = min(cutoff.most_edits(length), shelf.longest)
        reading = shelf.symbols * _SYMBOL
        offers = [_Offer(partial(_same, strategy), 0, 0) for strategy in self.built.values()]
        has = type(self.built.get(cutoff))
        shapes, sizes = lay_out(shelf, cutoff)
        postings = int((shapes[:, 2] + 1) @ sizes)
        if has is not Partition and edits < min(MAX_SEGMENTS, length) and postings < _MOST_POSTINGS:
            probing = (edits + 1) ** 2 / 2 * _PROBE
            make = partial(Partition.build, shelf, cutoff, workers)
            offers.append(_Offer(make, reading + postings * _POSTING, probing))
        if has is not CountFilter:
            testing = pairs * (length / ROW_BITS + 1) * _SKETCH_ROW
            sketch = partial(CountFilter.build, shelf, cutoff, workers)
            offers.append(_Offer(sketch, reading + _SHAPE_TRIAL, testing))
        if shelf.longest <= _LONGEST_SCANNED:
            columns = min(length, max(WORD, 2 * edits))
            sweeping = pairs * columns * (edits / WORD + 1) * _WORD_SWEPT
            offers.append(_Offer(partial(Scan, shelf), 0, sweeping))
        return offers


def _same(strategy: Strategy) -> Strategy:
    return strategy


def _trial(strategy: Strategy, sample: Codes, cutoff: Cutoff, to_beat: float) -> float:
    """Seconds per query. The first, smallest round only loads the kernels."""
    shelf, scale = strategy.shelf, 1.0
    sizes = [min(size, len(sample)) for size in _TRIAL_SIZES]
    if isinstance(strategy, Scan):
        # Its cost is in proportion to the members, and it needs many queries to be at its best.
        members = shelf.members[:: len(shelf) // _SCANNED_IN_TRIAL + 1]
        strategy, scale = Scan(Shelf(shelf.items, members.copy())), len(shelf) / len(members)
        sizes = [1, *sizes[2:]]
    seconds = 0.0
    for round_number, size in enumerate(sizes):
        # Like the average query of a self-join, each sees half the shelf, and seldom itself.
        rows = sample[:size]
        floors = np.full(size, shelf.members[len(shelf) // 2 if round_number else -1])
        start = _clock()
        for _ in strategy.find(shelf.items, Batch(rows, floors), cutoff):
            if round_number and (_clock() - start) * scale > _TRIAL_SECONDS + to_beat * size:
                return np.inf
        elapsed = _clock() - start
        seconds = 2 * scale * elapsed / size
        if round_number and elapsed > _TRIAL_SECONDS:
            break
    return seconds
