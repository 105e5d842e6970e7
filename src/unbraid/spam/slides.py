"""The slides' method: a message is as suspect as it is similar to an earlier spam."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.core.arrays import Ints
from unbraid.core.model_files import ModelFile
from unbraid.similarity.collection import Collection
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.methods import Exact
from unbraid.spam.evidence import NEIGHBORS, nearest_texts
from unbraid.spam.features import Features, items_of
from unbraid.spam.memory import Memory
from unbraid.spam.methods import Scores

# Unrelated texts reach a similarity of about 0.25. Anything under this counts as 0.
LEAST_SIMILARITY = 0.5


class NearSpam:
    """Exact search under edit distance, among the excerpts of the spam in memory."""

    sure_score = LEAST_SIMILARITY
    _rows: Ints
    _spam: Collection

    def __init__(self, memory: Memory) -> None:
        self._memory, self._searching = memory, threading.Lock()
        self._gather()

    def score(self, features: Features) -> Scores:
        queries, cutoff = items_of(features.excerpts), Cutoff.of(None, LEAST_SIMILARITY)
        with self._searching:
            best = pl.concat(self._spam.matches(queries, cutoff, Exact(), count=1, workers=1))
        scores, rows = np.zeros(len(features)), np.full(len(features), -1)
        scores[best["query"]], rows[best["query"]] = best["similarity"], self._rows[best["match"]]
        others = nearest_texts(*self._memory.nearest(features, NEIGHBORS))
        return Scores(scores, np.column_stack([rows, others]))

    def settle(self) -> None:
        """A search may build an index, so threads take turns."""

    def learn(self, features: Features, labels: Sequence[bool], rows: Ints) -> None:
        if 0 in rows:  # Let go of the spam that the memory has forgotten.
            self._gather()
        elif any(labels):
            self._rows = np.append(self._rows, rows[np.array(labels)])
            self._spam.add(items_of([*compress(features.excerpts, labels)]))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {}

    def restore(self, file: ModelFile, counts: list[int]) -> None:
        """The memory holds everything."""

    def _gather(self) -> None:
        self._rows = self._memory.spam_rows()
        self._spam = Collection(Corpus(items_of(self._memory.excerpts(self._rows))))
