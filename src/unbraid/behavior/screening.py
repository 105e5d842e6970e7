"""Find the training sessions that are too odd to learn from.

No test can tell an anomaly from a rare routine without labels. The rule here is that anomalies
are few and stand apart: a gap lies between them and the rest. A tail that thins out gradually is
normal variety, and stays.
"""

from __future__ import annotations

from dataclasses import dataclass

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
# The gaps: a ratio of two traits' shares, one of two counts, and a multiple of the scores' tail.
RARITY_GAP, EXCESS_GAP, SCORE_GAP = np.log(5), np.log(3), 8.0
# Clean data has oddities too. Up to this share, those that recur are taken for rare routines.
TOLERATED, FEWEST_IN_ROUTINE = 0.005, 5
# A process with this many optional events may well have one more branch. Faults come in many
# kinds, so that is believed only where such branches are this share of all that stands apart.
FEWEST_OPTIONAL, LEAST_EXPLAINED = 4, 0.75


@dataclass(frozen=True, slots=True)
class Tolerance:
    """Which of the sessions that stand apart are rare routines, to be learned after all.

    Attributes:
        troubling: For each code, whether its name says that something went wrong.
    """

    troubling: Bools

    def without_branches(self, apart: Bools, bags: Bags, inventory: Inventory) -> Bools:
        """A branch adds several events of its own to a session that lacks nothing, and recurs."""
        holders, count = inventory.holders, inventory.session_count
        is_rare, is_needed = holders <= MOST_APART * count, holders >= (1 - MOST_APART) * count
        if np.sum(~is_rare & ~is_needed) < FEWEST_OPTIONAL:
            return apart
        is_fault = (holders < FEWEST_IN_ROUTINE) | np.append(self.troubling[inventory.events], True)
        places = inventory.places(bags.items)

        def held(chosen: Bools) -> Ints:
            return np.add.reduceat(chosen[places], bags.offsets[:-1], dtype=np.int64)

        branches = apart & (held(is_rare) > 1) & (held(is_rare & is_fault) == 0)
        branches &= held(is_needed) == is_needed.sum()
        return apart & ~branches if branches.sum() >= LEAST_EXPLAINED * apart.sum() else apart

    def without_recurring(self, apart: Bools, kinds: NDArray[np.integer]) -> Bools:
        if apart.mean() > TOLERATED:
            return apart
        _, places, counts = np.unique(kinds[apart], return_inverse=True, return_counts=True)
        odd = apart.copy()
        odd[apart] = counts[places] < FEWEST_IN_ROUTINE
        return odd


def odd_by_traits(sessions: Sessions, tolerance: Tolerance | None) -> tuple[Bools, Bools]:
    """Sessions with an event, a step or a burst that almost none has, or without one that all have.

    Returns those that stand apart, and those of them that should be set aside.
    """
    apart, odd = np.zeros((2, len(sessions)), np.bool_)
    for _, rows, sequences in sessions.by_user():
        if len(rows) * MOST_APART >= 1:
            inventory = Inventory(bags := Bags.of(sequences))
            kinds = _traits_apart(sequences, bags, inventory)
            apart[rows] = odd[rows] = kinds != 0
            if tolerance and kinds.any():
                rest = tolerance.without_branches(apart[rows], bags, inventory)
                odd[rows] = tolerance.without_recurring(rest, kinds)
    return apart, odd


def _traits_apart(sequences: Sequences, bags: Bags, inventory: Inventory) -> Ints:
    """For each session, a number for the trait that sets it apart, or 0."""
    walks = marked(sequences)
    steps = Bags.of(Sequences(ContextTrie(1).insert(walks), walks.offsets))
    tests = (
        (*inventory.rarest(bags), RARITY_GAP),
        (*Inventory(steps).rarest(steps), RARITY_GAP),
        (inventory.excess(bags), np.zeros(len(bags), np.int64), EXCESS_GAP),
    )
    return np.select(
        [_past_gap(values, gap) for values, _, gap in tests],
        [4 * traits + number for number, (_, traits, _) in enumerate(tests, 1)],
    )


def odd_by_score(sessions: Sessions, scores: Floats, tolerance: Tolerance | None) -> Bools:
    """Sessions whose held-out scores lie far above all the others."""
    if len(scores) * MOST_APART < 1:
        return np.zeros(len(scores), np.bool_)
    low, high = np.quantile(scores, (1 - MOST_APART * np.e, 1 - MOST_APART), method="lower")
    apart = _past_gap(scores, SCORE_GAP * max(high - low, 0.5))
    if tolerance and apart.any():
        return tolerance.without_recurring(apart, Bags.of(sessions.sequences).fingerprints())
    return apart


def _past_gap(values: Floats, gap: float) -> Bools:
    """The values above the lowest gap of this width that leaves few enough."""
    highest = np.sort(values)[-int(MOST_APART * len(values)) - 1 :]
    edges = highest[:-1][np.diff(highest) >= gap]
    return values > float(edges.min(initial=np.inf))
