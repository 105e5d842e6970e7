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
# The statistic has long tails, so a symbol also needs this many events, and this part of the
# affinity that it has to its own group.
_FEWEST = 30
_COMPARABLE = 0.05
# Unless sharing is forced, each source must write this much with symbols of its own alone.
# Otherwise any source with more memory than a chain would pass for two.
_LEAST_PURE = 0.1
# The most nats that dropping a needless owner wins back; a start that needs more is given up.
_SPARE_OWNER = 5.0
_FAR_BEHIND = 0.02  # Nats an event.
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

    def attempt(sources: int) -> Fit | None:
        seeds = [labels_of(sample, search.exactly(sources, groups))]
        if size <= DENSE_SYMBOLS:
            seeds += [seed.astype(np.int32) for seed in anchored_seeds(sample, sources)]
        fit = sharing.start(seeds, rival=bar - _SPARE_OWNER * size * (sources - 1))
        if fit.evidence + _SPARE_OWNER * (fit.owns.sum() - size) < bar:
            if fit.evidence < bar - _FAR_BEHIND * len(sharing.sample):
                sharing.give_up()  # The misfit is longer memory; more sources will not help.
            return None
        fit = sharing.improve(fit)
        if not count and fit.chains.written().sum(axis=1).min() < 1:
            return None  # One source too many.
        return fit if fit.evidence > bar and (forced or _anchored(fit)) else None

    sources = count or max(len(groups), 2)
    best = attempt(sources)
    if not (count or sharing.spent) and sources > 2 and (not best or _has_weak_source(best)):
        # The shared symbols may have formed a group of their own.
        bar = max(bar, best.evidence if best else bar)
        best = attempt(sources - 1) or best
    while not count and sources < size // 2 and not sharing.spent:
        # Or they may have glued several sources together.
        if best and (len(best.owns) < sources or not _glued(*sharing.decoded(best))):
            break
        bar, sources = max(bar, best.evidence + DECISIVE if best else bar), sources + 1
        if not (more := attempt(sources)):
            break
        best = more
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


def _has_weak_source(fit: Fit) -> bool:
    """Whether some source has so few symbols of its own that it may be an artifact."""
    return bool(fit.owns[:, fit.owns.sum(axis=0) == 1].sum(axis=1).min() < 3)


def _glued(sample: Sample, groups: list[Group]) -> bool:
    """Whether some group depends on more than its last symbol, as two sources in one would."""
    within = (_skip_misfit(Sample.of(sample.codes[group.positions])) for group in groups)
    return any(misfit > _WITHIN for misfit in within)


def _misfits(sample: Sample, groups: list[Group]) -> bool:
    """Whether a symbol depends on another group, or a group on more than its last symbol."""
    pull = affinities(sample, groups)
    homes = np.arange(len(pull)), labels_of(sample, groups)
    pull[(pull < _COMPARABLE * pull[homes][:, None]) | (sample.counts < _FEWEST)[:, None]] = 0
    pull[homes] = 0
    return pull.max() > _ACROSS + math.log(max(pull.size / 100, 1)) or _glued(sample, groups)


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
