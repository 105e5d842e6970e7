"""Sources of bare symbols: the partition with the most evidence, and the verdict on it."""

from unbraid.separation.evidence import Evidence
from unbraid.separation.findings import Findings
from unbraid.separation.groups import Group, labels_of
from unbraid.separation.model import Verdict
from unbraid.separation.placement import placement_confidence
from unbraid.separation.sample import Sample
from unbraid.separation.search import Search

# Nats by which a split must beat one source, and one source plain noise.
DECISIVE = 10.0
# A source with less evidence of order than this is memoryless background.
_MEMORYLESS = 3.0


def find_by_order(sample: Sample, sources: int | None) -> Findings:
    search = Search(Evidence(sample))
    whole = Group.of(sample, range(len(sample.symbols)))
    groups = search.best([whole])
    evidence = search.evidence
    if sources:
        groups = search.exactly(sources, groups)
    elif evidence.total(groups) < evidence.score(whole) + DECISIVE:
        groups = [whole]
    labels = labels_of(sample, groups)
    confidence = placement_confidence(evidence, groups)
    background = [i for i, group in enumerate(groups) if evidence.terms(group).order < _MEMORYLESS]
    if len(groups) == 1:
        verdict: Verdict = (
            "one source" if evidence.terms(whole).order > DECISIVE else "no structure"
        )
        return Findings(labels, labels, confidence, verdict)
    return Findings(labels, labels, confidence, "split", {"order": 1.0}, tuple(background))
