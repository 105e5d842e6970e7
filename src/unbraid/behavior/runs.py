"""Sessions as sets of short runs of events."""

from __future__ import annotations

import numpy as np

from unbraid.core.arrays import Codes, Ints
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.sequences import Sequences
from unbraid.markov.slots import ROOT, SUFFIX
from unbraid.markov.trie import ContextTrie


class RunSets:
    """Numbers the runs of up to `longest` events, as nodes of its `trie`.

    >>> sets = RunSets(2)
    >>> [sets.trie.spell(node) for node in sets.add(Sequences.of([np.full(9, 7, np.int32)]))[0]]
    [(7,), (7, 7)]
    """

    def __init__(self, longest: int) -> None:
        self.trie = ContextTrie(longest - 1)
        # For each node, the last sequence to hold it, counted from 1 through all that were added.
        self._holders, self._added = np.zeros(1, np.int32), 0

    def add(self, sequences: Sequences) -> Sequences:
        """Each sequence's distinct runs."""
        ends = self.trie.insert(sequences)
        if len(self._holders) < len(self.trie):
            self._holders = np.zeros(2 * len(self.trie), np.int32)
        runs = np.empty(len(ends) * (self.trie.max_order + 1), np.int32)
        offsets = np.zeros(len(sequences) + 1, np.int64)
        _collect(
            self.trie.nodes, ends, sequences.offsets, self._holders, self._added, runs, offsets
        )
        self._added += len(sequences)
        return Sequences(runs[: offsets[-1]], offsets)


@kernel
def _collect(
    nodes: Codes, ends: Codes, bounds: Ints, holders: Codes, added: int, runs: Codes, offsets: Ints
) -> None:
    """A run that the sequence already holds brought its suffixes with it."""
    size = 0
    for row in range(len(bounds) - 1):
        for position in range(bounds[row], bounds[row + 1]):
            node = unsigned(ends[position])
            while node != ROOT and holders[node] != added + row + 1:
                holders[node], runs[size] = added + row + 1, node
                node, size = unsigned(nodes[node, SUFFIX]), size + 1
        offsets[row + 1] = size
