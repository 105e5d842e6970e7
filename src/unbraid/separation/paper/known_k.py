"""Section 4.1: disjoint alphabets, when the number of sources is known."""

from itertools import chain

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.markov.pairs import PairCounts
from unbraid.separation.paper.discriminator import discriminator


def known_k_alphabets(counts: PairCounts, sources: int) -> list[Codes]:
    """Merge symbols by falling `|#uv - #vu|` until `sources` groups remain.

    Ties go to the lower codes.
    """
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.sparse import triu

    symbols = range(len(counts.symbols))
    gaps = triu(abs(discriminator(counts)), format="coo")
    ranked = np.lexsort((gaps.col, gaps.row, -gaps.data))
    # All other pairs tie at 0, and those with the first symbol are enough to finish.
    pairs = chain(zip(gaps.row[ranked], gaps.col[ranked], strict=True), ((0, v) for v in symbols))
    groups = DisjointSet(symbols)
    for u, v in pairs:
        if groups.n_subsets <= sources:
            break
        groups.merge(int(u), int(v))
    return [np.array(sorted(group), np.int32) for group in groups.subsets()]
