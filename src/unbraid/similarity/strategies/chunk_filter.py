"""The chunk filter: exact, and it tests a query against 1,024 documents at a time.

Cut a query into chunks that do not overlap. One edit spoils at most one chunk, so a match lacks at
most `k` of them (Qin, Wang, Lu, Xiao and Lin, SIGMOD 2011). A tile holds one row of bits for each
hashed q-gram, saying which of its documents lack it. The rows of a query's chunks are summed by
carry-save adders, one counter in each column of bits, until every counter is past `k`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Ints, offsets_of
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.workers import ordered_map
from unbraid.similarity.bits import GOLDEN, signed, trailing_zeros, word_at
from unbraid.similarity.cutoff import Cutoff, budget
from unbraid.similarity.items import Items, Packed, span
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategy import PAIRS_AT_ONCE, Batch, Filter
from unbraid.similarity.vectors import (
    LANES,
    Lanes,
    aligned_zeros,
    below,
    count_lanes,
    load,
    repeat,
    store,
)

TILE = 32 * LANES

# Chunks are as long as they can be while there are this many for each edit allowed.
_CHUNKS_PER_EDIT = 1.9
_SHORTEST_CHUNK, _LONGEST_CHUNK = 3, 8
# More rows make a gram seem present less often by chance; fewer keep a tile in the cache.
_ROWS_PER_SYMBOL, _MOST_ROWS = 4, (1 << 16) - 1
_STEP = 16  # Rows summed between two looks at the counters.
_MOST_PLANES = 32

Slots = NDArray[np.uint16]


@dataclass(frozen=True, eq=False)
class ChunkFilter(Filter):
    """Tile `t` is for `shelf.by_length[t * TILE:][:TILE]`. Its last row is blank, for padding."""

    name = "chunks"

    chunk_size: int
    tiles: Codes

    @staticmethod
    def chunk_size_for(shelf: Shelf, cutoff: Cutoff) -> int | None:
        """None where the edits are too dense, or the items too long, for chunks to tell."""
        length = shelf.symbols // len(shelf)
        size = int(length / (_CHUNKS_PER_EDIT * max(cutoff.budget(length), 1)))
        return (
            min(size, _LONGEST_CHUNK) if size >= _SHORTEST_CHUNK and length < _MOST_ROWS else None
        )

    @classmethod
    def build(cls, shelf: Shelf, chunk_size: int, workers: int | None = 1) -> ChunkFilter:
        rows = min(_ROWS_PER_SYMBOL * shelf.symbols // len(shelf) + 1, _MOST_ROWS)
        count, members = -(-len(shelf) // TILE), shelf.by_length
        tiles = aligned_zeros(count * (rows + 1) * LANES).reshape(count, -1)

        def fill(tile: int) -> None:
            tiles[tile, :-LANES] = -1
            _mark(shelf.items.packed, members[tile * TILE :][:TILE], chunk_size, tiles[tile])

        list(ordered_map(fill, range(count), workers if count > 1 else 1))
        return cls(shelf, chunk_size, tiles)

    def propose(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Codes]:
        rows, floors = batch.by_length(queries)
        lengths = queries.lengths.take(rows)
        starts, ends = self.shelf.reachable(lengths, cutoff)
        places = offsets_of(-(-(lengths // self.chunk_size) // _STEP) * _STEP)
        blank = self.tiles.shape[1] // LANES - 1
        slots = np.full(places[-1], blank, np.uint16)
        _cut(queries.packed, rows, self.chunk_size, blank, places, slots)
        table = np.stack([rows, floors, lengths, starts, ends, places[:-1], places[1:]], axis=1)
        shelf = self.shelf.items.offsets, self.shelf.by_length, self.tiles
        pairs = np.empty((2, PAIRS_AT_ONCE + TILE), np.int32)
        planes = aligned_zeros(_MOST_PLANES * LANES)
        tile, query = int(starts[0]) // TILE, 0
        while tile * TILE < ends[-1]:
            tile, query, count = _sift(table, slots, shelf, tile, query, cutoff, planes, pairs)
            yield pairs[:, :count]


@inlined
def _row_of(data: Bytes, start: int, size: int, rows: int) -> int:
    gram = word_at(data, start) << (64 - 8 * size) >> (64 - 8 * size)
    return int(((((gram * GOLDEN) >> 32) & 0xFFFFFFFF) * rows) >> 32)


@kernel
def _mark(items: Packed, members: Codes, size: int, tile: Codes) -> None:
    rows = len(tile) // LANES - 1
    for column in range(len(members)):
        start, length = span(items, members[column])
        lane, others = column >> 5, ~(1 << (column & 31))
        for place in range(start, start + length - size + 1):
            tile[unsigned(_row_of(items.data, place, size, rows) * LANES + lane)] &= others


@kernel
def _cut(
    queries: Packed, rows: Codes, size: int, row_count: int, places: Ints, slots: Slots
) -> None:
    for query in range(len(rows)):
        start, length = span(queries, rows[query])
        for chunk in range(length // size):
            slot = _row_of(queries.data, start + chunk * size, size, row_count)
            slots[unsigned(places[query] + chunk)] = slot


@inlined
def _add(plane: Lanes, first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    """In each column, the sum of three bits and its carry."""
    return plane ^ first ^ second, (plane & first) | (second & (plane | first))


@inlined
def _add_four(
    tile: Codes, slots: Slots, at: int, ones: Lanes, twos: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    ones, first = _add(ones, load(tile, slots[unsigned(at)]), load(tile, slots[unsigned(at + 1)]))
    ones, second = _add(
        ones, load(tile, slots[unsigned(at + 2)]), load(tile, slots[unsigned(at + 3)])
    )
    twos, carry = _add(twos, first, second)
    return ones, twos, carry


@inlined
def _survivors(tile: Codes, slots: Slots, start: int, end: int, edits: int, planes: Codes) -> bool:
    """Whether any column lacks at most `edits` of the chunks. Row 0 of `planes` says which do."""
    # The counters start so high that one miss too many overflows them. Four planes stay in
    # registers, and the others change only once in a step.
    first, height = ~edits, 4
    while edits >> height:
        store(planes, height, repeat(-((first >> height) & 1)))
        height += 1
    ones, twos = repeat(-(first & 1)), repeat(-((first >> 1) & 1))
    fours, eights = repeat(-((first >> 2) & 1)), repeat(-((first >> 3) & 1))
    alive = repeat(-1)
    for at in range(start, end, _STEP):
        ones, twos, low = _add_four(tile, slots, at, ones, twos)
        ones, twos, high = _add_four(tile, slots, at + 4, ones, twos)
        fours, early = _add(fours, low, high)
        ones, twos, low = _add_four(tile, slots, at + 8, ones, twos)
        ones, twos, high = _add_four(tile, slots, at + 12, ones, twos)
        fours, late = _add(fours, low, high)
        eights, carry = _add(eights, early, late)
        for plane in range(4, height):
            bits = load(planes, plane)
            store(planes, plane, bits ^ carry)
            carry = carry & bits
        alive = alive & ~carry
        if at - start >= edits and not count_lanes(alive | below(repeat(0), alive)):
            return False
    store(planes, 0, alive)
    return True


@kernel
def _sift(
    queries: Ints,
    slots: Slots,
    shelf: tuple[Ints, Codes, Codes],
    tile: int,
    query: int,
    cutoff: Cutoff,
    planes: Codes,
    pairs: Codes,
) -> tuple[int, int, int]:
    """Go on from a tile and a query until `pairs` is full. Returns the next two, and the pairs.

    `queries` ascend in length, with rows of position, floor, length, the first and end member
    that the length allows, and the first and end slot.
    """
    offsets, members, tiles = shelf
    count = 0
    while tile * TILE < queries[-1, 4]:
        base, rows = tile * TILE, tiles[tile]
        while query < len(queries) and queries[query, 3] < base + TILE:
            if count >= PAIRS_AT_ONCE:
                return tile, query, count
            first, end = queries[query, 3], queries[query, 4]
            if end > max(base, first):
                longest = members[min(base + TILE, end) - 1]
                longer = max(offsets[longest + 1] - offsets[longest], queries[query, 2])
                edits = budget(cutoff, longer)
                if _survivors(rows, slots, queries[query, 5], queries[query, 6], edits, planes):
                    for lane in range(LANES):
                        columns = signed(planes[lane]) & 0xFFFFFFFF
                        while columns:
                            member = base + 32 * lane + trailing_zeros(columns)
                            columns &= columns - 1
                            if first <= member < end and members[member] >= queries[query, 1]:
                                pairs[0, count], pairs[1, count] = (
                                    queries[query, 0],
                                    members[member],
                                )
                                count += 1
            query += 1
        tile, query = tile + 1, 0
    return tile, query, count
