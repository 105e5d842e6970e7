"""Every short run of symbols in the training data, each under a number.

The context model and the prediction suffix tree both count on this one structure.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.alphabet import UNKNOWN
from unbraid.core.arrays import Bools, Codes, Floats, Ints
from unbraid.core.errors import LimitError, UsageError
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.core.model_files import ModelFile
from unbraid.core.prefetching import prefetch
from unbraid.core.sequences import Sequences
from unbraid.core.workers import chunks

ROOT = 0
MAX_ORDER = 32
MAX_NODES = 1 << 27

# The columns of `ContextTrie.nodes`. A slot of the hash table begins with the same two.
PARENT, SYMBOL, SUFFIX, DEPTH = range(4)
# The rest of a slot: the node (`ROOT` if the slot is free), and the context that it leads to.
_NODE, _NEXT = 2, 3

# Room for nodes: at first, and at most on the strength of an input's length alone.
_FIRST_CAPACITY, _LARGEST_GUESS = 1 << 8, 1 << 16
_INSERTED_AT_ONCE = 1 << 13
# A power of two of lanes would put them all on the same few lines of the cache.
_LANES, _SHORTEST_LANE = 23, 128
_MIXERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9)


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
        self._nodes = np.zeros((1, 4), np.int32)
        self._reserve(_FIRST_CAPACITY)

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
        ends, goes_on, context = (
            np.empty(len(codes), np.int32),
            _goes_on(sequences, 0, len(codes)),
            ROOT,
        )
        while len(self._nodes) < min(len(codes), _LARGEST_GUESS):
            self._grow()
        for part in chunks(len(codes), _INSERTED_AT_ONCE):
            # Matching is quicker than inserting, and fetches the slots that the rest will need.
            position, ends[part] = part.start, self._match(codes[part], goes_on[part])[1]
            while position < part.stop:
                position, context, self._size = _insert(
                    self._slots, self._nodes, self._size, self.max_order,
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
        _find(self._slots, self._nodes, contexts, symbols, ends)
        return ends

    def walk(self, context: int, chances: Floats, draws: Floats) -> Codes:
        """Make up one symbol per draw from [0, 1), going on from a context.

        Each node follows its parent with the probability in `chances`. With what is left over,
        the context's suffix chooses instead; the root's children must leave nothing.
        """
        parents = self.nodes[:, PARENT]
        children = 1 + np.argsort(parents[1:], kind="stable")
        starts = np.searchsorted(parents[children], np.arange(len(self) + 1))
        sums = np.append(0.0, np.cumsum(chances[children]))
        codes = np.empty(len(draws), np.int32)
        _walk(self._slots, self._nodes, children, starts, sums, context, draws, codes)
        return codes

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
        trie._reserve(max(1 << len(nodes).bit_length(), _FIRST_CAPACITY))
        return trie

    def _match(self, codes: Codes, goes_on: Bools) -> tuple[Codes, Codes]:
        contexts, ends = np.zeros((2, len(codes) + 1), np.int32)
        lanes = np.zeros((min(-(-len(codes) // _SHORTEST_LANE), _LANES), 4), np.int64)
        _match(self._slots, self._nodes, self.max_order, codes, goes_on, lanes, contexts, ends)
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
        self._nodes, self._slots = nodes, np.zeros((2 * capacity, 4), np.int32)
        _enter_all(self._slots, self.nodes, self.max_order)


def _goes_on(sequences: Sequences, start: int, stop: int) -> Bools:
    """For each event in a range, whether its sequence has another."""
    first, last = np.searchsorted(sequences.offsets, (start, stop), "right")
    goes_on = np.ones(stop - start, np.bool_)
    goes_on[sequences.offsets[first:last] - start - 1] = False
    return goes_on


@inlined
def _home(slots: Codes, context: int, symbol: int) -> np.uint64:
    """Where the search for a pair begins."""
    mixed = np.uint64(context) * np.uint64(_MIXERS[0]) + np.uint64(symbol) * np.uint64(_MIXERS[1])
    return (mixed >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32)


@inlined
def _slot_of(slots: Codes, context: int, symbol: int) -> np.uint64:
    """The slot that holds this pair, or else the free one where it belongs."""
    slot, mask = _home(slots, context, symbol), np.uint64(len(slots) - 1)
    while slots[slot, _NODE] != ROOT and (
        slots[slot, PARENT] != context or slots[slot, SYMBOL] != symbol
    ):
        slot = (slot + np.uint64(1)) & mask
    return slot


@inlined
def _longest(slots: Codes, nodes: Codes, context: int, symbol: int) -> np.uint64:
    """Shorten the context until it has been followed by the symbol. Else return a free slot."""
    while True:
        slot = _slot_of(slots, context, symbol)
        if slots[slot, _NODE] != ROOT or context == ROOT:
            return slot
        context = nodes[np.uint64(context), SUFFIX]


@inlined
def _enter(slots: Codes, nodes: Codes, node: int, max_order: int) -> np.uint64:
    slot = _slot_of(slots, nodes[node, PARENT], nodes[node, SYMBOL])
    slots[slot, PARENT], slots[slot, SYMBOL] = nodes[node, PARENT], nodes[node, SYMBOL]
    slots[slot, _NODE] = node
    slots[slot, _NEXT] = nodes[node, SUFFIX] if nodes[node, DEPTH] > max_order else node
    return slot


@kernel
def _enter_all(slots: Codes, nodes: Codes, max_order: int) -> None:
    for node in range(1, len(nodes)):
        _enter(slots, nodes, node, max_order)


@kernel
def _insert(
    slots: Codes,
    nodes: Codes,
    size: int,
    max_order: int,
    codes: Codes,
    goes_on: Bools,
    start: int,
    context: int,
    ends: Codes,
) -> tuple[int, int, int]:
    """Go on from `start` until done or out of room. Returns the position, context and size.

    `ends` comes filled with runs that are already known, and one of full length is final.
    """
    for position in range(start, len(codes)):
        known = np.uint64(ends[position])
        if nodes[known, DEPTH] > max_order:
            context = nodes[known, SUFFIX] * goes_on[position]
            continue
        symbol = codes[position]
        slot = _longest(slots, nodes, context, symbol)
        if symbol >= 0 and (slots[slot, _NODE] == ROOT or slots[slot, PARENT] != context):
            suffix = slots[slot, _NODE]
            depth = nodes[context, DEPTH] + 1
            missing = depth - nodes[suffix, DEPTH]
            if size + missing > len(nodes):
                return position, context, size
            # The longest new run is met first but numbered last, after its suffixes.
            for step in range(missing):
                node = size + missing - 1 - step
                nodes[node, PARENT], nodes[node, SYMBOL] = context, symbol
                nodes[node, SUFFIX] = node - 1 if node > size else suffix
                nodes[node, DEPTH] = depth - step
                context = nodes[context, SUFFIX]
            for node in range(size, size + missing):
                slot = _enter(slots, nodes, node, max_order)
            size += missing
        ends[position], context = slots[slot, _NODE], slots[slot, _NEXT] * goes_on[position]
    return len(codes), context, size


@kernel
def _match(
    slots: Codes,
    nodes: Codes,
    max_order: int,
    codes: Codes,
    goes_on: Bools,
    lanes: Ints,
    contexts: Codes,
    ends: Codes,
) -> None:
    """Like `_longest` at every position, but several stretches take turns, one probe each.

    While one waits for its slot to arrive from memory, the others work. A lane is its position,
    its end, its context and the slot to probe next.
    """
    active, mask = len(lanes), np.uint64(len(slots) - 1)
    for lane in range(active):
        start, context = len(codes) * lane // active, ROOT
        for past in range(max(start - max_order, 0), start):
            context = slots[_longest(slots, nodes, context, codes[past]), _NEXT] * goes_on[past]
        lanes[lane, 0], lanes[lane, 1] = start, len(codes) * (lane + 1) // active
        lanes[lane, 2], lanes[lane, 3] = context, _home(slots, context, codes[start])
    while active:
        for lane in range(active):
            at, context, slot = np.uint64(lanes[lane, 0]), lanes[lane, 2], np.uint64(lanes[lane, 3])
            symbol, node = codes[at], slots[slot, _NODE]
            is_pair = (slots[slot, PARENT] == context) & (slots[slot, SYMBOL] == symbol)
            if is_pair | ((node == ROOT) & (context == ROOT)):
                context = slots[slot, _NEXT] * goes_on[at]
                ends[at] = node
                at += np.uint64(1)
                contexts[at], lanes[lane, 0] = context, at
                if at == np.uint64(lanes[lane, 1]):
                    active -= 1
                    for field in range(4):
                        lanes[lane, field] = lanes[active, field]
                    break
                slot = _home(slots, context, codes[at])
            elif node == ROOT:
                context = nodes[np.uint64(context), SUFFIX]
                slot = _home(slots, context, symbol)
            else:
                slot = (slot + np.uint64(1)) & mask
            lanes[lane, 2], lanes[lane, 3] = context, slot
            prefetch(slots, slot * np.uint64(4))
            prefetch(nodes, context * 4)


@kernel
def _find(slots: Codes, nodes: Codes, contexts: Codes, symbols: Codes, ends: Codes) -> None:
    for row in range(len(contexts)):
        ends[row] = slots[_longest(slots, nodes, contexts[row], symbols[row]), _NODE]


@kernel
def _walk(
    slots: Codes,
    nodes: Codes,
    children: Ints,
    starts: Ints,
    sums: Floats,
    context: int,
    draws: Floats,
    codes: Codes,
) -> None:
    for position in range(len(draws)):
        chooser, draw = context, draws[position]
        while True:
            low, high = starts[chooser], starts[chooser + 1]
            own = sums[high] - sums[low]
            if draw < own or chooser == ROOT:
                break
            chooser, draw = nodes[chooser, SUFFIX], (draw - own) / (1 - own)
        draw += sums[low]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if sums[middle] <= draw else (low, middle)
        codes[position] = nodes[children[low], SYMBOL]
        context = slots[_longest(slots, nodes, context, codes[position]), _NEXT]
