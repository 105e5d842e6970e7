"""Choose how to search a shelf, by trying the strategies on a sample of it.

A formula cannot know that some reads share a primer or that some pages share a footer, so the
planner times the real thing. It builds a filter only if the filter could still win at its best.
The exact strategies all give the same answer, so timing affects nothing but speed.
"""

from __future__ import annotations

import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategies.automata import MOST_EDITS
from unbraid.similarity.strategies.chunk_filter import TILE, ChunkFilter
from unbraid.similarity.strategies.counts import ROW_BITS, CountFilter
from unbraid.similarity.strategies.partition import Partition
from unbraid.similarity.strategies.postings import MAX_POSTINGS, MAX_SEGMENTS, lay_out
from unbraid.similarity.strategies.scan import Scan
from unbraid.similarity.strategies.tiles import LONGEST_TILED, TileScan
from unbraid.similarity.strategy import Batch, Filter, Strategy
from unbraid.similarity.verifiers.myers import WORD

# About the least that each step can cost, in seconds. They only decide what is worth a trial.
_POSTING, _PROBE, _SYMBOL = 10e-9, 4e-9, 1.5e-9
_SKETCH_ROW, _SHAPE_TRIAL, _WORD_SWEPT = 0.7e-9, 2e-3, 0.05e-9
_TILE_ROW, _TILE_VISIT = 1e-9, 20e-9
_AUTOMATON, _STATE, _SPREAD = 5e-9, 0.5e-9, 30e-9

# Work this small is scanned without a trial.
_NOT_WORTH_PLANNING = 1e-3
# A filter may turn out not to prune, so it must promise to repay its building this many times,
# and to be faster by this margin.
_GAMBLE, _MARGIN = 2, 1.5
# The scan has no shortcut for near-equal items, and its tables outgrow the cache past here.
_LONGEST_SCANNED = 4096
# A trial grows through these numbers of queries, or for the scan of members, until it is long
# enough to drown the cost of the calls and takes this share of the whole job.
_TRIAL_QUERIES, _TRIAL_MEMBERS = (4, 32, 256, 2048), (64, 512, 4096)
_TRIAL_SECONDS, _TRIAL_SHARE = 5e-4, 1e-3
_QUERIES_IN_SCAN_TRIAL, _QUERIES_IN_TILE_TRIAL = 128, 1024
_FEW_QUERIES = 64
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
    pairs_per_query: float = 0


@dataclass(frozen=True, slots=True)
class _Offer:
    """A strategy that may not exist yet, with the least that it can cost."""

    make: Callable[[], Strategy]
    seconds_to_make: float
    seconds_per_query: float

    def least_cost(self, queries: int) -> float:
        margin = _MARGIN if self.seconds_to_make else 1
        return _GAMBLE * self.seconds_to_make / queries + margin * self.seconds_per_query


class _Job(NamedTuple):
    """So many `queries` in all, of which `at_once` came in the latest call."""

    cutoff: Cutoff
    queries: int
    at_once: int
    workers: int | None


_Use: TypeAlias = tuple[Cutoff, bool]  # A cutoff, and whether queries come a few at a time.


class Planner:
    """Plans for one shelf, and keeps the filters that won. Safe to share between threads."""

    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self.built: dict[Cutoff, Strategy] = {}
        self._tiles: TileScan | None = None
        self._plans: dict[_Use, tuple[Plan, int]] = {}
        self._queries_seen: Counter[_Use] = Counter()
        self._lock = threading.Lock()

    def plan(self, cutoff: Cutoff, queries: int, workers: int | None = 1) -> Plan:
        """The plan for so many more queries. Those that came before count toward a build."""
        with self._lock:
            if len(self._plans) > _MOST_PLANS:
                self._plans.clear()
                self._queries_seen.clear()
            # Tiles alone are much slower for a few queries, which then get a plan of their own.
            for_many = self._plans.get((cutoff, False))
            is_apart = for_many is None or for_many[0].strategy is self._tiles
            use = cutoff, queries < _FEW_QUERIES and is_apart
            self._queries_seen[use] += queries
            seen, known = self._queries_seen[use], self._plans.get(use)
            if known is None or seen > _REPLAN_FACTOR * known[1]:
                job = _Job(cutoff, max(seen, 1), max(queries, 1), workers)
                known = self._plans[use] = self._race(job), seen
            return known[0]

    def _race(self, job: _Job) -> Plan:
        shelf, cutoff = self.shelf, job.cutoff
        sample = _sample_of(shelf)
        starts, ends = shelf.reachable(shelf.items.lengths[sample], cutoff)
        pairs = float((ends - starts).mean())
        length = shelf.symbols / len(shelf)
        full_sweep = length * (min(cutoff.budget(shelf.longest), length) / WORD + 1) * _WORD_SWEPT
        is_small = len(shelf) * job.queries * full_sweep < _NOT_WORTH_PLANNING
        if is_small and shelf.longest <= _LONGEST_SCANNED:
            return Plan(Scan(shelf), pairs * full_sweep)

        first, *others = sorted(self._offers(job, pairs), key=lambda o: o.least_cost(job.queries))
        if others:
            best = _try(first.make(), sample, job, np.inf, others[0].least_cost(job.queries))
        else:
            best = Plan(first.make(), full_sweep)
        for offer in others:
            if offer.least_cost(job.queries) < best.seconds_per_query:
                plan = _try(offer.make(), sample, job, best.seconds_per_query)
                best = plan if plan.seconds_per_query < best.seconds_per_query else best
        if isinstance(best.strategy, TileScan):
            self._tiles = best.strategy
        elif isinstance(best.strategy, Filter) and best.strategy not in self.built.values():
            self.built[cutoff] = best.strategy
        return best

    def _offers(self, job: _Job, pairs: float) -> list[_Offer]:
        """`pairs` is the number of members whose length suits a typical query."""
        shelf, cutoff, workers = self.shelf, job.cutoff, job.workers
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
            tile = partial(ChunkFilter.build, shelf, cutoff, chunk_size, workers)
            offers.append(_Offer(tile, reading, sifting))
        if shelf.longest <= LONGEST_TILED and edits <= MOST_EDITS:
            visits = pairs / TILE + edits + 1
            running = visits * (_AUTOMATON + min(length, 2 * edits + 1) * (edits + 1) * _STATE)
            running += visits * length * _SPREAD / job.at_once
            if self._tiles is None:
                offers.append(_Offer(partial(TileScan.build, shelf, workers), reading, running))
            else:
                offers.append(_Offer(partial(_same, self._tiles), 0, running))
        if shelf.longest <= _LONGEST_SCANNED:
            columns = min(length, max(WORD, 2 * edits))
            sweeping = pairs * columns * (edits / WORD + 1) * _WORD_SWEPT
            offers.append(_Offer(partial(Scan, shelf), 0, sweeping))
        return offers


