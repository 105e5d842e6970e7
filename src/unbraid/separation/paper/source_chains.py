"""The chains that section 6 needs but does not say how to get, from pair counts alone.

Write `w_j(u)` for the share of all events that are symbol u from source j. The formula for
`P(uv)` in section 3.2 rearranges to

    P(uv) - P(u) P(v)  =  sum over j of  p_j^2 P_j(uv) - w_j(u) w_j(v)

If u and v have one source in common, the sum has one term, which gives `P_j(uv)`. If they have
several, pairs cannot tell the terms apart, and the left side is dealt out in proportion.
"""

import numpy as np

from unbraid.core.arrays import Bools, Floats
from unbraid.markov.pairs import PairCounts

# Noise can push an estimate below 0. It is raised to this part of what chance alone would give.
_FLOOR = 0.02


def estimate_chains(counts: PairCounts, members: Bools) -> tuple[Floats, Floats]:
    """The shares `w[j, u]` and the transitions `T[j, u, v]`, given which source has which code."""
    pairs = counts.dense()
    # A symbol that an alphabet has and the counts lack gets half an event.
    chances = np.maximum(counts.symbols, 0.5) / max(1, counts.symbols.sum())
    excess = pairs / max(1, pairs.sum()) - np.outer(chances, chances)
    shares = chances * _fractions(_claims(excess, chances, members), axis=0)
    by_chance = shares[:, :, None] * shares[:, None, :]
    joint = np.maximum(by_chance + excess * _fractions(by_chance, axis=0), _FLOOR * by_chance)
    return shares, _fractions(joint, axis=2)


def _claims(excess: Floats, chances: Floats, members: Bools) -> Floats:
    """How much of each symbol seems to be each source's, up to a factor per symbol.

    The more often a source writes a symbol, the more that symbol depends on the source's pure
    ones. The usual frequency of those is averaged in, to steady the estimate.
    """
    pure = members & (members.sum(axis=0) == 1)
    if not pure.any(axis=1).all():
        return members.astype(np.float64)
    pure_share = (pure @ chances)[:, None]
    dependence = members * (pure @ (np.abs(excess) + np.abs(excess.T))) / pure_share
    usual = members * pure_share / pure.sum(axis=1, keepdims=True)
    return _fractions(dependence, axis=0) + _fractions(usual, axis=0)


def _fractions(weights: Floats, axis: int) -> Floats:
    totals = weights.sum(axis=axis, keepdims=True)
    fractions: Floats = weights / np.where(totals > 0, totals, 1)
    return fractions
