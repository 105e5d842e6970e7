"""A first guess at cases from hints alone, by expectation maximization.

A case is a Markov chain over types, as in Ferreira and Gillblad (2009). Its next event also tends
to come soon, and to repeat its values; how strongly is learned along with the chain.
"""

from __future__ import annotations

import numpy as np

from unbraid.core.arrays import Bools, Floats, Ints
from unbraid.linking.beliefs import propagate, unlinked_chances
from unbraid.linking.candidates import Pairs
from unbraid.linking.event_types import EventTypes
from unbraid.linking.links import Links, links_of
from unbraid.linking.log import NONE, CaseLog, Values
from unbraid.linking.rounds import Round

_ITERATIONS, _SWEEPS = 15, 4
# Where the user names the events that start or end a case, others do so about this seldom.
_UNNAMED = 1e-3


def guess_links(log: CaseLog, least: float) -> Links:
    known = EventTypes.learn(log, np.full(len(log), NONE, np.int32))
    types = known.of(log).astype(np.int64)
    current = Round(log, known.of(log), np.ones_like(known.follows))
    pairs, beliefs, later = current.pairs, current.beliefs, current.pairs.later()
    first, second = types[pairs.earlier], types[later]
    _, steps = np.unique(first * len(known.follows) + second, return_inverse=True)
    distances = np.frexp(later - pairs.earlier)[1].astype(np.int64) - 1
    comparisons = list(_compare(log.values, pairs))
    counts = np.bincount(types)
    shares = counts[second] / len(log)

    # At first a link is as likely as it is short, and more so for each value that it repeats.
    beliefs.weights[:] = 0.25**distances
    for compared, by_chance in comparisons:
        beliefs.weights[compared] *= 0.1 + 0.9 * by_chance
    beliefs.starting[:] = _UNNAMED if log.opens.any() else 0.1
    beliefs.ending[:] = _UNNAMED if log.closes.any() else 0.1
    for _ in range(_ITERATIONS):
        propagate(pairs, beliefs, _SWEEPS)
        chances = beliefs.chances.copy()
        onward = np.bincount(pairs.earlier, chances, len(log))
        beliefs.starting[:] = _rate(types, unlinked_chances(pairs, chances), log.opens)
        beliefs.ending[:] = _rate(types, np.maximum(1 - onward, 0), log.closes)
        step_chances = (np.bincount(steps, chances)[steps] + shares) / (counts[first] + 1)
        spread = (np.bincount(distances, chances) + 1) / (chances.sum() + 1)
        beliefs.weights[:] = step_chances / shares * spread[distances] / 2.0**distances
        for compared, by_chance in comparisons:
            weights, step = chances[compared], steps[compared]
            overall = (weights[by_chance > 0].sum() + 1) / (weights.sum() + 2)
            kept = (np.bincount(step, weights * (by_chance > 0)) + 5 * overall) / (
                np.bincount(step, weights) + 5
            )
            beliefs.weights[compared] *= kept[step] * by_chance + 1 - kept[step]
    propagate(pairs, beliefs, _SWEEPS)
    return links_of(log, current, least)


def _rate(types: Ints, amounts: Floats, named: Bools) -> Floats:
    """For each event, the mean amount of its type."""
    if named.any():
        return np.where(named, 1.0, _UNNAMED)
    return (np.bincount(types, amounts)[types] + 0.1) / (np.bincount(types)[types] + 1)


def _compare(values: Values, pairs: Pairs) -> list[tuple[Ints, Floats]]:
    """Per field: the pairs that have it twice, and 1 over the share of their common value, or 0."""
    comparisons, later = [], pairs.later()
    for _, column in values.by_field():
        counts = np.bincount(column[column != NONE])
        compared = np.flatnonzero((column[pairs.earlier] != NONE) & (column[later] != NONE))
        one, other = column[pairs.earlier[compared]], column[later[compared]]
        comparisons.append((compared, (one == other) * counts.sum() / counts[other]))
    return comparisons
