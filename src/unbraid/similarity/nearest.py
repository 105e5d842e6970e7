"""The few nearest items of each query, found by searching under ever wider cutoffs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import chunks
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.search import Search

# Matches multiply with every edit among short items, and far more slowly among long ones.
_EDIT_STEPS = [Cutoff(edits) for edits in (1, 2, 3, 4, 5, 6, 8, 11, *(2**n for n in range(4, 24)))]
_SHARE_STEPS = [Cutoff(0, percent, 100) for percent in (5, 12, 20, 30, 40, 50, 65)]
# A first cutoff under this share of the length would only add a round.
_FIRST_SHARE = 1 / 64
# With fewer cells than this in all the distance tables, one full round is the quickest.
_FEW_CELLS = 5e6
_PAIRS_AT_ONCE = 1 << 18


def nearest(
    search: Search, count: int, workers: int | None = None, progress: Progress = silent
) -> Iterator[Pairs]:
    """Blocks with each query's best `count` pairs within the cutoff, best first.

    Under a similarity the best is the most similar, otherwise the one with the fewest edits.
    Of equally good items the earliest wins.
    """
    search = replace(search, most_copies=count)
    rows = search.queries.present_rows
    for part in chunks(len(rows), _PAIRS_AT_ONCE // count + 1):
        pending, settled = rows[part], []
        for cutoff in _widening(search, pending):
            blocks = replace(search, cutoff=cutoff).blocks(pending, workers)
            found = Pairs.join(_best(search, pairs, count) for pairs in blocks)
            if cutoff is not search.cutoff:
                ends = np.searchsorted(found.left, found.left, side="right")
                found = found[ends - np.searchsorted(found.left, found.left) == count]
                pending = np.setdiff1d(pending, found.left) if len(found) else pending
            settled.append(found)
            progress("Matching", part.stop - len(pending), len(rows))
            if not len(pending):
                break
        pairs = Pairs.join(settled)
        yield pairs[np.argsort(pairs.left, kind="stable")]


def _widening(search: Search, rows: Codes) -> list[Cutoff]:
    """The cutoffs to try in turn. The last is the search's own."""
    lengths, items = search.queries.lengths.take(rows), search.corpus.items
    if not search.method.is_exact or int(lengths.sum()) * len(items.data) < _FEW_CELLS:
        return [search.cutoff]
    if search.cutoff.is_relative:
        share = search.cutoff.numerator / search.cutoff.denominator
        return [*(step for step in _SHARE_STEPS if step.numerator / 100 < share), search.cutoff]
    least = int(lengths.min()) * _FIRST_SHARE
    most = min(search.cutoff.edits, max(int(lengths.max()), items.longest))
    return [*(step for step in _EDIT_STEPS if least <= step.edits < most), search.cutoff]


def _best(search: Search, pairs: Pairs, count: int) -> Pairs:
    if search.cutoff.is_relative:
        similarity = pairs.similarity(search.queries, search.corpus.items)
        pairs = pairs[np.lexsort((-similarity, pairs.left))]
    else:
        swapped = Pairs(pairs.left, pairs.distance, pairs.right).sorted()
        pairs = Pairs(swapped.left, swapped.distance, swapped.right)
    return pairs[np.arange(len(pairs)) - np.searchsorted(pairs.left, pairs.left) < count]
