"""The locality-sensitive hash: a Cauchy projection of one random window's q-gram vector.

The projection of a difference of vectors is Cauchy, with their L1 distance as its scale (Datar,
Immorlica, Indyk and Mirrokni, SoCG 2004). Entries of the projection are drawn from the hashes of
the q-grams, so the vector over all possible q-grams never has to exist.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from unbraid.core.arrays import Codes, Floats, Hashes, Ints
from unbraid.core.checks import whole_number
from unbraid.core.errors import UsageError
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.similarity.bits import GOLDEN, stir, wrapped_product
from unbraid.similarity.coding import Coder
from unbraid.similarity.items import Items
from unbraid.similarity.slides.embedding import WindowEmbedding, require_fit

# The Cauchy law is drawn through this many of its quantiles, which spares a tangent per entry.
_QUANTILE_BITS = 14
_PADDING_SYMBOL = -1


class CauchyHash:
    """Independent functions `floor((phi . v + b) / r)`, each on a random window of its own.

    Args:
        embedding: Gives the length, the window and the range of q.
        count: How many functions.
        width: The slides' r; by default the number of q-grams in a window.

    Attributes:
        starts: Where each function's window begins.

    >>> functions = CauchyHash(WindowEmbedding(12), count=200)
    >>> first, near, far = functions(["ACGTTGCAACGT", "ACGTTGCAACGA", "TTTTGGGGCCCC"])
    >>> bool((first == near).mean() > 0.8 > (first == far).mean())
    True
    """

    def __init__(
        self, embedding: WindowEmbedding, count: int, width: float | None = None, seed: int = 0
    ) -> None:
        self.embedding = embedding
        self.width = float(embedding.grams_per_window if width is None else width)
        if not 0 < self.width < math.inf:
            raise UsageError(f"The width of a cell must be above 0, not {width!r}.")
        count = whole_number("The number of hash functions", count, 1)
        random = np.random.default_rng(whole_number("The seed", seed, 0))
        self.starts = random.integers(embedding.windows, size=count)
        self._seeds = random.integers(1 << 62, size=count)
        self._offsets = random.uniform(0, self.width, count)
        self._coder = Coder()

    def __call__(self, strings: Iterable[Any]) -> Ints:
        """A row of hashes for each string. Rows of different calls can be compared."""
        items = self._coder.learn(strings)
        require_fit(items, self.embedding.length)
        return self.of_items(items, np.arange(len(items), dtype=np.int32))

    def of_items(self, items: Items, rows: Codes) -> Ints:
        """Symbols past the embedding's length are ignored."""
        embedding = self.embedding
        sums = np.empty((len(rows), len(self.starts)))
        powers = np.cumprod(np.full(embedding.q2, GOLDEN))[embedding.q1 - 1 :].copy()
        prefixes = np.zeros(embedding.length + 1, np.uint64)
        functions = self.starts, self._seeds, _quantiles()
        shape = embedding.window, embedding.q1
        _project(items.codes, items.offsets, rows, functions, shape, powers, prefixes, sums)
        return np.floor((sums + self._offsets) / self.width).astype(np.int64)

    def collision_probability(self, window_distance: float) -> float:
        """The chance that one function agrees on two windows at this L1 distance."""
        if window_distance == 0:
            return 1.0
        ratio = self.width / window_distance
        return (2 * math.atan(ratio) - math.log1p(ratio**2) / ratio) / math.pi

    def __repr__(self) -> str:
        return f"CauchyHash({self.embedding}, count={len(self.starts)}, width={self.width:g})"


@cache
def _quantiles() -> Floats:
    count = 1 << _QUANTILE_BITS
    return np.tan(np.pi * ((np.arange(count) + 0.5) / count - 0.5))


@kernel
def _project(
    codes: Codes,
    offsets: Ints,
    rows: Codes,
    functions: tuple[Ints, Ints, Floats],
    shape: tuple[int, int],
    powers: Ints,
    prefixes: Hashes,
    sums: Floats,
) -> None:
    """`prefixes` takes the polynomial hash of each prefix; `powers[i]` is for grams of `q1 + i`."""
    starts, seeds, quantiles = functions
    window, shortest_gram = shape
    for row in range(len(rows)):
        start, end = offsets[rows[row]], offsets[rows[row] + 1]
        for place in range(len(prefixes) - 1):
            symbol = codes[start + place] if start + place < end else _PADDING_SYMBOL
            prefixes[place + 1] = unsigned(wrapped_product(prefixes[place], GOLDEN)) + unsigned(
                stir(symbol + 2)
            )
        for function in range(len(starts)):
            total = 0.0
            for extra in range(len(powers)):
                q = shortest_gram + extra
                heads, tails = prefixes[starts[function] :], prefixes[starts[function] + q :]
                for place in range(window - q + 1):
                    gram = signed(tails[place] - heads[place] * unsigned(powers[extra]))
                    draw = stir(gram ^ seeds[function]) >> (64 - _QUANTILE_BITS)
                    total += quantiles[unsigned(draw & (len(quantiles) - 1))]
            sums[row, function] = total
