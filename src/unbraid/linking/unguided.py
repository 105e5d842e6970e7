"""A first guess at cases where no known link shows the way, by expectation maximization.

A case is a Markov chain over types, as in Ferreira and Gillblad (2009). Its next event also tends
to come soon, and to repeat its values; how strongly is learned along with the chain.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from unbraid.core.arrays import Bools, Floats, Ints
from unbraid.linking.beliefs import balance, unlinked_chances
from unbraid.linking.candidates import Pairs
from unbraid.linking.event_types import EventTypes
from unbraid.linking.links import Links, links_of
from unbraid.linking.log import NONE, CaseLog
from unbraid.linking.rounds import Round

_ITERATIONS, _SWEEPS = 15, 4
# Where the user names the events that start or end a case, others do so about this seldom.
_UNNAMED = 1e-3
# A step from one type to another is like all steps, until about this many links say otherwise.
_PRIOR_LINKS = 10


def guess_links(log: CaseLog, least: float) -> Links:
    known = EventTypes.learn(log, np.full(len(log), NONE, np.int32))
    current = Round(log, known.of(log), np.ones_like(known.follows))
    pairs, beliefs, types = current.pairs, current.beliefs, current.scene.types.astype(np.int64)
    evidence = _Evidence(log, pairs, types)
    beliefs.weights[:] = evidence.first_weights()
    beliefs.starting[:] = _UNNAMED if log.opens.any() else 0.1
    beliefs.ending[:] = _UNNAMED if log.closes.any() else 0.1
    balance(pairs, beliefs, _SWEEPS)
    for _ in range(_ITERATIONS):
        onward = np.bincount(pairs.earlier, beliefs.chances, len(log))
        beliefs.starting[:] = _rate(types, unlinked_chances(pairs, beliefs.chances), log.opens)
        beliefs.ending[:] = _rate(types, np.maximum(1 - onward, 0), log.closes)
        beliefs.weights[:] = evidence.weights(beliefs.chances)
        balance(pairs, beliefs, _SWEEPS)
    return links_of(log, current, least)


def _rate(types: Ints, amounts: Floats, named: Bools) -> Floats:
    """For each event, the mean amount of its type, unless the user has named the events."""
    if named.any():
        return np.where(named, 1.0, _UNNAMED)
    return (np.bincount(types, amounts)[types] + 0.1) / (np.bincount(types)[types] + 1)


class _Evidence:
    """Each factor of a weight is how much likelier something is for a link than by chance."""

    def __init__(self, log: CaseLog, pairs: Pairs, types: Ints) -> None:
        earlier, later, counts = pairs.earlier, pairs.later(), np.bincount(types)
        self._steps = np.unique(types[earlier] << 16 | types[later], return_inverse=True)[1]
        self._earlier_counts = counts[types[earlier]]
        self._later_shares = counts[types[later]] / len(log)
        self._distances = np.frexp(later - earlier)[1].astype(np.int64) - 1
        gaps = np.frexp((log.times[later] - log.times[earlier]) // 1000)[1].astype(np.int64)
        self._gaps, self._room = gaps, _room_per_gap(log, int(gaps.max(initial=0)))[gaps]
        self._is_timed = bool(log.times.any())
        self._comparisons = list(_compare(log, pairs))

    def first_weights(self) -> Floats:
        """A link is as likely as it is short, and more so for each value that it repeats."""
        weights: Floats = 0.25**self._distances
        for compared, surprise in self._comparisons:
            weights[compared] *= 0.1 + 0.9 * surprise
        return weights

    def weights(self, chances: Floats) -> Floats:
        steps, shares, distances = self._steps, self._later_shares, self._distances
        order = (np.bincount(steps, chances)[steps] + shares) / (self._earlier_counts + 1) / shares
        nearness = (np.bincount(distances, chances)[distances] + 1) / (chances.sum() + 1)
        nearness /= 2.0**distances
        if self._is_timed:  # Time and distance tell much the same, so each counts half.
            nearness = np.sqrt(nearness * _share(self._gaps, steps, chances) / self._room)
        weights: Floats = order * nearness
        for compared, surprise in self._comparisons:
            is_equal = (surprise > 0).astype(np.int64)
            share = _share(is_equal, steps[compared], chances[compared])
            kept = np.where(is_equal, share, 1 - share)
            weights[compared] *= kept * surprise + 1 - kept
        return weights


def _share(classes: Ints, steps: Ints, chances: Floats) -> Floats:
    """For each pair, the share of its step's links that are in its class."""
    overall = (np.bincount(classes, chances)[classes] + 0.5) / (chances.sum() + 1)
    cells = steps * (classes.max(initial=0) + 1) + classes
    alike = np.bincount(cells, chances)[cells] + _PRIOR_LINKS * overall
    return np.asarray(alike / (np.bincount(steps, chances)[steps] + _PRIOR_LINKS))


def _room_per_gap(log: CaseLog, longest: int) -> Floats:
    """How many events lie, on average, at each size class of milliseconds before an event."""
    within = [
        np.mean(
            np.arange(len(log)) - np.searchsorted(log.times, log.times - (1000 << size), "right")
        )
        for size in range(longest + 1)
    ]
    return np.maximum(np.diff(within, prepend=0), 1 / len(log))


def _compare(log: CaseLog, pairs: Pairs) -> Iterator[tuple[Ints, Floats]]:
    """Per field: the pairs that have it twice, and 1 over the share of their common value, or 0."""
    later = pairs.later()
    for _, column in log.values.by_field():
        counts = np.bincount(column[column != NONE])
        compared = np.flatnonzero((column[pairs.earlier] != NONE) & (column[later] != NONE))
        one, other = column[pairs.earlier[compared]], column[later[compared]]
        yield compared, (one == other) * counts.sum() / counts[other]
