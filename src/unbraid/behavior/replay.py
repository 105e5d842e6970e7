"""Sessions that retrace an earlier one of the same user too closely to be a coincidence."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from unbraid.behavior.bags import Bags
from unbraid.behavior.sessions import Sessions, joined, run_starts, taken
from unbraid.core.arrays import Floats, Ints
from unbraid.core.sequences import Sequences
from unbraid.markov.trie import ContextTrie
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items
from unbraid.similarity.methods import Exact
from unbraid.similarity.search import Search

MIN_SIMILARITY = 0.88
# A session with fewer distinct runs of three events is like another by chance.
LEAST_VARIETY = 15
# One that is near this many earlier ones is a routine.
ROUTINE = 4
NONE = -1


def find_replays(history: Sessions, new: Sessions, workers: int | None) -> tuple[Ints, Floats]:
    """For each new session, the one that it copies or `NONE`, and their similarity.

    Sessions are numbered through `history` and then through `new`.
    """
    originals, similarities = np.full(len(new), NONE), np.full(len(new), np.nan)
    known = {user: (rows, sequences) for user, rows, sequences in history.by_user()}
    for user, rows, sequences in new.by_user():
        old_rows, old = known.get(user, (rows[:0], Sequences.of([])))
        numbers = np.append(old_rows, len(history) + rows)
        for query, original, similarity in _copies(old, sequences, workers):
            originals[rows[query]], similarities[rows[query]] = numbers[original], similarity
    return originals, similarities


def _copies(
    old: Sequences, new: Sequences, workers: int | None
) -> Iterator[tuple[Ints, Ints, Floats]]:
    chosen = np.flatnonzero(_variety(new) >= LEAST_VARIETY)
    if not len(chosen):
        return
    queries, items = (_items(part) for part in (taken(new, chosen), joined([old, new])))
    cutoff = Cutoff.of(min_similarity=MIN_SIMILARITY)
    for pairs in Search(Corpus(items), queries, cutoff, Exact(), most_copies=ROUTINE).blocks(
        None, workers
    ):
        pairs = pairs[pairs.right < len(old) + chosen[pairs.left]]
        pairs = pairs[np.bincount(pairs.left)[pairs.left] < ROUTINE]
        similarity = pairs.similarity(queries, items)
        order = np.lexsort((-similarity, pairs.left))
        best = order[run_starts(pairs.left[order])]
        yield chosen[pairs.left[best]], pairs.right[best].astype(np.int64), similarity[best]


def _variety(sequences: Sequences) -> Ints:
    runs = Sequences(ContextTrie(2).insert(sequences), sequences.offsets)
    return np.diff(Bags.of(runs).offsets) - 2  # The first two runs are shorter.


def _items(sequences: Sequences) -> Items:
    return Items.of_codes(sequences.codes, sequences.offsets)
