"""Sources of bare symbols: the partition with the most evidence, and the verdict on it."""

from dataclasses import replace

import numpy as np

from unbraid.separation.evidence import DECISIVE, Evidence, deeper_memory
from unbraid.separation.findings import Findings, evidence_parts
from unbraid.separation.groups import Group, labels_of
from unbraid.separation.model import Verdict
from unbraid.separation.options import SplitOptions
from unbraid.separation.overlaps import find_overlap
from unbraid.separation.placement import placement_confidence, unity_confidence
from unbraid.separation.sample import Sample
from unbraid.separation.search import Search
from unbraid.separation.seeds import DENSE_SYMBOLS
from unbraid.separation.sharing import Fit, SharingSearch

# A source with less evidence of order than this is memoryless background.
_MEMORYLESS = 3.0
# Up to this many symbols, sources that remember two are searched for even with no sign of them.
_SECOND_ORDER_SYMBOLS = 40
# A faint answer: a symbol with this many events is less sure than this, or the order gains less
# than this many nats an event.
_COMMON, _SURE, _FAINT = 500, 0.99, 0.005
# Steady chains: few symbols are one-offs, counts vary between periods at most this many times
# more than by chance, and neither a second order nor gaps gain this many nats an event.
_ONE_OFFS = 0.1
_PERIODS = 16
_STEADY = 2.5
_CLEAN = 0.002


def find_if_markov(sample: Sample, options: SplitOptions) -> Findings | None:
    """The split by order alone, if the sample proves to be steady chains and nothing more.

    Where that holds, no wording or timing can improve on it. A real log rarely passes.
    """
    one_offs = np.mean(sample.counts <= 3)
    if (
        len(sample.symbols) > DENSE_SYMBOLS
        or one_offs > _ONE_OFFS
        or _unsteadiness(sample) > _STEADY
    ):
        return None
    whole = Group.of(sample, range(len(sample.symbols)))
    if len(sample.clock) and Evidence(sample).rhythm(whole) > _CLEAN * len(sample):
        return None
    findings = find_by_order(sample, options)
    if findings.verdict != "split" or findings.background:
        return None
    decoded, labels = sample.untimed(), findings.sources
    if findings.chains:
        decoded, groups = SharingSearch(decoded).decoded(Fit(findings.chains, 0.0))
        labels = labels_of(decoded, groups)
    return findings if deeper_memory(decoded, labels) < _CLEAN * len(sample) else None


def _unsteadiness(sample: Sample) -> float:
    """The variance of symbols' counts from period to period, over that of independent draws."""
    periods = np.arange(len(sample)) * _PERIODS // len(sample)
    cells = np.bincount(sample.codes * _PERIODS + periods, minlength=_PERIODS * len(sample.counts))
    spread = cells.reshape(-1, _PERIODS).var(axis=1, ddof=1)
    return float(spread.sum() * _PERIODS / len(sample))


def find_by_order(sample: Sample, options: SplitOptions) -> Findings:
    """Times are left aside: under the paper's model they say nothing."""
    sample = sample.untimed()
    whole = Group.of(sample, range(len(sample.symbols)))
    search = Search(Evidence(sample))
    groups = search.best([whole])
    if options.overlap is not False and options.sources != 1:
        fit = find_overlap(search, groups, options.sources, forced=bool(options.overlap))
        if fit:
            decoded, writers = SharingSearch(sample).decoded(fit)
            sources = fit.chains.written().argmax(axis=0).astype(np.int32)
            grounds = _grounds(Evidence(decoded), writers)
            sure = np.ones(len(sources))
            return Findings(sources, 0 * sources, sure, "split", grounds, chains=fit.chains)
    unsplit = len(groups) == 1 and len(whole.symbols) <= _SECOND_ORDER_SYMBOLS
    if unsplit or deeper_memory(sample, labels_of(sample, groups)) > 0:
        search = Search(Evidence(sample, order=2), options.seed)
        groups = search.best(search.polish(groups))
    evidence = search.evidence
    if options.sources:
        return _findings(evidence, search.exactly(options.sources, groups))
    split = evidence.total(groups) >= evidence.score(whole) + DECISIVE
    groups = search.decisive(groups) if split else [whole]
    findings = _findings(evidence, groups)
    return replace(findings, confidence=findings.confidence * unity_confidence(search, groups))


def is_faint(findings: Findings, sample: Sample) -> bool:
    """Whether more events could change the answer: a common symbol is in doubt, or there is next
    to no order and no disjoint split. Sharing can be fitted to so little by chance."""
    if findings.verdict == "split" and not findings.chains:
        return bool(np.any(findings.confidence[sample.counts >= _COMMON] < _SURE))
    whole = Group.of(sample, range(len(sample.symbols)))
    return len(whole.symbols) > 1 and Evidence(sample).terms(whole).order < _FAINT * len(sample)


def _findings(evidence: Evidence, groups: list[Group]) -> Findings:
    labels = labels_of(evidence.sample, groups)
    orders = [evidence.terms(group).order for group in groups]
    if len(groups) == 1:
        verdict: Verdict = "one source" if orders[0] > DECISIVE else "no structure"
        return Findings(labels, labels, np.ones(len(labels)), verdict)
    background = tuple(index for index, order in enumerate(orders) if order < _MEMORYLESS)
    confidence = placement_confidence(evidence, groups)
    return Findings(labels, labels, confidence, "split", _grounds(evidence, groups), background)


def _grounds(evidence: Evidence, groups: list[Group]) -> dict[str, float]:
    """The nats by which each term prefers the split. Switching may explain what one chain would."""
    order = sum(max(evidence.terms(group).order, 0.0) for group in groups)
    switching = sum(max(evidence.terms(group).switching, 0.0) for group in groups)
    return evidence_parts({"order": order, "switching": switching})
