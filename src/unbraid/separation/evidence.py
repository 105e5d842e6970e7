"""Score groups of symbols by the terms of evidence that a sample has."""

import math
from typing import NamedTuple

import numpy as np

from unbraid.separation.groups import Group
from unbraid.separation.sample import Sample
from unbraid.separation.terms import group_terms

# Nats that each group must earn. Less lets a weakly tied symbol stand alone as a source.
_GROUP_COST = 3.0


class Terms(NamedTuple):
    """Nats of evidence; see `terms.py`."""

    order: float
    switching: float
    gaps: float


class Evidence:
    """The posterior log odds of groups, which add up over a partition."""

    def __init__(self, sample: Sample, order: int = 1) -> None:
        self.sample = sample
        self.order = order
        self._scratch = np.full(len(sample.symbols), -1, np.int32)
        self._known: dict[tuple[int, int], Terms] = {}

    def terms(self, group: Group) -> Terms:
        key = hash(group.symbols), group.events  # The sets themselves would fill the memory.
        if key not in self._known:
            sample = self.sample
            nats = group_terms(
                group.positions, sample.codes, sample.clock, self._scratch, self.order
            )
            self._known[key] = Terms(*nats)
        return self._known[key]

    def score(self, group: Group) -> float:
        """Each term counts only where it gains. The prior, a Chinese restaurant's, keeps the
        rare symbols of plain noise together."""
        order, switching, gaps = self.terms(group)
        prior = math.lgamma(len(group.symbols)) - _GROUP_COST
        return max(order, 0.0) + max(switching, gaps, 0.0) + prior

    def total(self, groups: list[Group]) -> float:
        return sum(map(self.score, groups))

    def gain(self, left: Group, right: Group) -> float:
        """The log odds that two groups are one source."""
        return self.score(left | right) - self.score(left) - self.score(right)
