"""Where a case stands in line. Work is often taken oldest first, and calls return newest first."""

from __future__ import annotations

import numpy as np

from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.linking.candidates import Pairs


def places_in_line(states: Ints, pairs: Pairs, likely: Pairs, chances: Floats) -> Codes:
    """For each pair, how many older and how many newer events in the same state still wait.

    An event waits, at some moment, with the chance that one of its `likely` links ends later.
    The two sums come as size classes, packed into one number.
    """
    order = np.argsort(states, kind="stable")
    lines = np.empty((len(states), 3), np.int64)
    lines[order, 1] = np.arange(len(states))
    lines[:, 0] = np.searchsorted(states[order], states)
    lines[:, 2] = np.searchsorted(states[order], states, "right")
    waiting = np.bincount(likely.earlier, chances, len(states)).astype(np.float64)
    places = np.empty(len(pairs.earlier), np.int32)
    _count(pairs, likely, chances, lines, waiting, np.zeros(len(states) + 1), places)
    return places


@kernel
def _count(
    pairs: Pairs,
    likely: Pairs,
    chances: Floats,
    lines: Ints,
    waiting: Floats,
    tree: Floats,
    places: Codes,
) -> None:
    for event in range(len(waiting)):
        for pair in range(pairs.offsets[event], pairs.offsets[event + 1]):
            earlier = pairs.earlier[pair]
            own = _sum_below(tree, lines[earlier, 1])
            older = own - _sum_below(tree, lines[earlier, 0])
            newer = _sum_below(tree, lines[earlier, 2]) - own - waiting[earlier]
            places[pair] = _size_class(older) << 8 | _size_class(newer)
        for pair in range(likely.offsets[event], likely.offsets[event + 1]):
            _add(tree, lines[likely.earlier[pair], 1], -chances[pair])
            waiting[likely.earlier[pair]] -= chances[pair]
        _add(tree, lines[event, 1], waiting[event])


@inlined
def _size_class(count: float) -> int:
    return int(2 * np.log2(1 + 4 * max(count, 0.0)))


@inlined
def _add(tree: Floats, place: int, amount: float) -> None:
    """`tree` is a Fenwick tree."""
    place += 1
    while place < len(tree):
        tree[place] += amount
        place += place & -place


@inlined
def _sum_below(tree: Floats, place: int) -> float:
    total = 0.0
    while place:
        total += tree[place]
        place &= place - 1
    return total
