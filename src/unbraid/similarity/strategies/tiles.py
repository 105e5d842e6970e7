"""The scan for short items and few edits: `TILE` items of one length at a time, a bit for each.

A tile is kept as eight bit planes for each place. For a batch of queries these are spread into one
row for each symbol and place, which stay in the cache while every query's automaton reads them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bools, Bytes, Codes, Ints, offsets_of
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, subkernel, unsigned
from unbraid.core.workers import chunks, ordered_map
from unbraid.similarity.bits import trailing_zeros
from unbraid.similarity.cutoff import Cutoff, budget
from unbraid.similarity.items import Items, Packed, span
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategies.automata import MOST_EDITS, run_automaton
from unbraid.similarity.strategies.scan import Scan
from unbraid.similarity.strategy import PAIRS_AT_ONCE, Batch, Strategy
from unbraid.similarity.vectors import (
    LANES,
    aligned_zeros,
    below,
    choose,
    count_lanes,
    lane_numbers,
    load,
    repeat,
    store,
    store_chosen,
)
from unbraid.similarity.verifiers.verify import unfold

TILE = 32 * LANES
LONGEST_TILED = 64

_TILES_PER_TASK = 128
# Words with matches in them are gathered, and picked apart once there are this many.
_WORDS_AT_ONCE = 256
_MOST_QUEUED = 32 * _WORDS_AT_ONCE + TILE + LANES
# What turns a plane into the items that agree with a symbol in that bit.
_FLIPS = ((np.arange(256)[:, None] >> np.arange(8) & 1) - 1).astype(np.int32)


class _Layout(NamedTuple):
    """`tiles` has rows of length, first and end member, and first row of `planes`."""

    tiles: Ints
    members: Codes
    planes: Codes


@dataclass(frozen=True, eq=False)
class TileScan(Strategy):
    name = "tiles"
    smallest_batch = 2048

    layout: _Layout

    @classmethod
    def build(cls, shelf: Shelf, workers: int | None = 1) -> TileScan:
        lengths, counts = shelf.census
        firsts = [np.arange(first, end, TILE) for first, end in pairwise(offsets_of(counts))]
        lengths, first = np.repeat(lengths, list(map(len, firsts))), np.concatenate(firsts)
        rows = 8 * offsets_of(lengths)
        tiles = np.column_stack([lengths, first, np.append(first[1:], len(shelf)), rows[:-1]])
        layout = _Layout(tiles, shelf.by_length, aligned_zeros(rows[-1] * LANES))

        def fill(part: slice) -> None:
            symbols = aligned_zeros(shelf.longest * TILE // 4)
            own = layout._replace(tiles=tiles[part])
            _slice(shelf.items.packed, own, symbols, symbols.view(np.uint8))

        threads = workers if len(tiles) > _TILES_PER_TASK else 1
        list(ordered_map(fill, chunks(len(tiles), _TILES_PER_TASK), threads))
        return cls(shelf, layout)

    def find(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Pairs]:
        batch, tiles = batch.by_length(queries), self.layout.tiles
        lengths = queries.lengths.take(batch.rows)
        # A pair with a longer item may have too many edits for an automaton, and goes to the scan.
        easy, easy_tiles = (
            np.count_nonzero(np.minimum(cutoff.budget(own), own) <= MOST_EDITS)
            for own in (lengths, tiles[:, 0])
        )
        short, long = (
            Batch(*(column[part] for column in batch)) for part in (slice(easy), slice(easy, None))
        )
        if easy < len(lengths):
            yield from Scan(self.shelf).find(queries, long, cutoff)
        if easy and easy_tiles < len(tiles):
            yield from Scan(self.shelf, int(tiles[easy_tiles, 1])).find(queries, short, cutoff)
        if easy:
            table = np.stack([*short, queries.offsets.take(short.rows), lengths[:easy]], axis=1)
            for found in self._run(
                queries, table, self.layout._replace(tiles=tiles[:easy_tiles]), cutoff
            ):
                yield unfold(queries, self.shelf.items, found, cutoff)

    def _run(self, queries: Items, table: Ints, layout: _Layout, cutoff: Cutoff) -> Iterator[Pairs]:
        lengths = layout.tiles[:, 0]
        bounds = cutoff.shortest_match(lengths), cutoff.longest_match(lengths) + 1
        reach = table[:, 3].searchsorted(np.column_stack(bounds))
        is_used = np.zeros(256, np.bool_)
        _mark_symbols(queries.data, table, is_used)
        rows = (queries.highest_byte + 1) * self.shelf.longest + 2 * MOST_EDITS
        scratch = _Scratch(
            symbols=np.flatnonzero(is_used),
            holders=aligned_zeros(rows * LANES)[MOST_EDITS * LANES :],
            within=aligned_zeros((MOST_EDITS + 2) * LANES),
            queue=np.empty((2, _MOST_QUEUED), np.int32),
        )
        tile = done = 0
        while tile < len(lengths):
            found = np.empty((3, PAIRS_AT_ONCE + _MOST_QUEUED), np.int32)
            tile, done, count = _scan(
                queries.data, table, reach, layout, tile, done, cutoff, scratch, found
            )
            yield Pairs(*found[:, :count])


class _Scratch(NamedTuple):
    """Working space.

    Attributes:
        symbols: Those that some query holds.
        holders, within: As in `run_automaton`.
        queue: A row of words with a bit for each match, and a row of their tags: from the lowest
            bits up, five for the lane, three for the distance, then the query.
    """

    symbols: Ints
    holders: Codes
    within: Codes
    queue: Codes


@kernel
def _mark_symbols(data: Bytes, queries: Ints, is_used: Bools) -> None:
    for query in range(len(queries)):
        for index in range(queries[query, 2], queries[query, 2] + queries[query, 3]):
            is_used[data[index]] = True


@kernel
def _slice(items: Packed, layout: _Layout, symbols: Codes, symbol_bytes: Bytes) -> None:
    for tile in range(len(layout.tiles)):
        length, first, end = layout.tiles[tile, 0], layout.tiles[tile, 1], layout.tiles[tile, 2]
        for index in range(end - first):
            start = span(items, layout.members[first + index])[0]
            # The eight members of one byte of a plane go to the same byte of eight rows.
            column = (index & 7) * (TILE // 8) + (index >> 3)
            for place in range(length):
                symbol_bytes[unsigned(place * TILE + column)] = items.data[unsigned(start + place)]
        for place in range(length):
            for bit in range(8):
                plane = repeat(0)
                for row in range(8):
                    plane = plane | (((load(symbols, 8 * place + row) >> bit) & 0x01010101) << row)
                store(layout.planes, layout.tiles[tile, 3] + 8 * place + bit, plane)


@inlined
def _spread(planes: Codes, first_row: int, length: int, size: int, scratch: _Scratch) -> None:
    """Prepare the automata's rows for a tile of `size` members."""
    for symbol in scratch.symbols:
        for place in range(length):
            holders = repeat(-1)
            for bit in range(8):
                holders = holders & (
                    load(planes, first_row + 8 * place + bit) ^ _FLIPS[symbol, bit]
                )
            store(scratch.holders, symbol * length + place, holders)
    lacking = (lane_numbers() << 5) + (32 - size)
    partly = choose(below(lacking, 32), repeat(-1) >> (lacking & 31), 0)
    store(scratch.within, MOST_EDITS + 1, choose(below(lacking, 0), -1, partly))


