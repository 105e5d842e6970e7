"""Decide whether bare symbols are shared, and by how many sources."""

import math

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.separation.anchors import anchored_seeds
from unbraid.separation.chains import MAX_STEPS
from unbraid.separation.evidence import DECISIVE, deeper_memory
from unbraid.separation.groups import Group, labels_of
from unbraid.separation.neighbors import affinities
from unbraid.separation.sample import Sample
from unbraid.separation.search import Search
from unbraid.separation.seeds import DENSE_SYMBOLS
from unbraid.separation.sharing import Fit, SharingSearch

# The misfit, as z, at which EM is worth its time. A false alarm costs nothing else.
_ACROSS = 4.5
_WITHIN = 3.0
# Unless sharing is forced, each source must write this much with symbols of its own alone.
# Otherwise any source with more memory than a chain would pass for two.
_LEAST_PURE = 0.1
# EM runs on this many events per symbol at most, and this many in any case.
_EVENTS_PER_SYMBOL = 300
_LEAST_EVENTS = 24_000


def find_overlap(
    search: Search, groups: list[Group], count: int | None, forced: bool
) -> Fit | None:
    """Overlapping sources, if they beat the disjoint `groups` decisively or are `forced`."""
    sample = search.sample
    size = len(sample.symbols)
    if size < 2 or size**2 > MAX_STEPS or not (forced or _misfits(sample, groups)):
        return None
    sharing = SharingSearch(sample.thinned(max(_LEAST_EVENTS, _EVENTS_PER_SYMBOL * size)))
    labels = labels_of(sample, groups)
    bar = -math.inf if forced else _bar(sharing, labels)
    best: Fit | None = None
    # Shared symbols may have formed a group of their own, or glued several sources together.
    for sources in [count] if count else range(max(len(groups) - 1, 2), size // 2 + 2):
        seeds = [labels_of(sample, search.exactly(sources, groups))]
        if size <= DENSE_SYMBOLS:
            seeds += [seed.astype(np.int32) for seed in anchored_seeds(sample, sources)]
        fit = sharing.improve(sharing.start(seeds))
        if (forced or _anchored(fit)) and fit.evidence > bar:
            best, bar = fit, fit.evidence + DECISIVE
        elif sources >= len(groups) + (best is None) or sharing.spent:
            break
    if best is None or best.owns.sum() == size:
        return None
    return SharingSearch(sample).refit(best, best.owns, iterations=3)


def _bar(sharing: SharingSearch, labels: Codes) -> float:
    """What sharing has to beat: the disjoint sources, with second-order memory where it helps."""
    return sharing.disjoint(labels).evidence + deeper_memory(sharing.sample, labels) + DECISIVE


def _anchored(fit: Fit) -> bool:
    written = fit.chains.written()
    pure = written[:, fit.owns.sum(axis=0) == 1]
    return bool(np.all(pure.sum(axis=1) >= _LEAST_PURE * written.sum(axis=1)))


def _misfits(sample: Sample, groups: list[Group]) -> bool:
    """Whether a symbol depends on another group, or a group on more than its last symbol."""
    pull = affinities(sample, groups)
    pull[np.arange(len(pull)), labels_of(sample, groups)] = 0
    if pull.max() > _ACROSS + math.log(max(pull.size / 100, 1)):
        return True
    within = (_skip_misfit(Sample.of(sample.codes[group.positions])) for group in groups)
    return any(misfit > _WITHIN for misfit in within)


def _skip_misfit(source: Sample) -> float:
    """Pearson's statistic, as z, for pairs two steps apart against what a chain predicts."""
    size, codes = len(source.symbols), source.codes.astype(np.int64)
    if not 2 < size <= DENSE_SYMBOLS:
        return 0.0
    first, second, skips = (
        np.bincount(left * size + right, minlength=size**2).reshape(size, size)
        for left, right in (
            (codes[:-2], codes[1:-1]),
            (codes[1:-1], codes[2:]),
            (codes[:-2], codes[2:]),
        )
    )
    expected = first @ (second / np.maximum(second.sum(axis=1, keepdims=True), 1))
    cells = expected > 1
    freedom = max(int(cells.sum()) - 2 * size + 1, 1)
    statistic = ((skips - expected)[cells] ** 2 / expected[cells]).sum()
    return float(statistic - freedom) / math.sqrt(2 * freedom)
