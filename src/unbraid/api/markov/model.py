"""The variable-order Markov model, in the user's own symbols."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from unbraid.api.events.sequences import Symbols, alphabet_in, coded
from unbraid.core.alphabet import Alphabet
from unbraid.core.arrays import Floats, Ints
from unbraid.core.errors import UsageError
from unbraid.core.model_files import ModelFile, symbols_to_json
from unbraid.markov.context import ContextModel
from unbraid.markov.trie import ContextTrie


class MarkovModel:
    """How likely each symbol is after the ones before it.

    It blends every context of up to `max_order` symbols by Kneser-Ney smoothing, so a higher
    order costs memory but seldom accuracy. A symbol is any hashable value, and a sequence is a
    list, a string, bytes, an array or a column.

    >>> model = MarkovModel(max_order=2).fit(["abababab"])
    >>> model.surprise(["abz"])[0].round(1).tolist()
    [1.1, 0.8, 3.3]
    >>> list(model.predict("aba"))
    ['b', 'a']
    """

    def __init__(self, max_order: int = 5) -> None:
        self._alphabet, self._engine = Alphabet(), ContextModel(ContextTrie(max_order))

    @property
    def max_order(self) -> int:
        """The longest context."""
        return self._engine.trie.max_order

    @property
    def symbols(self) -> list[Hashable]:
        """Those learned so far, in order of first appearance."""
        return list(self._alphabet)

    def fit(self, sequences: Iterable[Symbols]) -> Self:
        """Learn from a list of sequences, in place of whatever was learned before."""
        fitted = MarkovModel(self.max_order).update(sequences)
        self._alphabet, self._engine = fitted._alphabet, fitted._engine
        return self

    def update(self, sequences: Iterable[Symbols]) -> Self:
        """Learn from more sequences. The result is that of one `fit` on them all."""
        self._engine.learn(coded(sequences, self._alphabet.learn))
        return self

    def surprise(self, sequences: Iterable[Symbols], *, workers: int | None = None) -> list[Floats]:
        """Bits per event, one array per sequence. A symbol never seen costs a finite amount."""
        require_fitted(self._alphabet)
        known = coded(sequences, self._alphabet.encode)
        return per_sequence(self._engine.surprise(known, workers), known.offsets)

    def predict(self, context: Symbols = ()) -> dict[Hashable, float]:
        """Each known symbol's probability of coming next, likeliest first.

        What they leave of 1 is the probability of a symbol never seen.
        """
        require_fitted(self._alphabet)
        node = self._engine.trie.context_of(self._alphabet.encode(context))
        chances = self._engine.predict(node, np.arange(len(self._alphabet), dtype=np.int32))
        order = np.argsort(-chances, kind="stable").tolist()
        return {self._alphabet[code]: float(chances[code]) for code in order}

    def sample(self, length: int, *, context: Symbols = (), seed: int = 0) -> list[Hashable]:
        """Make up `length` symbols that could follow `context`."""
        require_fitted(self._alphabet)
        if length < 0 or seed < 0:
            raise UsageError(f"length and seed must be 0 or more, not {length} and {seed}.")
        node = self._engine.trie.context_of(self._alphabet.encode(context))
        return list(map(self.symbols.__getitem__, self._engine.sample(length, seed, node).tolist()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens, ready to score or to go on learning."""
        fields = {"symbols": symbols_to_json(self._alphabet)}
        ModelFile("markov", fields, self._engine.to_arrays("")).write(Path(path))

    @classmethod
    def from_file(cls, file: ModelFile) -> MarkovModel:
        model = cls()
        model._alphabet = alphabet_in(file)
        model._engine = ContextModel.from_file(file, "", len(model._alphabet))
        file.require(len(model._engine.trie) > 1 or not model._alphabet, "trie")
        return model

    def describe(self) -> dict[str, Any]:
        sizes = {"symbols": len(self._alphabet), "runs": len(self._engine.trie) - 1}
        return {"kind": "markov", "max_order": self.max_order, **sizes}

    def __repr__(self) -> str:
        return f"MarkovModel(max_order={self.max_order}, {len(self._alphabet):,} symbols)"


def require_fitted(alphabet: Alphabet) -> None:
    if not alphabet:
        raise UsageError("This model has learned no symbol yet; call fit first.")


def per_sequence(values: Floats, offsets: Ints) -> list[Floats]:
    return [values[start:end] for start, end in pairwise(offsets.tolist())]
