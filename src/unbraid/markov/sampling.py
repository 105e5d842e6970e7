"""Make up symbols by walking a trie at random."""

import numpy as np

from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.kernels import kernel
from unbraid.core.workers import chunks
from unbraid.markov.slots import NEXT, PARENT, ROOT, SUFFIX, SYMBOL, longest
from unbraid.markov.trie import KERNEL_STEPS, ContextTrie


def walk(trie: ContextTrie, context: int, chances: Floats, length: int, seed: int) -> Codes:
    """Go on from a context. Each node follows its parent with the probability in `chances`.

    With what is left over, the context's suffix chooses instead; the root's children must leave
    nothing.
    """
    parents = trie.nodes[:, PARENT]
    children = 1 + np.argsort(parents[1:], kind="stable")
    starts = np.searchsorted(parents[children], np.arange(len(trie) + 1))
    sums = np.append(0.0, np.cumsum(chances[children]))
    codes, random = np.empty(length, np.int32), np.random.default_rng(seed)
    for part in chunks(length, KERNEL_STEPS):
        draws = random.random(part.stop - part.start)
        context = _walk(trie.slots, trie.nodes, children, starts, sums, context, draws, codes[part])
    return codes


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
) -> int:
    """Returns the context that it ends in."""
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
        context = slots[longest(slots, nodes, context, codes[position]), NEXT]
    return context
