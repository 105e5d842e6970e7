"""The few nearest items of each query, found by searching under ever wider cutoffs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from unbraid.core.arrays import Bools, Codes
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import chunks
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.search import Search
from unbraid.similarity.strategies.automata import MOST_EDITS

# Matches multiply with every edit among short items, and far more slowly among long ones.
_EDIT_STEPS = [Cutoff(edits) for edits in (1, 2, 3, 4, 5, 6, 8, 11, *(2**n for n in range(4, 24)))]
_SHARE_STEPS = [Cutoff(0, percent, 100) for percent in (5, 12, 20, 30, 40, 50, 65)]
# A first cutoff under this share of the length would only add a round.
_FIRST_SHARE = 1 / 64
# With fewer cells than this in all the distance tables, one full round is the quickest.
_FEW_CELLS = 5e6
_PAIRS_AT_ONCE = 1 << 18
# Past this share of a query's length no filter prunes, and a large corpus is sampled for a bound.
_FAR_SHARE, _FEWEST_SAMPLED = 0.3, 4096
# A sure cutoff is taken in place of a step if it is at most this much wider.
_LEAP = 1.5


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
        bounds = _Bounds(search, count, workers)
        for step in _widening(search, pending):
            for cutoff, own in bounds.tighten(step, pending):
                found = _best_within(replace(search, cutoff=cutoff), own, count, workers)
                if cutoff != search.cutoff:
                    found = found[_has_enough(found, count)]
                    pending = np.setdiff1d(pending, found.left) if len(found) else pending
                settled.append(found)
            progress("Matching", part.stop - len(pending), len(rows))
            if not len(pending):
                break
        pairs = Pairs.join(settled)
        yield pairs[np.argsort(pairs.left, kind="stable")]


@dataclass
class _Bounds:
    """For each query, a cutoff that is sure to let in enough items, since a sample of them does.

    Far out, every round costs a whole scan, and one that reaches too far lists nearly every item.
    """

    search: Search
    count: int
    workers: int | None
    known: dict[int, Cutoff | None] = field(default_factory=dict)

    def tighten(self, step: Cutoff, rows: Codes) -> Iterator[tuple[Cutoff, Codes]]:
        """The rows in groups, each with `step` or with a sure cutoff that is little wider."""
        search, lengths = self.search, self.search.queries.lengths.take(rows)
        allowed = step.budget(lengths)
        far = rows[(allowed > MOST_EDITS) & (allowed > _FAR_SHARE * lengths)].tolist()
        if (
            not far
            or not search.method.is_exact
            or len(search.corpus.copies.distinct) < _FEWEST_SAMPLED
        ):
            yield step, rows
            return
        self._measure([row for row in far if row not in self.known])
        reach = min(_LEAP * _reach(step), _reach(search.cutoff))
        groups = defaultdict(list)
        for row in rows.tolist():
            sure = self.known.get(row)
            groups[sure if sure and _reach(sure) < reach else step].append(row)
        yield from ((cutoff, np.array(own, np.int32)) for cutoff, own in groups.items())

    def _measure(self, rows: list[int]) -> None:
        if not rows:
            return
        search = replace(self.search, corpus=self.search.corpus.sample)
        found = _best_within(search, np.array(rows, np.int32), self.count, self.workers)
        last = found[np.flatnonzero(_has_enough(found, self.count))[self.count - 1 :: self.count]]
        self.known |= dict.fromkeys(rows)
        # Rounded up, so that queries share their cutoffs.
        if search.cutoff.is_relative:
            shares = 1 - last.similarity(search.queries, search.corpus.items)
            cutoffs = [Cutoff(0, int(share * 25 + 1.001) * 4, 100) for share in shares]
        else:
            cutoffs = [
                Cutoff(edits | (1 << (edits >> 4).bit_length()) - 1)
                for edits in last.distance.tolist()
            ]
        self.known |= zip(last.left.tolist(), cutoffs, strict=True)


def _reach(cutoff: Cutoff) -> float:
    return cutoff.edits + cutoff.numerator / cutoff.denominator


def _has_enough(found: Pairs, count: int) -> Bools:
    first, end = (np.searchsorted(found.left, found.left, side) for side in ("left", "right"))
    return np.asarray(end - first == count)


def _best_within(search: Search, rows: Codes, count: int, workers: int | None) -> Pairs:
    return Pairs.join(search.map(partial(_best, search, count=count), rows, workers))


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
