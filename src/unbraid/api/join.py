"""All the near pairs within one collection, or between two."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import polars as pl

from unbraid.api.matching import (
    MAX_PAIRS,
    MethodChoice,
    checked_limit,
    choose_method,
    gathered,
    limited,
    too_many,
)
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import worker_count
from unbraid.similarity.coding import Coder
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.recall import Recall, measure_recall
from unbraid.similarity.results import tables
from unbraid.similarity.search import Search


def _announce(recall: Recall) -> None:
    logging.getLogger("unbraid").info("%s", recall)
    if recall.is_poor:
        warnings.warn(f"{recall} The exact search finds them all.", stacklevel=2)


def join(
    left: Iterable[Any],
    right: Iterable[Any] | None = None,
    *,
    max_edits: int | None = None,
    min_similarity: float | None = None,
    ignore_case: bool = False,
    words: bool = False,
    approximate: bool = False,
    method: MethodChoice = "auto",
    on_recall: Callable[[Recall], object] | None = _announce,
    max_pairs: int | None = MAX_PAIRS,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress = silent,
) -> pl.DataFrame:
    """Every pair within the cutoff, as `left`, `right`, `distance` and `similarity`, in that order.

    Args:
        left, right: Texts, bytes or sequences of tokens. A missing item matches nothing. Without
            `right`, each pair within `left` comes once, with `left < right`.
        max_edits, min_similarity: The cutoff; give one. Similarity is `1 - distance / longer`.
        ignore_case: Compare after Unicode case folding.
        words: Compare texts word by word.
        approximate: Much faster on many long items. It can miss pairs, but reports no false one.
        method: `partition`, `counts` or `scan` force one exact strategy; `slides` or a
            `HashSearch` uses the slides' hash.
        on_recall: Gets the recall of an inexact search, measured on a sample. By default it is
            logged, and is a warning if under 99%. None skips the measurement.
        max_pairs: Raise `LimitError` past this many. `join_blocks` holds no result in memory.

    >>> join(["kitten", "sitting", "mitten"], max_edits=1).rows()
    [(0, 2, 1, 0.8333333333333334)]
    """
    return gathered(
        join_blocks(
            left,
            right,
            max_edits=max_edits,
            min_similarity=min_similarity,
            ignore_case=ignore_case,
            words=words,
            approximate=approximate,
            method=method,
            on_recall=on_recall,
            max_pairs=max_pairs,
            seed=seed,
            workers=workers,
            progress=progress,
        )
    )


def join_blocks(
    left: Iterable[Any],
    right: Iterable[Any] | None = None,
    *,
    max_edits: int | None = None,
    min_similarity: float | None = None,
    ignore_case: bool = False,
    words: bool = False,
    approximate: bool = False,
    method: MethodChoice = "auto",
    on_recall: Callable[[Recall], object] | None = _announce,
    max_pairs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress = silent,
) -> Iterator[pl.DataFrame]:
    """The rows of `join` as they are found, in one or more tables of bounded size."""
    cutoff, chosen = Cutoff.of(max_edits, min_similarity), choose_method(method, approximate, seed)
    workers, max_pairs = worker_count(workers), checked_limit(max_pairs)
    coder = Coder(ignore_case, words)
    corpus = Corpus(coder.learn(left if right is None else right))
    queries = corpus.items if right is None else coder.encode(left)
    search = Search(corpus, queries, cutoff, chosen, later_only=right is None)
    if search.has_more_equal_pairs_than(max_pairs):
        raise too_many(max_pairs)
    if on_recall and (recall := measure_recall(search, seed=seed, workers=workers)):
        on_recall(recall)
    blocks = search.blocks(None, workers, progress)
    return limited(tables(search, blocks, ("left", "right")), max_pairs)
