"""Choose the few earlier events that each event might follow."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bools, Codes, Ints, offsets_of
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.linking.log import NONE
from unbraid.linking.rules import Rules, allows

# For each candidate wanted, this many events are looked at before giving up.
_PATIENCE = 16
# The nearest events are candidates even if their type was never seen to come before.
_NEAREST = 2
_EVENTS_PER_CALL = 1 << 13


class Pairs(NamedTuple):
    """The candidates of event `i` are `earlier[offsets[i]:offsets[i + 1]]`."""

    earlier: Codes
    offsets: Ints

    @classmethod
    def none(cls, events: int) -> Pairs:
        return cls(np.empty(0, np.int32), np.zeros(events + 1, np.int64))

    def later(self) -> Codes:
        events = np.arange(len(self.offsets) - 1, dtype=np.int32)
        return np.repeat(events, np.diff(self.offsets))

    def where(self, chosen: Bools) -> Pairs:
        return Pairs(self.earlier[chosen], np.searchsorted(np.flatnonzero(chosen), self.offsets))


class Search(NamedTuple):
    """Where to look.

    Attributes:
        kept: Pairs that stay candidates.
        heads: Events that want more candidates.
        tails: Events that may be those.
        follows: Whether the column's type may follow the row's.
        past: The values under which a tail is found.
        future: The values by which a head looks.
        recent: How many of the latest tails a head takes.
        sharing: How many more it takes for each of its values.
    """

    kept: Pairs
    heads: Bools
    tails: Bools
    types: Codes
    follows: Bools
    past: Codes
    future: Codes
    recent: int
    sharing: int


class _Lists(NamedTuple):
    """Linked lists of tails, newest first: one for each value, and a last one of all tails.

    An entry is an event times the width of `older`, plus a slot.
    """

    newest: Ints
    older: Ints
    taken_by: Codes


def find_candidates(search: Search, rules: Rules, value_count: int) -> Pairs:
    events = len(search.types)
    lists = _Lists(
        np.full(value_count + 1, NONE),
        np.empty((events, search.past.shape[1] + 1), np.int64),
        np.full(events, NONE, np.int32),
    )
    most = 1 + search.recent + search.sharing * search.future.shape[1]
    counts, parts = np.empty(events, np.int64), [np.empty(0, np.int32)]
    for start in range(0, events, _EVENTS_PER_CALL):
        stop = min(start + _EVENTS_PER_CALL, events)
        kept = search.kept.offsets[stop] - search.kept.offsets[start]
        found = np.empty(kept + most * (stop - start), np.int32)
        parts.append(found[: _collect(search, rules, lists, start, stop, found, counts)].copy())
    return Pairs(np.concatenate(parts), offsets_of(counts))


@kernel
def _collect(
    search: Search, rules: Rules, lists: _Lists, start: int, stop: int, found: Codes, counts: Ints
) -> int:
    count, everyone, width = 0, len(lists.newest) - 1, lists.older.shape[1]
    for event in range(start, stop):
        first = count
        if rules.previous[event] != NONE:
            count = _take(lists, rules.previous[event], event, found, count)
        for pair in range(search.kept.offsets[event], search.kept.offsets[event + 1]):
            count = _take(lists, search.kept.earlier[pair], event, found, count)
        for slot in range(search.future.shape[1] + 1 if search.heads[event] else 0):
            value = search.future[event, slot - 1] if slot else everyone
            if value != NONE:
                wanted = search.sharing if slot else search.recent
                count = _walk(search, rules, lists, value, wanted, event, found, count)
        counts[event] = count - first
        for slot in range(width if search.tails[event] else 0):
            value = search.past[event, slot - 1] if slot else everyone
            if value != NONE:
                lists.older[event, slot] = lists.newest[value]
                lists.newest[value] = event * width + slot
    return count


@inlined
def _walk(
    search: Search,
    rules: Rules,
    lists: _Lists,
    value: int,
    wanted: int,
    event: int,
    found: Codes,
    count: int,
) -> int:
    entry, width, taken = lists.newest[value], lists.older.shape[1], 0
    for seen in range(_PATIENCE * wanted):
        if entry == NONE or taken == wanted:
            break
        tail = entry // width
        fits = seen < _NEAREST or search.follows[search.types[tail], search.types[event]]
        if fits and allows(rules, tail, event):
            count = _take(lists, tail, event, found, count)
            taken += 1
        entry = lists.older[tail, entry - tail * width]
    return count


@inlined
def _take(lists: _Lists, earlier: int, event: int, found: Codes, count: int) -> int:
    if lists.taken_by[earlier] == event:
        return count
    lists.taken_by[earlier], found[count] = event, earlier
    return count + 1
