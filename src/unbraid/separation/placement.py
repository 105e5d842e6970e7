"""How sure it is that each symbol is in the right group."""

import numpy as np

from unbraid.core.arrays import Floats
from unbraid.separation.evidence import DECISIVE, Evidence
from unbraid.separation.groups import Group, labels_of
from unbraid.separation.neighbors import HOPELESS, affinities
from unbraid.separation.search import Search

# Events scored in all. Symbols that do not get their turn are judged by affinity alone.
_BUDGET = 30_000_000
# Holding the other symbols in place overstates the odds, since they may be wrong together.
_TEMPER = 0.7


def softmax(odds: Floats) -> Floats:
    """Probabilities from log odds, along the last axis."""
    weights = np.exp(odds - odds.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)  # type: ignore[no-any-return]


def placement_confidence(evidence: Evidence, groups: list[Group]) -> Floats:
    """Each symbol's posterior probability of its group, with all other symbols held in place."""
    sample = evidence.sample
    homes = labels_of(sample, groups)
    pull = affinities(sample, groups)
    lead = pull - np.take_along_axis(pull, homes[:, None], axis=1)
    sizes = np.array([len(group.symbols) for group in groups])
    confidence = softmax(lead + np.log(sizes))[np.arange(len(homes)), homes]
    budget = _BUDGET
    for symbol in np.argsort(-sample.counts, kind="stable").tolist():
        home = groups[homes[symbol]]
        rivals = [groups[rival] for rival in np.flatnonzero(lead[symbol] > -2 * HOPELESS)]
        rivals.remove(home)
        if rivals and budget > 0:
            mover = Group.of(sample, [symbol])
            staying = evidence.gain(home - mover, mover) if home != mover else 0.0
            odds = [staying, *(evidence.gain(rival, mover) for rival in rivals)]
            confidence[symbol] = softmax(_TEMPER * np.array(odds))[0]
            budget -= home.events + sum(rival.events for rival in rivals)
    # When the split as a whole is in doubt, a symbol's source is a draw by the shares.
    margin = evidence.total(groups) - evidence.score(Group.union(groups))
    sound = softmax(np.array([margin, -DECISIVE]) * _TEMPER)[0]
    shares = np.array([group.events for group in groups]) / len(sample)
    tempered: Floats = sound * confidence + (1 - sound) * shares[homes]
    return tempered


def unity_confidence(search: Search, groups: list[Group]) -> Floats:
    """The probability, for each symbol, that it would stay if its group were really several."""
    evidence = search.evidence
    confidence = np.ones(len(search.sample.symbols))
    for group in groups:
        parts = search.divide(group)
        whole = softmax(_TEMPER * np.array([evidence.score(group), evidence.total(parts)]))[0]
        leaving = group.symbols - max(parts, key=lambda part: part.events).symbols
        confidence[list(leaving)] = whole
    return confidence
