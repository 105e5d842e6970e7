"""All the near pairs within one collection, or between two."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import polars as pl

from unbraid.api.matching.shared import (
    MAX_PAIRS,
    JoinSettings,
    MethodChoice,
    gathered,
    limited,
)
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import worker_count
from unbraid.similarity.coding import as_column
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.recall import Recall
from unbraid.similarity.results import search_tables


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
    cluster: Any = None,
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
        cluster: A Dask client, or a scheduler's address. Each worker gets all the items.

    >>> join(["kitten", "sitting", "mitten"], max_edits=1).rows()
    [(0, 2, 1, 0.8333333333333334)]
    """
    return gathered(join_blocks(**locals()))  # It takes the very same arguments.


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
    cluster: Any = None,
    progress: Progress = silent,
) -> Iterator[pl.DataFrame]:
    """The rows of `join` as they are found, in one or more tables of bounded size.

    >>> pl.concat(join_blocks(["cat", "dog", "cot"], max_edits=1)).select("left", "right").rows()
    [(0, 2)]
    """
    settings = JoinSettings.of(
        Cutoff.of(max_edits, min_similarity),
        max_pairs,
        ignore_case=ignore_case,
        words=words,
        approximate=approximate,
        method=method,
        seed=seed,
    )
    workers = worker_count(workers)
    if cluster is not None:
        from unbraid.api.matching.shards import join_items

        inputs = [as_column(items) for items in (left, right) if items is not None]
        return join_items(inputs, settings, cluster, on_recall, progress)
    search = settings.search(left, right, workers)
    if on_recall and (recall := settings.recall(search, workers)):
        on_recall(recall)
    tables = search_tables(search, ("left", "right"), workers=workers, progress=progress)
    return limited(tables, settings.max_pairs)
