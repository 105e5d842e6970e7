"""What a search found about a sample's symbols, and the model that follows from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.events import Wording
from unbraid.separation.chains import Chains
from unbraid.separation.leftovers import guess_sources
from unbraid.separation.model import Members, SourceModel, Steps, Verdict
from unbraid.separation.ranking import ranked
from unbraid.separation.sample import Sample

# Expected counts below this are left out of a model.
_TRACE = 1e-3
# A kind of evidence with less than this part of the whole is not named.
_NEGLIGIBLE = 0.05


@dataclass(frozen=True)
class Findings:
    """The arrays have one value per symbol of the sample; groups are numbered in any order.

    Attributes:
        chains: Only when symbols are shared. It then overrides `sources`.
    """

    sources: Codes
    workflows: Codes
    confidence: Floats
    verdict: Verdict
    evidence: Mapping[str, float] = field(default_factory=dict)
    background: tuple[int, ...] = ()
    chains: Chains | None = None


def evidence_parts(strengths: Mapping[str, float]) -> dict[str, float]:
    """Each kind's part of the evidence for a split, strongest first, without the negligible."""
    total = sum(max(strength, 0.0) for strength in strengths.values())
    kinds = [kind for kind, strength in strengths.items() if strength > _NEGLIGIBLE * total]
    kept = sum(strengths[kind] for kind in kinds)
    return {kind: strengths[kind] / kept for kind in sorted(kinds, key=lambda k: -strengths[k])}


def model_of(
    findings: Findings, sample: Sample, counts: Ints, wording: Wording | None = None
) -> SourceModel:
    """The model for the stream that was sampled, whose symbols occur `counts` times."""
    if findings.chains:
        members, steps, turns = _shared_tables(findings, findings.chains, sample)
    else:
        members, steps, turns = _disjoint_tables(findings, sample)
    symbols = sample.symbols[members.symbols]
    events = members.events * counts[symbols] / sample.counts[members.symbols]
    members = Members(members.sources, symbols, members.workflows, events, members.confidence)
    members = _with_unsampled(members, counts, wording)
    conclusions = findings.verdict, findings.evidence, findings.background
    return ranked(SourceModel(len(counts), members, steps, turns, *conclusions))


def _disjoint_tables(findings: Findings, sample: Sample) -> tuple[Members, Steps, Floats]:
    size = len(sample.symbols)
    owners = findings.sources[sample.codes]
    order = np.argsort(owners.astype(np.int16), kind="stable")
    codes = sample.codes[order].astype(np.int64)
    pairs = (codes[:-1] * size + codes[1:])[np.diff(owners[order]) == 0]
    pairs, counts = np.unique(pairs, return_counts=True)
    firsts, seconds = (part.astype(np.int32) for part in np.divmod(pairs, size))
    members = Members(
        findings.sources,
        np.arange(size, dtype=np.int32),
        findings.workflows,
        sample.counts.astype(np.float64),
        findings.confidence,
    )
    steps = Steps(firsts, seconds, counts.astype(np.float64))
    return members, steps, sample.turns(owners, findings.sources.max() + 1)


def _shared_tables(
    findings: Findings, chains: Chains, sample: Sample
) -> tuple[Members, Steps, Floats]:
    sources, symbols = (axis.astype(np.int32) for axis in np.nonzero(chains.owns))
    shared = chains.owns.sum(axis=0)[symbols] > 1
    members = Members(
        sources,
        symbols,
        findings.workflows[symbols],
        np.maximum(chains.written()[chains.owns], _TRACE),
        np.where(shared, 1.0, findings.confidence[symbols]),
    )
    parts = []
    for source, first in enumerate(np.cumsum(chains.sizes) - chains.sizes):
        matrix = chains.matrix(source)[:-1]
        firsts, seconds = np.nonzero(matrix > _TRACE)
        parts.append((first + firsts, first + seconds, matrix[firsts, seconds]))
    return members, Steps(*map(np.concatenate, zip(*parts, strict=True))), chains.turns


def _with_unsampled(members: Members, counts: Ints, wording: Wording | None) -> Members:
    """The symbols that the sample lacks form one more workflow of each source."""
    missing = np.setdiff1d(np.flatnonzero(counts), members.symbols).astype(np.int32)
    sources, confidence = guess_sources(missing, members.symbols, members.sources, wording)
    return Members(
        np.append(members.sources, sources),
        np.append(members.symbols, missing),
        np.append(members.workflows, np.full(len(missing), -1, np.int32)),
        np.append(members.events, counts[missing]),
        np.append(members.confidence, confidence),
    )
