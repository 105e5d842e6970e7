"""Equal items are searched once, through the last of them, and multiplied out afterward."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbraid.core.arrays import Bools, Codes, Ints, offsets_of
from unbraid.core.kernels import kernel, unsigned
from unbraid.similarity.bits import common_prefix, hash_span, prefetch, slot_of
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

    def counts(self, pairs: Pairs, later_only: bool, most: int | None = None) -> Ints:
        """How many rows each pair stands for.

        `later_only` counts only the copies after the query; `most` caps the count.
        """
        keys, starts = self._groups
        ends = starts[pairs.right + 1]
        counts = ends - starts[pairs.right]
        if later_only:
            several = np.flatnonzero(counts > 1)
            probes = _key(pairs.right[several], pairs.left[several])
            counts[several] = ends[several] - np.searchsorted(keys, probes, side="right")
        return counts if most is None else np.minimum(counts, most)

    def expand(self, pairs: Pairs, counts: Ints, later_only: bool) -> Pairs:
        """The rows that `counts` counted."""
        keys, starts = self._groups
        first = starts[pairs.right + 1] - counts if later_only else starts[pairs.right]
        offsets = offsets_of(counts)
        places = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], counts)
        right = keys[places].astype(np.int32)
        return Pairs(np.repeat(pairs.left, counts), right, np.repeat(pairs.distance, counts))

    @cached_property
    def _groups(self) -> tuple[Ints, Ints]:
        """Every item's key, in order, and for each position where the keys of its copies start."""
        positions = np.flatnonzero(self.last >= 0).astype(np.int32)
        return np.sort(_key(self.last[positions], positions)), offsets_of(self.sizes())


def _key(last: Codes, positions: Codes) -> Ints:
    return last.astype(np.int64) << 32 | positions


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
