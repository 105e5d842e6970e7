"""Group documents approximately: sort them into piles by MinHash, then group each pile exactly.

A document that is linked with no other is kept without being compared. So a near pair is missed
only if no chain of links joins it, and no pair is ever reported without being measured.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.core.progress import Progress, silent
from unbraid.core.runners import Runner, Threads
from unbraid.core.workers import ordered_map
from unbraid.similarity.documents.grouping import LOAD_SYMBOLS, Documents, Grouper, Rows, Stashed
from unbraid.similarity.documents.leaders import runs
from unbraid.similarity.documents.minhash import (
    BINS,
    ORDERINGS,
    SHORTEST,
    Scheme,
    link,
    merge,
    sign,
)
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.recall import Recall

# Linked sets are packed into piles of about this size. No more than one pile is grouped exactly.
PILE_SYMBOLS = 1 << 23
# A pile of this many times the size is worth all the workers.
_LARGE_PILE = 8
# Recall is measured on so many documents: one tile of the chunk filter.
_SAMPLED = 1024
# Under a similarity, edits are as dense at any length.
_TYPICAL_LENGTH = 1000


def scheme_for(grouper: Grouper, rows: Rows, seed: int) -> Scheme | None:
    """None where piles would save nothing, so that the exact search serves."""
    long = rows[rows.lengths >= SHORTEST]
    if long.size <= PILE_SYMBOLS:
        return None
    sample = grouper.documents.take(long.positions[:: len(long) // 16 + 1]).data
    symbols = int(np.count_nonzero(np.bincount(sample) > len(sample) // 200))
    length = _TYPICAL_LENGTH if grouper.cutoff.is_relative else int(long.lengths.min())
    return Scheme.of(grouper.cutoff, length, seed, symbols)


def group_piles(
    grouper: Grouper,
    references: Rows,
    rows: Rows,
    scheme: Scheme,
    runner: Runner,
    progress: Progress = silent,
) -> Pairs:
    """Like `Grouper.group`."""
    everything = references + rows
    roots = _linked(grouper, everything, scheme, runner, progress)
    small: list[tuple[Rows, Rows]] = []
    large: list[tuple[Rows, Rows]] = []
    for pile in _piles(roots, everything):
        both = everything[pile[pile < len(references)]], everything[pile[pile >= len(references)]]
        (large if everything[pile].size > _LARGE_PILE * PILE_SYMBOLS else small).append(both)
    found = []
    for pairs in runner.map(partial(_group_pile, grouper), small):
        found.append(pairs)
        progress("Comparing within piles", len(found), len(small))
    return Pairs.join([*found, *(grouper.group(*pile, runner, progress) for pile in large)])


def measure_recall(
    grouper: Grouper, references: Rows, rows: Rows, found: Pairs, runner: Runner, seed: int
) -> Recall:
    """Search exactly for the kept documents that a sample should have caused to be dropped."""
    everything = references + rows if grouper.within else references
    chosen = np.random.default_rng(seed).permutation(len(everything))[:_SAMPLED]
    sample = everything[chosen].cut(_LARGE_PILE * PILE_SYMBOLS)[0]
    kept = rows.without(found.right).without(sample.positions)
    missed = grouper.follow(sample.without(found.right), kept, runner)
    # Two kept documents that are near are one miss, which either of them can reveal.
    mutual = int(np.isin(missed.left, rows.positions).sum())
    hits = int(np.isin(found.left, sample.positions).sum())
    return Recall(len(sample), hits, hits + len(missed) - mutual // 2)


def _linked(
    grouper: Grouper, rows: Rows, scheme: Scheme, runner: Runner, progress: Progress
) -> Codes:
    """For each row, the first that it is linked with. Short ones are all linked together."""
    long = np.flatnonzero(rows.lengths >= SHORTEST).astype(np.int32)
    long = long[np.argsort(rows.positions[long])]  # In the order in which they are stored.
    loads, stashed = rows[long].cut(2 * LOAD_SYMBOLS), []
    for signatures in runner.map(partial(_sign, grouper.documents, scheme), loads):
        stashed.append(signatures)
        progress("Signing", len(stashed), len(loads))
    roots = np.arange(len(rows), dtype=np.int32)
    if len(long) < len(rows):
        short = np.flatnonzero(rows.lengths <= grouper.cutoff.longest_match(SHORTEST))
        roots[short] = short[0]
    progress("Linking", 0, None)
    shares = min(runner.shares, ORDERINGS)
    orderings = [range(first, ORDERINGS, shares) for first in range(shares)]
    for links in runner.map(partial(_link, stashed, len(long), scheme), orderings):
        others = roots.copy()
        others[long] = long[links]
        merge(roots, others)
    return roots


def _sign(documents: Documents, scheme: Scheme, rows: Rows, threads: int) -> Stashed:
    return documents.stash(sign(documents.take(rows.positions), scheme))


def _link(
    stashed: Sequence[Stashed], count: int, scheme: Scheme, orderings: range, threads: int
) -> Codes:
    signatures, filled = np.empty((count, BINS), np.uint16), 0
    for part in (part.open() for part in stashed):
        signatures[filled : filled + len(part)] = part
        filled += len(part)
    shares = [orderings[first::threads] for first in range(threads)]
    roots, *rest = ordered_map(lambda share: link(signatures, share, scheme), shares, threads)
    for others in rest:
        merge(roots, others)
    return roots


def _piles(roots: Codes, rows: Rows) -> list[Codes]:
    """The linked rows in piles, each in ascending order. No linked set is divided."""
    linked = np.flatnonzero(np.bincount(roots)[roots] > 1).astype(np.int32)
    linked = linked[np.argsort(roots[linked], kind="stable")]
    starts = np.flatnonzero(np.diff(roots[linked], prepend=-1))
    sizes = np.add.reduceat(rows.sizes[linked], starts, dtype=np.int64)
    bounds = np.append(starts, len(linked))
    return [
        np.sort(linked[bounds[run.start] : bounds[run.stop]]) for run in runs(sizes, PILE_SYMBOLS)
    ]


def _group_pile(grouper: Grouper, pile: tuple[Rows, Rows], threads: int) -> Pairs:
    return grouper.group(*pile, Threads(threads))
