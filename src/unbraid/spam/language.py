"""How spam and ham are worded: one Markov model of bytes for each."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.model_files import ModelFile
from unbraid.core.sequences import Sequences
from unbraid.markov.context import ContextModel
from unbraid.markov.trie import ContextTrie

# A higher order is no more accurate, and takes three times the memory.
ORDER = 3
# A model with this many runs of bytes goes on counting them, but takes in no new ones.
MAX_RUNS = 500_000
# Until both models hold this many runs, their difference only shows which has read more.
_FEWEST_RUNS = 2000
# A text much shorter than this says little.
_FEW_BYTES = 50
# After so many scores with no learning, working out every probability at once pays off.
_SCORES_IN_A_ROW = 20
_PREFIXES = ("ham_", "spam_")


class Languages:
    def __init__(self) -> None:
        self._models = [ContextModel(ContextTrie(ORDER)) for _ in _PREFIXES]
        self._scores_in_a_row = 0

    def score(self, text: bytes) -> float:
        """The bits per byte that the spam model saves over the ham model."""
        if not text or min(len(model.trie) for model in self._models) < _FEWEST_RUNS:
            return 0.0
        self._scores_in_a_row += 1
        if self._scores_in_a_row == _SCORES_IN_A_ROW:
            for model in self._models:
                model.estimate()
        coded = _coded(text)
        ham, spam = (model.bits(*model.trie.match(coded)).sum() for model in self._models)
        return float(ham - spam) / (len(text) + _FEW_BYTES)

    def learn(self, text: bytes, spam: bool) -> None:
        model, coded = self._models[spam], _coded(text)
        if len(model.trie) < MAX_RUNS:
            model.learn(coded)
        else:
            model.count(model.trie.match(coded)[1])
        self._scores_in_a_row = 0

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        ham, spam = map(ContextModel.to_arrays, self._models, _PREFIXES)
        return ham | spam

    @classmethod
    def from_file(cls, file: ModelFile) -> Languages:
        languages = cls()
        languages._models = [ContextModel.from_file(file, prefix, 256) for prefix in _PREFIXES]
        return languages


def _coded(text: bytes) -> Sequences:
    return Sequences(np.frombuffer(text, np.uint8).astype(np.int32), np.array([0, len(text)]))
