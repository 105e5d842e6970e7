"""How far a session's mix of events is from the nearest known ones."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from unbraid.behavior.bags import Bags, places_in
from unbraid.behavior.sessions import spans
from unbraid.core.arrays import Codes, Floats, Ints, offsets_of
from unbraid.core.kernels import kernel

# An event weighs 1 for being there, and this much more for each e-fold of its count.
REPEAT_WEIGHT = 0.05
# The share of known sessions that count as near. A smaller clique cannot vouch for itself.
NEAR_SHARE, FEWEST_NEAR = 0.02, 5
# Past this many distinct bags an even sample stands for them, which bounds a session's cost.
MOST_REFERENCES = 2000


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
        order = np.argsort(bags.items[entries], kind="stable")
        self._events, counts = np.unique(bags.items[entries], return_counts=True)
        # An inverted index, with one more event that nothing holds.
        self._starts = offsets_of(np.append(counts, 0))
        self._holders, self._weights = holders[order].astype(np.uint32), weights[order]
        self._totals, self._copies = np.bincount(holders, weights).astype(float), copies
        count = int(copies.sum())
        near = min(max(FEWEST_NEAR, round(NEAR_SHARE * count)), count)
        self._rank_sums = np.log1p(np.arange(near + 1)) / np.log1p(near)

    def distances(self, bags: Bags) -> Floats:
        _, rows, inverse = np.unique(bags.fingerprints(), return_index=True, return_inverse=True)
        distances = np.empty(len(rows))
        _distances(
            self._starts, self._holders, self._weights, self._totals, self._copies, self._rank_sums,
            rows, bags.offsets, places_in(self._events, bags.items), _weights(bags.counts),
            np.empty(len(self._totals)), np.empty(len(self._totals) + 1, np.int64), distances,
        )  # fmt: skip
        return distances[inverse]


def _weights(counts: Codes) -> Floats:
    return 1 + REPEAT_WEIGHT * np.log(counts)


@kernel
def _distances(
    starts: Ints,
    holders: NDArray[np.uint32],
    known_weights: Floats,
    totals: Floats,
    copies: Ints,
    rank_sums: Floats,
    rows: Ints,
    offsets: Ints,
    events: Ints,
    weights: Floats,
    shared: Floats,
    nearest: Ints,
    distances: Floats,
) -> None:
    near = len(rank_sums) - 1
    for query in range(len(rows)):
        shared[:] = 0
        total = 0.0
        for entry in range(offsets[rows[query]], offsets[rows[query] + 1]):
            weight = weights[entry]
            total += weight
            for at in range(np.uint64(starts[events[entry]]), np.uint64(starts[events[entry] + 1])):
                shared[holders[at]] += min(weight, known_weights[at])
        for known in range(len(shared)):
            shared[known] /= total + totals[known] - shared[known]

        # Keep the most similar bags in order, just enough of them to hold `near` sessions.
        size = held = 0
        for known in range(len(shared)):
            if held < near or shared[known] > shared[nearest[size - 1]]:
                place = size
                while place and shared[nearest[place - 1]] < shared[known]:
                    nearest[place] = nearest[place - 1]
                    place -= 1
                nearest[place] = known
                size, held = size + 1, held + copies[known]
                while held - copies[nearest[size - 1]] >= near:
                    size, held = size - 1, held - copies[nearest[size - 1]]

        rank, distance = 0, 0.0
        for place in range(size):
            following = min(rank + copies[nearest[place]], near)
            distance += (1 - shared[nearest[place]]) * (rank_sums[following] - rank_sums[rank])
            rank = following
        distances[query] = distance
