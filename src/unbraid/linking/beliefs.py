"""Turn the weights of links into probabilities, given that links compete.

An event has at most one predecessor and one successor, so cases are a matching. Sinkhorn's
scaling finds a factor for each event such that its links in, with its weight for starting a case,
sum to 1, and so do its links out, with its weight for ending one.

Belief propagation costs the same, but where two cases could be swapped it is sure of either.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Floats
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.linking.candidates import Pairs


class Beliefs(NamedTuple):
    """The first three arrays have an entry per pair, and the others one per event.

    Attributes:
        claims: The weight times the later event's factor.
        chances: The probability of the link.
        demand: The sum of the claims on the event.
        starting: The weight of its having no predecessor.
        ending: The weight of its having no successor.
    """

    weights: Floats
    claims: Floats
    chances: Floats
    demand: Floats
    starting: Floats
    ending: Floats


def blank_beliefs(pairs: Pairs) -> Beliefs:
    links, events = len(pairs.earlier), len(pairs.offsets) - 1
    per_link = np.ones(links), np.zeros(links), np.ones(links)
    return Beliefs(*per_link, np.zeros(events), np.ones(events), np.ones(events))


def unlinked_chances(pairs: Pairs, chances: Floats) -> Floats:
    """The probability that each event follows none of its candidates."""
    linked, has_any = np.zeros(len(pairs.offsets) - 1), np.diff(pairs.offsets) > 0
    linked[has_any] = np.add.reduceat(chances, pairs.offsets[:-1][has_any])
    return np.maximum(1 - linked, 0.0)


def balance(pairs: Pairs, beliefs: Beliefs, sweeps: int) -> None:
    for sweep in range(sweeps):
        _sweep(pairs, beliefs, sweep % 2 == 1)


@kernel
def _sweep(pairs: Pairs, beliefs: Beliefs, backward: bool) -> None:
    events = len(beliefs.demand)
    for turn in range(events):
        update(pairs, beliefs, events - 1 - turn if backward else turn)


@inlined
def update(pairs: Pairs, beliefs: Beliefs, event: int) -> None:
    """Let one event choose again among its candidates, knowing the demand for each."""
    weights, claims, chances, demand, starting, ending = beliefs
    first, last = unsigned(pairs.offsets[event]), unsigned(pairs.offsets[event + 1])
    total = starting[event]
    for pair in range(first, last):
        earlier = unsigned(pairs.earlier[pair])
        chances[pair] = weights[pair] / (ending[earlier] + max(demand[earlier], 0.0))
        total += chances[pair]
    factor = 1 / total
    for pair in range(first, last):
        claim = weights[pair] * factor
        demand[unsigned(pairs.earlier[pair])] += claim - claims[pair]
        claims[pair] = claim
        chances[pair] *= factor
