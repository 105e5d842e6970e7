"""Sections 3.4 and 4.2: the attraction graph, whose connected parts are the alphabets."""

from __future__ import annotations

from math import comb
from statistics import NormalDist
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from unbraid.core.arrays import Bools, Codes
from unbraid.markov.pairs import PairCounts
from unbraid.separation.paper.discriminator import discriminator

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Graph: TypeAlias = "csr_array[np.bool_, tuple[int, int]]"

# The false edges to expect in a whole graph. One is enough to join two sources, but a stricter
# test needs more events before the true edges show.
_FALSE_EDGES = 0.05
_LOOSEST_TEST = 0.05


def attraction_graph(
    counts: PairCounts, epsilon: float | None = None, false_edges: float = _FALSE_EDGES
) -> Graph:
    """Join u and v when `|#uv - #vu| > epsilon`.

    The paper leaves `epsilon` open. Without one, each pair gets its own from a two-sided z test,
    Bonferroni-corrected over all pairs. `#uv + #vu` serves as the variance, erring high.
    """
    size = len(counts.symbols)
    gaps = abs(discriminator(counts))
    if epsilon is not None:
        return gaps > epsilon
    level = min(_LOOSEST_TEST, false_edges / max(1, comb(size, 2)))
    z = -NormalDist().inv_cdf(level / 2)
    return gaps > z * (counts.pairs + counts.pairs.T).sqrt()


def connected_alphabets(graph: Graph | Bools) -> list[Codes]:
    from scipy.sparse.csgraph import connected_components

    _, parts = connected_components(graph.astype(np.int8), directed=False)
    by_part = parts.argsort(kind="stable").astype(np.int32)
    return np.split(by_part, np.bincount(parts).cumsum()[:-1])


def attraction_alphabets(counts: PairCounts, epsilon: float | None = None) -> list[Codes]:
    """Disjoint alphabets, however many there are. A symbol with no edge stays alone."""
    return connected_alphabets(attraction_graph(counts, epsilon))
