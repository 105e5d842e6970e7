"""Items that can grow, and be searched at any time.

Added items form a corpus of their own, which merges with the one before it once they are of
comparable size. So each item is indexed again only a logarithmic number of times.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator

import polars as pl

from unbraid.core.progress import Progress, silent
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items
from unbraid.similarity.methods import Method
from unbraid.similarity.nearest import nearest
from unbraid.similarity.results import search_tables, tables
from unbraid.similarity.search import Search

# A part stays on its own while it is this many times the size of all that came after it.
_SIZE_RATIO = 8
_NAMES = "query", "match"


class Collection:
    def __init__(self, corpus: Corpus) -> None:
        self._parts = [corpus]
        self._pending: list[Items] = []
        self._length = len(corpus.items)
        self._lock = threading.Lock()

    def add(self, items: Items) -> None:
        with self._lock:
            self._pending.append(items)
            self._length += len(items)

    def whole(self, workers: int | None = 1) -> Corpus:
        """All the items as one corpus."""
        return self._settled(True, workers)[0]

    def matches(
        self,
        queries: Items,
        cutoff: Cutoff,
        method: Method,
        count: int | None = None,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> Iterator[pl.DataFrame]:
        """Tables of `query`, `match`, `distance` and `similarity`, by query; one at least.

        Args:
            count: Keep only each query's so many best matches, best first.
        """
        # Many queries repay a merge, and an inexact answer must not depend on the order of adding.
        merge_all = len(queries) * _SIZE_RATIO > len(self) or not method.is_exact
        parts = self._settled(merge_all, workers)
        streams, first = [], 0
        for part in parts:
            search = Search(part, queries, cutoff, method)
            if count is None:
                streams.append(search_tables(search, _NAMES, None, first, workers, progress))
            else:
                blocks = nearest(search, count, workers, progress)
                streams.append(tables(search, blocks, _NAMES, first))
            first += len(part.items)
        if len(streams) == 1:
            yield from streams[0]
            return
        merged = pl.concat([table for stream in streams for table in stream])
        if count is None:
            yield merged.sort("query", "match")
        else:
            badness = -pl.col("similarity") if cutoff.is_relative else pl.col("distance")
            ranks = pl.int_range(pl.len()).over("query")
            yield merged.sort("query", badness, "match").filter(ranks < count)

    def __len__(self) -> int:
        return self._length

    def _settled(self, merge_all: bool, workers: int | None) -> list[Corpus]:
        with self._lock:
            kept, merging = list(self._parts), list(self._pending)
            if merging or (merge_all and len(kept) > 1):
                size = sum(map(len, merging))
                while kept and (merge_all or len(kept[-1].items) < _SIZE_RATIO * size):
                    merging.insert(0, kept.pop().items)
                    size += len(merging[0])
                merged = Corpus(Items.join(merging), workers=workers)
                self._parts, self._pending = [*kept, merged], []
            return self._parts
