"""All that the facts about a link are drawn from."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Codes, Ints
from unbraid.linking.context import Side
from unbraid.linking.log import NONE, Values

# A value is common or rare by how often it occurs within this many events either way.
_NEARBY = 512


class Scene(NamedTuple):
    """The log's arrays, and what the last round found.

    Attributes:
        turns: For each slot of each event, how many times its value has occurred before.
        crowds: Likewise, the size class of how often it occurs nearby.
        places: For each pair, the earlier event's place in line. Empty before any link is found.
    """

    types: Codes
    times: Ints
    fields: Codes
    names: Codes
    columns: int
    turns: Codes
    crowds: Codes
    past: Side
    future: Side
    places: Codes


def turns_and_crowds(values: Values) -> tuple[Codes, Codes]:
    (cells,) = np.nonzero(values.numbers.ravel() != NONE)
    keys = values.numbers.ravel()[cells].astype(np.int64) << 32
    keys |= cells // max(values.numbers.shape[1], 1) + _NEARBY
    order = np.argsort(keys)
    keys, cells = keys[order], cells[order]
    turns, crowds = np.zeros((2, *values.numbers.shape), np.int32)
    turns.put(cells, np.arange(len(keys), dtype=np.int32))
    nearby = np.searchsorted(keys, keys + _NEARBY)
    nearby -= np.searchsorted(keys, keys - _NEARBY)
    crowds.put(cells, np.frexp(nearby.astype(np.float32))[1])
    return turns, crowds
