"""From the chances of candidate links to cases."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Codes, Floats
from unbraid.linking.beliefs import unlinked_chances
from unbraid.linking.chains import cases_of, choose_links
from unbraid.linking.log import NONE, CaseLog
from unbraid.linking.rounds import Round
from unbraid.metrics.links import predecessors

# Lower, more links are wrong; higher, more cases come out in pieces.
MIN_CONFIDENCE = 0.25


@dataclass(frozen=True, slots=True)
class Links:
    """A log's cases. Each array has an entry per event.

    Attributes:
        before: The previous event of the same case, or `NONE`.
        chances: The probability that `before` is right.
        starts: The probability that the event starts a case.
    """

    cases: Codes
    before: Codes
    chances: Floats
    starts: Floats


def links_of(log: CaseLog, last: Round, least: float, truly_starts: Floats | float = 1.0) -> Links:
    """`truly_starts`: how likely each event is a start, if none of its candidates precedes it."""
    unlinked = unlinked_chances(last.pairs, last.beliefs.chances)
    pairs, chances = last.possible_links()
    later, starts = pairs.later(), np.where(log.opens, 1.0, unlinked * truly_starts)
    starts[last.rules.previous != NONE] = 0
    eligible = np.where(chances > starts[later], chances, -1.0)  # Starting anew is a choice too.
    cases = cases_of(choose_links(pairs, eligible, last.rules, least), log.cases)
    before = predecessors(cases)
    is_chosen = pairs.earlier == before[later]
    right = np.where(before == NONE, starts, 0.0)
    right[later[is_chosen]] = chances[is_chosen]
    return Links(cases, before, right, starts)
