"""Group near-equal messages, as the slides do to measure how much mail is bulk."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from unbraid.core.arrays import Ints
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import chunks
from unbraid.similarity.collection import Collection
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.methods import Exact
from unbraid.similarity.search import Search
from unbraid.spam.slides import items_of

MIN_SIMILARITY = 0.8
# A shorter text, such as "Re: thanks", recurs without being bulk.
_SHORTEST = 30
# Messages meet one another only within a batch, so a flood never lists all its pairs.
_BATCH = 1024


def leaders(
    excerpts: Sequence[bytes],
    min_similarity: float = MIN_SIMILARITY,
    workers: int | None = None,
    progress: Progress = silent,
) -> Ints:
    """For each message the earliest leader that it is similar to. One with none is a leader."""
    cutoff, leader_of = Cutoff.of(None, min_similarity), np.arange(len(excerpts))
    known, places = Collection(Corpus(items_of([]))), list[int]()
    long_enough = np.flatnonzero([len(excerpt) >= _SHORTEST for excerpt in excerpts])
    for part in chunks(len(long_enough), _BATCH):
        rows = long_enough[part]
        for table in known.matches(
            items_of([excerpts[r] for r in rows]), cutoff, Exact(), None, workers
        ):
            for query, match in table.select("query", "match").reverse().iter_rows():
                leader_of[rows[query]] = places[match]
        rows = rows[leader_of[rows] == rows]
        items = items_of([excerpts[row] for row in rows])
        for pairs in Search(Corpus(items), items, cutoff, Exact(), later_only=True).blocks(
            None, workers
        ):
            for first, second in zip(
                rows[pairs.left].tolist(), rows[pairs.right].tolist(), strict=True
            ):
                if leader_of[first] == first and leader_of[second] == second:
                    leader_of[second] = first
        rows = rows[leader_of[rows] == rows]
        known.add(items_of([excerpts[row] for row in rows]))
        places += rows.tolist()
        progress("Finding campaigns", part.stop, len(long_enough))
    return leader_of


def campaign_numbers(leader_of: Ints) -> Ints:
    """Number the groups of two or more from 0, largest first; a lone message gets -1.

    >>> campaign_numbers(np.array([0, 1, 0, 3, 3, 3])).tolist()
    [1, -1, 1, 0, 0, 0]
    """
    sizes = np.bincount(leader_of)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where(sizes > 1, ranks, -1)[leader_of]
