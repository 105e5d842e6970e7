"""What the links found so far say about each event: its case's past, and its case's future."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Codes, Ints
from unbraid.core.kernels import kernel
from unbraid.linking.log import NONE, Values

# The columns of `Side.facts`. A chain runs from the event to one end of its case.
NEIGHBOR, FAR_END, LENGTH, ANCHOR, TYPES, OWN_FIELDS, FIELDS = range(7)


class Side(NamedTuple):
    """One direction from every event.

    Attributes:
        facts: The next event that way, the last one, how many there are, the nearest anchor, and
            bit sets of the chain's types, the event's fields and the chain's fields.
        values: The event's own slots, then the nearest other values along the chain.
    """

    facts: Ints
    values: Codes


def side_of(neighbors: Codes, types: Codes, own: Values, anchors: Codes, step: int) -> Side:
    """Follow `neighbors`, which lie before each event if `step` is 1 and after it if it is -1."""
    slots = own.numbers.shape[1]
    remembered = min(3 * slots, slots + 4) if (neighbors != NONE).any() else 0
    values = np.full((len(types), slots + remembered), NONE, np.int32)
    values[:, :slots] = own.numbers
    side = Side(np.empty((len(types), FIELDS + 1), np.int64), values)
    _follow(neighbors, types, own.fields, anchors, slots, step, side)
    return side


@kernel
def _follow(
    neighbors: Codes, types: Codes, fields: Codes, anchors: Codes, slots: int, step: int, side: Side
) -> None:
    facts, values = side
    for turn in range(len(types)):
        event = turn if step > 0 else len(types) - 1 - turn
        neighbor, own = neighbors[event], 0
        for slot in range(slots):
            if values[event, slot] != NONE:
                own |= 1 << fields[values[event, slot]]
        facts[event, NEIGHBOR], facts[event, FAR_END] = neighbor, event
        facts[event, LENGTH], facts[event, ANCHOR] = 1, anchors[event]
        facts[event, TYPES] = 1 << types[event] % 63
        facts[event, OWN_FIELDS] = facts[event, FIELDS] = own
        if neighbor == NONE:
            continue
        facts[event, FAR_END] = facts[neighbor, FAR_END]
        facts[event, LENGTH] += facts[neighbor, LENGTH]
        facts[event, TYPES] |= facts[neighbor, TYPES]
        if anchors[event] == NONE:
            facts[event, ANCHOR] = facts[neighbor, ANCHOR]
        filled = slots
        for slot in range(values.shape[1]):
            value = values[neighbor, slot]
            is_new = value != NONE and filled < values.shape[1]
            for own_slot in range(slots):
                is_new &= values[event, own_slot] != value
            if is_new:
                values[event, filled] = value
                facts[event, FIELDS] |= 1 << fields[value]
                filled += 1
