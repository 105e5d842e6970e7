"""The count filter: exact, and the way to go for long items with many edits.

One edit removes at most `q` of an item's q-grams and adds at most `q` (Ukkonen, Theoretical
Computer Science 92, 1992). A sketch flips one bit for each occurrence of each q-gram, so the
sketches of two items `k` edits apart differ in at most `2 q k` bits. Every pair of fitting
lengths is tested, at a thousand bits per instruction or two.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.core.workers import chunks, ordered_map
from unbraid.similarity.bits import GOLDEN, wrapped_product
from unbraid.similarity.cutoff import Cutoff, budget
from unbraid.similarity.items import Items, Packed, span
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategy import PAIRS_AT_ONCE, Batch, Filter
from unbraid.similarity.vectors import LANES, aligned_zeros, count_bits, load, repeat, total

ROW_BITS = 32 * LANES
_GRAM_SIZES = (1, 2, 3, 4, 5, 6, 7, 8)
_BITS_PER_SYMBOL = (1, 2, 4, 8, 16)
# The shape is chosen on this many members, or fewer if they hold more symbols than this.
_TRIAL_MEMBERS, _TRIAL_SYMBOLS = 48, 100_000
# Verifying a false candidate costs about as much as testing this many rows per symbol of it.
_ROWS_PER_SYMBOL_VERIFIED = 1.0
# The sketches of the queries tested together fill about this much of the cache.
_TILE_BYTES = 1 << 18
_SYMBOLS_PER_TASK = 1 << 22
_OCCURRENCE_STRIDE = 0x9E3779B1


@dataclass(frozen=True, eq=False)
class CountFilter(Filter):
    """`sketches` has one row for each entry of `shelf.by_length`."""

    name = "counts"

    gram_size: int
    sketches: Codes

    @classmethod
    def build(cls, shelf: Shelf, cutoff: Cutoff, workers: int | None = 1) -> CountFilter:
        gram_size, bits = _choose_shape(shelf, cutoff)
        return cls(shelf, gram_size, sketch(shelf.items, shelf.by_length, gram_size, bits, workers))

    def propose(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Codes]:
        batch, bits = batch.by_length(queries), 32 * self.sketches.shape[1]
        pairs = np.empty((2, PAIRS_AT_ONCE + len(batch.rows)), np.int32)
        members = self.shelf.by_length
        count = 0
        for tile in chunks(len(batch.rows), max(16, 8 * _TILE_BYTES // bits)):
            rows, floors = batch.rows[tile], batch.floors[tile]
            lengths = queries.lengths.take(rows)
            starts, ends = self.shelf.reachable(lengths, cutoff)
            table = np.stack([rows, floors, lengths, starts, ends, cutoff.budget(lengths)], axis=1)
            sketches = sketch(queries, rows, self.gram_size, bits)
            done = int(starts[0])
            while done < ends[-1]:
                if count >= PAIRS_AT_ONCE:
                    yield pairs[:, :count]
                    count = 0
                ours = self.shelf.items.offsets, members, self.sketches
                done, count = _compare(
                    table, sketches, ours, done, self.gram_size, cutoff, pairs, count
                )
        yield pairs[:, :count]


def sketch(items: Items, rows: Codes, gram_size: int, bits: int, workers: int | None = 1) -> Codes:
    """The sketches of some items, one per row. `bits` is a power of two, `ROW_BITS` or more."""
    sketches = aligned_zeros(len(rows) * bits // 32).reshape(len(rows), bits // 32)

    def fill(part: slice) -> None:
        _sketch(items.packed, rows[part], gram_size, np.empty(bits, np.uint8), sketches[part])

    for _ in ordered_map(fill, chunks(len(rows), _SYMBOLS_PER_TASK // bits + 1), workers):
        pass
    return sketches


def _choose_shape(shelf: Shelf, cutoff: Cutoff) -> tuple[int, int]:
    """The gram size and the number of bits that look cheapest on members of middling length."""
    size = max(2, min(_TRIAL_MEMBERS, _TRIAL_SYMBOLS // (shelf.longest + 1)))
    stride = max(1, len(shelf) // (16 * size))
    first = max(0, (len(shelf) - stride * size) // 2)
    rows = np.ascontiguousarray(shelf.by_length[first::stride][:size])
    length = max(1, int(shelf.items.lengths[rows].mean()))
    widths = {max(ROW_BITS, 1 << (length * share).bit_length() - 1) for share in _BITS_PER_SYMBOL}
    costs = {}
    for gram_size in _GRAM_SIZES:
        limit = 2 * gram_size * cutoff.budget(length)
        words = sketch(shelf.items, rows, gram_size, max(widths)).view(np.uint64)
        # Each member is tried against two others. Folding a sketch in half gives the next size.
        differing = np.concatenate([words ^ np.roll(words, step, axis=0) for step in (1, 7)])
        for bits in sorted(widths, reverse=True):
            differing = np.bitwise_xor.reduce(differing.reshape(len(differing), -1, bits // 64), 1)
            margin = np.bitwise_count(differing).sum(axis=1) / (limit + 1)
            # A soft count of the pairs that pass, since a small sample holds no rare ones.
            passing = (1 / (1 + margin**16)).mean()
            costs[gram_size, bits] = bits / ROW_BITS + passing * length * _ROWS_PER_SYMBOL_VERIFIED
    return min(costs, key=costs.__getitem__)


@kernel
def _sketch(items: Packed, rows: Codes, gram_size: int, seen: Bytes, sketches: Codes) -> None:
    mask, unused_bits = len(seen) - 1, 64 - 8 * gram_size
    for row in range(len(rows)):
        for slot in range(len(seen)):
            seen[slot] = 0
        start, length = span(items, rows[row])
        window = 0
        for index in range(unsigned(start), unsigned(start + length)):
            window = ((window >> 8) & ((1 << 56) - 1)) | (signed(items.data[index]) << 56)
            slot = (wrapped_product(window >> unused_bits, GOLDEN) >> 36) & mask
            occurrence = signed(seen[unsigned(slot)])
            seen[unsigned(slot)] = occurrence + 1
            bit = (slot + occurrence * _OCCURRENCE_STRIDE) & mask
            sketches[row, unsigned(bit >> 5)] ^= 1 << (bit & 31)


@inlined
def _differing_bits(first: Codes, first_row: int, second: Codes, second_row: int) -> int:
    rows = first.shape[1] // LANES
    bits = repeat(0)
    for row in range(rows):
        difference = load(first, first_row * rows + row) ^ load(second, second_row * rows + row)
        bits = bits + count_bits(difference)
    return int(total(bits))


@kernel
def _compare(
    queries: Ints,
    query_sketches: Codes,
    shelf: tuple[Ints, Codes, Codes],
    done: int,
    gram_size: int,
    cutoff: Cutoff,
    pairs: Codes,
    count: int,
) -> tuple[int, int]:
    """Test members from `done` on until `pairs` is full; returns the new `done` and `count`.

    `queries` ascend in length, with rows of position, floor, length, the first and end member
    that the length allows, and its budget.
    """
    offsets, members, sketches = shelf
    first = end = 0
    while done < queries[-1, 4] and count < PAIRS_AT_ONCE:
        while queries[first, 4] <= done:
            first += 1
        while end < len(queries) and queries[end, 3] <= done:
            end += 1
        item = members[done]
        length = offsets[item + 1] - offsets[item]
        allowed = budget(cutoff, length)
        for query in range(unsigned(first), unsigned(max(first, end))):
            if item >= queries[query, 1]:
                bits = _differing_bits(query_sketches, signed(query), sketches, done)
                # An insertion or a deletion changes one bit fewer than a substitution.
                bits += abs(length - queries[query, 2])
                if bits <= 2 * gram_size * max(allowed, queries[query, 5]):
                    pairs[0, count], pairs[1, count] = queries[query, 0], item
                    count += 1
        done += 1
    return done, count
