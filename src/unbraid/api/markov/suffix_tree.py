"""The slides' prediction suffix tree, in the user's own symbols."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from unbraid.api.events.sequences import Symbols, alphabet_in, coded
from unbraid.api.markov.model import per_sequence, require_fitted
from unbraid.core.alphabet import Alphabet
from unbraid.core.arrays import Codes, Floats
from unbraid.core.model_files import ModelFile, symbols_to_json
from unbraid.markov.tree import PredictionTree, TreeOptions
from unbraid.markov.trie import ContextTrie

_SHOWN_PER_STATE = 3
_USUAL = TreeOptions()

Run = tuple[Hashable, ...]


@dataclass(frozen=True, repr=False, eq=False)
class SuffixAutomaton:
    """A probabilistic suffix automaton. Rows follow `states` and columns follow `symbols`.

    Attributes:
        states: Each one's label, oldest symbol first. State 0 has the empty label.
        transitions: The row of the state that each symbol leads to.
        emissions: Each symbol's probability. What a row leaves of 1 is for symbols never seen.
        initial: The share of the training data spent in each state.
    """

    states: list[Run]
    symbols: list[Hashable]
    transitions: Codes
    emissions: Floats
    initial: Floats

    def __repr__(self) -> str:
        return f"SuffixAutomaton({len(self.states):,} states, {len(self.symbols):,} symbols)"

    def __str__(self) -> str:
        """Each state with its likeliest symbols, and the states that they lead to."""
        lines = []
        for row, state in enumerate(self.states):
            moves = (
                f"{self.symbols[at]!r} {self.emissions[row, at]:.0%} -> {self.transitions[row, at]}"
                for at in _likeliest(self.emissions[row])
            )
            lines.append(f"{row} {_label(state)}: {', '.join(moves)}")
        return "\n".join(lines)


class SuffixTree:
    """A Markov model that keeps only the contexts that matter, and forgets as it learns.

    >>> print(SuffixTree(max_order=2).fit(["aab" * 100]))
    () 100.0%: 'a' 66%, 'b' 33%
      ('a') 66.7%: 'a' 50%, 'b' 50%
        ('a' 'a') 33.3%: 'b' 99%
        ('b' 'a') 33.0%: 'a' 99%
      ('b') 33.3%: 'a' 99%

    Args:
        max_order: The longest context.
        memory: The weight that the past keeps at each `update`.
        min_frequency: A context rarer than this is dropped.
        min_ratio: A context is added if it makes a symbol this much likelier than its suffix does.
        smoothing: The probability that is spread evenly over the alphabet.
    """

    def __init__(
        self,
        max_order: int = 3,
        *,
        memory: float = _USUAL.memory,
        min_frequency: float = _USUAL.min_frequency,
        min_ratio: float = _USUAL.min_ratio,
        smoothing: float = _USUAL.smoothing,
    ) -> None:
        options = TreeOptions(memory, min_frequency, min_ratio, smoothing)
        self._alphabet, self._engine = Alphabet(), PredictionTree(ContextTrie(max_order), options)

    @classmethod
    def of(cls, engine: PredictionTree, alphabet: Alphabet) -> SuffixTree:
        """Name the codes of an engine's tree."""
        tree = cls()
        tree._engine, tree._alphabet = engine, alphabet
        return tree

    @property
    def states(self) -> dict[Run, float]:
        """Each context in the tree, oldest symbol first, with its frequency."""
        nodes = np.flatnonzero(self._engine.is_state).tolist()
        return {self._run(node): float(self._engine.frequencies[node]) for node in nodes}

    def fit(self, sequences: Iterable[Symbols]) -> Self:
        """Learn from a list of sequences, all with the same weight, in place of the past."""
        alphabet, old = Alphabet(), self._engine
        known = coded(sequences, alphabet.learn)
        self._engine = PredictionTree(ContextTrie(old.trie.max_order), old.options).learn(known)
        self._alphabet = alphabet
        return self

    def update(self, sequences: Iterable[Symbols]) -> Self:
        """For each sequence in turn: blend in its frequencies, prune, and grow."""
        self._engine.adapt(coded(sequences, self._alphabet.learn))
        return self

    def surprise(self, sequences: Iterable[Symbols]) -> list[Floats]:
        """Bits per event, one array per sequence."""
        require_fitted(self._alphabet)
        known = coded(sequences, self._alphabet.encode)
        return per_sequence(self._engine.surprise(known), known.offsets)

    def automaton(self) -> SuffixAutomaton:
        """The same predictions from a machine that takes one step per symbol."""
        nodes, *tables = self._engine.automaton()
        symbols = [self._alphabet[code] for code in self._engine.alphabet.tolist()]
        return SuffixAutomaton(list(map(self._run, nodes)), symbols, *tables)  # type: ignore[arg-type]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens, ready to score or to go on learning."""
        fields = {"symbols": symbols_to_json(self._alphabet)}
        ModelFile("suffix-tree", fields, self._engine.to_arrays("")).write(Path(path))

    @classmethod
    def from_file(cls, file: ModelFile) -> SuffixTree:
        alphabet = alphabet_in(file)
        return cls.of(PredictionTree.from_file(file, "", len(alphabet)), alphabet)

    def describe(self) -> dict[str, Any]:
        engine = self._engine
        facts = {"kind": "suffix-tree", "max_order": engine.trie.max_order}
        return facts | asdict(engine.options) | {"states": int(engine.is_state.sum())}

    def __repr__(self) -> str:
        return f"SuffixTree({self._engine.is_state.sum():,} states)"

    def __str__(self) -> str:
        """A line per state, under its suffix: its frequency, then its likeliest next symbols."""
        engine, lines = self._engine, []
        nodes = np.flatnonzero(engine.is_state).tolist()
        for node in sorted(nodes, key=lambda node: engine.trie.spell(node)[::-1]):
            chances = engine.predict(node, engine.alphabet)
            nexts = ", ".join(
                f"{self._alphabet[engine.alphabet[at]]!r} {chances[at]:.0%}"
                for at in _likeliest(chances)
            )
            run = self._run(node)
            lines.append(f"{'  ' * len(run)}{_label(run)} {engine.frequencies[node]:.1%}: {nexts}")
        return "\n".join(lines)

    def _run(self, node: int) -> Run:
        return tuple(self._alphabet[code] for code in self._engine.trie.spell(node))


def _label(run: Sequence[Hashable]) -> str:
    return f"({' '.join(map(repr, run))})"


def _likeliest(chances: Floats) -> list[int]:
    order = np.argsort(-chances.round(9), kind="stable")[:_SHOWN_PER_STATE].tolist()
    return [at for at in order if chances[at] >= 0.01]
