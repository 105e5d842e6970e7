"""How spam and ham are worded: one Markov model of bytes for each."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Floats
from unbraid.core.model_files import ModelFile
from unbraid.markov.context import ContextModel
from unbraid.markov.trie import ContextTrie
from unbraid.spam.features import sequences_of

# A higher order is no more accurate, and takes three times the memory.
ORDER = 3
# A model with this many runs of bytes goes on counting them, but takes in no new ones.
MAX_RUNS = 500_000
# Until both models hold this many runs, their difference only shows which has read more.
_FEWEST_RUNS = 2000
# A text much shorter than this says little.
_FEW_BYTES = 50
_PREFIXES = ("ham_", "spam_")


class Languages:
    def __init__(self) -> None:
        self._models = [ContextModel(ContextTrie(ORDER)) for _ in _PREFIXES]

    def score(self, texts: Sequence[bytes]) -> Floats:
        """The bits per byte that the spam model saves over the ham model."""
        if min(len(model.trie) for model in self._models) < _FEWEST_RUNS:
            return np.zeros(len(texts))
        coded = sequences_of(texts)
        ham, spam = (model.surprise(coded) for model in self._models)
        starts, lengths = coded.offsets[:-1], coded.lengths
        saved = np.zeros(len(texts))
        saved[lengths > 0] = np.add.reduceat(ham - spam, starts[lengths > 0])
        return saved / (lengths + _FEW_BYTES)

    def settle(self) -> None:
        """Work out every probability. Until it learns again, threads may then score at once."""
        for model in self._models:
            model.estimate()

    def learn(self, texts: Sequence[bytes], labels: Sequence[bool]) -> None:
        for spam in set(labels):
            model = self._models[spam]
            coded = sequences_of([*compress(texts, (label == spam for label in labels))])
            if len(model.trie) < MAX_RUNS:
                model.learn(coded)
            else:
                model.count(model.trie.match(coded)[1])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        ham, spam = map(ContextModel.to_arrays, self._models, _PREFIXES)
        return ham | spam

    @classmethod
    def from_file(cls, file: ModelFile) -> Languages:
        languages = cls()
        languages._models = [ContextModel.from_file(file, prefix, 256) for prefix in _PREFIXES]
        return languages
