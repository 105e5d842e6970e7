"""A model from one of the paper's methods."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.core.errors import LimitError
from unbraid.core.events import Events
from unbraid.markov.pairs import PairCounts, count_pairs
from unbraid.separation.chains import count_chains, member_numbers
from unbraid.separation.evidence import Evidence
from unbraid.separation.findings import Findings, model_of
from unbraid.separation.groups import groups_of
from unbraid.separation.model import MAX_SOURCES, SourceModel
from unbraid.separation.options import SplitOptions
from unbraid.separation.paper.methods import find_alphabets
from unbraid.separation.paper.window import fit_window
from unbraid.separation.placement import placement_confidence
from unbraid.separation.sample import Sample, draw_sample

# The methods count the whole stream. A sample serves only for confidence and transitions.
_SAMPLE = 100_000


def fit_by_paper(
    blocks: Iterable[Events], symbol_count: int, options: SplitOptions, workers: int | None
) -> SourceModel:
    counts = count_pairs(blocks, symbol_count, workers)
    alphabets = find_alphabets(
        options.method, counts, sources=options.sources, epsilon=options.epsilon, seed=options.seed
    )
    if len(alphabets) > MAX_SOURCES:
        raise LimitError(
            f"The method {options.method} leaves {len(alphabets):,} sources, and the limit is "
            f"{MAX_SOURCES:,}; use the default method."
        )
    sample = draw_sample(blocks, counts.symbols, max(_SAMPLE, 100 * symbol_count), options.seed)
    model = model_of(_findings(alphabets, counts, sample, options.radius), sample, counts.symbols)
    if not len(model.shared):
        return model
    ranked = [model.alphabet(source) for source in range(model.source_count)]
    return replace(model, window=fit_window(counts, ranked, options.radius))


def _findings(alphabets: list[Codes], counts: PairCounts, sample: Sample, radius: int) -> Findings:
    owns = np.array([np.isin(sample.symbols, alphabet) for alphabet in alphabets])
    sources = owns.argmax(axis=0).astype(np.int32)
    findings = Findings(sources, sources, np.ones(len(sources)), "one source")
    if len(alphabets) == 1:
        return findings
    findings = replace(findings, verdict="split", evidence={"order": 1.0})
    if owns.sum(axis=0).max() == 1:
        groups = groups_of(sample, sources, np.arange(len(sources)))
        return replace(findings, confidence=placement_confidence(Evidence(sample), groups))
    writers, _ = fit_window(counts, alphabets, radius).decode(sample.symbols[sample.codes])
    chains = count_chains(owns, member_numbers(owns)[writers, sample.codes], sample)
    return replace(findings, workflows=0 * sources, chains=chains)
