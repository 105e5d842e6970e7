"""The prediction suffix tree of Ron, Singer and Tishby (1996), in the slides' adaptive form."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bools, Codes, Floats
from unbraid.core.errors import UsageError
from unbraid.core.model_files import ModelFile
from unbraid.core.sequences import Sequences
from unbraid.markov.slots import DEPTH, PARENT, ROOT, SUFFIX, SYMBOL
from unbraid.markov.trie import ContextTrie


@dataclass(frozen=True, slots=True)
class TreeOptions:
    """The thresholds of the algorithm, with the slides' names for them.

    Attributes:
        memory: alpha, the weight that the past keeps at each update.
        min_frequency: (1 - epsilon1) * epsilon0. A rarer context is no state.
        min_ratio: 1 + 3 * epsilon2. A state makes some symbol this much likelier than its suffix.
        smoothing: The probability spread evenly over the alphabet, so gamma_min times its size.
    """

    memory: float = 0.98
    min_frequency: float = 0.001
    min_ratio: float = 1.05
    smoothing: float = 0.01

    def __post_init__(self) -> None:
        for name in ("memory", "min_frequency", "smoothing"):
            if not 0 < getattr(self, name) < 1:
                raise UsageError(f"{name} must be between 0 and 1, not {getattr(self, name)}.")
        if not self.min_ratio >= 1:
            raise UsageError(f"min_ratio must be 1 or more, not {self.min_ratio}.")


class PredictionTree:
    """Predicts from the longest state that the past ends with. States are nodes of a trie.

    Attributes:
        frequencies: For each node, the share of positions at which its run ends.
        is_state: Which nodes are in the tree. A state's suffix is always a state.
    """

    def __init__(self, trie: ContextTrie, options: TreeOptions) -> None:
        self.trie, self.options = trie, options
        self.frequencies: Floats = np.zeros(len(trie))
        self.is_state: Bools = np.arange(len(trie)) == ROOT
        self._restructure()

    def learn(self, sequences: Sequences) -> PredictionTree:
        """Blend in the frequencies of new data, delete states that became rare, and grow."""
        ends = self.trie.insert(sequences)
        if not len(ends):
            return self
        fresh = np.bincount(ends, minlength=len(self.trie)) / len(ends)
        for level in self._levels():
            np.add.at(fresh, self.trie.nodes[level, SUFFIX], fresh[level])
        added = (0, len(fresh) - len(self.frequencies))
        memory = self.options.memory if self.frequencies[ROOT] else 0.0
        self.frequencies = memory * np.pad(self.frequencies, added) + (1 - memory) * fresh
        self.is_state = np.pad(self.is_state, added)
        self._restructure()
        return self

    def adapt(self, sequences: Sequences) -> None:
        """Learn the sequences one by one, so that the later ones count for more."""
        for sequence in sequences:
            self.learn(Sequences.of([sequence]))

    def predict(self, context: int, symbols: Codes) -> Floats:
        """The probability of each of these symbols after a context's node."""
        return self.probabilities(np.full_like(symbols, self.state_of[context]), symbols)

    def surprise(self, sequences: Sequences) -> Floats:
        """Bits for each event, laid out like `sequences.codes`."""
        contexts, _ = self.trie.match(sequences)
        return -np.log2(self.probabilities(self.state_of[contexts], sequences.codes))

    def probabilities(self, states: Codes, symbols: Codes) -> Floats:
        """The slides' gamma: how likely each state is to emit its symbol."""
        ends = self.trie.find(states, symbols)
        observed = np.where(self.trie.nodes[ends, PARENT] == states, self._conditional[ends], 0)
        return (1 - self.options.smoothing) * observed + self._floor

    def automaton(self) -> tuple[Codes, Codes, Floats, Floats]:
        """The equivalent suffix automaton, whose next state depends on its state and symbol alone.

        That takes every prefix of a state as a state too. Returns the states' nodes; for each
        state and each symbol of `alphabet`, the next state's row and the symbol's probability;
        and the share of time spent in each state.
        """
        kept = self._closed(self.is_state, (SUFFIX, PARENT))
        states = np.flatnonzero(kept).astype(np.int32)
        rows = np.searchsorted(states, self._longest_suffix(kept)).astype(np.int32)
        shape = len(states), len(self.alphabet)
        sources, symbols = np.repeat(states, shape[1]), np.tile(self.alphabet, shape[0])
        targets = rows[self.trie.find(sources, symbols)]
        emissions = self.probabilities(self.state_of[sources], symbols)
        shares = self.frequencies[states]
        np.subtract.at(shares, rows[self.trie.nodes[states[1:], SUFFIX]], shares[1:].copy())
        return states, targets.reshape(shape), emissions.reshape(shape), shares.clip(0)

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        return self.trie.to_arrays(prefix) | {
            f"{prefix}options": np.array(astuple(self.options), np.float64),
            f"{prefix}frequencies": self.frequencies,
            f"{prefix}states": self.is_state,
        }

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str, symbol_count: int) -> PredictionTree:
        options = TreeOptions(*file.array(f"{prefix}options", np.float64, (4,)).tolist())
        tree = cls(ContextTrie.from_file(file, prefix, symbol_count), options)
        shape = (len(tree.trie),)
        tree.frequencies = file.array(f"{prefix}frequencies", np.float64, shape, (0, 2))
        tree.is_state = file.array(f"{prefix}states", np.bool_, shape)
        tree._restructure()
        return tree

    def _restructure(self) -> None:
        """The slides' steps 2 to 4, on all nodes at once."""
        nodes, options = self.trie.nodes, self.options
        parents, suffixes = nodes[1:, PARENT], nodes[1:, SUFFIX]
        followed = np.bincount(parents, self.frequencies[1:], len(nodes))
        conditional = np.append(0.0, self.frequencies[1:] / followed[parents].clip(1e-300))
        self._conditional = conditional
        self.alphabet: Codes = nodes[nodes[:, DEPTH] == 1, SYMBOL]
        self._floor = options.smoothing / (len(self.alphabet) + 1)

        likely = conditional[1:] >= (2 + options.min_ratio) / 3 * self._floor
        telling = likely & (conditional[1:] > options.min_ratio * conditional[suffixes])
        wanted = self.is_state.copy()
        wanted[parents[telling]] = True
        frequent = (self.frequencies >= options.min_frequency) & (followed > 0)
        self.is_state = self._closed(wanted & frequent, (SUFFIX,))
        self.state_of = self._longest_suffix(self.is_state)

    def _levels(self) -> list[NDArray[np.intp]]:
        """The nodes of each depth but the root's, deepest first."""
        depths = self.trie.nodes[:, DEPTH]
        return [np.flatnonzero(depths == depth) for depth in range(self.trie.max_order + 1, 0, -1)]

    def _closed(self, chosen: Bools, links: tuple[int, ...]) -> Bools:
        """The chosen nodes, the root, and all that these links lead to from them."""
        chosen = chosen.copy()
        chosen[ROOT] = True
        for level in self._levels():
            chosen[self.trie.nodes[level[chosen[level]]][:, links]] = True
        return chosen

    def _longest_suffix(self, chosen: Bools) -> Codes:
        """For each node, its longest suffix among the chosen."""
        longest = np.zeros(len(chosen), np.int32)
        for level in reversed(self._levels()):
            longest[level] = np.where(chosen[level], level, longest[self.trie.nodes[level, SUFFIX]])
        return longest
