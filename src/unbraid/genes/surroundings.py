"""Sum a table of weights, by offset and triple, over the bases around many sites."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bytes, Floats, Ints
from unbraid.core.kernels import kernel, unsigned
from unbraid.genes.dna import Words

# The last triple is any with an unknown base.
TRIPLES = 65
_KNOWN = TRIPLES - 1


@dataclass(frozen=True, slots=True)
class Surroundings:
    """Sites as training meets them again and again. Outside the core the offsets of a band share
    their weights, and unknown bases have none, so each band's triples are counted once.

    Attributes:
        core: The core's rows in the table, of which there are an even number.
        firsts: Where each site's core starts in `triples`.
        band_rows: The first row of each band outside the core.
        counts: `[site, band, triple]`.
    """

    triples: Words
    rows: int
    core: slice
    firsts: Ints
    band_rows: Ints
    counts: Bytes

    @classmethod
    def of(
        cls, triples: Words, sites: Ints, bands: tuple[int, ...], core: tuple[int, int]
    ) -> Surroundings:
        """`bands` are edges and `core` is a range, as offsets from a site."""
        low, high = core[0], core[1] + (core[1] - core[0]) % 2
        edges = np.union1d(bands, [low, high])
        is_outside = (edges[:-1] < low) | (edges[:-1] >= high)
        starts, ends = edges[:-1][is_outside], edges[1:][is_outside]
        counts = np.zeros((len(sites), len(starts), _KNOWN), np.uint8)
        _count_bands(triples, sites, starts, ends, counts)
        rows = slice(low - bands[0], high - bands[0])
        return cls(triples, bands[-1] - bands[0], rows, sites + low, starts - bands[0], counts)

    def scores(self, weights: Floats) -> Floats:
        scores, shared = np.empty(len(self.firsts)), weights[self.band_rows, :_KNOWN].copy()
        score_windows(weights[self.core], self.triples, self.firsts, scores)
        _add_band_scores(shared, self.counts, np.empty(_KNOWN), scores)
        return scores

    def spread(self, amounts: Floats) -> Floats:
        """The slope of `amounts @ scores(weights)`. A band's is all in its first row."""
        table, shared = np.zeros((self.rows, TRIPLES)), np.zeros(self.counts.shape[1:])
        _spread_windows(amounts, self.triples, self.firsts, table[self.core])
        _spread_bands(amounts, self.counts.reshape(len(amounts), -1), shared.reshape(-1))
        table[self.band_rows, :_KNOWN] = shared
        return table


@kernel
def score_windows(weights: Floats, triples: Words, firsts: Ints, scores: Floats) -> None:
    """Sum `weights[offset, triple]` over the window that starts at each of `firsts`."""
    for site in range(len(firsts)):
        even = odd = 0.0  # Two sums, so that neither waits for the other.
        for offset in range(0, len(weights), 2):
            even += weights[unsigned(offset), triples[unsigned(firsts[site] + offset)]]
            odd += weights[unsigned(offset + 1), triples[unsigned(firsts[site] + offset + 1)]]
        scores[site] = even + odd


@kernel
def _spread_windows(amounts: Floats, triples: Words, firsts: Ints, table: Floats) -> None:
    """Add each site's amount to every weight that `score_windows` would read for it."""
    for site in range(len(firsts)):
        for offset in range(len(table)):
            table[offset, triples[unsigned(firsts[site] + offset)]] += amounts[site]


@kernel
def _count_bands(triples: Words, sites: Ints, starts: Ints, ends: Ints, counts: Bytes) -> None:
    """Fill `counts[site, band, triple]`. A band is the offsets from its start to its end."""
    for site in range(len(sites)):
        for band in range(len(starts)):
            for triple in triples[sites[site] + starts[band] : sites[site] + ends[band]]:
                if triple < _KNOWN:
                    counts[site, band, triple] += 1


@kernel
def _add_band_scores(weights: Floats, counts: Bytes, sums: Floats, scores: Floats) -> None:
    """Add to each site's score its counts times `weights[band, triple]`.

    `sums` is scratch with a sum for each triple, since a single sum would not run in vectors.
    """
    for site in range(len(counts)):
        for triple in range(_KNOWN):
            sums[triple] = 0
        for band in range(len(weights)):
            for triple in range(_KNOWN):
                sums[triple] += weights[band, triple] * counts[site, band, triple]
        total = 0.0
        for triple in range(0, _KNOWN, 4):
            total += (sums[triple] + sums[triple + 1]) + (sums[triple + 2] + sums[triple + 3])
        scores[site] += total


@kernel
def _spread_bands(amounts: Floats, counts: Bytes, slopes: Floats) -> None:
    """`slopes += amounts @ counts`, without turning the bytes of `counts` into floats first."""
    for site in range(len(counts)):
        amount = amounts[site]
        for cell in range(len(slopes)):
            slopes[cell] += amount * counts[site, cell]
