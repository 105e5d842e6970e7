"""Group near-equal messages, as the slides do to measure how much mail is bulk."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from unbraid.core.arrays import Ints
from unbraid.core.workers import worker_count
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.documents import minhash
from unbraid.similarity.documents.leaders import lead
from unbraid.similarity.methods import Exact
from unbraid.spam.features import items_of
from unbraid.spam.message import EXCERPT_BYTES

MIN_SIMILARITY = 0.85
# A shorter text, such as "Re: thanks", recurs without being bulk.
_SHORTEST = 30
# Exact grouping is quadratic. Past this many messages, MinHash first sets the lone ones aside.
MOST_EXACT = 40_000


def leaders(
    excerpts: Sequence[bytes], min_similarity: float = MIN_SIMILARITY, workers: int | None = None
) -> Ints:
    """For each message the earliest leader that it is similar to. One with none is a leader."""
    cutoff, leader_of = Cutoff.of(None, min_similarity), np.arange(len(excerpts))
    rows = np.flatnonzero([len(excerpt) >= _SHORTEST for excerpt in excerpts])
    if len(rows) > MOST_EXACT and (scheme := minhash.Scheme.of(cutoff, EXCERPT_BYTES, seed=0)):
        items = items_of([excerpts[row] for row in rows.tolist()])
        roots = minhash.link(minhash.sign(items, scheme), range(minhash.ORDERINGS), scheme)
        is_short = cutoff.shortest_match(items.lengths) < minhash.SHORTEST
        rows = rows[(np.bincount(roots)[roots] > 1) | is_short]
    if len(rows):
        items = items_of([excerpts[row] for row in rows.tolist()])
        pairs = lead(items, cutoff, Exact(), worker_count(workers))
        leader_of[rows[pairs.right]] = rows[pairs.left]
    return leader_of


def campaign_numbers(leader_of: Ints) -> Ints:
    """Number the groups of two or more from 0, largest first; a lone message gets -1.

    >>> campaign_numbers(np.array([0, 1, 0, 3, 3, 3])).tolist()
    [1, -1, 1, 0, 0, 0]
    """
    sizes = np.bincount(leader_of)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where(sizes > 1, ranks, -1)[leader_of]
