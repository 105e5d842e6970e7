"""The slides' method: a message is as suspect as it is similar to an earlier spam."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Ints, offsets_of
from unbraid.core.model_files import ModelFile
from unbraid.similarity.collection import Collection
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items
from unbraid.similarity.methods import Exact
from unbraid.spam.features import Features
from unbraid.spam.memory import MAX_REMEMBERED, Memory

# Unrelated texts reach a similarity of about 0.25. Anything under this counts as 0.
LEAST_SIMILARITY = 0.5


class NearSpam:
    """Exact search under edit distance, among the excerpts of the spam in memory."""

    sure_score = LEAST_SIMILARITY

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._gather()

    def score(self, features: Features) -> tuple[float, Ints]:
        query, cutoff = items_of([features.views.excerpt]), Cutoff.of(None, LEAST_SIMILARITY)
        best = next(self._spam.matches(query, cutoff, Exact(), count=1, workers=1))
        rows = np.array([self._rows[match] for match in best["match"]], np.int64)
        return float(best["similarity"].sum()), rows

    def learn(self, features: Features, spam: bool, earlier: int) -> None:
        row = (self._memory.learned - 1) % MAX_REMEMBERED
        if row == 0:  # Let go of the spam that the memory has forgotten.
            self._gather()
        elif spam:
            self._rows.append(row)
            self._spam.add(items_of([features.views.excerpt]))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {}

    def restore(self, file: ModelFile) -> None:
        """The memory holds everything."""

    def _gather(self) -> None:
        self._rows: list[int] = self._memory.spam_rows().tolist()
        self._spam = Collection(Corpus(items_of([*map(self._memory.excerpt, self._rows)])))


def items_of(excerpts: Sequence[bytes]) -> Items:
    """An empty excerpt matches nothing."""
    lengths = np.array([*map(len, excerpts)], np.int64)
    codes = np.frombuffer(b"".join(excerpts), np.uint8).astype(np.int32)
    return Items.of_codes(codes, offsets_of(lengths), lengths > 0)
