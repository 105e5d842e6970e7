"""Matches as parallel arrays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Floats, Ints
from unbraid.core.kernels import kernel
from unbraid.similarity.bits import signed
from unbraid.similarity.items import Items, Packed, span


@dataclass(frozen=True, slots=True)
class Pairs:
    """Query `left[i]` lies `distance[i]` edits from item `right[i]`."""

    left: Codes
    right: Codes
    distance: Codes

    @classmethod
    def join(cls, parts: Iterable[Pairs]) -> Pairs:
        filled = [part for part in parts if len(part)]
        if len(filled) < 2:
            return filled[0] if filled else NO_PAIRS
        return cls(
            np.concatenate([part.left for part in filled]),
            np.concatenate([part.right for part in filled]),
            np.concatenate([part.distance for part in filled]),
        )

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Pairs:
        return Pairs(self.left[rows], self.right[rows], self.distance[rows])

    def sorted(self) -> Pairs:
        """By query, then item."""
        if len(self) < 2:
            return self
        first = self.left.min()
        distance_bits = int(self.distance.max()).bit_length()
        item_bits = int(self.right.max()).bit_length()
        if int(self.left.max() - first).bit_length() + item_bits + distance_bits > 63:
            return self[np.lexsort((self.right, self.left))]
        # NumPy sorts plain integers several times faster than it sorts indexes.
        keys, ordered = np.empty(len(self), np.int64), np.empty((3, len(self)), np.int32)
        layout = int(first), item_bits, distance_bits
        _pack(self.left, self.right, self.distance, layout, keys)
        keys.sort()
        _unpack(keys, layout, ordered)
        return Pairs(*ordered)

    def similarity(self, queries: Items, items: Items) -> Floats:
        """`1 - distance / longer length`; two empty items are equal."""
        similarity = np.empty(len(self))
        _rate(
            queries.packed,
            items.packed,
            items.capped_lengths,
            self.left,
            self.right,
            self.distance,
            similarity,
        )
        return similarity


NO_PAIRS = Pairs(*np.empty((3, 0), np.int32))


@kernel
def _pack(
    left: Codes, right: Codes, distance: Codes, layout: tuple[int, int, int], keys: Ints
) -> None:
    first, item_bits, distance_bits = layout
    for pair in range(len(keys)):
        keys[pair] = ((left[pair] - first) << item_bits | right[pair]) << distance_bits | distance[
            pair
        ]


@kernel
def _unpack(keys: Ints, layout: tuple[int, int, int], columns: Codes) -> None:
    first, item_bits, distance_bits = layout
    for pair in range(len(keys)):
        columns[0, pair] = (keys[pair] >> (item_bits + distance_bits)) + first
        columns[1, pair] = (keys[pair] >> distance_bits) & ((1 << item_bits) - 1)
        columns[2, pair] = keys[pair] & ((1 << distance_bits) - 1)


@kernel
def _rate(
    queries: Packed,
    items: Packed,
    capped: Bytes,
    left: Codes,
    right: Codes,
    distance: Codes,
    similarity: Floats,
) -> None:
    for pair in range(len(left)):
        length = signed(capped[np.uint32(right[pair])])
        if length == 255:
            length = span(items, right[pair])[1]
        longer = max(span(queries, left[pair])[1], length, 1)
        # One rounding only, so that a pair at exactly 9/10 compares equal to 0.9.
        similarity[pair] = (longer - distance[pair]) / longer
