"""Blocks of pairs as the tables that users get."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from unbraid.similarity.pairs import NO_PAIRS, Pairs
from unbraid.similarity.search import Search


def tables(
    search: Search, blocks: Iterable[Pairs], names: tuple[str, str], first: int = 0
) -> Iterator[pl.DataFrame]:
    """One table at least, with the two positions under `names`, `distance` and `similarity`.

    Args:
        first: The position of the corpus's item 0.
    """

    def table(pairs: Pairs) -> pl.DataFrame:
        columns = {
            names[0]: pairs.left.astype(np.int64),
            names[1]: np.add(pairs.right, first, dtype=np.int64),
            "distance": pairs.distance.astype(np.int64),
            "similarity": pairs.similarity(search.queries, search.corpus.items),
        }
        return pl.DataFrame([pl.Series(name, values) for name, values in columns.items()])

    is_empty = True
    for pairs in filter(len, blocks):
        is_empty = False
        yield table(pairs)
    if is_empty:
        yield table(NO_PAIRS)
