"""Choose the few earlier events that each event might follow."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bools, Codes, Ints, offsets_of
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.workers import chunks, ordered_map
from unbraid.linking.log import NONE
from unbraid.linking.rules import Rules, allows

# For each candidate wanted, this many events are looked at before giving up.
_PATIENCE = 16
# The nearest events are candidates even if their type was never seen to come before.
_NEAREST = 2
_EVENTS_PER_CALL = 1 << 13
_TYPE_BITS = 16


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
    """The tails that hold value `v` are `entries[starts[v]:starts[v + 1]]`, oldest first.

    A last list has all tails. An entry is an event, and in its lowest bits the event's type.
    """

    entries: Ints
    starts: Ints


def find_candidates(
    search: Search, rules: Rules, value_count: int, workers: int | None = 1
) -> Pairs:
    lists = _lists_of(search, value_count)
    most = 1 + search.recent + search.sharing * search.future.shape[1]
    counts = np.empty(len(search.types), np.int64)

    def collect(part: slice) -> Codes:
        kept = search.kept.offsets[part.stop] - search.kept.offsets[part.start]
        found = np.empty(kept + most * (part.stop - part.start), np.int32)
        return found[: _collect(search, rules, lists, part.start, part.stop, found, counts)].copy()

    parts = ordered_map(collect, chunks(len(counts), _EVENTS_PER_CALL), workers)
    return Pairs(np.concatenate([np.empty(0, np.int32), *parts]), offsets_of(counts))


def _lists_of(search: Search, value_count: int) -> _Lists:
    """A counting sort: one pass for the lists' lengths, and one to fill them."""
    ends = np.zeros(value_count + 1, np.int64)
    _enter(search, ends, np.empty(0, np.int64))
    starts = offsets_of(ends)
    entries = np.empty(starts[-1], np.int64)
    _enter(search, starts[:-1].copy(), entries)
    return _Lists(entries, starts)


@kernel
def _enter(search: Search, ends: Ints, entries: Ints) -> None:
    for event in range(len(search.types)):
        for slot in range(search.past.shape[1] + 1 if search.tails[event] else 0):
            value = search.past[event, slot - 1] if slot else len(ends) - 1
            if value != NONE:
                if len(entries):
                    entries[ends[value]] = event << _TYPE_BITS | search.types[event]
                ends[value] += 1


@kernel
def _collect(
    search: Search, rules: Rules, lists: _Lists, start: int, stop: int, found: Codes, counts: Ints
) -> int:
    count, everyone = 0, len(lists.starts) - 2
    for event in range(start, stop):
        first = count
        if rules.previous[event] != NONE:
            count = _take(rules.previous[event], found, first, count)
        for pair in range(search.kept.offsets[event], search.kept.offsets[event + 1]):
            count = _take(search.kept.earlier[pair], found, first, count)
        for slot in range(search.future.shape[1] + 1 if search.heads[event] else 0):
            value = search.future[event, slot - 1] if slot else everyone
            if value == NONE:
                continue
            wanted, end = search.sharing if slot else search.recent, _end(lists, value, event)
            for seen in range(min(_PATIENCE * wanted, end - lists.starts[value])):
                entry = lists.entries[unsigned(end - 1 - seen)]
                tail, kind = entry >> _TYPE_BITS, unsigned(entry & (1 << _TYPE_BITS) - 1)
                fits = seen < _NEAREST or search.follows[kind, unsigned(search.types[event])]
                if fits and allows(rules, tail, event):
                    count, wanted = _take(tail, found, first, count), wanted - 1
                    if not wanted:
                        break
        counts[event] = count - first
    return count


@inlined
def _end(lists: _Lists, value: int, event: int) -> int:
    """Where the tails before an event end, in a value's list."""
    low, size = lists.starts[value], lists.starts[value + 1] - lists.starts[value]
    while size:
        half = size >> 1
        is_before = lists.entries[unsigned(low + half)] < event << _TYPE_BITS
        low, size = (low + half + 1, size - half - 1) if is_before else (low, half)
    return int(low)


@inlined
def _take(earlier: int, found: Codes, first: int, count: int) -> int:
    """Add a candidate to `found[first:count]` unless it is there."""
    is_there = False
    for place in range(unsigned(first), unsigned(count)):
        is_there |= found[place] == np.int32(earlier)
    if is_there:
        return count
    found[count] = earlier
    return count + 1
