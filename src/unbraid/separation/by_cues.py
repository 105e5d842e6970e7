"""Sources of a log: workflows from order and gaps, then joined on all their cues."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from unbraid.core.events import Wording
from unbraid.separation.cues import Cues
from unbraid.separation.evidence import DECISIVE, Evidence
from unbraid.separation.findings import Findings, evidence_parts
from unbraid.separation.groups import Group, labels_of
from unbraid.separation.headers import Headers
from unbraid.separation.joining import Joiner, Weights, fitted_weights
from unbraid.separation.likeness import Likeness
from unbraid.separation.sample import Sample
from unbraid.separation.workflows import find_workflows

# Nats an event that templates must say about their own gaps for those to be the writers' own.
_OWN_CLOCKS = 0.03
TEXT_CUES = {"shape", "spelling", "kinship", "outside_kin", "outside_part", "phrases", "ids"}
_GAP_CUES = {"coupling", "tempo", "evening"}


@dataclass(frozen=True)
class Survey:
    """All that is measured before any fitted weight is used.

    Attributes:
        kind: Which weights apply: "clocks" when the gaps are the writers' own, "turns" when they
            are not, as from a collector that stamps on arrival, "untimed" or "wordless".
    """

    cues: Cues
    headers: Headers
    workflows: list[Group]
    kind: str

    @classmethod
    def of(cls, sample: Sample, wording: Wording | None, seed: int = 0) -> Survey:
        timed = len(sample.clock) > 0
        if not timed:
            moments = np.random.default_rng(seed).standard_exponential(len(sample)).cumsum()
            sample = replace(sample, clock=moments)
        evidence, headers = Evidence(sample), Headers(wording, sample)
        workflows = find_workflows(evidence, timed, headers.allow)
        if not wording:
            return cls(Cues(evidence, None), headers, workflows, "wordless")
        rhythm = sum(map(evidence.rhythm, workflows)) / len(sample)
        kind = "untimed" if not timed else "clocks" if rhythm > _OWN_CLOCKS else "turns"
        return cls(Cues(evidence, Likeness(wording, sample)), headers, workflows, kind)


def find_by_cues(survey: Survey, count: int | None, weights: Weights | None = None) -> Findings:
    evidence, workflows = survey.cues.evidence, survey.workflows
    sample = evidence.sample
    joiner = Joiner(survey.cues, survey.headers, weights or fitted_weights()[survey.kind])
    if count:
        if len(workflows) < count:
            workflows = [Group.of(sample, [symbol]) for symbol in range(len(sample.symbols))]
        sources = joiner.exactly(count, workflows)
    elif _has_order(evidence, workflows):
        sources = joiner.best(workflows)
    elif survey.headers.differ:
        sources = joiner.best(workflows, doubt=-10.0)  # Wording alone proves nothing.
    else:
        nobody = np.zeros(len(sample.symbols), np.int32)
        return Findings(nobody, nobody, np.ones(len(nobody)), "no structure")
    parts = labels_of(sample, workflows)
    confidence = np.array([joiner.confidence(group, sources, bool(count)) for group in workflows])
    findings = Findings(labels_of(sample, sources), parts, confidence[parts], "one source")
    if len(sources) == 1:
        return findings
    return replace(findings, verdict="split", evidence=_grounds(joiner, sources, survey.kind))


def _has_order(evidence: Evidence, workflows: list[Group]) -> bool:
    """Workflows were picked for their evidence, so they have to show more of it."""
    whole = evidence.terms(Group.union(workflows)).order
    best = max(terms.order + terms.switching for terms in map(evidence.terms, workflows))
    return whole > DECISIVE or best > 3 * DECISIVE


def _grounds(joiner: Joiner, sources: list[Group], kind: str) -> dict[str, float]:
    """What keeps the largest sources apart: the odds that each kind of cue takes off a join."""
    gaps = "switching" if kind == "untimed" else "gaps"
    grounds: defaultdict[str, float] = defaultdict(float)
    largest = sorted(sources, key=lambda source: -source.events)[:8]
    for left, right in combinations(largest, 2):
        if not joiner.headers.allow(left, right):
            grounds["text"] += DECISIVE
            continue
        # Two cues are sums of terms. Their blame is divided as their nats are.
        order = max(-joiner.cues.evidence.interplay(left, right), 0.0)
        gains = joiner.cues.evidence.gains(left, right)
        totals = {"timed": (gaps, -gains.timed), "switched": ("switching", -gains.switched)}
        for name, odds in joiner.weights.parts(joiner.cues.measure(left, right)).items():
            if total := totals.get(name.removesuffix("_at_scale")):
                by_order = order / max(total[1], order, 1.0)
                grounds["order"] -= odds * by_order
                grounds[total[0]] -= odds * (1 - by_order)
            elif name in TEXT_CUES | _GAP_CUES:
                grounds["text" if name in TEXT_CUES else gaps] -= odds
    return evidence_parts(grounds)
