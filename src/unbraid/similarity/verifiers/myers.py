"""Myers' bit-parallel edit distance, on `LANES` pairs at once.

Each lane has a pattern, whose symbols are the rows of the distance table, and a text, whose
symbols are its columns. A column is held as two bit sets, the rows where it `rises` and `falls`
by one, in words of 32 rows. A pattern is held as eight bit planes per word, so the rows that
match a symbol come from eight XORs, with no table to look up for each lane.

Only the words that a path within the budget can cross are advanced (Ukkonen's band). The band
narrows as edits are spent, and a sweep stops once every lane is over the budget.
References: Myers, JACM 46(3), 1999; Hyyrö, Nordic
Journal of Computing 10, 2003.
"""

from typing import Any, NamedTuple

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import unsigned
from unbraid.similarity.bits import word_at
from unbraid.similarity.items import Items
from unbraid.similarity.vectors import (
    CHUNK,
    LANES,
    Lanes,
    aligned_zeros,
    below,
    choose,
    copy_chunk,
    count_bits,
    count_lanes,
    greatest,
    least,
    load,
    repeat,
    store,
    transpose_chunks,
)

WORD = 32
# A kernel hands back control after about so many words, a fifth of a second, for Ctrl-C.
WORDS_PER_CALL = 1 << 26

# Columns between two looks at which lanes and words are still of use. A look costs a column or two.
_LOOK_EVERY = 16
_FEW_PLANES = 3
_FAR = 1 << 30


class Patterns(NamedTuple):
    """Room for one pattern in each lane, and for the state of a sweep over them.

    Attributes:
        is_small_alphabet: Whether `_FEW_PLANES` tell all symbols apart, as they do for DNA.
        starts, lengths: Where each pattern lies in `data`.
        planes: Eight rows for each word, filled as the band reaches it.
        filled: In its only entry, how many words have their planes. Zero it for new patterns.
        column: Two rows for each word: its rises and its falls.
        rows_chunk, text_chunk: The symbols being read, four to a row.
    """

    data: Bytes
    is_small_alphabet: bool
    starts: Ints
    lengths: Codes
    planes: Codes
    filled: Ints
    column: Codes
    rows_chunk: Codes
    text_chunk: Codes


