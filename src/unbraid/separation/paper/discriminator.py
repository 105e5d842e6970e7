"""Sections 3.2 and 3.3: the discriminator `#uv - #vu`, and how far it strays by chance.

Under a coin-toss switch, symbols of different sources meet equally often in either order. So a
discriminator far from 0 shows that two symbols have a source in common. One near 0 shows nothing.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from unbraid.core.arrays import Floats
from unbraid.markov.pairs import PairCounts

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def discriminator(counts: PairCounts) -> csr_array[np.int64, tuple[int, int]]:
    """Entry `[u, v]` is `#uv - #vu`."""
    return counts.pairs - counts.pairs.T.tocsr()


def variance(counts: PairCounts) -> Floats:
    """Entry `[u, v]` approximates the discriminator's variance if u and v share no source.

    The runs `uvu` and `vuv` cancel themselves, which lowers it. The paper counts each of these
    covariances twice; the factor is 2, not 4.
    """
    pairs = counts.dense()
    chances = counts.symbols / counts.symbols.sum()
    one_way: Floats = pairs - 2 * chances[:, None] * pairs
    return np.clip(one_way + one_way.T, 0, None)


def chebyshev_bound(variances: Floats, epsilon: float) -> Floats:
    """At most this often does such a discriminator lie further than `epsilon` from 0."""
    return np.clip(variances / epsilon**2, 0, 1)
