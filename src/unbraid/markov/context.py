"""A smoothed variable-order Markov model: interpolated Kneser-Ney with estimated discounts."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.model_files import ModelFile
from unbraid.core.sequences import Sequences
from unbraid.core.workers import chunks, ordered_map
from unbraid.markov.sampling import walk
from unbraid.markov.slots import DEPTH, PARENT, ROOT, SUFFIX, SYMBOL
from unbraid.markov.trie import KERNEL_STEPS, ContextTrie

# Counts of 1, of 2, and of 3 or more each have a discount of their own at each depth.
_CLASSES = 3
# Discounts where there is too little to estimate them from, and how many runs that belief is worth.
USUAL_DISCOUNTS = np.array([0.75, 1.25, 1.75])
PRIOR_RUNS = 20

# Events scored at a time: few enough that their nodes stay in the cache.
_CHUNK = 1 << 16
_SMALLEST_ESCAPE = 1e-280


class ContextModel:
    """The probability of each code after up to `max_order` others.

    Every context lends a share of its probability to the next shorter one. The shortest lends
    evenly to the symbols seen and to one more that stands for all the rest, so nothing has
    probability zero. Learning and scoring may alternate freely: each costs time in proportion to
    its own input.

    Args:
        trie: Several models may count on one trie, each its own share of the data.
    """

    def __init__(self, trie: ContextTrie) -> None:
        self.trie = trie
        self._counts = np.zeros(1, np.int64)
        # For each context: the sum of its children's counts, then how many are in each class.
        self._children = np.zeros((1, 1 + _CLASSES), np.int64)
        # For each depth, how many runs have a count of at least 1, 2, ... 5.
        self._tallies = np.zeros((trie.max_order + 2, _CLASSES + 2), np.int64)
        self._escapes, self._weights = np.ones(1), np.ones(1)
        # A node's escape and weight are up to date if its stamp is the model's.
        self._stamps, self._stamp = np.zeros(1, np.int32), 1
        self._estimated = 0

    def learn(self, sequences: Sequences) -> ContextModel:
        return self.count(self.trie.insert(sequences))

    def count(self, ends: Codes) -> ContextModel:
        """Learn events that are already in the trie, given as `ContextTrie.insert` returns them."""
        self._keep_up()
        self._stamp, self._estimated = self._stamp + 1, 0
        for part in chunks(len(ends), KERNEL_STEPS):
            _count(self.trie.nodes, ends[part], self._counts, self._children, self._tallies)
        return self

    def surprise(self, sequences: Sequences, workers: int | None = 1) -> Floats:
        """Bits for each event, laid out like `sequences.codes`."""
        bits = np.empty(len(sequences.codes))

        def score(part: slice) -> None:
            self._price(*self.trie.match(sequences, part), bits[part])

        if len(bits) > _CHUNK:
            self.estimate()
        list(ordered_map(score, chunks(len(bits), _CHUNK), workers if len(bits) > _CHUNK else 1))
        return bits

    def bits(self, contexts: Codes, ends: Codes) -> Floats:
        """The same for events that `ContextTrie.match` has looked up."""
        bits = np.empty(len(ends))
        self._price(contexts, ends, bits)
        return bits

    def predict(self, context: int, symbols: Codes) -> Floats:
        """The probability of each of these symbols after a context's node."""
        contexts = np.full_like(symbols, context)
        return np.exp2(-self.bits(contexts, self.trie.find(contexts, symbols)))

    def likeliest(self, contexts: Codes) -> tuple[Codes, Floats]:
        """A symbol to expect after each context, and its probability.

        It is the best of those that most often followed the context or one of its suffixes.
        """
        self._keep_up()
        runs, favorites = self.trie.nodes[1:], np.zeros(len(self.trie), np.int64)
        ranked = self._counts[1 : len(self.trie)] << 31 | runs[:, SYMBOL]
        np.maximum.at(favorites, runs[:, PARENT], ranked)
        chosen = favorites[self.trie.suffixes(contexts)]
        chosen = np.where(chosen, chosen, favorites[ROOT])  # Nothing has followed some contexts.
        symbols, repeated = (chosen % 2**31).astype(np.int32), np.tile(contexts, len(chosen))
        bits = self.bits(repeated, self.trie.find(repeated, symbols.ravel())).reshape(chosen.shape)
        best = bits.argmin(0), np.arange(len(contexts))
        return symbols[best], np.exp2(-bits[best])

    def sample(self, length: int, seed: int, context: int = ROOT) -> Codes:
        """Draw symbols that have been seen, going on from a context. There must be one at least."""
        self._keep_up()
        chances = np.empty(len(self.trie))
        _kept_by_all(self.trie.nodes, self._counts, self._children, self.discounts, chances)
        seen = (self.trie.nodes[:, DEPTH] == 1) & (self._counts[: len(chances)] > 0)
        chances[seen] += (1 - chances[seen].sum()) / seen.sum()
        return walk(self.trie, context, chances, length, seed)

    @property
    def discounts(self) -> Floats:
        """By depth and by count (0 to 3): Chen and Goodman's estimates, shrunk when unsure."""
        exactly = -np.diff(self._tallies, axis=1)
        classes = np.arange(1, _CLASSES + 1)
        once = exactly[:, :1] / np.maximum(exactly[:, :1] + 2 * exactly[:, 1:2], 1)
        ratios = exactly[:, 1:] / np.maximum(exactly[:, :-1], 1)
        estimates = np.clip(classes - (classes + 1) * once * ratios, 0, classes)
        trust = exactly[:, :-1] / (exactly[:, :-1] + PRIOR_RUNS)
        discounts = np.zeros((len(exactly), 1 + _CLASSES))
        discounts[:, 1:] = trust * estimates + (1 - trust) * USUAL_DISCOUNTS
        return discounts

    def estimate(self) -> ContextModel:
        """Work out every probability now. Until it learns again, threads may then share it."""
        if self._estimated != len(self.trie):
            for part in chunks(len(self.trie), KERNEL_STEPS):
                self._estimate(np.arange(part.start, part.stop, dtype=np.int32))
            self._estimated = len(self.trie)
        return self

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        self._keep_up()
        return self.trie.to_arrays(prefix) | {f"{prefix}counts": self._counts[: len(self.trie)]}

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str, symbol_count: int) -> ContextModel:
        model = cls(ContextTrie.from_file(file, prefix, symbol_count))
        model._keep_up()
        size = len(model.trie)
        counts = file.array(f"{prefix}counts", np.int64, (size,), (0, 1 << 53))[1:]
        parents, depths = model.trie.nodes[1:, PARENT], model.trie.nodes[1:, DEPTH]
        model._counts[1:size] = counts
        model._children[:size, 0] = np.bincount(parents, counts, size)
        for least in range(1, _CLASSES + 3):
            chosen = counts >= least
            model._tallies[:, least - 1] = np.bincount(depths, chosen, len(model._tallies))
            if least <= _CLASSES:
                model._children[:size, least] = np.bincount(parents, chosen, size)
        return model

    def _price(self, contexts: Codes, ends: Codes, bits: Floats) -> None:
        if 4 * len(ends) > len(self.trie):
            self.estimate()
        elif self._estimated != len(self.trie):
            # For a few events it is quicker to estimate only their own nodes.
            self._estimate(np.concatenate([contexts, ends]))
        _multiply(self._escapes, self._weights, contexts, ends, bits)
        np.subtract(0.0, np.log2(bits, out=bits), out=bits)

    def _estimate(self, chosen: Codes) -> None:
        self._keep_up()
        _estimate(
            self.trie.nodes, self._counts, self._children, self.discounts,
            chosen, self._stamps, self._stamp, self._escapes, self._weights,
        )  # fmt: skip

    def _keep_up(self) -> None:
        """Make room for the nodes that the trie has gained."""
        held = len(self._counts)
        if held < len(self.trie):
            size = max(len(self.trie), held * 3 // 2)
            counts, children = np.zeros(size, np.int64), np.zeros((size, 1 + _CLASSES), np.int64)
            counts[:held], children[:held] = self._counts, self._children
            self._counts, self._children = counts, children
            self._escapes, self._weights = np.empty(size), np.empty(size)
            self._stamps = np.zeros(size, np.int32)


@kernel
def _count(nodes: Codes, ends: Codes, counts: Ints, children: Ints, tallies: Ints) -> None:
    """A run's first sighting also counts for its suffix, which so counts its distinct contexts."""
    for end in ends:
        node = unsigned(end)
        while node != ROOT:
            count = counts[node] = counts[node] + 1
            parent = unsigned(nodes[node, PARENT])
            children[parent, 0] += 1
            if count <= _CLASSES + 2:
                tallies[nodes[node, DEPTH], count - 1] += 1
                if count <= _CLASSES:
                    children[parent, count] += 1
            node = unsigned(nodes[node, SUFFIX] if count == 1 else ROOT)


@inlined
def _lent(children: Ints, discounts: Floats, context: int, depth: int) -> float:
    """The share of probability that a context with children passes to its suffix."""
    lent = 0.0
    for least in range(1, _CLASSES + 1):
        lent += children[context, least] * (discounts[depth, least] - discounts[depth, least - 1])
    return float(lent / children[context, 0])


@inlined
def _kept(nodes: Codes, counts: Ints, children: Ints, discounts: Floats, node: int) -> float:
    """The probability that a run's own context gives it."""
    kept = counts[node] - discounts[nodes[node, DEPTH], min(counts[node], _CLASSES)]
    return float(kept / max(children[nodes[node, PARENT], 0], 1))


@kernel
def _estimate(
    nodes: Codes,
    counts: Ints,
    children: Ints,
    discounts: Floats,
    chosen: Codes,
    stamps: Codes,
    stamp: int,
    escapes: Floats,
    weights: Floats,
) -> None:
    """Fill the tables that make an event's probability `escapes[context] * weights[end]`.

    A context's escape is the product of the shares lent from it down to the root. A node's weight
    is its probability over its parent's escape. A chosen node brings its suffixes along, but its
    parent must be up to date by then.
    """
    for wanted in chosen:
        while stamps[unsigned(wanted)] != stamp:
            node, suffix = unsigned(wanted), unsigned(nodes[unsigned(wanted), SUFFIX])
            while node != ROOT and stamps[suffix] != stamp:
                node, suffix = suffix, unsigned(nodes[suffix, SUFFIX])
            depth = nodes[node, DEPTH]
            lent = _lent(children, discounts, node, depth + 1) if children[node, 0] else 1.0
            if node == ROOT:
                escapes[ROOT], weights[ROOT] = lent, 1 / (children[ROOT, 1] + 1)
            else:
                escapes[node] = max(lent * escapes[suffix], _SMALLEST_ESCAPE)
                kept = _kept(nodes, counts, children, discounts, node)
                weights[node] = weights[suffix] + kept / escapes[nodes[node, PARENT]]
            stamps[node] = stamp


@kernel
def _multiply(escapes: Floats, weights: Floats, contexts: Codes, ends: Codes, out: Floats) -> None:
    for row in range(len(ends)):
        out[row] = escapes[unsigned(contexts[row])] * weights[unsigned(ends[row])]


@kernel
def _kept_by_all(
    nodes: Codes, counts: Ints, children: Ints, discounts: Floats, out: Floats
) -> None:
    for node in range(len(nodes)):
        out[node] = _kept(nodes, counts, children, discounts, node)
