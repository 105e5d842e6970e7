"""Every short run of symbols in the training data, each under a number.

The context model and the prediction suffix tree both count on this one structure.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.alphabet import UNKNOWN
from unbraid.core.arrays import Bools, Codes
from unbraid.core.errors import LimitError, UsageError
from unbraid.core.model_files import ModelFile
from unbraid.core.sequences import Sequences
from unbraid.core.workers import chunks
from unbraid.markov.slots import (
    DEPTH,
    PARENT,
    ROOT,
    SUFFIX,
    SYMBOL,
    enter_all,
    find_runs,
    insert_runs,
    match_runs,
)

MAX_ORDER = 32
MAX_NODES = 1 << 27
# The most that one call of a kernel takes on, so that Ctrl-C is soon heard.
KERNEL_STEPS = 1 << 18

# The most room for nodes that is made on the strength of an input's length alone.
_LARGEST_GUESS = 1 << 16
_INSERTED_AT_ONCE = 1 << 13
# A power of two of lanes would put them all on the same few lines of the cache.
_LANES, _SHORTEST_LANE = 23, 128


class ContextTrie:
    """A node is a run of up to `max_order + 1` symbols; `ROOT` is the empty run.

    A node's parent lacks its newest symbol, and its suffix lacks its oldest. Both have smaller
    numbers than the node, and numbers never change.

    >>> trie = ContextTrie(max_order=1)
    >>> ends = trie.insert(Sequences.of([np.array([7, 8, 7, 8], np.int32)]))
    >>> [trie.spell(node) for node in ends]
    [(7,), (7, 8), (8, 7), (7, 8)]
    """

    def __init__(self, max_order: int) -> None:
        if not isinstance(max_order, int | np.integer) or not 0 <= max_order <= MAX_ORDER:
            raise UsageError(f"max_order must be from 0 to {MAX_ORDER}, not {max_order!r}.")
        self.max_order = int(max_order)
        self._size = 1
        self._nodes, self.slots = np.zeros((1, 4), np.int32), np.zeros((2, 4), np.int32)

    @property
    def nodes(self) -> Codes:
        """One row per node, with the columns `PARENT`, `SYMBOL`, `SUFFIX` and `DEPTH`."""
        return self._nodes[: self._size]

    def __len__(self) -> int:
        return self._size

    def insert(self, sequences: Sequences) -> Codes:
        """Add every run, and return the longest one that ends at each event.

        A negative code is no symbol: it gets `ROOT`, and no run crosses it.
        """
        codes = sequences.codes
        ends, goes_on = np.empty(len(codes), np.int32), _goes_on(sequences, 0, len(codes))
        context, guess = ROOT, min(len(codes) * (self.max_order + 1), _LARGEST_GUESS)
        if len(self._nodes) < guess:
            self._reserve(1 << (guess - 1).bit_length())
        for part in chunks(len(codes), _INSERTED_AT_ONCE):
            # Matching is quicker than inserting, and fetches the slots that the rest will need.
            position, ends[part] = part.start, self._match(codes[part], goes_on[part])[1]
            while position < part.stop:
                position, context, self._size = insert_runs(
                    self.slots, self._nodes, self._size, self.max_order,
                    codes[: part.stop], goes_on, position, context, ends,
                )  # fmt: skip
                if position < part.stop:
                    self._grow()
        return ends

    def match(self, sequences: Sequences, part: slice = slice(None)) -> tuple[Codes, Codes]:
        """For each event in `part`, the longest known run that ends just before it, and with it."""
        start, stop, _ = part.indices(len(sequences.codes))
        lead = min(start, self.max_order)
        goes_on = _goes_on(sequences, start - lead, stop)
        contexts, ends = self._match(sequences.codes[start - lead : stop], goes_on)
        return contexts[lead:], ends[lead:]

    def find(self, contexts: Codes, symbols: Codes) -> Codes:
        """The longest known run that is a suffix of each context followed by its symbol."""
        ends = np.empty(len(contexts), np.int32)
        for part in chunks(len(ends), KERNEL_STEPS):
            find_runs(self.slots, self._nodes, contexts[part], symbols[part], ends[part])
        return ends

    def context_of(self, codes: Codes) -> int:
        """The longest known context that a sequence ends with."""
        probe = np.append(codes[max(len(codes) - self.max_order, 0) :], np.int32(UNKNOWN))
        return int(self.match(Sequences.of([probe]))[0][-1])

    def suffixes(self, ends: Codes) -> Codes:
        """Row `i` holds each of these runs without its `i` oldest symbols; the last is `ROOT`."""
        levels = [ends]
        for _ in range(self.max_order + 1):
            levels.append(self._nodes[levels[-1], SUFFIX])
        return np.stack(levels)

    def spell(self, node: int) -> tuple[int, ...]:
        """A node's symbols, oldest first."""
        symbols = []
        while node != ROOT:
            symbols.append(int(self._nodes[node, SYMBOL]))
            node = self._nodes[node, PARENT]
        return tuple(reversed(symbols))

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        return {f"{prefix}order": np.array([self.max_order]), f"{prefix}nodes": self.nodes}

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str, symbol_count: int) -> ContextTrie:
        trie = cls(file.array(f"{prefix}order", np.int64, (1,), (0, MAX_ORDER))[0])
        nodes = file.array(f"{prefix}nodes", np.int32, (None, 4), (0, MAX_NODES))
        file.require(0 < len(nodes) <= MAX_NODES and not nodes[ROOT].any(), "trie")
        runs, links = nodes[1:], nodes[1:, [PARENT, SUFFIX]]
        file.require((links <= np.arange(len(runs))[:, None]).all(), "trie")
        file.require((nodes[links, DEPTH] + 1 == runs[:, [DEPTH]]).all(), "trie")
        file.require((runs[:, DEPTH] <= trie.max_order + 1).all(), "trie")
        file.require((runs[:, SYMBOL] < symbol_count).all(), "trie")
        trie._nodes, trie._size = nodes, len(nodes)
        trie._reserve(1 << len(nodes).bit_length())
        # Each run is there once, and its suffix is its parent's suffix with the same symbol.
        parents, symbols = runs[:, PARENT].copy(), runs[:, SYMBOL].copy()
        file.require(np.array_equal(trie.find(parents, symbols), np.arange(1, len(nodes))), "trie")
        suffixes = trie.find(nodes[parents, SUFFIX], symbols) * (parents != ROOT)
        file.require(np.array_equal(suffixes, runs[:, SUFFIX]), "trie")
        return trie

    def _match(self, codes: Codes, goes_on: Bools) -> tuple[Codes, Codes]:
        contexts, ends = np.zeros((2, len(codes) + 1), np.int32)
        lanes = np.zeros((min(-(-len(codes) // _SHORTEST_LANE), _LANES), 4), np.int64)
        match_runs(self.slots, self._nodes, self.max_order, codes, goes_on, lanes, contexts, ends)
        return contexts[:-1], ends[:-1]

    def _grow(self) -> None:
        if len(self._nodes) >= MAX_NODES:
            raise LimitError(
                f"A model holds up to {MAX_NODES:,} distinct runs of symbols; lower max_order."
            )
        # Small tables grow faster, since for them copying costs more than memory.
        self._reserve(len(self._nodes) * (4 if len(self._nodes) < 1 << 18 else 2))

    def _reserve(self, capacity: int) -> None:
        """Make room for a power of two of nodes, in a table that is at most half full."""
        nodes = np.empty((capacity, 4), np.int32)
        nodes[: self._size] = self.nodes
        self._nodes, self.slots = nodes, np.zeros((2 * capacity, 4), np.int32)
        for part in chunks(self._size, KERNEL_STEPS):
            enter_all(self.slots, nodes[: part.stop], max(part.start, 1), self.max_order)


def _goes_on(sequences: Sequences, start: int, stop: int) -> Bools:
    """For each event in a range, whether its sequence has another."""
    first, last = np.searchsorted(sequences.offsets, (start, stop), "right")
    goes_on = np.ones(stop - start, np.bool_)
    goes_on[sequences.offsets[first:last] - start - 1] = False
    return goes_on
