"""A fact, such as "these two types, about a minute apart", is hashed to a row of weights.

Saved models hold tables of such rows, so a change to any fact needs a new `VERSION`.
"""

import numpy as np

from unbraid.core.inlining import inlined
from unbraid.core.kernels import signed, unsigned

VERSION = 1
TABLE_BITS = 20
_STIRRER = 0x2545F4914F6CDD1D


@inlined
def binary_digits(amount: float) -> int:
    """How many binary digits a number has before its point."""
    return max(int(np.float64(amount).view(np.int64) >> 52) - 1022, 0)


@inlined
def stirred(word: int, addend: int) -> int:
    """Unsigned, because a signed overflow is undefined and saved models depend on the value."""
    return signed(unsigned(word) * unsigned(_STIRRER) + unsigned(addend))


@inlined
def row(kind: int, one: int, two: int, three: int) -> int:
    mixed = stirred(stirred(stirred(kind, one), two), three)
    mixed = stirred(mixed ^ mixed >> 32, 0)
    return mixed >> 64 - TABLE_BITS & (1 << TABLE_BITS) - 1
