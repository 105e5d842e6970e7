"""Where a case stands in line. Work is often taken oldest first, and calls return newest first."""

from __future__ import annotations

import numpy as np

from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.linking.candidates import Pairs

# The columns of the table of lines, which holds all events sorted by state and then by time.
_FRONT, _OWN, _BACK = range(3)


def places_in_line(states: Ints, pairs: Pairs, likely: Pairs, chances: Floats) -> Codes:
    """For each pair, where the earlier event stands among those in its state, at the later one.

    An event waits with the chance that one of its `likely` links ends later. A place is three
    bytes, each a size class. From the highest: how many turns early the event would be if all
    were served in order, how many older events still wait, and how many newer ones. The first
    stays sharp even while it is unclear who took which turn.
    """
    order = np.argsort(states, kind="stable")
    lines = np.empty((len(states), 3), np.int64)
    lines[order, _OWN] = np.arange(len(states))
    lines[:, _FRONT] = np.searchsorted(states[order], states)
    lines[:, _BACK] = np.searchsorted(states[order], states, "right")
    waiting = np.bincount(likely.earlier, chances, len(states)).astype(np.float64)
    tickets = np.concatenate([[0.0], np.cumsum(waiting[order])])
    places = np.empty(len(pairs.earlier), np.int32)
    tree, serving = np.zeros(len(states) + 1), tickets.copy()
    _count(pairs, likely, chances, lines, waiting, tickets, serving, tree, places)
    return places


@kernel
def _count(
    pairs: Pairs,
    likely: Pairs,
    chances: Floats,
    lines: Ints,
    waiting: Floats,
    tickets: Floats,
    serving: Floats,
    tree: Floats,
    places: Codes,
) -> None:
    for event in range(len(waiting)):
        for pair in range(pairs.offsets[event], pairs.offsets[event + 1]):
            earlier = pairs.earlier[pair]
            front, own, back = lines[earlier, _FRONT], lines[earlier, _OWN], lines[earlier, _BACK]
            ahead = _sum_below(tree, own)
            older = ahead - _sum_below(tree, front)
            newer = _sum_below(tree, back) - ahead - waiting[earlier]
            early = tickets[own] - serving[front]
            turn = 2 * _size_class(abs(early)) + (early < -0.1)
            places[pair] = turn << 16 | _size_class(older) << 8 | _size_class(newer)
        for pair in range(likely.offsets[event], likely.offsets[event + 1]):
            earlier = likely.earlier[pair]
            _add(tree, lines[earlier, _OWN], -chances[pair])
            waiting[earlier] -= chances[pair]
            serving[lines[earlier, _FRONT]] += chances[pair]
        _add(tree, lines[event, _OWN], waiting[event])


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
