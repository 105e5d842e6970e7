"""The chunk filter: exact, and it tests a query against 1,024 documents or more at a time.

Cut a query into chunks that do not overlap. One edit spoils at most one chunk, so a match lacks at
most `k` of them (Qin, Wang, Lu, Xiao and Lin, SIGMOD 2011). A tile holds one row of bits for each
hashed q-gram, saying which of its documents lack it. The rows of a query's chunks are summed by
carry-save adders, one counter in each column of bits, until every counter is past `k`.

A gram is hashed with the quarter of the document in which it lies, and with the next one if `k`
edits could move it there. Where that leaves the filter strength to spare, several documents share
a column, which then lacks only what they all lack.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Codes, Ints, offsets_of
from unbraid.core.workers import chunks, ordered_map
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import MAX_LENGTH, Items
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategies.chunk_tiles import STEP, TILE, cut, mark, sift
from unbraid.similarity.strategy import PAIRS_AT_ONCE, Batch, Filter
from unbraid.similarity.vectors import (
    LANES,
    aligned_zeros,
)

# Chunks are as long as they can be while there are this many for each edit allowed.
_CHUNKS_PER_EDIT = 1.9
_SHORTEST_CHUNK, _LONGEST_CHUNK = 3, 8
# More rows make a gram seem present less often by chance; fewer keep a tile in the cache.
_ROWS_PER_SYMBOL, _SPARE_ROWS, _MOST_ROWS = 6, 512, (1 << 16) - 1
# Documents share a column only on a shelf of so many tiles, and if a trial on so many queries
# lets few through: measuring one costs as much as several visits to a tile.
_FEWEST_SHARED_TILES, _TRIAL_QUERIES, _MOST_PASSING = 8, 256, 16
_MOST_SHARING, _MOST_SHARED_ROWS = 8, 1 << 15
_MOST_PLANES = 32

__all__ = ["TILE", "ChunkFilter"]


@dataclass(frozen=True, eq=False)
class ChunkFilter(Filter):
    """A tile is for `sharing * TILE` of `shelf.by_length`. Its last row is blank, for padding."""

    name = "chunks"

    cutoff: Cutoff
    chunk_size: int
    sharing: int
    tiles: Codes

    @staticmethod
    def chunk_size_for(shelf: Shelf, cutoff: Cutoff) -> int | None:
        """None where the edits are too dense, or the items too long, for chunks to tell."""
        length = shelf.symbols // len(shelf)
        size = int(length / (_CHUNKS_PER_EDIT * (cutoff.budget(length) + 2)))
        return (
            min(size, _LONGEST_CHUNK) if size >= _SHORTEST_CHUNK and length < _MOST_ROWS else None
        )

    @classmethod
    def build(
        cls, shelf: Shelf, cutoff: Cutoff, chunk_size: int, workers: int | None = 1
    ) -> ChunkFilter:
        sharing = 1
        while sharing < _MOST_SHARING and cls._can_share(shelf, cutoff, chunk_size, 2 * sharing):
            sharing *= 2
        return cls.shared(shelf, cutoff, chunk_size, sharing, workers)

    @classmethod
    def shared(
        cls, shelf: Shelf, cutoff: Cutoff, chunk_size: int, sharing: int, workers: int | None = 1
    ) -> ChunkFilter:
        """With `sharing` documents to a column."""
        rows = min(sharing * _rows_for(shelf), _MOST_ROWS)
        parts = list(chunks(len(shelf), sharing * TILE))
        tiles = aligned_zeros(len(parts) * (rows + 1) * LANES).reshape(len(parts), -1)

        def fill(tile: int) -> None:
            members = shelf.by_length[parts[tile]]
            drifts = _drifts(shelf.items.lengths[members], cutoff)
            tiles[tile, :-LANES] = -1
            mark(shelf.items.packed, members, drifts, chunk_size, sharing, tiles[tile])

        list(ordered_map(fill, range(len(parts)), workers if len(parts) > 1 else 1))
        return cls(shelf, cutoff, chunk_size, sharing, tiles)

    @classmethod
    def _can_share(cls, shelf: Shelf, cutoff: Cutoff, chunk_size: int, sharing: int) -> bool:
        is_few = len(shelf) < _FEWEST_SHARED_TILES * sharing * TILE
        if is_few or sharing * _rows_for(shelf) > _MOST_SHARED_ROWS:
            return False
        middle = shelf.by_length[len(shelf) // 2 :][: sharing * TILE + _TRIAL_QUERIES]
        members, rows = np.split(np.random.default_rng(0).permutation(middle), [sharing * TILE])
        trial = cls.shared(Shelf(shelf.items, np.sort(members)), cutoff, chunk_size, sharing)
        pairs = next(trial.propose(shelf.items, Batch(rows, np.zeros_like(rows)), cutoff))
        return bool(pairs.shape[1] <= _MOST_PASSING)

    def propose(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Codes]:
        rows, floors = batch.by_length(queries)
        lengths = queries.lengths.take(rows)
        starts, ends = self.shelf.reachable(lengths, cutoff)
        # The zones say nothing under a looser cutoff than they were made for.
        known = self.shelf.census[0]
        is_told = (
            cutoff == self.cutoff or (_drifts(known, cutoff) <= _drifts(known, self.cutoff)).all()
        )
        counts = lengths // self.chunk_size * is_told
        places = offsets_of(-(-counts // STEP) * STEP)
        blank = self.tiles.shape[1] // LANES - 1
        slots = np.full(places[-1], blank, np.uint16)
        if is_told:
            cut(queries.packed, rows, self.chunk_size, blank, places, slots)
        table = np.stack([rows, floors, lengths, starts, ends, places[:-1], places[1:]], axis=1)
        shelf = self.shelf.items.offsets, self.shelf.by_length, self.tiles, self.sharing
        width = self.sharing * TILE
        pairs = np.empty((2, PAIRS_AT_ONCE + width), np.int32)
        planes = aligned_zeros(_MOST_PLANES * LANES)
        tile, query = int(starts[0]) // width, 0
        while tile * width < ends[-1]:
            tile, query, count = sift(table, slots, shelf, tile, query, cutoff, planes, pairs)
            yield pairs[:, :count]


def _rows_for(shelf: Shelf) -> int:
    return _ROWS_PER_SYMBOL * shelf.symbols // len(shelf) + _SPARE_ROWS


def _drifts(lengths: Ints, cutoff: Cutoff) -> Ints:
    """The most edits between an item of each length and any match."""
    return cutoff.budget(np.minimum(cutoff.longest_match(lengths), MAX_LENGTH))
