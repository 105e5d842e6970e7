"""Learn the sources of a stream."""

from collections.abc import Iterable

import numpy as np

from unbraid.core.arrays import Ints
from unbraid.core.errors import LimitError, UsageError
from unbraid.core.events import Events, Wording
from unbraid.core.progress import Progress, silent
from unbraid.separation.by_cues import Survey, find_by_cues
from unbraid.separation.by_order import find_by_order, find_if_markov, is_faint
from unbraid.separation.by_paper import fit_by_paper
from unbraid.separation.findings import Findings, model_of
from unbraid.separation.headers import Headers
from unbraid.separation.model import SourceModel
from unbraid.separation.options import SplitOptions as SplitOptions
from unbraid.separation.ranking import ranked_by_labels
from unbraid.separation.sample import Sample, count_symbols, draw_sample
from unbraid.separation.shared_templates import with_shared_templates

# Bare symbols: the events sampled per distinct symbol, and the least and the most in all.
_EVENTS_PER_SYMBOL = 150
_LEAST_EVENTS, _MOST_EVENTS = 50_000, 2_000_000
# When that leaves the answer in doubt, a sample this many times larger is searched.
_SECOND_LOOK = 10
# The commonest symbols are searched, up to this many, and must cover this share of the events.
MAX_SYMBOLS = 20_000
_COVERED = 0.75
# A log's weights were fitted on mixes of about this many events. Its tables are quadratic.
_LOG_EVENTS = 30_000
_LOG_TEMPLATES = 1_500


def fit_sources(
    blocks: Iterable[Events],
    symbol_count: int,
    wording: Wording | None,
    options: SplitOptions,
    *,
    workers: int | None = None,
    progress: Progress = silent,
) -> SourceModel:
    """`blocks` is iterated several times. Its codes are all in `range(symbol_count)`."""
    progress("Finding sources", 0, None)
    counts = count_symbols(blocks, symbol_count, workers)
    distinct = int(np.count_nonzero(counts))
    if not distinct:
        return SourceModel.empty(symbol_count)
    if options.method != "auto":
        model = fit_by_paper(blocks, symbol_count, options, workers)
        return ranked_by_labels(model, blocks, workers)
    if options.sources and options.sources > distinct:
        raise UsageError(
            f"{options.sources:,} sources need as many distinct symbols, and the input has "
            f"{distinct:,}; ask for fewer."
        )
    sample, findings = _search(blocks, counts, wording, options)
    return ranked_by_labels(model_of(findings, sample, counts, wording), blocks, workers)


def _search(
    blocks: Iterable[Events], counts: Ints, wording: Wording | None, options: SplitOptions
) -> tuple[Sample, Findings]:
    """Bare symbols go by their order. So does a log, if it proves to be what the paper assumes."""
    size = _EVENTS_PER_SYMBOL * min(int(np.count_nonzero(counts)), MAX_SYMBOLS)
    sample = draw_sample(blocks, counts, min(max(size, _LEAST_EVENTS), _MOST_EVENTS), options.seed)
    bare = not wording and (not len(sample.clock) or len(sample.symbols) > _LOG_TEMPLATES)
    if bare or len(sample.symbols) == 1:
        _check_coverage(counts)
        sample = sample.commonest(MAX_SYMBOLS)
        findings = find_by_order(sample, options)
        larger = min(_SECOND_LOOK * len(sample), _MOST_EVENTS, int(counts.sum()))
        if larger >= 2 * len(sample) and is_faint(findings, sample):
            sample = draw_sample(blocks, counts, larger, options.seed).commonest(MAX_SYMBOLS)
            findings = find_by_order(sample, options)
        return sample, findings
    if not Headers(wording, sample).differ and (chains := find_if_markov(sample, options)):
        return sample, chains
    sample = draw_sample(blocks, counts, _LOG_EVENTS, options.seed).commonest(_LOG_TEMPLATES)
    survey = Survey.of(sample, wording, options.seed)
    findings = find_by_cues(survey, options.sources)
    if options.overlap is not False:
        findings = with_shared_templates(findings, sample, survey.headers, bool(options.overlap))
    return sample, findings


def _check_coverage(counts: Ints) -> None:
    covered = np.sort(counts)[-MAX_SYMBOLS:].sum() / counts.sum()
    if covered < _COVERED:
        raise LimitError(
            f"The input has {np.count_nonzero(counts):,} distinct symbols, and the commonest "
            f"{MAX_SYMBOLS:,} cover only {covered:.0%} of it; map ids to coarser symbols, or give "
            "the column as a message."
        )
