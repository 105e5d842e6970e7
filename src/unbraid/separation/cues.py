"""The signs that two workflows have one source, from their order, their gaps and their text."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Floats
from unbraid.separation.evidence import Evidence, Terms
from unbraid.separation.groups import Group
from unbraid.separation.likeness import Likeness, Voice

# Parts of the whole span by which one group is slid past the other. That breaks any coupling
# between them, but keeps when each is busy.
_SLIDES = (0.013, -0.0071)
# The span is cut into this many periods to see when a group is busy.
_PERIODS = 24
_GAP_EDGES = 10 ** np.arange(-11.5, 0, 0.5)


@dataclass(frozen=True, slots=True)
class _Habits:
    activity: Floats
    extent: float
    tempo: Floats
    voice: Voice | None


class Cues:
    """Measures pairs of groups. Nats are compressed, since a real log misleads by thousands."""

    def __init__(self, evidence: Evidence, likeness: Likeness | None) -> None:
        self.evidence = evidence
        self.likeness = likeness
        clock = evidence.sample.clock
        self._moments = (clock - clock[0]) / (clock[-1] - clock[0])
        self._habits: dict[Group, _Habits] = {}

    def measure(self, left: Group, right: Group) -> dict[str, float]:
        small, large = sorted((left, right), key=lambda group: (group.events, min(group.symbols)))
        order, switching, gaps = self.evidence.gains(small, large)
        one, other = self.habits(small), self.habits(large)
        cues = {
            "timed": math.asinh((order + gaps) / 5),
            "timed_at_scale": math.asinh((order + gaps) / 300),
            "switched": math.asinh((order + switching) / 5),
            "switched_at_scale": math.asinh((order + switching) / 300),
            "coupling": math.asinh(
                max(self._coupling(small, large), 0) / math.sqrt(small.events + 5)
            ),
            "runs": math.log(small.runs_within(large)),
            "tempo": float(one.tempo @ other.tempo),
            "evening": math.asinh(_evening(one.activity, other.activity) / 5),
            "extent": max(one.extent, other.extent),
            "variety": math.log(len(large.symbols)),
            "bulk": large.events / len(self._moments),
            "share": small.events / len(self._moments),
        }
        if self.likeness and one.voice and other.voice:
            cues |= self.likeness.compare(one.voice, other.voice)
        return cues

    def habits(self, group: Group) -> _Habits:
        if group not in self._habits:
            moments = self._moments[group.positions]
            periods = np.minimum(moments * _PERIODS, _PERIODS - 1).astype(np.int64)
            gaps = np.searchsorted(_GAP_EDGES, np.diff(moments))
            tempo = np.bincount(gaps, minlength=len(_GAP_EDGES) + 1) + 0.02
            if len(self._habits) > 2_000:
                self._habits.clear()
            self._habits[group] = _Habits(
                np.bincount(periods, minlength=_PERIODS).astype(np.float64),
                moments[-1] - moments[0],
                np.sqrt(tempo / tempo.sum()),
                self.likeness.voice(group) if self.likeness else None,
            )
        return self._habits[group]

    def _coupling(self, small: Group, large: Group) -> float:
        """The nats that the pair, as one source, loses when the smaller is slid in time."""
        together = self.evidence.terms(small | large)
        apart = [self._slid(small, large, slide) for slide in _SLIDES]
        return together.timed - sum(terms.timed for terms in apart) / len(apart)

    def _slid(self, small: Group, large: Group, slide: float) -> Terms:
        codes, moments = self.evidence.sample.codes, self._moments
        positions = np.concatenate([large.positions, small.positions])
        moved = np.concatenate([moments[large.positions], (moments[small.positions] + slide) % 1])
        order = np.argsort(moved, kind="stable")
        return self.evidence.terms_of_stream(codes[positions[order]], moved[order])


def _evening(left: Floats, right: Floats) -> float:
    """The nats of unevenness over time that go away when two groups are counted as one."""
    return _unevenness(left) + _unevenness(right) - _unevenness(left + right)


def _unevenness(activity: Floats) -> float:
    """The log Bayes factor of a rate per period against one rate, or 0 if it loses."""
    events = activity.sum()
    uneven = sum(map(math.lgamma, (activity + 1).tolist())) - math.lgamma(events + _PERIODS)
    return max(float(uneven + math.lgamma(_PERIODS) + events * math.log(_PERIODS)), 0.0)
