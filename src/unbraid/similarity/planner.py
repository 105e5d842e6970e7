"""Choose how to search a shelf, by trying the strategies on a sample of it.

A formula cannot know that some reads share a primer or that some pages share a footer, so the
planner times the real thing. It builds a filter only if the filter could still win at its best.
The exact strategies all give the same answer, so timing affects nothing but speed.
"""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategies.chunk_filter import TILE, ChunkFilter
from unbraid.similarity.strategies.counts import ROW_BITS, CountFilter
from unbraid.similarity.strategies.partition import Partition
from unbraid.similarity.strategies.postings import MAX_POSTINGS, MAX_SEGMENTS, lay_out
from unbraid.similarity.strategies.scan import Scan
from unbraid.similarity.strategy import Batch, Strategy
from unbraid.similarity.verifiers.myers import WORD

# About the least that each step can cost, in seconds. They only decide what is worth a trial.
_POSTING, _PROBE, _SYMBOL = 10e-9, 4e-9, 1.5e-9
_SKETCH_ROW, _SHAPE_TRIAL, _WORD_SWEPT = 0.7e-9, 2e-3, 0.05e-9
_TILE_ROW, _TILE_VISIT = 1e-9, 20e-9

# Work this small is scanned without a trial.
_NOT_WORTH_PLANNING = 1e-3
# A filter may turn out not to prune, so it must promise to repay its building this many times.
_GAMBLE = 2
# The scan has no shortcut for near-equal items, and its tables outgrow the cache past here.
_LONGEST_SCANNED = 4096
# A trial grows through these numbers of queries, or for the scan of members, until it is long
# enough to drown the cost of the calls and takes this share of the whole job.
_TRIAL_QUERIES, _TRIAL_MEMBERS = (4, 32, 256), (64, 512, 4096)
_TRIAL_SECONDS, _TRIAL_SHARE = 5e-4, 1e-3
_QUERIES_IN_SCAN_TRIAL = 128
# A plan is made again once the shelf has seen this many times the queries it was made for.
_REPLAN_FACTOR = 4
_MOST_PLANS = 64

# Shares of the way along a shelf. Multiples of the golden ratio spread evenly from the first on.
_SCATTERED = np.arange(1, _TRIAL_QUERIES[-1] + 1) * 0.6180339887 % 1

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

    def least_cost(self, queries: int) -> float:
        return _GAMBLE * self.seconds_to_make / queries + self.seconds_per_query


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
        sample = shelf.members[(_SCATTERED * len(shelf)).astype(np.int64)]
        starts, ends = shelf.reachable(shelf.items.lengths[sample], cutoff)
        pairs = float((ends - starts).mean())
        length = shelf.symbols / len(shelf)
        full_sweep = length * (min(cutoff.budget(shelf.longest), length) / WORD + 1) * _WORD_SWEPT
        is_small = len(shelf) * queries * full_sweep < _NOT_WORTH_PLANNING
        if is_small and shelf.longest <= _LONGEST_SCANNED:
            return Plan(Scan(shelf), pairs * full_sweep)

        offers = self._offers(cutoff, pairs, workers)
        offers.sort(key=lambda offer: offer.least_cost(queries))
        first = offers[0].make()
        seconds = _time(first, sample, queries, cutoff, np.inf) if offers[1:] else full_sweep
        best = Plan(first, seconds)
        for offer in offers[1:]:
            if offer.least_cost(queries) < best.seconds_per_query:
                strategy = offer.make()
                seconds = _time(strategy, sample, queries, cutoff, best.seconds_per_query)
                best = Plan(strategy, seconds) if seconds < best.seconds_per_query else best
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
        if has is not Partition and edits < min(MAX_SEGMENTS, length) and postings < MAX_POSTINGS:
            probing = (edits + 1) ** 2 / 2 * _PROBE
            make = partial(Partition.build, shelf, cutoff, workers)
            offers.append(_Offer(make, reading + postings * _POSTING, probing))
        if has is not CountFilter:
            testing = pairs * (length / ROW_BITS + 1) * _SKETCH_ROW
            sketch = partial(CountFilter.build, shelf, cutoff, workers)
            offers.append(_Offer(sketch, reading + _SHAPE_TRIAL, testing))
        chunk_size = ChunkFilter.chunk_size_for(shelf, cutoff)
        if has is not ChunkFilter and chunk_size and len(shelf) >= TILE // 4:
            sifting = (pairs / TILE + 1) * (edits * _TILE_ROW + _TILE_VISIT)
            tile = partial(ChunkFilter.build, shelf, chunk_size, workers)
            offers.append(_Offer(tile, reading, sifting))
        if shelf.longest <= _LONGEST_SCANNED:
            columns = min(length, max(WORD, 2 * edits))
            sweeping = pairs * columns * (edits / WORD + 1) * _WORD_SWEPT
            offers.append(_Offer(partial(Scan, shelf), 0, sweeping))
        return offers


def _same(strategy: Strategy) -> Strategy:
    return strategy


def _time(strategy: Strategy, sample: Codes, queries: int, cutoff: Cutoff, to_beat: float) -> float:
    """Seconds per query, or infinity once it is plainly more than `to_beat`.

    A run can be slowed by loading a kernel or by a page fault, but never sped up. So each round is
    run twice, and the more the whole job would take, the further the rounds go.
    """
    seconds = np.inf
    for tried, rows, scale in _rounds(strategy, sample, queries):
        # Like the average query of a self-join, each sees half the shelf.
        members, scale = tried.shelf.members, 2 * scale / len(rows)
        batch = Batch(rows, np.full(len(rows), members[len(members) // 2]))
        patience = max(_TRIAL_SECONDS, to_beat / scale)
        elapsed = min(_run(tried, batch, cutoff, patience) for _ in range(2))
        seconds = scale * elapsed
        if elapsed > max(_TRIAL_SECONDS, _TRIAL_SHARE * min(seconds, to_beat) * queries):
            break
    return seconds


def _run(strategy: Strategy, batch: Batch, cutoff: Cutoff, patience: float) -> float:
    start = _clock()
    for number, _ in enumerate(strategy.find(strategy.shelf.items, batch, cutoff)):
        if number and _clock() - start > patience:
            return np.inf
    return _clock() - start


def _rounds(
    strategy: Strategy, sample: Codes, queries: int
) -> Iterator[tuple[Strategy, Codes, float]]:
    """Ever larger trials: what to run, on which queries, and the factor to the whole shelf."""
    shelf = strategy.shelf
    if not isinstance(strategy, Scan):
        for size in sorted({min(size, queries // 16 + 2) for size in _TRIAL_QUERIES}):
            yield strategy, sample[:size], 1
        return
    # The scan costs the same for every member, and needs many queries to be at its best.
    rows = sample[: min(queries, _QUERIES_IN_SCAN_TRIAL, len(shelf) // 16 + 1)]
    for size in sorted({min(size, len(shelf)) for size in _TRIAL_MEMBERS}):
        members = shelf.members[:: len(shelf) // size][:size].copy()
        yield Scan(Shelf(shelf.items, members)), rows, len(shelf) / len(members)
