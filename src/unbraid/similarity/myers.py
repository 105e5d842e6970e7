"""Myers' bit-parallel edit distance, on `LANES` pairs at once.

Each lane has a pattern, whose symbols are the rows of the distance table, and a text, whose
symbols are its columns. A column is held as two bit sets, the rows where it `rises` and `falls`
by one, in words of 32 rows. A pattern is held as eight bit planes per word, so the rows that
match a symbol come from eight XORs, with no table to look up for each lane.

Only the words that a path within the budget can cross are advanced (Ukkonen's band), and a sweep
stops once every lane is over the budget. References: Myers, JACM 46(3), 1999; Hyyrö, Nordic
Journal of Computing 10, 2003.
"""

from typing import Any, NamedTuple

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.similarity.vectors import (
    LANES,
    Lanes,
    aligned_zeros,
    below,
    choose,
    count_bits,
    four_bytes,
    greatest,
    least,
    load,
    repeat,
    store,
)

WORD = 32

# Columns between two looks at whether every lane is over budget. A look costs about one column.
_LOOK_EVERY = 16


class Patterns(NamedTuple):
    """Room for one pattern in each lane, and for the state of a sweep over them.

    Attributes:
        starts, lengths: Where each pattern lies in `data`.
        planes: Eight rows for each word, filled as the band reaches it.
        filled: In its only entry, how many words have their planes. Zero it for new patterns.
        column: Two rows for each word: its rises and its falls.
    """

    data: Bytes
    starts: Ints
    lengths: Codes
    planes: Codes
    filled: Ints
    column: Codes


def room_for_patterns(data: Bytes, longest: int) -> Patterns:
    words = longest // WORD + 1
    planes, column = aligned_zeros(8 * words * LANES), aligned_zeros(2 * words * LANES)
    starts, lengths = np.zeros(LANES, np.int64), np.zeros(LANES, np.int32)
    return Patterns(data, starts, lengths, planes, np.zeros(1, np.int64), column)


@inlined
def sweep(patterns: Patterns, data: Bytes, starts: Any, lengths: Lanes, budget: int) -> Lanes:
    """The distance in each lane, or some number above `budget` where it is greater.

    The texts lie in `data` from `starts` on: an array, or one start for all lanes.
    """
    rows = load(patterns.lengths, 0)
    if greatest(rows) <= WORD:
        return _sweep_one_word(patterns, rows, data, starts, lengths)
    return _sweep_band(patterns, rows, data, starts, lengths, budget)


@inlined
def _sweep_one_word(
    patterns: Patterns, rows: Lanes, data: Bytes, starts: Any, lengths: Lanes
) -> Lanes:
    if patterns.filled[0] == 0:
        _fill_planes(patterns, greatest(rows))
    rises, falls, symbols = repeat(-1), repeat(0), repeat(0)
    for column in range(greatest(lengths)):
        symbols = symbols >> 8 if column & 3 else four_bytes(data, starts, column)
        matches = _matches(patterns.planes, 0, symbols)
        running = below(repeat(column), lengths)
        rises, falls, _, _ = _advance(matches, rises, falls, repeat(1), repeat(0), running)
    return lengths + _climb(rises, falls, rows)


@inlined
def _sweep_band(
    patterns: Patterns, rows: Lanes, data: Bytes, starts: Any, lengths: Lanes, budget: int
) -> Lanes:
    state, height, width = patterns.column, greatest(rows), greatest(lengths)
    excess = rows - lengths
    above = (budget - max(least(excess), -budget)) >> 1
    beneath = (budget + min(greatest(excess), budget)) >> 1
    first_word = end_word = 0
    # The climb of the words that the band has left behind.
    settled, symbols, distances = repeat(0), repeat(0), rows
    for column in range(width):
        while end_word * WORD < min(column + beneath + 1, height):
            if end_word == patterns.filled[0]:
                _fill_planes(patterns, height)
            store(state, 2 * end_word, repeat(-1))
            store(state, 2 * end_word + 1, repeat(0))
            end_word += 1
        if (first_word + 1) * WORD <= column - above and first_word < end_word:
            settled = settled + _climb_of_words(state, first_word, first_word + 1, rows)
            first_word += 1

        symbols = symbols >> 8 if column & 3 else four_bytes(data, starts, column)
        running = below(repeat(column), lengths)
        gains, losses = repeat(1), repeat(0)
        for word in range(first_word, end_word):
            matches = _matches(patterns.planes, word, symbols)
            rises, falls = load(state, 2 * word), load(state, 2 * word + 1)
            rises, falls, gains, losses = _advance(matches, rises, falls, gains, losses, running)
            store(state, 2 * word, rises)
            store(state, 2 * word + 1, falls)

        if (column + 1) % _LOOK_EVERY == 0 or column + 1 == width:
            # Values never fall along the diagonal that ends in the last cell.
            done = choose(running, column + 1, lengths)
            distances = done + settled + _climb_of_words(state, first_word, end_word, done + excess)
            distances = choose(below(repeat(budget), excess), excess, distances)
            distances = choose(below(excess, -budget), budget + 1, distances)
            if least(distances) > budget:
                break
    return distances


@inlined
def _fill_planes(patterns: Patterns, height: int) -> None:
    """Add the next word: bit `r` of plane `b` is bit `b` of the symbol in its row `r`."""
    word = patterns.filled[0]
    patterns.filled[0] = word + 1
    for bit in range(8):
        store(patterns.planes, 8 * word + bit, repeat(0))
    for row in range(0, min(WORD, height - word * WORD), 4):
        symbols = four_bytes(patterns.data, patterns.starts, word * WORD + row)
        for bit in range(8):
            # The product lines up one bit of each byte in the top four bits.
            nibble = (((symbols >> bit) & 0x01010101) * 0x10204080) >> 28
            plane = 8 * word + bit
            store(patterns.planes, plane, load(patterns.planes, plane) | (nibble << row))


@inlined
def _matches(planes: Codes, word: int, symbols: Lanes) -> Lanes:
    """The rows of a word that hold each lane's symbol, which is the low byte of `symbols`."""
    differs = repeat(0)
    for bit in range(8):
        differs = differs | (load(planes, 8 * word + bit) ^ below(symbols << (31 - bit), 0))
    return ~differs


@inlined
def _advance(
    matches: Lanes, rises: Lanes, falls: Lanes, gains: Lanes, losses: Lanes, running: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Move one word to the next column, in the lanes still running.

    `gains` and `losses` say whether the row above the word goes up or down in this step. Returns
    the new rises and falls, and the same two flags for the word's last row.
    """
    matches = matches | losses
    level = (((matches & rises) + rises) ^ rises) | matches | falls
    up, down = falls | ~(level | rises), level & rises
    up_above, down_above = (up << 1) | gains, (down << 1) | losses
    rises = choose(running, down_above | ~(level | up_above), rises)
    falls = choose(running, up_above & level, falls)
    return rises, falls, up >> 31, down >> 31


@inlined
def _climb(rises: Lanes, falls: Lanes, rows: Lanes) -> Lanes:
    """How much a column grows over the first `rows` rows of a word; `rows` may be any number."""
    mask = choose(below(rows, WORD), ~(repeat(-1) << (rows & 31)), -1) & ~below(rows, 0)
    return count_bits(rises & mask) - count_bits(falls & mask)


@inlined
def _climb_of_words(state: Codes, first_word: int, end_word: int, rows: Lanes) -> Lanes:
    climb = repeat(0)
    for word in range(first_word, end_word):
        climb = climb + _climb(load(state, 2 * word), load(state, 2 * word + 1), rows - word * WORD)
    return climb
