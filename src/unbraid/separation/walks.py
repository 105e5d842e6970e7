"""Draw a stream from learned sources."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Floats, Ints, offsets_of
from unbraid.core.kernels import kernel, subkernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def walk(
    transitions: csr_array[np.float64, tuple[int, int]],
    sources: Codes,
    events: Floats,
    switch: Floats,
    length: int,
    seed: int,
) -> Codes:
    """The member of each of `length` events.

    At its start, and after a member that nothing was seen to follow, a source draws by how many
    `events` its members have.
    """
    # All laws go in one table: a row per member, then a fresh start and a switch per source.
    count = len(switch)
    lengths = [np.diff(transitions.indptr), np.bincount(sources), np.full(count, count)]
    outcomes: list[NDArray[np.integer]]
    outcomes = [transitions.indices, np.arange(len(sources)), np.tile(np.arange(count), count)]
    weights = np.concatenate([[0], transitions.data, events / events.sum(), switch.ravel()])
    drawn = np.empty(length, np.int32)
    _walk(
        offsets_of(np.concatenate(lengths)),
        np.concatenate(outcomes, dtype=np.int64),
        weights.cumsum(),
        len(sources) + np.arange(count),
        np.random.default_rng(seed).random((length, 2)),
        drawn,
    )
    return drawn


@kernel
def _walk(
    starts: Ints, outcomes: Ints, below: Floats, rows: Ints, lots: Floats, drawn: Codes
) -> None:
    first_switch = len(starts) - 1 - len(rows)
    source = 0
    for event in range(len(drawn)):
        source = outcomes[_pick(starts, below, first_switch + source, lots[event, 0])]
        member = outcomes[_pick(starts, below, rows[source], lots[event, 1])]
        dead_end = starts[member] == starts[member + 1]
        rows[source] = first_switch - len(rows) + source if dead_end else member
        drawn[event] = member


@subkernel
def _pick(starts: Ints, below: Floats, row: int, lot: float) -> int:
    low, high = starts[row], starts[row + 1]
    target = below[low] + lot * (below[high] - below[low])
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if below[middle] <= target else (low, middle)
    return int(low)
