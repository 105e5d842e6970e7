"""Where a case stands in line. Work is often taken oldest first, and calls return newest first."""

from __future__ import annotations

import numpy as np

from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.workers import chunks
from unbraid.linking.candidates import Pairs
from unbraid.linking.facts import binary_digits

# The columns of the table of lines, which holds all events sorted by state and then by time.
_FRONT, _OWN, _BACK = range(3)
_EVENTS_PER_CALL = 1 << 18


def places_in_line(states: Ints, pairs: Pairs, likely: Pairs, chances: Floats) -> Codes:
    """For each pair, where the earlier event stands among those in its state, at the later one.

    An event waits with the chance that one of its `likely` links ends later. A place is three
    bytes, each a size class. From the highest: how many turns early the event would be if all
    were served in order, how many older events still wait, and how many newer ones. The first
    stays sharp even while it is unclear who took which turn.
    """
    order = np.argsort(states, kind="stable")
    lines = np.empty((len(states), 3), np.int32)
    lines[order, _OWN] = np.arange(len(states))
    edges = np.flatnonzero(np.diff(states[order], prepend=-1, append=-1))
    lines[order, _FRONT] = np.repeat(edges[:-1], np.diff(edges))
    lines[order, _BACK] = np.repeat(edges[1:], np.diff(edges))
    waiting = np.bincount(likely.earlier, chances, len(states)).astype(np.float64)
    tickets = np.concatenate([[0.0], np.cumsum(waiting[order])])
    places = np.empty(len(pairs.earlier), np.int32)
    (tree, queued), serving = np.zeros((2, len(states))), tickets.copy()
    line_up = lines, waiting, tickets, serving, tree, queued
    for part in chunks(len(states), _EVENTS_PER_CALL):
        _count(part.start, part.stop, pairs, likely, chances, *line_up, places)
    return places


@kernel
def _count(
    start: int,
    stop: int,
    pairs: Pairs,
    likely: Pairs,
    chances: Floats,
    lines: Codes,
    waiting: Floats,
    tickets: Floats,
    serving: Floats,
    tree: Floats,
    queued: Floats,
    places: Codes,
) -> None:
    """A line's part of `tree` is a Fenwick tree of who waits; `queued[front]` is its sum."""
    for event in range(start, stop):
        for pair in range(pairs.offsets[event], pairs.offsets[event + 1]):
            earlier = pairs.earlier[pair]
            front, own = lines[earlier, _FRONT], lines[earlier, _OWN]
            older = _sum_below(tree, front, own)
            newer = queued[front] - older - waiting[earlier]
            early = tickets[own] - serving[front]
            turn = 2 * _size_class(abs(early)) + (early < -0.1)
            places[pair] = turn << 16 | _size_class(older) << 8 | _size_class(newer)
        for pair in range(likely.offsets[event], likely.offsets[event + 1]):
            earlier = likely.earlier[pair]
            _add(tree, queued, lines, earlier, -chances[pair])
            waiting[earlier] -= chances[pair]
            serving[lines[earlier, _FRONT]] += chances[pair]
        _add(tree, queued, lines, event, waiting[event])


@inlined
def _size_class(count: float) -> int:
    return binary_digits((1 + 4 * max(count, 0.0)) ** 2) - 1


@inlined
def _add(tree: Floats, queued: Floats, lines: Codes, event: int, amount: float) -> None:
    front = lines[event, _FRONT]
    place = lines[event, _OWN] - front + 1
    queued[front] += amount
    while front + place <= lines[event, _BACK]:
        tree[unsigned(front + place - 1)] += amount
        place += place & -place


@inlined
def _sum_below(tree: Floats, front: int, own: int) -> float:
    total, place = 0.0, own - front
    while place:
        total += tree[unsigned(front + place - 1)]
        place &= place - 1
    return total
