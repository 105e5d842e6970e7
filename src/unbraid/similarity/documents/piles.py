"""Group documents approximately: sort them into piles by MinHash, then group each pile exactly.

A document that is linked with no other is kept without being compared. So a near pair is missed
only if no chain of links joins it, and no pair is ever reported without being measured.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from unbraid.core.arrays import Bools, Ints, offsets_of
from unbraid.core.progress import Progress, silent
from unbraid.core.runners import Runner, Threads
from unbraid.similarity.documents.grouping import SHARD_SYMBOLS, Grouper, Rows
from unbraid.similarity.documents.leaders import lead_among, runs
from unbraid.similarity.documents.links import Band, is_dense, linked
from unbraid.similarity.pairs import NO_PAIRS, Pairs
from unbraid.similarity.recall import Recall

# A task takes piles of about this size in all.
TASK_SYMBOLS = 1 << 22
# Up to this many documents times symbols, measuring all of a pile's pairs beats building a filter.
_SMALL_PILE = 1 << 20
# A pile of this many times a task's size is worth all the workers.
_LARGE_PILE = 4
# Recall is measured on so many documents: one tile of the chunk filter, or few if each is costly.
_SAMPLED, _SAMPLED_IF_DENSE = 1024, 64
_SAMPLED_ONE_IN = 16


def group_piles(
    grouper: Grouper,
    references: Rows,
    rows: Rows,
    bands: Sequence[Band],
    runner: Runner,
    progress: Progress = silent,
) -> Pairs:
    """Like `Grouper.group`."""
    everything = references + rows
    roots = linked(grouper, everything, bands, runner, progress)
    sizes = np.bincount(roots, everything.sizes)[roots]
    is_large = sizes > _LARGE_PILE * TASK_SYMBOLS
    is_linked = np.bincount(roots)[roots] > 1

    def piles(chosen: Bools) -> _Piles:
        members = np.flatnonzero(is_linked & chosen)
        members = members[np.argsort(roots[members], kind="stable")]
        bounds = np.flatnonzero(np.diff(roots[members], prepend=-1, append=-1))
        return _Piles(everything[members], members < len(references), bounds)

    found, tasks = [], piles(~is_large).cut(TASK_SYMBOLS)
    for pairs in runner.map(partial(_group_piles, grouper), tasks):
        found.append(pairs)
        progress("Comparing within piles", len(found), len(tasks))
    found += [grouper.group(*pile.sides, runner, progress) for pile in piles(is_large).cut(1)]
    return Pairs.join(found)


def sample_of(grouper: Grouper, rows: Rows, seed: int) -> Rows:
    """The documents that recall is measured on: few enough to cost far less than being exact."""
    count = _SAMPLED_IF_DENSE if is_dense(grouper.cutoff) else _SAMPLED
    chosen = rows[np.random.default_rng(seed).permutation(len(rows))[:count]]
    most = min(rows.size // _SAMPLED_ONE_IN + 1, SHARD_SYMBOLS // 2)
    return chosen.cut(most)[0] if len(chosen) else chosen


def measure_recall(
    grouper: Grouper, references: Rows, rows: Rows, found: Pairs, runner: Runner, seed: int
) -> Recall:
    """Search exactly for the kept documents that a sample should have caused to be dropped."""
    sample = sample_of(grouper, references + rows if grouper.within else references, seed)
    kept = rows.without(found.right).without(sample.positions)
    leaders = sample.without(found.right)
    missed = grouper.follow(leaders, kept, runner) if len(leaders) else NO_PAIRS
    # Two kept documents that are near are one miss, which either of them can reveal.
    mutual = int(np.isin(missed.left, rows.positions).sum())
    hits = int(np.isin(found.left, sample.positions).sum())
    return Recall(len(sample), hits, hits + len(missed) - mutual // 2)


@dataclass(frozen=True)
class _Piles:
    """Pile `i` is `rows[bounds[i]:bounds[i + 1]]`, in order of precedence."""

    rows: Rows
    is_reference: Bools
    bounds: Ints

    @property
    def sizes(self) -> Ints:
        return np.diff(offsets_of(self.rows.sizes)[self.bounds])

    @property
    def sides(self) -> tuple[Rows, Rows]:
        return self.rows[self.is_reference], self.rows[~self.is_reference]

    def __getitem__(self, piles: slice) -> _Piles:
        bounds = self.bounds[piles.start : piles.stop + 1]
        own = slice(bounds[0], bounds[-1])
        return _Piles(self.rows[own], self.is_reference[own], bounds - bounds[0])

    def cut(self, size: int) -> list[_Piles]:
        return [self[run] for run in runs(self.sizes, size)]


def _group_piles(grouper: Grouper, piles: _Piles, threads: int) -> Pairs:
    counts = np.diff(piles.bounds)
    is_small = counts * piles.sizes <= _SMALL_PILE
    found = [
        grouper.group(*piles[pile : pile + 1].sides, Threads(threads))
        for pile in np.flatnonzero(~is_small).tolist()
    ]
    # In a small pile, each document is a candidate of all those before it.
    positions, first = piles.rows.positions, np.repeat(piles.bounds[:-1], counts)
    earlier = (np.arange(len(first)) - first) * (np.repeat(is_small, counts) & ~piles.is_reference)
    right = np.repeat(np.arange(len(first)), earlier)
    left = first[right] + np.arange(len(right)) - offsets_of(earlier)[right]
    wanted = piles.is_reference[left] | grouper.within
    candidates = np.stack([left[wanted], right[wanted]]).astype(np.int32)
    small = lead_among(grouper.documents.take(positions), grouper.cutoff, candidates, threads)
    return Pairs.join(
        [*found, Pairs(positions[small.left], positions[small.right], small.distance)]
    )
