"""Blocks of pairs as the tables that users get."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import polars as pl

from unbraid.core.arrays import Codes
from unbraid.core.progress import Progress, silent
from unbraid.similarity.pairs import NO_PAIRS, Pairs
from unbraid.similarity.search import Search


def search_tables(
    search: Search,
    names: tuple[str, str],
    rows: Codes | None = None,
    first: int = 0,
    workers: int | None = None,
    progress: Progress = silent,
) -> Iterator[pl.DataFrame]:
    """The `tables` of a search's own blocks, each made by the thread that found its pairs."""
    tabulate = partial(_table, search, names, first)
    return _one_at_least(search.map(tabulate, rows, workers, progress), tabulate)


def tables(
    search: Search, blocks: Iterable[Pairs], names: tuple[str, str], first: int = 0
) -> Iterator[pl.DataFrame]:
    """One table at least, with the two positions under `names`, `distance` and `similarity`.

    Args:
        first: The position of the corpus's item 0.
    """
    tabulate = partial(_table, search, names, first)
    return _one_at_least(map(tabulate, blocks), tabulate)


def _one_at_least(
    made: Iterable[pl.DataFrame], tabulate: partial[pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    is_empty = True
    for table in filter(len, made):
        is_empty = False
        yield table
    if is_empty:
        yield tabulate(NO_PAIRS)


def _table(search: Search, names: tuple[str, str], first: int, pairs: Pairs) -> pl.DataFrame:
    # One allocation, so that more tables are large enough for the system's huge pages.
    left, right, distance, rates = np.empty((4, len(pairs)), np.int64)
    left[:], right[:], distance[:] = pairs.left, pairs.right, pairs.distance
    if first:
        right += first
    similarity = pairs.similarity(search.queries, search.corpus.items, rates.view(np.float64))
    columns = {names[0]: left, names[1]: right, "distance": distance, "similarity": similarity}
    return pl.DataFrame([pl.Series(name, values) for name, values in columns.items()])
