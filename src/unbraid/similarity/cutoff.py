"""How many edits a pair may have and still match."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import NamedTuple, TypeVar

from unbraid.core.arrays import Ints
from unbraid.core.checks import whole_number
from unbraid.core.errors import UsageError
from unbraid.core.inlining import inlined
from unbraid.similarity.items import MAX_LENGTH

# Large enough to keep nine decimals exact, small enough to read 0.6666666666666666 as 2/3.
_MAX_DENOMINATOR = 10**9

Length = TypeVar("Length", int, Ints)


class Cutoff(NamedTuple):
    """A pair matches when its distance is at most `edits + longer * numerator // denominator`.

    Whole numbers throughout, so that a pair exactly at a similarity threshold matches.

    >>> Cutoff.of(min_similarity=0.9).budget(30)
    3
    """

    edits: int
    numerator: int = 0
    denominator: int = 1

    @classmethod
    def of(cls, max_edits: float | None = None, min_similarity: float | None = None) -> Cutoff:
        if max_edits is not None and min_similarity is not None:
            raise UsageError("Give a number of edits or a similarity, not both.")
        if isinstance(max_edits, float) and max_edits == math.inf:
            return cls(MAX_LENGTH)
        if max_edits is not None:
            return cls(min(whole_number("The number of edits", max_edits, 0), MAX_LENGTH))
        if min_similarity is None:
            raise UsageError("Give a cutoff: max_edits, or min_similarity between 0 and 1.")
        is_number = isinstance(min_similarity, Real | Decimal) and min_similarity is not True
        if not is_number or not 0 <= min_similarity <= 1:
            raise UsageError(
                f"A similarity lies between 0 and 1, such as 0.9 for 90%; got {min_similarity!r}."
            )
        share = 1 - Fraction(str(min_similarity or 0)).limit_denominator(_MAX_DENOMINATOR)
        return cls(0, share.numerator, share.denominator)

    @property
    def is_relative(self) -> bool:
        return self.numerator > 0

    def budget(self, longer: Length) -> Length:
        """The edits allowed when the longer of two items has this length."""
        return self.edits + longer * self.numerator // self.denominator

    def shortest_match(self, length: Length) -> Length:
        """The least length that can match this one; it may be negative."""
        return length - self.budget(length)

    def longest_match(self, length: Length) -> Length:
        kept = self.denominator - self.numerator
        if kept == 0:
            return length * 0 + MAX_LENGTH
        return (length + self.edits) * self.denominator // kept

    def most_edits(self, length: int) -> int:
        """The most edits between an item of this length and any match."""
        return self.budget(min(self.longest_match(length), MAX_LENGTH))

    def __str__(self) -> str:
        if self.is_relative:
            return f"similarity {1 - self.numerator / self.denominator:.9g} or more"
        return f"at most {self.edits:,} edit{'' if self.edits == 1 else 's'}"


ANY_DISTANCE = Cutoff(MAX_LENGTH)


@inlined
def budget(cutoff: Cutoff, longer: int) -> int:
    """`Cutoff.budget` for kernels, never above the greatest possible distance."""
    if cutoff.numerator == 0:
        return min(cutoff.edits, longer)
    return longer * cutoff.numerator // cutoff.denominator
