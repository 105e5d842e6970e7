"""Edit distance for words: the textbook table, with one pair in each byte of a vector.

With so few cells to fill, fetching a pair costs more than measuring it. So each short item has a
card of `CHUNK` bytes, its symbols and then its length, which one load fetches whole.
"""

import numpy as np

from unbraid.core.arrays import Bytes, Codes
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.core.prefetching import prefetch
from unbraid.similarity.cutoff import Cutoff, budget
from unbraid.similarity.items import LONGEST_ON_CARD, Items
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.vectors import (
    CHUNK,
    LANES,
    Lanes,
    aligned_zeros,
    below,
    copy_chunk,
    count_bits,
    equal_bytes,
    greatest,
    keep_lanes,
    least_bytes,
    load,
    repeat,
    store,
    transpose_chunks,
)

PAIRS = 4 * LANES
_EACH_BYTE = 0x01010101


def measure_short(
    queries: Items, items: Items, left: Codes, right: Codes, cutoff: Cutoff
) -> tuple[Pairs, Pairs]:
    """The matches among the pairs that fit on cards, and the other pairs, not yet measured.

    The number of pairs must be a multiple of `PAIRS`.
    """
    found, others = np.empty((2, 3, len(left) + LANES), np.int32)
    scratch = aligned_zeros(3 * CHUNK * LANES).reshape(3, -1)
    counts = _measure(queries.cards, items.cards, left, right, cutoff, scratch, found, others)
    return Pairs(*found[:, : counts[0]].copy()), Pairs(*others[:, : counts[1]])


@kernel
def _measure(
    query_cards: Bytes,
    item_cards: Bytes,
    left: Codes,
    right: Codes,
    cutoff: Cutoff,
    scratch: Codes,
    found: Codes,
    others: Codes,
) -> tuple[int, int]:
    texts, patterns, column = scratch[0], scratch[1], scratch[2]
    # Bit `n` is set where the budget for a length of `n` is one more than for `n - 1`.
    steps = 0
    for length in range(1, LONGEST_ON_CARD + 1):
        steps |= (budget(cutoff, length) - budget(cutoff, length - 1)) << length
    matches = unmeasured = 0
    width, lone_query = 0, -1
    for base in range(0, len(left), PAIRS):
        ahead = right[min(base + PAIRS, len(left) - PAIRS) :]
        for pair in range(PAIRS):
            prefetch(item_cards, signed(ahead[pair]) * CHUNK)
        # A query with many candidates fills batch after batch, and is laid out once.
        is_lone = _is_constant(left[base:])
        if not is_lone or left[base] != lone_query:
            width = _lay_out(query_cards, left[base:], texts)
        lone_query = left[base] if is_lone else -1
        height = _lay_out(item_cards, right[base:], patterns)
        distances = _fill(
            texts, patterns, column, width, height, budget(cutoff, max(width, height))
        )
        for group in range(4):
            columns = (load(texts, LONGEST_ON_CARD) >> (8 * group)) & 255
            rows = (load(patterns, LONGEST_ON_CARD) >> (8 * group)) & 255
            distance = (distances >> (8 * group)) & 255
            allowed = count_bits((((repeat(2) << rows) - 1) | ((repeat(2) << columns) - 1)) & steps)
            has_cards = below(repeat(0), rows) & below(repeat(0), columns)
            lefts, rights = load(left, base // LANES + group), load(right, base // LANES + group)
            matching = has_cards & below(distance, allowed + 1)
            matches = keep_lanes(found, matches, matching, lefts, rights, distance)
            unmeasured = keep_lanes(others, unmeasured, ~has_cards, lefts, rights, distance)
    return matches, unmeasured


@inlined
def _is_constant(positions: Codes) -> bool:
    differences = repeat(0)
    for group in range(4):
        differences = differences | (load(positions, group) ^ positions[0])
    return bool(greatest(differences) == 0)


@inlined
def _lay_out(cards: Bytes, positions: Codes, rows: Codes) -> int:
    """Put byte `i` of `PAIRS` cards into row `i`, and return the greatest length.

    Card `g * LANES + n` gets byte `g` of lane `n`.
    """
    for group in range(4):
        chunks = rows[group * 4 * LANES :]
        for lane in range(LANES):
            copy_chunk(
                cards, signed(positions[unsigned(group * LANES + lane)]) * CHUNK, chunks, lane
            )
        transpose_chunks(chunks)
    # Row `4 g + r` now has bytes `4 r` to `4 r + 3` of group `g` in each lane.
    for first in range(4):
        for second in range(first):
            one, other = load(rows, 4 * first + second), load(rows, 4 * second + first)
            store(rows, 4 * first + second, other)
            store(rows, 4 * second + first, one)
    for row in range(0, CHUNK, 4):
        first_row, third_row = _interleave(load(rows, row), load(rows, row + 2), 16, 0x0000FFFF)
        second_row, fourth_row = _interleave(
            load(rows, row + 1), load(rows, row + 3), 16, 0x0000FFFF
        )
        first_row, second_row = _interleave(first_row, second_row, 8, 0x00FF00FF)
        third_row, fourth_row = _interleave(third_row, fourth_row, 8, 0x00FF00FF)
        store(rows, row, first_row)
        store(rows, row + 1, second_row)
        store(rows, row + 2, third_row)
        store(rows, row + 3, fourth_row)
    lengths = ~load(rows, LONGEST_ON_CARD)
    lengths = least_bytes(lengths, lengths >> 16)
    return int(greatest(~least_bytes(lengths, lengths >> 8) & 255))


@inlined
def _interleave(first: Lanes, second: Lanes, bits: int, low: int) -> tuple[Lanes, Lanes]:
    """Trade the high parts of `first` for the low parts of `second`."""
    return (first & low) | ((second & low) << bits), ((first >> bits) & low) | (second & ~low)


@inlined
def _fill(
    texts: Codes, patterns: Codes, column: Codes, width: int, height: int, band: int
) -> Lanes:
    """Each pair's distance in its byte, or some larger number where it is above `band`."""
    corner = (load(texts, LONGEST_ON_CARD) << 4) | load(patterns, LONGEST_ON_CARD)
    distances = repeat(-1)
    for row in range(height + 1):
        store(column, row, repeat(row * _EACH_BYTE))
    for place in range(1, width + 1):
        first, symbols = max(1, place - band), load(texts, place - 1)
        diagonal, value = load(column, first - 1), repeat(place * _EACH_BYTE)
        store(column, first - 1, value)
        for row in range(first, min(height, place + band) + 1):
            before = load(column, row)
            changed = ~equal_bytes(load(patterns, row - 1), symbols) & _EACH_BYTE
            value = least_bytes(
                least_bytes(diagonal + changed, before + _EACH_BYTE), value + _EACH_BYTE
            )
            store(column, row, value)
            diagonal = before
            is_corner = equal_bytes(corner, repeat((place << 4 | row) * _EACH_BYTE))
            distances = distances & (value | ~is_corner)
    return distances
