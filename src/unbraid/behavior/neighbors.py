"""How far a session's mix of events is from the nearest known ones."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from unbraid.behavior.bags import Bags, distinct, places_in
from unbraid.behavior.sessions import spans
from unbraid.core.arrays import Codes, Floats, Ints, offsets_of
from unbraid.core.kernels import kernel, unsigned

# An event weighs 1 for being there, and this much more for each e-fold of its count.
REPEAT_WEIGHT = 0.05
# The share of known sessions that count as near. A smaller clique cannot vouch for itself.
NEAR_SHARE, FEWEST_NEAR = 0.02, 5
# Past this many distinct bags an even sample stands for them, which bounds a session's cost.
MOST_REFERENCES = 2000
# Adding a whole row of weights is about this many times quicker than picking each one's place.
_ROW_SPEED = 16

Weights: TypeAlias = NDArray[np.float32]


class _Index(NamedTuple):
    """Each event's weight in the bags that hold it, and one more event that none holds.

    Event `i` is `starts[i]:starts[i + 1]`. A common one lists every bag, in order, if only with 0.
    """

    starts: Ints
    holders: NDArray[np.uint16]
    weights: Weights

    @classmethod
    def of(cls, events: Ints, holders: Ints, weights: Weights) -> _Index:
        """From each entry of the bags, which are in order."""
        counts, width = np.append(np.bincount(events), 0), holders[-1] + 1
        is_common = counts * _ROW_SPEED >= width
        starts = offsets_of(np.where(is_common, width, counts))
        ranks = np.empty_like(events)
        ranks[np.argsort(events, kind="stable")] = spans(np.zeros_like(counts), counts)
        places = starts[events] + np.where(is_common[events], holders, ranks)
        index = cls(starts, np.zeros(starts[-1], np.uint16), np.zeros(starts[-1], np.float32))
        index.holders[places], index.weights[places] = holders, weights
        return index


class Neighbors:
    """The distance of two bags is one minus their weighted Jaccard similarity.

    A session's result is the mean over its nearest, where rank `r` has weight about `1 / r`: one
    close match helps, but only a crowd of them brings it to zero.
    """

    def __init__(self, bags: Bags) -> None:
        prints, step = bags.fingerprints(), 1
        while True:
            _, rows, copies = np.unique(prints[::step], return_index=True, return_counts=True)
            if len(rows) <= MOST_REFERENCES:
                break
            step = max(step + 1, step * len(rows) // MOST_REFERENCES)
        rows *= step
        sizes = np.diff(bags.offsets)[rows]
        entries = spans(bags.offsets[rows], sizes)
        holders, weights = np.repeat(np.arange(len(rows)), sizes), _weights(bags.counts[entries])
        self._events = distinct(bags.items[entries])
        self._index = _Index.of(places_in(self._events, bags.items[entries]), holders, weights)
        self._totals, self._copies = np.bincount(holders, weights).astype(np.float32), copies
        count = int(copies.sum())
        near = min(max(FEWEST_NEAR, round(NEAR_SHARE * count)), count)
        self._rank_sums = np.log1p(np.arange(near + 1)) / np.log1p(near)

    def distances(self, bags: Bags) -> Floats:
        _, rows, inverse = np.unique(bags.fingerprints(), return_index=True, return_inverse=True)
        distances = np.empty(len(rows))
        _distances(
            *self._index, self._totals, self._copies, self._rank_sums,
            rows, bags.offsets, places_in(self._events, bags.items), _weights(bags.counts),
            np.empty_like(self._totals), np.empty(len(self._totals) + 1, np.int64), distances,
        )  # fmt: skip
        return distances[inverse]


def _weights(counts: Codes) -> Weights:
    return (1 + REPEAT_WEIGHT * np.log(counts)).astype(np.float32)


@kernel
def _distances(
    starts: Ints,
    holders: NDArray[np.uint16],
    known_weights: Weights,
    totals: Weights,
    copies: Ints,
    rank_sums: Floats,
    rows: Ints,
    offsets: Ints,
    events: Ints,
    weights: Weights,
    shared: Weights,
    nearest: Ints,
    distances: Floats,
) -> None:
    near = len(rank_sums) - 1
    for query in range(len(rows)):
        shared[:] = 0
        total = np.float32(0)
        for entry in range(offsets[rows[query]], offsets[rows[query] + 1]):
            weight, event = weights[entry], events[entry]
            start, stop = unsigned(starts[event]), unsigned(starts[event + 1])
            total += weight
            if stop - start == len(shared):
                for known in range(stop - start):
                    shared[known] += min(weight, known_weights[start + known])
            else:
                for at in range(start, stop):
                    shared[holders[at]] += min(weight, known_weights[at])
        for known in range(len(shared)):
            shared[known] /= total + totals[known] - shared[known]

        # Keep the most similar bags in order, just enough of them to hold `near` sessions.
        size, held, least = 0, 0, np.float32(-1)
        for known in range(len(shared)):
            if shared[known] > least:
                place = size
                while place and shared[nearest[place - 1]] < shared[known]:
                    nearest[place] = nearest[place - 1]
                    place -= 1
                nearest[place] = known
                size, held = size + 1, held + copies[known]
                while held - copies[nearest[size - 1]] >= near:
                    size, held = size - 1, held - copies[nearest[size - 1]]
                least = shared[nearest[size - 1]] if held >= near else least

        rank, distance = 0, 0.0
        for place in range(size):
            following = min(rank + copies[nearest[place]], near)
            distance += (1 - shared[nearest[place]]) * (rank_sums[following] - rank_sums[rank])
            rank = following
        distances[query] = distance
