"""Section 5: alphabets that share symbols.

In the attraction graph an alphabet is a clique. A pure symbol, one with a single source, has
only that clique around it; a shared one touches several. So the pairs whose neighbors come
closest to a clique mark out the sources. Each source needs two pure symbols to be found.
"""

import numpy as np

from unbraid.core.arrays import Bools, Codes, Ints
from unbraid.core.workers import chunks
from unbraid.markov.pairs import PairCounts
from unbraid.separation.paper.attraction import attraction_graph

# The grouping costs take time in edges times symbols squared.
MAX_SYMBOLS = 1000

# Here a missing edge does as much harm as a false one, so the test is looser than in 4.2.
_FALSE_EDGES = 3.0
_PAIRS_PER_PRODUCT = 4096


def overlap_alphabets(
    counts: PairCounts, sources: int | None = None, epsilon: float | None = None
) -> list[Codes]:
    """Alphabets that may overlap: at most `sources` of them, if that is given."""
    pairs = counts.dense(MAX_SYMBOLS)
    graph = attraction_graph(counts, epsilon, _FALSE_EDGES).toarray()
    pure = pure_sets(graph, sources)
    if not len(pure):
        return [np.arange(len(graph), dtype=np.int32)]
    # Steps 5 and 6. No edge joins two pure sets, so this places only unclassified symbols.
    members = pure | (pure @ graph)
    # The paper drops a symbol with no edge to a pure set. Here it joins the one nearest to it.
    z_scores = np.abs(pairs - pairs.T) / np.sqrt(np.maximum(1, pairs + pairs.T))
    nearest = np.argmax([z_scores[pure_set].max(axis=0) for pure_set in pure], axis=0)
    strays = np.flatnonzero(~members.any(axis=0))
    members[nearest[strays], strays] = True
    return [np.flatnonzero(alphabet).astype(np.int32) for alphabet in members]


def grouping_costs(graph: Bools, firsts: Ints, seconds: Ints) -> tuple[Ints, Ints]:
    """Step 2: for each pair, the edges missing among its neighbors, and how many neighbors."""
    edges = graph.astype(np.float32)
    sizes, ends = np.empty((2, len(firsts)), np.int64)
    for part in chunks(len(firsts), _PAIRS_PER_PRODUCT):
        neighbors = graph[firsts[part]] | graph[seconds[part]]
        sizes[part] = neighbors.sum(axis=1)
        ends[part] = (neighbors @ edges * neighbors).sum(axis=1)
    return (sizes * (sizes - 1) - ends) // 2, sizes


def pure_sets(graph: Bools, sources: int | None = None) -> Bools:
    """Steps 3 and 4: one row per source, marking its pure symbols.

    The paper has no rule for ties or for stopping. Here only pairs with an edge are tried, since
    two symbols with no edge at all would cost nothing; ties go to the pair with more neighbors;
    and the search ends at `sources` sets, or when no pair is left.
    """
    firsts, seconds = np.nonzero(np.triu(graph))
    costs, sizes = grouping_costs(graph, firsts, seconds)
    ranked = np.lexsort((-sizes, costs))
    unlabeled = np.ones(len(graph), np.bool_)
    found: list[Bools] = []
    for u, v in zip(firsts[ranked], seconds[ranked], strict=True):
        if len(found) == sources:
            break
        if unlabeled[u] and unlabeled[v]:
            neighbors = graph[u] | graph[v]
            found.append(neighbors & unlabeled & ~graph[:, ~neighbors].any(axis=1))
            unlabeled &= ~neighbors
    return np.array(found, np.bool_).reshape(len(found), len(graph))
