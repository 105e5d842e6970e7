"""The edit distance of one very long pair, with all lanes at work on it.

The distance table is swept in strips of 1,024 rows, by Myers' recurrence. Each lane holds a word
of the strip and runs one column behind the lane above, whose carries it takes. After each strip
the band narrows to the diagonals that the budget can still afford.
"""

from typing import TypeAlias

import numpy as np

from unbraid.core.arrays import Bytes, Codes
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.similarity.vectors import (
    LANES,
    aligned_zeros,
    below,
    lane_numbers,
    last_lane,
    load,
    load_bytes,
    repeat,
    shift_in,
)
from unbraid.similarity.verifiers.myers import WORD, WORDS_PER_CALL, advance

_STRIP = WORD * LANES
# A narrow band is tried first, and each that fails is followed by one this much wider.
_WIDENING = 4
# From one column to the next a row gains (1), loses (2) or stays (0).
_GAIN = 1

# The band's first column, its end column, and the value of the row at the first.
_Band: TypeAlias = tuple[int, int, int]


def long_distance(first: Bytes, second: Bytes, limit: int) -> int:
    """The distance, or `limit + 1` if it is greater."""
    # A prefix that both share changes nothing, and makes the strips come out even.
    prefix = np.zeros(-len(first) % _STRIP, np.uint8)
    rows = np.concatenate([prefix, first])
    planes = aligned_zeros(len(rows) // 4).reshape(-1, 8, LANES)
    for bit in range(8):
        words = np.packbits(rows & (1 << bit), bitorder="little").view(np.int32)
        planes[:, bit] = words.reshape(-1, LANES)
    spare = np.zeros(LANES, np.uint8)
    backward = np.concatenate([spare, second[::-1], prefix, spare], dtype=np.int32)
    budgets = [limit]
    while budgets[-1] // _WIDENING >= max(abs(len(first) - len(second)), _STRIP // 2):
        budgets.append(budgets[-1] // _WIDENING)
    for budget in reversed(budgets):
        changes = np.full(len(backward), _GAIN, np.uint8)
        strip, band, distance = 0, (0, min(len(second) + len(prefix), budget), 0), -1
        while distance < 0:
            distance, strip, band = _sweep_strips(
                planes.reshape(-1), backward, budget, changes, strip, band
            )
        if distance <= budget:
            return distance
    return limit + 1


@inlined
def _sweep_strip(
    planes: Codes, strip: int, backward: Codes, first: int, end: int, changes: Bytes
) -> None:
    """Turn `changes` from those of the row above the strip into those of its last row."""
    rises, falls, carries = repeat(-1), repeat(0), repeat(0)
    for column in range(first, end + LANES - 1):
        symbols = load_bytes(backward, len(backward) - LANES - 1 - column)
        # A lane that has not started sees no match and no carry, which leaves it as it is.
        differs = below(repeat(column - first), lane_numbers())
        for bit in range(8):
            differs = differs | (load(planes, 8 * strip + bit) ^ below(symbols << (31 - bit), 0))
        carries = shift_in(carries, changes[unsigned(column)])
        rises, falls, gains, losses = advance(~differs, rises, falls, carries & 1, carries >> 1)
        carries = gains | (losses << 1)
        if column >= first + LANES - 1:
            changes[unsigned(column - LANES + 1)] = last_lane(carries)


@kernel
def _sweep_strips(
    planes: Codes, backward: Codes, budget: int, changes: Bytes, done: int, band: _Band
) -> tuple[int, int, _Band]:
    """The distance; or -1, the strips done and the band, after one call's share of the work."""
    strips, columns = len(planes) // (8 * LANES), len(backward) - 2 * LANES
    (first, end, corner), work = band, 0
    for strip in range(done, strips + 1):
        if work > WORDS_PER_CALL // 4:
            return -1, strip, (first, end, corner)
        goal = columns - (strips - strip) * _STRIP
        value, start, last = corner, first, -1
        for column in range(start, end + 1):
            if value + abs(goal - column) <= budget:
                if last < 0:
                    first, corner = column, value
                last = column
            if column == columns and strip == strips:
                return value, strip, band
            change = signed(changes[unsigned(column)])
            value += (change & _GAIN) - (change >> 1)
        if last < 0 or strip == strips:
            break
        for column in range(last, end):
            changes[column] = _GAIN  # Past the band, only insertions are sure to be possible.
        end = min(last + _STRIP, columns)
        _sweep_strip(planes, strip, backward, first, end, changes)
        corner += _STRIP
        work += end - first
    return budget + 1, strips, band
