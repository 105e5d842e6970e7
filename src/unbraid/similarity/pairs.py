"""Matches as parallel arrays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Floats, Ints
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.similarity.items import Items, Packed, span

# With fewer pairs in each group, the calls cost more than narrow keys save.
_PAIRS_PER_SORT = 1024

_Columns: TypeAlias = tuple[Codes, Codes, Codes]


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

    @classmethod
    def merge(cls, parts: Iterable[Pairs]) -> Pairs:
        """All the pairs, by query and then item.

        NumPy sorts plain integers several times faster than indexes, and 32 bits twice as fast as
        64. So each pair becomes one key, in groups of as many queries as a key has room for.
        """
        filled = [part for part in parts if len(part)]
        count = sum(map(len, filled))
        if count < 2:
            return cls.join(filled)
        first = min(int(part.left.min()) for part in filled)
        last = max(int(part.left.max()) for part in filled)
        item_bits = max(int(part.right.max()) for part in filled).bit_length()
        distance_bits = max(int(part.distance.max()) for part in filled).bit_length()
        spare = 31 - item_bits - distance_bits
        is_narrow = spare >= 0 and count > _PAIRS_PER_SORT * (((last - first) >> spare) + 1)
        layout = _Layout(
            first, min(spare if is_narrow else spare + 32, 31), item_bits, distance_bits
        )
        keys = np.empty(count, np.int32 if is_narrow else np.int64)
        ends = np.zeros(((last - first) >> layout.query_bits) + 2, np.int64)
        for part in filled:
            _count(part.left, layout, ends[1:])
        ends = ends.cumsum()[:-1]
        for part in filled:
            _pack(part.columns, layout, ends, keys)
        for start, end in pairwise([0, *ends.tolist()]):
            keys[start:end].sort()
        ordered = cls(*np.empty((3, count), np.int32))
        _unpack(keys, layout, ends, ordered.columns)
        return ordered

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Pairs:
        return Pairs(self.left[rows], self.right[rows], self.distance[rows])

    def sorted(self) -> Pairs:
        """By query, then item."""
        return Pairs.merge([self])

    def similarity(self, queries: Items, items: Items, out: Floats | None = None) -> Floats:
        """`1 - distance / longer length`; two empty items are equal."""
        out = np.empty(len(self)) if out is None else out
        _rate(queries.packed, items.packed, items.capped_lengths, self.columns, out)
        return out

    @property
    def columns(self) -> _Columns:
        return self.left, self.right, self.distance


NO_PAIRS = Pairs(*np.empty((3, 0), np.int32))


class _Layout(NamedTuple):
    """A key holds, from the top: the query's place in its group, the item and the distance."""

    first_query: int
    query_bits: int
    item_bits: int
    distance_bits: int


@kernel
def _count(left: Codes, layout: _Layout, sizes: Ints) -> None:
    for pair in range(len(left)):
        sizes[unsigned((left[pair] - layout.first_query) >> layout.query_bits)] += 1


@kernel
def _pack(pairs: _Columns, layout: _Layout, ends: Ints, keys: NDArray[Any]) -> None:
    """Append each pair's key to its group."""
    left, right, distance = pairs
    first, query_bits, item_bits, distance_bits = layout
    for pair in range(len(left)):
        query = left[pair] - first
        group, place = unsigned(query >> query_bits), query & ((1 << query_bits) - 1)
        end = ends[group]
        keys[unsigned(end)] = (place << item_bits | right[pair]) << distance_bits | distance[pair]
        ends[group] = end + 1


@kernel
def _unpack(keys: NDArray[Any], layout: _Layout, ends: Ints, pairs: _Columns) -> None:
    left, right, distance = pairs
    first, query_bits, item_bits, distance_bits = layout
    for group in range(len(ends)):
        for pair in range(unsigned(ends[group - 1] if group else 0), unsigned(ends[group])):
            left[pair] = first + (group << query_bits) + (keys[pair] >> (item_bits + distance_bits))
            right[pair] = (keys[pair] >> distance_bits) & ((1 << item_bits) - 1)
            distance[pair] = keys[pair] & ((1 << distance_bits) - 1)


@kernel
def _rate(queries: Packed, items: Packed, capped: Bytes, pairs: _Columns, out: Floats) -> None:
    left, right, distance = pairs
    for pair in range(len(left)):
        length = signed(capped[np.uint32(right[pair])])
        if length == 255:
            length = span(items, right[pair])[1]
        out[pair] = max(span(queries, left[pair])[1], length, 1)
    for pair in range(len(left)):
        # One rounding only, so that a pair at exactly 9/10 compares equal to 0.9.
        out[pair] = (out[pair] - distance[pair]) / out[pair]
