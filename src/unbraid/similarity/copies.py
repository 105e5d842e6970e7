"""Equal items are searched once, through the last of them, and multiplied out afterward."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbraid.core.arrays import Bools, Codes, Ints, offsets_of
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.prefetching import prefetch
from unbraid.similarity.bits import common_prefix, hash_span, slot_of
from unbraid.similarity.items import Items, Packed, span
from unbraid.similarity.pairs import Pairs

_LOOKAHEAD = 16


@dataclass(frozen=True)
class Copies:
    """`last[i]` is the position of the last item equal to item `i`, or -1 if it is missing."""

    last: Codes

    @classmethod
    def of(cls, items: Items) -> Copies:
        packed = items.packed
        if items.wide is not None:
            packed = Packed(items.wide.view(np.uint8), items.offsets * 4)
        last, table = np.empty(len(items), np.int32), np.zeros(2 * len(items) + 1, np.int64)
        _find_last(packed, items.present, table, np.zeros(_LOOKAHEAD, np.int64), last)
        return cls(last)

    @cached_property
    def distinct(self) -> Codes:
        """The positions that stand for their copies."""
        positions = np.arange(len(self.last), dtype=np.int32)
        return positions.compress(self.last == positions)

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
def _find_last(items: Packed, present: Bools, table: Ints, hashes: Ints, last: Codes) -> None:
    """Open addressing. An entry is the high half of a hash and, in the low half, a position + 1."""
    for item in range(len(last) - 1, -1 - _LOOKAHEAD, -1):
        # Each item is hashed some steps before its turn, so that its slot is in the cache.
        due, key = item + _LOOKAHEAD, hashes[item & (_LOOKAHEAD - 1)]
        if item >= 0:
            start, length = span(items, item)
            ahead = hash_span(items.data, start, length, length << 40)
            hashes[item & (_LOOKAHEAD - 1)] = ahead
            prefetch(table, slot_of(ahead, len(table)))
        if due >= len(last):
            continue
        last[due] = due if present[due] else -1
        slot = slot_of(key, len(table))
        while last[due] == due:
            entry = table[unsigned(slot)]
            if entry == 0:
                table[unsigned(slot)] = (key >> 32 << 32) | (due + 1)
                break
            if entry >> 32 == key >> 32:
                other = (entry & 0xFFFFFFFF) - 1
                start, length = span(items, due)
                other_start, other_length = span(items, other)
                if other_length == length and (
                    common_prefix(items.data, start, items.data, other_start, length) == length
                ):
                    last[due] = other
            slot = slot + 1 if slot + 1 < len(table) else 0
