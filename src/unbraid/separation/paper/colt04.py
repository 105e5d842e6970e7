"""The baseline of section 7.2: Batu, Guha and Kannan, "Inferring mixtures of Markov chains".

Symbols of different sources are independent, so any that are not must have a source in common.
"""

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.markov.pairs import PairCounts
from unbraid.separation.paper.attraction import connected_alphabets

# The middle of the range that section 7.2 found best, for two sources of 10 symbols.
DEFAULT_EPSILON = 0.0015


def colt04_alphabets(counts: PairCounts, epsilon: float | None = None) -> list[Codes]:
    """Join u and v when `|P(uv) - P(u)P(v)| > epsilon`."""
    pairs = counts.dense()
    chances = counts.symbols / counts.symbols.sum()
    dependence = np.abs(pairs / max(1, pairs.sum()) - np.outer(chances, chances))
    return connected_alphabets(dependence > (DEFAULT_EPSILON if epsilon is None else epsilon))
