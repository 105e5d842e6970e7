"""The hash table under a trie: from a context and a symbol to the run that they make."""

import numpy as np

from unbraid.core.arrays import Bools, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.core.prefetching import prefetch

ROOT = 0
# The columns of a trie's nodes. A slot begins with the same two.
PARENT, SYMBOL, SUFFIX, DEPTH = range(4)
# The rest of a slot: the node (`ROOT` if the slot is free), and the context that it leads to.
_NODE, NEXT = 2, 3

_MIXERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9)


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
def longest(slots: Codes, nodes: Codes, context: int, symbol: int) -> np.uint64:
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
    slots[slot, NEXT] = nodes[node, SUFFIX] if nodes[node, DEPTH] > max_order else node
    return slot


@kernel
def enter_all(slots: Codes, nodes: Codes, start: int, max_order: int) -> None:
    for node in range(start, len(nodes)):
        _enter(slots, nodes, node, max_order)


@kernel
def insert_runs(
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
        slot = longest(slots, nodes, context, symbol)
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
        ends[position], context = slots[slot, _NODE], slots[slot, NEXT] * goes_on[position]
    return len(codes), context, size


@kernel
def match_runs(
    slots: Codes,
    nodes: Codes,
    max_order: int,
    codes: Codes,
    goes_on: Bools,
    lanes: Ints,
    contexts: Codes,
    ends: Codes,
) -> None:
    """Like `longest` at every position, but several stretches take turns, one probe each.

    While one waits for its slot to arrive from memory, the others work. A lane is its position,
    its end, its context and the slot to probe next.
    """
    active, mask = len(lanes), np.uint64(len(slots) - 1)
    for lane in range(active):
        start, context = len(codes) * lane // active, ROOT
        for past in range(max(start - max_order, 0), start):
            context = slots[longest(slots, nodes, context, codes[past]), NEXT] * goes_on[past]
        lanes[lane, 0], lanes[lane, 1] = start, len(codes) * (lane + 1) // active
        lanes[lane, 2], lanes[lane, 3] = context, _home(slots, context, codes[start])
    while active:
        for lane in range(active):
            at, context, slot = np.uint64(lanes[lane, 0]), lanes[lane, 2], np.uint64(lanes[lane, 3])
            symbol, node = codes[at], slots[slot, _NODE]
            is_pair = (slots[slot, PARENT] == context) & (slots[slot, SYMBOL] == symbol)
            if is_pair | ((node == ROOT) & (context == ROOT)):
                context = slots[slot, NEXT] * goes_on[at]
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
def find_runs(slots: Codes, nodes: Codes, contexts: Codes, symbols: Codes, ends: Codes) -> None:
    for row in range(len(contexts)):
        ends[row] = slots[longest(slots, nodes, contexts[row], symbols[row]), _NODE]
