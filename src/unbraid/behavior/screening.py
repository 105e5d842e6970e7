"""Find the training sessions that are too odd to learn from.

No test can tell an anomaly from a rare routine without labels. The rule here is that anomalies
are few and stand apart: a gap lies between them and the rest. A tail that thins out gradually is
normal variety, and stays.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from unbraid.behavior.bags import Bags
from unbraid.behavior.inventory import Inventory
from unbraid.behavior.sessions import Sessions, marked
from unbraid.core.arrays import Bools, Floats, Ints
from unbraid.core.sequences import Sequences
from unbraid.markov.trie import ContextTrie

# More sessions than this are a way of behaving, however far they lie from the rest.
MOST_APART = 0.06
# Clean data has oddities too. Up to this share, those that recur are taken for rare routines.
TOLERATED, FEWEST_IN_ROUTINE = 0.005, 5
# The gaps: a ratio of two traits' shares, one of two counts, and a multiple of the scores' tail.
RARITY_GAP, EXCESS_GAP, SCORE_GAP = np.log(5), np.log(3), 8.0


def odd_by_traits(sessions: Sessions, tolerant: bool) -> tuple[Bools, Bools]:
    """Sessions with an event, a step or a burst that almost none has, or without one that all have.

    Returns those that stand apart, and those of them that should be set aside.
    """
    apart, odd = np.zeros((2, len(sessions)), np.bool_)
    for _, rows, sequences in sessions.by_user():
        if len(rows) * MOST_APART >= 1:
            kinds = _traits_apart(sequences)
            apart[rows] = kinds != 0
            odd[rows] = _without_routines(apart[rows], kinds, tolerant)
    return apart, odd


def _traits_apart(sequences: Sequences) -> Ints:
    """For each session, a number for the trait that sets it apart, or 0."""
    bags, walks = Bags.of(sequences), marked(sequences)
    steps = Bags.of(Sequences(ContextTrie(1).insert(walks), walks.offsets))
    inventory = Inventory(bags)
    tests = (
        (*inventory.rarest(bags), RARITY_GAP),
        (*Inventory(steps).rarest(steps), RARITY_GAP),
        (inventory.excess(bags), np.zeros(len(bags), np.int64), EXCESS_GAP),
    )
    return np.select(
        [_past_gap(values, gap) for values, _, gap in tests],
        [4 * traits + number for number, (_, traits, _) in enumerate(tests, 1)],
    )


def odd_by_score(sessions: Sessions, scores: Floats, tolerant: bool) -> Bools:
    """Sessions whose held-out scores lie far above all the others."""
    if len(scores) * MOST_APART < 1:
        return np.zeros(len(scores), np.bool_)
    low, high = np.quantile(scores, (1 - MOST_APART * np.e, 1 - MOST_APART), method="lower")
    apart = _past_gap(scores, SCORE_GAP * max(high - low, 0.5))
    return _without_routines(apart, Bags.of(sessions.sequences).fingerprints(), tolerant)


def _past_gap(values: Floats, gap: float) -> Bools:
    """The values above the lowest gap of this width that leaves few enough."""
    highest = np.sort(values)[-int(MOST_APART * len(values)) - 1 :]
    edges = highest[:-1][np.diff(highest) >= gap]
    return values > float(edges.min(initial=np.inf))


def _without_routines(apart: Bools, kinds: NDArray[np.integer], tolerant: bool) -> Bools:
    if not tolerant or apart.mean() > TOLERATED:
        return apart
    _, places, counts = np.unique(kinds[apart], return_inverse=True, return_counts=True)
    odd = apart.copy()
    odd[apart] = counts[places] < FEWEST_IN_ROUTINE
    return odd
