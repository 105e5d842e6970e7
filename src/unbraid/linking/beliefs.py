"""Turn the weights of links into probabilities, given that links compete.

An event has at most one predecessor and one successor, so cases are a matching. A matching's
weight is the product of its links' weights and of the weights for starting and ending a case.
Belief propagation (Williams and Lau, 2014) approximates each link's share in linear time.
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
        claims: How strongly the later event wants the earlier one, against its other choices.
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
    return np.maximum(1 - np.bincount(pairs.later(), chances, len(pairs.offsets) - 1), 0.0)


@kernel
def propagate(pairs: Pairs, beliefs: Beliefs, sweeps: int) -> None:
    events = len(beliefs.demand)
    for sweep in range(sweeps):
        for turn in range(events):
            update(pairs, beliefs, events - 1 - turn if sweep % 2 else turn)


@inlined
def update(pairs: Pairs, beliefs: Beliefs, event: int) -> None:
    """Let one event choose again among its candidates, knowing who else claims them."""
    weights, claims, chances, demand, starting, ending = beliefs
    first, last = unsigned(pairs.offsets[event]), unsigned(pairs.offsets[event + 1])
    total = 0.0
    for pair in range(first, last):
        earlier = unsigned(pairs.earlier[pair])
        rivals = max(demand[earlier] - claims[pair], 0.0)
        chances[pair] = weights[pair] / (ending[earlier] + rivals)
        total += chances[pair]
    scale = 1 / (starting[event] + total)
    for pair in range(first, last):
        claim = weights[pair] / (starting[event] + (total - chances[pair]))
        demand[unsigned(pairs.earlier[pair])] += claim - claims[pair]
        claims[pair] = claim
        chances[pair] *= scale
