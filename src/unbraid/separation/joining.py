"""Join workflows into sources, by the log odds that fitted weights give to their cues."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from unbraid.core.arrays import Floats
from unbraid.separation.bridges import bridge_proof
from unbraid.separation.cues import Cues
from unbraid.separation.groups import Group
from unbraid.separation.headers import Headers
from unbraid.separation.merging import Gain, merge_groups
from unbraid.separation.placement import softmax

# The odds of a pair that the headers rule out; finite, so that `sources` can still force it.
_RULED_OUT = -40.0
# Every workflow is tried with this many of the largest, and this many that read most like it.
_HUBS = 12
_KIN = 3
# Only this many of the largest workflows found sources. The rest are placed among those.
_FOUNDERS = 120
_PASSES = 2
# Each source is tried as two, grown from its largest workflow and from one of these next.
_DIVISIONS = 4
# Log odds that a join may owe to a single template.
_BRIDGE_SLACK = 1.0
# With the number of sources given, small groups are absorbed first, by this power of their size.
_SMALL_FIRST = 1.5
# With the number of sources given, a group below this share does not yet count as one.
_SLIGHT = 0.01
# A source has at least this many events, or this share of them if that is fewer.
_CRUMB_EVENTS = 40
_CRUMB_SHARE = 0.02


@dataclass(frozen=True, slots=True)
class Weights:
    """A logistic model. `odds` holds for a pair whose cues are `typical` of one source."""

    odds: float
    slopes: Mapping[str, float]
    typical: Mapping[str, float]

    def parts(self, cues: Mapping[str, float]) -> dict[str, float]:
        return {
            name: slope * (cues[name] - self.typical[name]) for name, slope in self.slopes.items()
        }


@cache
def fitted_weights() -> dict[str, Weights]:
    """By kind of input. `python -m benchmarks.separation.weights` writes the file."""
    table = json.loads(files(__package__).joinpath("weights.json").read_text())
    return {kind: Weights(**weights) for kind, weights in table.items()}


class Joiner:
    """Agglomeration, then moves of whole workflows."""

    def __init__(self, cues: Cues, headers: Headers, weights: Weights) -> None:
        self.cues = cues
        self.headers = headers
        self.weights = weights
        self._proof_odds = bridge_proof(self.odds, cues.evidence.sample, _BRIDGE_SLACK)
        self._known: dict[frozenset[int], float] = {}

    def odds(self, left: Group, right: Group) -> float:
        """The log odds that two groups are one source."""
        if not self.headers.allow(left, right):
            return _RULED_OUT
        key = frozenset((hash(left), hash(right)))
        if key not in self._known:
            parts = self.weights.parts(self.cues.measure(left, right))
            self._known[key] = self.weights.odds + sum(parts.values())
        return self._known[key] + self.headers.bonus(left, right)

    def best(self, workflows: list[Group], doubt: float = 0.0) -> list[Group]:
        """The sources, with `doubt` taken off the odds of every join."""

        def gain(left: Group, right: Group) -> float:
            return self._proof_odds(left, right) - doubt

        ranked = sorted(workflows, key=lambda group: -group.events)
        founders, rest = ranked[:_FOUNDERS], ranked[_FOUNDERS:]
        sources = merge_groups(founders, gain, self._likely_pairs(founders))
        sources = [half for source in sources for half in self._divide(source, founders, gain)]
        for _ in range(_PASSES):
            sources = merge_groups(self._move(founders, sources), gain)
        arrivals: list[list[Group]] = [[source] for source in sources]
        for workflow in rest:
            arrivals[self._likeliest(workflow, sources)].append(workflow)
        return self._absorb_crumbs([Group.union(parts) for parts in arrivals])

    def exactly(self, count: int, workflows: list[Group]) -> list[Group]:
        """`count` sources; there must be at least as many workflows."""
        least = _SLIGHT * sum(workflow.events for workflow in workflows) / count
        sources = workflows
        for doubt in (0.0, 1.0, 2.0, 4.0, 8.0):
            found = self.best(workflows, doubt)
            if sum(source.events >= least for source in found) >= count:
                sources = found
                break
        sources = merge_groups(sources, self._small_first(), down_to=count)
        return self._move(sorted(workflows, key=lambda group: -group.events)[:_FOUNDERS], sources)

    def confidence(self, workflow: Group, sources: list[Group], counted: bool) -> float:
        """The probability that a workflow is in the right source, and that its source is not
        part of a larger one. `counted` says that the number of sources was given."""
        home = next(source for source in sources if workflow.symbols <= source.symbols)
        rivals = [source for source in sources if source != home]
        confidence = 1.0
        if 2 * workflow.events <= home.events:
            odds = [self.odds(workflow, group) for group in (home - workflow, *rivals)]
            confidence = softmax(np.array(odds if counted else [*odds, 0.0]))[0]
        if not counted:
            odds = [self.odds(home, rival) for rival in rivals if rival.events > home.events]
            confidence *= softmax(np.array([0.0, *odds]))[0]
        return float(confidence)

    def _divide(self, source: Group, workflows: list[Group], gain: Gain) -> list[Group]:
        """Two sources can grow together in small steps that would not be taken as one."""
        inside = [workflow for workflow in workflows if workflow.symbols <= source.symbols]
        options = [[source]]
        for seed in inside[1:_DIVISIONS]:
            halves = [inside[0], seed]
            for workflow in inside[1:]:
                if workflow != seed and workflow.events >= _SLIGHT * source.events:
                    halves[self._likeliest(workflow, halves)] |= workflow
            options.append([halves[1], source - halves[1]])
        return min(options, key=lambda parts: gain(*parts) if len(parts) > 1 else 0.0)

    def _small_first(self) -> Gain:
        return lambda left, right: (
            self.odds(left, right) - _SMALL_FIRST * math.log(min(left.events, right.events))
        )

    def _likely_pairs(self, ranked: list[Group]) -> list[tuple[int, int]]:
        pairs = [
            (hub, other) for hub in range(min(_HUBS, len(ranked))) for other in range(len(ranked))
        ]
        voices = [voice for group in ranked if (voice := self.cues.habits(group).voice)]
        for index, voice in enumerate(voices):
            likeness = [other.mean(voice.nearest_spelling) for other in voices]
            pairs += [(index, kin) for kin in np.argsort(likeness)[-_KIN - 1 :].tolist()]
        return pairs

    def _likeliest(self, group: Group, sources: list[Group]) -> int:
        odds: Floats = np.array([self._proof_odds(group, source) for source in sources])
        return int(odds.argmax())

    def _move(self, workflows: list[Group], sources: list[Group]) -> list[Group]:
        """Send each workflow to its likeliest source."""
        sources = list(sources)
        for workflow in workflows if len(sources) > 1 else ():
            home = next(i for i, source in enumerate(sources) if workflow.symbols <= source.symbols)
            if workflow != sources[home]:
                sources[home] -= workflow
                sources[self._likeliest(workflow, sources)] |= workflow
        return sources

    def _absorb_crumbs(self, sources: list[Group]) -> list[Group]:
        """A handful of lines is too little to call a source; it joins the likeliest real one."""
        least = min(_CRUMB_EVENTS, _CRUMB_SHARE * sum(source.events for source in sources))
        solid = [source for source in sources if source.events >= least]
        for crumb in (source for source in sources if source.events < least):
            likeliest = self._likeliest(crumb, solid) if solid else None
            if likeliest is None or not self.headers.allow(crumb, solid[likeliest]):
                solid.append(crumb)
            else:
                solid[likeliest] |= crumb
        return solid
