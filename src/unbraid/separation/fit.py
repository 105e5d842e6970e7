"""Learn the sources of a stream."""

from collections.abc import Iterable

import numpy as np

from unbraid.core.errors import UsageError
from unbraid.core.events import Events, Wording
from unbraid.core.progress import Progress, silent
from unbraid.separation.by_order import find_by_order
from unbraid.separation.by_paper import fit_by_paper
from unbraid.separation.findings import model_of
from unbraid.separation.model import SourceModel
from unbraid.separation.options import SplitOptions as SplitOptions
from unbraid.separation.sample import count_symbols, draw_sample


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
        return fit_by_paper(blocks, symbol_count, options, workers)
    if options.sources and options.sources > distinct:
        raise UsageError(
            f"{options.sources:,} sources need as many distinct symbols, and the input has "
            f"{distinct:,}; ask for fewer."
        )
    sample = draw_sample(blocks, counts, max(50_000, 150 * distinct), options.seed)
    return model_of(find_by_order(sample, options.sources), sample, counts)