def timed(strategy: Strategy, cutoff: Cutoff) -> Plan:
    """A plan from a brief trial, which is good enough to size the blocks of a search."""
    size = min(len(strategy.shelf), _QUERIES_IN_TILE_TRIAL)
    return _try(strategy, _sample_of(strategy.shelf), _Job(cutoff, size, size, 1), np.inf)


def _sample_of(shelf: Shelf) -> Codes:
    return shelf.members[(_SCATTERED * len(shelf)).astype(np.int64)]


def _same(strategy: Strategy) -> Strategy:
    return strategy


def _try(
    strategy: Strategy, sample: Codes, job: _Job, to_beat: float, unbeatable: float = 0
) -> Plan:
    """The plan's time is infinite once it is plainly more than `to_beat`.

    A run can be slowed by loading a kernel or by a page fault, but never sped up. So each round is
    run twice, and the more the whole job would take, the further the rounds go.
    """
    for tried, rows, scale in _rounds(strategy, sample, job):
        # Like the average query of a self-join, each sees half the shelf.
        members, scale = tried.shelf.members, 2 * scale / len(rows)
        batch = Batch(rows, np.full(len(rows), members[len(members) // 2]))
        patience = max(_TRIAL_SECONDS, to_beat / scale)
        elapsed, pairs = min(_run(tried, batch, job.cutoff, patience) for _ in range(2))
        plan = Plan(strategy, scale * elapsed, scale * pairs)
        whole_job = min(plan.seconds_per_query, to_beat) * job.queries
        has_won = plan.seconds_per_query < unbeatable and len(rows) >= _FEW_QUERIES
        if has_won or elapsed > max(_TRIAL_SECONDS, _TRIAL_SHARE * whole_job):
            break
    return plan


def _run(strategy: Strategy, batch: Batch, cutoff: Cutoff, patience: float) -> tuple[float, int]:
    start, pairs = _clock(), 0
    for number, piece in enumerate(strategy.find(strategy.shelf.items, batch, cutoff)):
        pairs += len(piece)
        if number and _clock() - start > patience:
            return np.inf, pairs
    return _clock() - start, pairs


def _rounds(
    strategy: Strategy, sample: Codes, job: _Job
) -> Iterator[tuple[Strategy, Codes, float]]:
    """Ever larger trials: what to run, on which queries, and the factor to the whole shelf."""
    shelf, queries = strategy.shelf, job.queries
    if isinstance(strategy, TileScan):
        size = max(min(job.at_once, _FEW_QUERIES), min(job.at_once // 8, _QUERIES_IN_TILE_TRIAL))
        yield strategy, sample[:size], 1
        return
    if not isinstance(strategy, Scan):
        for size in sorted({min(size, queries // 16 + 2) for size in _TRIAL_QUERIES}):
            yield strategy, sample[:size], 1
        return
    # The scan costs the same for every member, and needs many queries to be at its best.
    rows = sample[: min(queries, _QUERIES_IN_SCAN_TRIAL, len(shelf) // 16 + 1)]
    for size in sorted({min(size, len(shelf)) for size in _TRIAL_MEMBERS}):
        members = shelf.members[:: len(shelf) // size][:size].copy()
        yield Scan(Shelf(shelf.items, members)), rows, len(shelf) / len(members)
