"""Sequences with no structure, in which a separation method should find nothing."""

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.core.errors import UsageError
from unbraid.core.workers import chunks

_EVENTS_PER_DRAW = 1 << 20


def noise(length: int, *, symbols: int = 20, zipf: float = 0.0, seed: int = 0) -> Codes:
    """Independent draws of the numbers below `symbols`.

    The symbol of rank r has weight `r ** -zipf`, so 0 is uniform and 1 is Zipf's law. Ranks are
    dealt to the symbols at random.

    >>> sorted(set(noise(100, symbols=3).tolist()))
    [0, 1, 2]
    """
    if length < 0 or symbols < 1 or not zipf >= 0:
        raise UsageError("length and zipf must be 0 or more, and symbols 1 or more.")
    random = np.random.default_rng(seed)
    weights = (1.0 + random.permutation(symbols)) ** -zipf
    drawn = np.empty(length, np.int32)
    for part in chunks(length, _EVENTS_PER_DRAW):
        drawn[part] = random.choice(symbols, part.stop - part.start, p=weights / weights.sum())
    return drawn
