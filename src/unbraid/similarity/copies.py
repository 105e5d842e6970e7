"""Equal items are searched once, through the last of them, and multiplied out afterward."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbraid.core.arrays import Bools, Codes, Ints, offsets_of
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.core.prefetching import prefetch
from unbraid.core.workers import chunks, ordered_map, worker_count
from unbraid.similarity.bits import common_prefix, hash_span, slot_of
from unbraid.similarity.items import Items, Packed, span
from unbraid.similarity.pairs import Pairs

_IN_FLIGHT = 128  # Items whose slots are fetched together.
_SYMBOLS_PER_THREAD = 1 << 19


@dataclass(frozen=True)
class Copies:
    """`last[i]` is the position of the last item equal to item `i`, or -1 if it is missing."""

    last: Codes

    @classmethod
    def of(cls, items: Items, workers: int | None = 1) -> Copies:
        packed = items.packed
        if items.wide is not None:
            packed = Packed(items.wide.view(np.uint8), items.offsets * 4)
        hashes, last = np.empty(len(items), np.int32), np.empty(len(items), np.int32)
        threads = min(worker_count(workers), len(items.data) // _SYMBOLS_PER_THREAD + 1)
        # Equal items have equal hashes, so each thread takes the items of some hashes.
        shares = 1 << threads.bit_length() - 1

        def hash_part(part: slice) -> None:
            _hash(packed, items.present, part.start, part.stop, hashes, last)

        def settle(share: int) -> None:
            table = np.zeros(2 * np.count_nonzero(hashes & (shares - 1) == share) + 1, np.int64)
            _find_last(packed, hashes, share, shares, table, np.empty(_IN_FLIGHT, np.int32), last)

        list(ordered_map(hash_part, chunks(len(items), len(items) // threads + 1), threads))
        list(ordered_map(settle, range(shares), shares))
        return cls(last)

    @cached_property
    def distinct(self) -> Codes:
        """The positions that stand for their copies."""
        positions = np.arange(len(self.last), dtype=np.int32)
        return positions[np.equal(self.last, positions)]

    @cached_property
    def has_repeats(self) -> bool:
        return bool(len(self.distinct) < np.count_nonzero(self.last >= 0))

    def sizes(self, rows: slice = slice(None)) -> Ints:
        """For each position, how many of these items it stands for."""
        last = self.last[rows]
        return np.bincount(last[last >= 0], minlength=len(self.last))

    def expand(self, pairs: Pairs, later_only: bool, each: int | None, most: int) -> Pairs | None:
        """A pair for every copy of each pair's item, or None if that makes more than `most`.

        Args:
            later_only: Only the copies that come after the query.
            each: Only the first so many copies.
        """
        arguments = (
            pairs.left,
            pairs.right,
            pairs.distance,
            *self._groups,
            later_only,
            each or most + 1,
        )
        count = _expand(*arguments, most, np.empty((3, 0), np.int32))
        if count > most:
            return None
        expanded = np.empty((3, count), np.int32)
        _expand(*arguments, most, expanded)
        return Pairs(*expanded)

    @cached_property
    def _groups(self) -> tuple[Codes, Ints]:
        """The positions, with copies together, and where each position's copies start there."""
        positions = np.flatnonzero(self.last >= 0)
        keys = np.sort(self.last[positions].astype(np.int64) << 32 | positions)
        return keys.astype(np.int32), offsets_of(self.sizes())


@kernel
def _expand(
    left: Codes,
    right: Codes,
    distance: Codes,
    positions: Codes,
    starts: Ints,
    later_only: bool,
    each: int,
    most: int,
    expanded: Codes,
) -> int:
    """Write as many rows as `expanded` has room for, and count them until past `most`."""
    count = 0
    for pair in range(len(left)):
        first, end = starts[unsigned(right[pair])], starts[unsigned(right[pair] + 1)]
        for place in range(min(end, first + each) - 1, first - 1, -1):
            position = positions[unsigned(place)]
            if (later_only and position <= left[pair]) or count > most:
                break
            if count < expanded.shape[1]:
                expanded[0, count], expanded[1, count] = left[pair], position
                expanded[2, count] = distance[pair]
            count += 1
    return count


@kernel
def _hash(items: Packed, present: Bools, first: int, end: int, hashes: Codes, last: Codes) -> None:
    for item in range(unsigned(first), unsigned(end)):
        start, length = span(items, signed(item))
        hashes[item] = hash_span(items.data, start, length, length << 40) >> 33
        last[item] = signed(item) if present[item] else -1


@kernel
def _find_last(
    items: Packed, hashes: Codes, share: int, shares: int, table: Ints, due: Codes, last: Codes
) -> None:
    """Open addressing. An entry is a hash and, in the low half, a position + 1."""
    for end in range(len(last), 0, -_IN_FLIGHT):
        count = 0
        for item in range(end - 1, max(end - _IN_FLIGHT, 0) - 1, -1):
            due[unsigned(count)] = item
            count += hashes[unsigned(item)] & (shares - 1) == share
        for index in range(count):
            prefetch(table, slot_of(signed(hashes[unsigned(due[index])]) << 25, len(table)))
        for index in range(count):
            item = signed(due[index])
            key = signed(hashes[unsigned(item)])
            slot = slot_of(key << 25, len(table))
            while last[unsigned(item)] == item:
                entry = table[unsigned(slot)]
                if entry == 0:
                    table[unsigned(slot)] = key << 32 | (item + 1)
                    break
                other = (entry & 0xFFFFFFFF) - 1
                if entry >> 32 == key and _are_equal(items, item, other):
                    last[item] = other
                slot = slot + 1 if slot + 1 < len(table) else 0


@inlined
def _are_equal(items: Packed, item: int, other: int) -> bool:
    (start, length), (other_start, other_length) = span(items, item), span(items, other)
    return other_length == length and (
        common_prefix(items.data, start, items.data, other_start, length) == length
    )