@inlined
def _enqueue(scratch: _Scratch, queued: int, query: int, least: int, most: int) -> int:
    """Add the words of `within` that hold matches, each match under its own distance."""
    nearer = repeat(0)
    for edits in range(least, most + 1):
        words = load(scratch.within, edits) & ~nearer
        nearer, has_matches = nearer | words, words | (repeat(0) - words)
        store_chosen(scratch.queue, queued, words, has_matches)
        tags = lane_numbers() | (query << 8 | edits << 5)
        store_chosen(scratch.queue, queued + _MOST_QUEUED, tags, has_matches)
        queued += count_lanes(has_matches)
    return queued


@subkernel
def _drain(
    queue: Codes, queued: int, queries: Ints, members: Codes, found: Codes, count: int
) -> int:
    """Turn the queue into pairs. What is left of a word goes to the back, which spares a branch."""
    entry = 0
    while entry < queued:
        word, tag = signed(queue[0, unsigned(entry)]) & 0xFFFFFFFF, queue[1, unsigned(entry)]
        item = members[unsigned((tag & 31) << 5 | trailing_zeros(word))]
        query, pair, rest = unsigned(tag >> 8), unsigned(count), word & (word - 1)
        found[0, pair], found[1, pair], found[2, pair] = queries[query, 0], item, tag >> 5 & 7
        count += item >= queries[query, 1]
        queue[0, unsigned(queued)], queue[1, unsigned(queued)] = rest, tag
        queued += rest != 0
        entry += 1
    return count


@kernel
def _scan(
    data: Bytes,
    queries: Ints,
    reach: Ints,
    layout: _Layout,
    tile: int,
    done: int,
    cutoff: Cutoff,
    scratch: _Scratch,
    found: Codes,
) -> tuple[int, int, int]:
    """Go on from a tile and a query until `found` is full. Returns both, and the pairs found.

    `queries` ascend in length, with rows of position, floor, start and length. `reach` has the
    first and the end query whose length suits each tile.
    """
    count = 0
    while tile < len(layout.tiles) and count < PAIRS_AT_ONCE:
        length, first_row = layout.tiles[tile, 0], layout.tiles[tile, 3]
        members = layout.members[layout.tiles[tile, 1] : layout.tiles[tile, 2]]
        first, end = max(done, reach[tile, 0]), reach[tile, 1]
        is_spread, queued = False, 0
        for query in range(first, end):
            row = unsigned(query)
            if members[len(members) - 1] < queries[row, 1]:
                continue
            if not is_spread:
                _spread(layout.planes, first_row, length, len(members), scratch)
                is_spread = True
            start, own_length = queries[row, 2], queries[row, 3]
            allowed = budget(cutoff, max(length, own_length))
            holders, within = scratch.holders, scratch.within
            if run_automaton(data, start, own_length, holders, length, allowed, within):
                queued = _enqueue(scratch, queued, query, abs(own_length - length), allowed)
            if queued >= _WORDS_AT_ONCE:
                count, queued = _drain(scratch.queue, queued, queries, members, found, count), 0
                if count >= PAIRS_AT_ONCE:
                    return tile, query + 1, count
        count = _drain(scratch.queue, queued, queries, members, found, count)
        tile, done = tile + 1, 0
    return tile, 0, count
