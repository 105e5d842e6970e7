"""How well predicted coding bases agree with the true ones (Burset and Guigó, 1996)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from unbraid.core.errors import UsageError


@dataclass(frozen=True, slots=True)
class CodingAccuracy:
    """`ac` is the approximate correlation and `mcc` the Matthews correlation, both from -1 to 1."""

    sensitivity: float
    precision: float
    ac: float
    mcc: float


def coding_accuracy(truth: ArrayLike, found: ArrayLike) -> CodingAccuracy:
    """Compare two masks of bases. AC averages the ratios that are defined; others count as 0.

    >>> coding_accuracy([1, 1, 0, 0], [1, 0, 1, 0])
    CodingAccuracy(sensitivity=0.5, precision=0.5, ac=0.0, mcc=0.0)
    """
    true, called = np.asarray(truth, np.bool_), np.asarray(found, np.bool_)
    if true.shape != called.shape or not true.size:
        raise UsageError("Give two masks of the same length, with one base at least.")
    hits, coding, calls = (int(np.count_nonzero(mask)) for mask in (true & called, true, called))
    others, silences, rejections = (
        true.size - coding,
        true.size - calls,
        true.size - coding - calls + hits,
    )
    ratios = [(hits, coding), (hits, calls), (rejections, others), (rejections, silences)]
    ac = 2 * float(np.mean([part / whole for part, whole in ratios if whole])) - 1
    spread = (coding * calls * others * silences) ** 0.5
    mcc = (hits * true.size - coding * calls) / spread if spread else 0.0
    return CodingAccuracy(hits / max(coding, 1), hits / max(calls, 1), ac, mcc)
