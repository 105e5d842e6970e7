"""Number a model's sources and workflows from the largest down."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Floats
from unbraid.core.events import Events
from unbraid.separation.model import SourceModel, Steps

# A member that no event was decoded to keeps this many, since a saved one has more than none.
_TRACE = 1e-3


def ranked(model: SourceModel) -> SourceModel:
    """The same model, whose members may come in any order, in the order that it promises."""
    members, steps, window = model.members, model.steps, model.window
    ranks = _ranks(np.bincount(members.sources, members.events))
    sources, by_rank = ranks[members.sources], np.argsort(ranks)
    order = np.lexsort((members.symbols, sources))
    rows = np.argsort(order).astype(np.int32)
    workflows = _number_workflows(sources, members.workflows, members.events)
    if window:
        shares, transitions = window.shares[by_rank], window.transitions[by_rank]
        window = replace(window, shares=shares, transitions=transitions)
    return replace(
        model,
        members=replace(members, sources=sources, workflows=workflows)[order],
        steps=Steps(rows[steps.firsts], rows[steps.seconds], steps.counts),
        turns=model.turns[:, by_rank][:, :, by_rank],
        background=tuple(sorted(int(ranks[source]) for source in model.background)),
        window=window,
    )


def ranked_by_labels(
    model: SourceModel, blocks: Iterable[Events], workers: int | None
) -> SourceModel:
    """The model ranked by the labels it gives, if its shared symbols could change the order."""
    members = model.members
    in_doubt = members.events[np.isin(members.symbols, model.shared)].sum() / members.events.sum()
    if not len(model.shared) or np.min(-np.diff(model.shares)) > in_doubt:
        return model
    keys = members.sources.astype(np.int64) * model.symbol_count + members.symbols
    counts = np.zeros(model.source_count * model.symbol_count)
    for block, labels in zip(blocks, model.label(blocks, workers), strict=True):
        cells = labels.sources.astype(np.int64) * model.symbol_count + block.codes
        counts += np.bincount(cells, minlength=len(counts))
    if np.all(np.diff(counts.reshape(model.source_count, -1).sum(axis=1)) <= 0):
        return model  # Expected counts are the better estimate of the shares.
    return ranked(replace(model, members=replace(members, events=np.maximum(counts[keys], _TRACE))))


def _ranks(sizes: NDArray[np.number]) -> Codes:
    """0 for the largest, 1 for the next, and so on."""
    return np.argsort(np.argsort(-sizes, kind="stable")).astype(np.int32)


def _number_workflows(sources: Codes, workflows: Codes, events: Floats) -> Codes:
    numbers = np.empty_like(workflows)
    for source in np.unique(sources):
        rows = np.flatnonzero(sources == source)
        distinct = np.unique(workflows[rows], return_inverse=True)[1]
        numbers[rows] = _ranks(np.bincount(distinct, events[rows]))[distinct]
    return numbers
