"""Score groups of symbols by the terms of evidence that a sample has."""

import math
from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Codes, Floats
from unbraid.separation.groups import Group, groups_of
from unbraid.separation.sample import Sample
from unbraid.separation.terms import group_terms, turn_evidence

# Nats by which a split must beat one source, and one source plain noise.
DECISIVE = 10.0
# Nats that each group must earn. Less lets a weakly tied symbol stand alone as a source.
_GROUP_COST = 3.0


class Terms(NamedTuple):
    """Nats of evidence; see `terms.py`."""

    order: float
    switching: float
    gaps: float

    @property
    def timed(self) -> float:
        """For a source that runs on its own clock."""
        return self.order + self.gaps

    @property
    def switched(self) -> float:
        """For a source that takes turns with the others."""
        return self.order + self.switching


class Evidence:
    """The posterior log odds of groups, which add up over a partition."""

    def __init__(self, sample: Sample, order: int = 1) -> None:
        self.sample = sample
        self.order = order
        self._span = float(np.ptp(sample.clock)) if len(sample.clock) else 0.0
        self._scratch = np.full(len(sample.symbols), -1, np.int32)
        self._known: dict[tuple[int, int], Terms] = {}

    def terms(self, group: Group) -> Terms:
        key = hash(group.symbols), group.events  # The sets themselves would fill the memory.
        if key not in self._known:
            sample = self.sample
            nats = group_terms(
                group.positions, sample.codes, sample.clock, self._span, self._scratch, self.order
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

    def gains(self, left: Group, right: Group) -> Terms:
        """What each term gains when two groups are one."""
        together, one, other = map(self.terms, (left | right, left, right))
        return Terms(*(both - a - b for both, a, b in zip(together, one, other, strict=True)))

    def interplay(self, left: Group, right: Group) -> float:
        """The order that two groups gain as one, beyond what their runs alone explain."""
        runs, events = left.runs_within(right), left.events + right.events
        turns = sum(turn_evidence(max(g.events - runs, 0), g.events, events) for g in (left, right))
        return self.gains(left, right).order - max(turns, 0.0)

    def rhythm(self, group: Group) -> float:
        """The part of a group's gap evidence that comes from knowing which symbol ends a gap."""
        moments = self.sample.clock[group.positions] - self.sample.clock[0]
        blind = self.terms_of_stream(np.zeros(group.events, np.int32), moments / self._span)
        return self.terms(group).gaps - blind.gaps

    def terms_of_stream(self, codes: Codes, moments: Floats) -> Terms:
        """The terms of made-up events, at `moments` between 0 and 1 of the sample's span."""
        positions = np.arange(len(codes), dtype=np.int32)
        return Terms(*group_terms(positions, codes, moments, 1.0, self._scratch, self.order))


def deeper_memory(sample: Sample, labels: Codes) -> float:
    """The nats that a partition's sources gain by remembering two symbols instead of one."""
    first, second = Evidence(sample), Evidence(sample, order=2)
    groups = groups_of(sample, labels, np.arange(len(labels)))
    return sum(max(second.terms(g).order, 0.0) - max(first.terms(g).order, 0.0) for g in groups)
