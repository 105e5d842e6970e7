"""A fact, such as "these two types, about a minute apart", is hashed to a row of weights.

Saved models hold tables of such rows, so a change to any fact needs a new `VERSION`.
"""

import numpy as np

from unbraid.core.inlining import inlined

VERSION = 1
TABLE_BITS = 20
STIR = 0x2545F4914F6CDD1D


@inlined
def binary_digits(amount: float) -> int:
    """How many binary digits a number has before its point."""
    return max(int(np.float64(amount).view(np.int64) >> 52) - 1022, 0)


@inlined
def row(kind: int, one: int, two: int, three: int) -> int:
    mixed = ((kind * STIR + one) * STIR + two) * STIR + three
    mixed = (mixed ^ mixed >> 32) * STIR
    return mixed >> 64 - TABLE_BITS & (1 << TABLE_BITS) - 1
