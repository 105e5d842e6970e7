"""Choose which items to keep, among as many as fit in memory.

An item is a leader, and is kept, unless an earlier leader is near it. It then follows the earliest
such leader. Candidates are measured in order, and skipped once either item has been claimed, so a
family of near-equal items costs about one verification for each member, not for each pair.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from unbraid.core.arrays import Bools, Codes, Ints
from unbraid.core.kernels import kernel
from unbraid.core.workers import ordered_map
from unbraid.similarity.copies import Copies
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import MAX_ITEMS, Items
from unbraid.similarity.methods import Method
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.strategies.counts import CountFilter
from unbraid.similarity.strategy import Batch, Filter, Strategy
from unbraid.similarity.vectors import LANES
from unbraid.similarity.verifiers.verify import verify

# A batch of queries shrinks to stay under this many candidates, and otherwise grows.
_MOST_CANDIDATES, _LARGEST_BATCH = 1 << 19, 1 << 13
# A scan measures every pair, which only short items can afford in a family.
_LONGEST_SCANNED = 128
# Between two such loads of verification, the candidates that no longer matter are dropped.
_SYMBOLS_VERIFIED_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class Finder:
    """Names the candidates of queries among some items. Of equal items it names the first."""

    items: Items
    cutoff: Cutoff
    strategies: list[Strategy]
    first_copy: Codes

    @classmethod
    def of(cls, items: Items, cutoff: Cutoff, method: Method, queries: int, workers: int) -> Finder:
        last, positions = Copies.of(items).last, np.arange(len(items), dtype=np.int32)
        first = np.empty_like(last)
        first[last[::-1]] = positions[::-1]
        # The corpus searches whichever copy stands for the others.
        corpus = Corpus(items, Copies(first[last]))
        strategies = [
            plan.strategy
            if isinstance(plan.strategy, Filter) or plan.strategy.shelf.longest <= _LONGEST_SCANNED
            else CountFilter.build(plan.strategy.shelf, cutoff, workers)
            for plan in method.plans(corpus, cutoff, queries, workers)
        ]
        return cls(items, cutoff, strategies, corpus.copies.last)

    def candidates(self, queries: Items, rows: Codes, later_only: bool) -> Codes | None:
        """A row of queries and a row of items, or None if there are too many for one batch."""
        pieces, count = [np.empty((2, 0), np.int32)], 0
        for piece in self._propose(queries, rows, later_only):
            pieces.append(piece.copy())
            count += piece.shape[1]
            if count > _MOST_CANDIDATES and len(rows) > 1:
                return None
        return np.concatenate(pieces, axis=1)

    def _propose(self, queries: Items, rows: Codes, later_only: bool) -> Iterator[Codes]:
        lengths = queries.lengths.take(rows)
        for strategy in self.strategies:
            chosen = rows[strategy.suits(lengths, self.cutoff)]
            batch = Batch(chosen, chosen + 1 if later_only else np.zeros_like(chosen))
            if len(chosen) and isinstance(strategy, Filter):
                yield from strategy.propose(queries, batch, self.cutoff)
            elif len(chosen):
                for found in strategy.find(queries, batch, self.cutoff):
                    yield np.stack([found.left, found.right])


@dataclass(frozen=True)
class _Claims:
    """For each of `items`, the earliest of `leaders` found near it so far, and how far that is.

    If the two are one collection, an item that has been claimed can claim no other.
    """

    leaders: Items
    items: Items
    cutoff: Cutoff
    leader: Codes
    distance: Codes

    @classmethod
    def within(cls, items: Items, cutoff: Cutoff) -> _Claims:
        positions = np.arange(len(items), dtype=np.int32)
        return cls(items, items, cutoff, positions, np.zeros_like(positions))

    def settle_within(self, left: Codes, right: Codes, workers: int) -> None:
        # An item that is nobody's candidate is sure to lead, so its claims are never wasted.
        in_doubt = np.isin(left, right, kind="table")
        for wave in (~in_doubt, in_doubt):
            self.settle(left[wave], right[wave], workers)

    def settle(self, left: Codes, right: Codes, workers: int) -> None:
        """Measure candidates, of a leader and an item each, the earliest leaders first."""
        is_one = self.leaders is self.items
        keys = np.sort((left.astype(np.int64) << 32 | right)[self._matter(left, right)])
        left, right = (keys >> 32).astype(np.int32), keys.astype(np.int32)

        def measure(part: slice) -> Pairs:
            # Threads run ahead of the claims, which at worst wastes some verifications.
            matter = self._matter(left[part], right[part])
            theirs, ours = left[part][matter], right[part][matter]
            longest = int(self.items.lengths[ours].max(initial=0))
            return verify(self.leaders, self.items, theirs, ours, self.cutoff, longest).sorted()

        sizes = np.minimum(self.items.lengths[right] + 1, _SYMBOLS_VERIFIED_AT_ONCE // LANES)
        parts = runs(sizes, _SYMBOLS_VERIFIED_AT_ONCE)
        for found in ordered_map(measure, parts, workers if len(parts) > 1 else 1):
            _claim(found.left, found.right, found.distance, is_one, self.leader, self.distance)

    def _matter(self, left: Codes, right: Codes) -> Bools:
        earlier = self.leader.take(right) > left
        return earlier & (self.leader.take(left) == left) if self.leaders is self.items else earlier


@kernel
def _claim(
    left: Codes, right: Codes, distances: Codes, is_one: bool, leader: Codes, distance: Codes
) -> None:
    for pair in range(len(left)):
        can_lead = not is_one or leader[left[pair]] == left[pair]
        if can_lead and left[pair] < leader[right[pair]]:
            leader[right[pair]], distance[right[pair]] = left[pair], distances[pair]


def lead(
    items: Items,
    cutoff: Cutoff,
    method: Method,
    workers: int = 1,
    watch: Callable[[float], None] = lambda done: None,
) -> Pairs:
    """Each item that is not a leader (`right`), with its leader (`left`). None may be missing.

    Args:
        watch: Told now and then what share of the work is done.
    """
    finder = Finder.of(items, cutoff, method, len(items), workers)
    positions = np.arange(len(items), dtype=np.int32)
    claims = _Claims.within(items, cutoff)
    waiting = positions[finder.first_copy == positions]
    size = _LARGEST_BATCH
    while len(waiting):
        batches = np.array_split(waiting[: size * workers], min(workers, len(waiting)))
        found = list(
            ordered_map(lambda rows: finder.candidates(items, rows, True), batches, workers)
        )
        listed = [part for part in found if part is not None]
        if len(listed) < len(found):
            size = max(min(size, len(waiting)) // 8, 1)
            continue
        left, right = np.concatenate(listed, axis=1)
        claims.settle_within(left, right, workers)
        waiting = waiting[size * workers :]
        waiting = waiting[claims.leader[waiting] == waiting]
        watch(1 - (len(waiting) / len(items)) ** 2)
        if 4 * len(left) < _MOST_CANDIDATES * workers:
            size = min(2 * size, _LARGEST_BATCH)
    leader, distance = claims.leader[finder.first_copy], claims.distance[finder.first_copy]
    return Pairs(leader, positions, distance)[leader != positions]


def lead_among(items: Items, cutoff: Cutoff, candidates: Codes, workers: int = 1) -> Pairs:
    """Like `lead`, given a row of items and a row of later ones that include every near pair."""
    claims, positions = _Claims.within(items, cutoff), np.arange(len(items), dtype=np.int32)
    claims.settle_within(candidates[0], candidates[1], workers)
    return Pairs(claims.leader, positions, claims.distance)[claims.leader != positions]


def follow(leaders: Finder, items: Items) -> Pairs:
    """Each item that is near one of the leaders (`right`), with the earliest of them (`left`)."""
    positions = np.arange(len(items), dtype=np.int32)
    nobody = np.full(len(items), MAX_ITEMS, np.int32)
    claims = _Claims(leaders.items, items, leaders.cutoff, nobody, np.zeros_like(nobody))
    copies = Copies.of(items)
    batches = [copies.distinct]
    while batches:
        rows = batches.pop()
        candidates = leaders.candidates(items, rows, later_only=False)
        if candidates is None:
            batches += np.array_split(rows, min(8, len(rows)))
        else:
            claims.settle(candidates[1], candidates[0], 1)
    leader, distance = claims.leader[copies.last], claims.distance[copies.last]
    return Pairs(leader, positions, distance)[leader != MAX_ITEMS]


def runs(sizes: Ints | Codes, most: int) -> list[slice]:
    """Cut a list into runs whose sizes add up to about `most`.

    >>> [(run.start, run.stop) for run in runs(np.array([2, 2, 9, 1, 1]), 4)]
    [(0, 2), (2, 3), (3, 5)]
    """
    numbers = (np.cumsum(sizes, dtype=np.int64) - sizes) // most
    starts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    return [slice(*bounds) for bounds in pairwise([*starts, len(sizes)])]