def sweep_work(length: int, allowed: int) -> int:
    """About how many words a sweep advances."""
    return length * (min(allowed, length) // WORD + 2) + 1


def room_for_patterns(queries: Items, items: Items, longest: int) -> Patterns:
    words = longest // WORD + 1
    rows = aligned_zeros((9 + 10 * words) * LANES)
    return Patterns(
        data=items.data,
        is_small_alphabet=max(queries.highest_byte, items.highest_byte) < 1 << _FEW_PLANES,
        starts=np.zeros(LANES, np.int64),
        lengths=rows[:LANES],
        planes=rows[(9 + 2 * words) * LANES :],
        filled=np.zeros(1, np.int64),
        column=rows[9 * LANES : (9 + 2 * words) * LANES],
        rows_chunk=rows[LANES : 5 * LANES],
        text_chunk=rows[5 * LANES : 9 * LANES],
    )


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
        symbols = symbols >> 8 if column & 3 else _read(data, starts, column, patterns.text_chunk)
        matches = _matches(patterns, 0, symbols)
        next_rises, next_falls, _, _ = advance(matches, rises, falls, repeat(1), repeat(0))
        running = below(repeat(column), lengths)
        rises, falls = choose(running, next_rises, rises), choose(running, next_falls, falls)
    return lengths + _climb(rises, falls, rows)


@inlined
def _sweep_band(
    patterns: Patterns, rows: Lanes, data: Bytes, starts: Any, lengths: Lanes, budget: int
) -> Lanes:
    state, height, excess = patterns.column, greatest(rows), rows - lengths
    distances = choose(below(lengths, 1), rows, _FAR)
    alive = below(repeat(0), lengths) & ~below(repeat(budget), excess) & ~below(excess, -budget)
    # The band reaches so many rows above and beneath the main diagonal.
    above = (budget - least(choose(alive, excess, budget))) >> 1
    beneath = (budget + greatest(choose(alive, excess, -budget))) >> 1
    column = first_word = end_word = 0
    # `settled` is the climb of the words that the band has left behind.
    settled, symbols = repeat(0), repeat(0)
    while count_lanes(alive):
        next_look = min(column + _LOOK_EVERY, least(choose(alive, lengths, _FAR)))
        while column < next_look:
            while end_word * WORD < min(column + beneath + 1, height):
                _open_word(patterns, end_word, height)
                end_word += 1
            while (first_word + 1) * WORD <= column - above and first_word < end_word:
                settled = settled + _climb_of_words(state, first_word, first_word + 1, rows)
                first_word += 1
            symbols = (
                symbols >> 8 if column & 3 else _read(data, starts, column, patterns.text_chunk)
            )
            _advance_column(patterns, first_word, end_word, symbols)
            column += 1

        # Values never fall along the diagonal that ends in the last cell.
        goal, top = excess + column, settled + column
        so_far = top + _climb_of_words(state, first_word, end_word, goal)
        running = below(repeat(column), lengths)
        distances = choose(alive & ~running, so_far, distances)
        alive = alive & running & ~below(repeat(budget), so_far)
        if end_word - first_word > 2:
            # Nor do they along any other, so a diagonal that is out of reach stays so.
            edge = (first_word + 1) * WORD
            value = top + _climb_of_words(state, first_word, first_word + 1, rows)
            if _is_out_of_reach(value, goal - edge, alive, budget):
                above = min(above, column - edge)
            edge = (end_word - 1) * WORD
            value = top + _climb_of_words(state, first_word, end_word - 1, rows)
            if _is_out_of_reach(
                value, repeat(edge) - goal, alive & below(repeat(edge), rows), budget
            ):
                beneath, end_word = min(beneath, edge - column - 1), end_word - 1
    return distances


@inlined
def _is_out_of_reach(value: Lanes, gap: Lanes, lanes: Lanes, budget: int) -> bool:
    """Whether in all these lanes a cell `gap` diagonals from the goal's is too costly to use."""
    return bool(count_lanes(lanes & (below(gap, 1) | below(value + gap, budget + 1))) == 0)


@inlined
def _open_word(patterns: Patterns, word: int, height: int) -> None:
    if word == patterns.filled[0]:
        _fill_planes(patterns, height)
    store(patterns.column, 2 * word, repeat(-1))
    store(patterns.column, 2 * word + 1, repeat(0))


@inlined
def _advance_column(patterns: Patterns, first_word: int, end_word: int, symbols: Lanes) -> None:
    gains, losses = repeat(1), repeat(0)
    for word in range(first_word, end_word):
        matches = _matches(patterns, word, symbols)
        rises, falls = load(patterns.column, 2 * word), load(patterns.column, 2 * word + 1)
        rises, falls, gains, losses = advance(matches, rises, falls, gains, losses)
        store(patterns.column, 2 * word, rises)
        store(patterns.column, 2 * word + 1, falls)


@inlined
def _read(data: Bytes, starts: Any, offset: int, chunk: Codes) -> Lanes:
    """Each lane's next four symbols. `offset` must go up from 0 in steps of four."""
    if isinstance(starts, int):
        return repeat(word_at(data, starts + offset))
    if offset & (CHUNK - 1) == 0:
        for lane in range(LANES):
            copy_chunk(data, starts[unsigned(lane)] + offset, chunk, lane)
        transpose_chunks(chunk)
    return load(chunk, (offset & (CHUNK - 1)) >> 2)


@inlined
def _fill_planes(patterns: Patterns, height: int) -> None:
    """Add the next word: bit `r` of plane `b` is bit `b` of the symbol in its row `r`."""
    word = patterns.filled[0]
    patterns.filled[0] = word + 1
    for bit in range(8):
        store(patterns.planes, 8 * word + bit, repeat(0))
    for row in range(0, min(WORD, height - word * WORD), 4):
        symbols = _read(patterns.data, patterns.starts, word * WORD + row, patterns.rows_chunk)
        for bit in range(8):
            if bit == _FEW_PLANES and patterns.is_small_alphabet:
                break
            # The product lines up one bit of each byte in the top four bits.
            nibble = (((symbols >> bit) & 0x01010101) * 0x10204080) >> 28
            plane = 8 * word + bit
            store(patterns.planes, plane, load(patterns.planes, plane) | (nibble << row))


@inlined
def _matches(patterns: Patterns, word: int, symbols: Lanes) -> Lanes:
    """The rows of a word that hold each lane's symbol, which is the low byte of `symbols`."""
    differs = repeat(0)
    for bit in range(8):
        if bit == _FEW_PLANES and patterns.is_small_alphabet:
            break
        plane = load(patterns.planes, 8 * word + bit)
        differs = differs | (plane ^ below(symbols << (31 - bit), 0))
    return ~differs


@inlined
def advance(
    matches: Lanes, rises: Lanes, falls: Lanes, gains: Lanes, losses: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Move one word to the next column.

    `gains` and `losses` say whether the row above the word goes up or down in this step. Returns
    the new rises and falls, and the same two flags for the word's last row.
    """
    matches = matches | losses
    # A fall and a rise never share a row, so `down` need not wait for `falls` to be added in.
    level = (((matches & rises) + rises) ^ rises) | matches
    up, down = falls | ~(level | rises), level & rises
    level = level | falls
    up_above, down_above = (up << 1) | gains, (down << 1) | losses
    return down_above | ~(level | up_above), up_above & level, up >> 31, down >> 31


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
