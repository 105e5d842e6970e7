"""Where exons may begin and end, scored by logistic regression on the bases around."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bools, Bytes, Floats, Ints, offsets_of
from unbraid.core.model_files import ModelFile
from unbraid.genes.dna import IS_STOP, UNKNOWN, Words, words
from unbraid.genes.structure import Example
from unbraid.genes.surroundings import TRIPLES, Surroundings, score_windows

START, ACCEPTOR, DONOR, STOP = range(4)
_NAMES = ("start", "acceptor", "donor", "stop")
MARGIN = 256


class Shape(NamedTuple):
    """Offsets from a site, which lies between two bases at an exon's edge.

    Attributes:
        motif: The last base of the codon or splice pair that every such site has.
        core: The range in which each position has weights of its own.
        bands: Edges of ranges whose positions share their weights.
    """

    motif: int
    core: tuple[int, int]
    bands: tuple[int, ...]


SHAPES = (
    Shape(2, (-9, 7), (-250, -150, -80, -40, -9, 7, 40, 100)),
    Shape(-1, (-24, 4), (-160, -80, -40, -24, -16, -4, 4, 40, 80)),
    Shape(1, (-4, 9), (-80, -40, -4, 9, 30, 80, 160)),
    Shape(-1, (-6, 4), (-60, -30, -3, 4, 40, 100, 200)),
)
# The spread expected of a weight for one base, a pair and a triple: in the core, and in a band.
_CORE_SPREADS, _BAND_SPREADS = (0.3, 0.25, 0.15), (0.06, 0.06, 0.06)
_DECOYS_PER_SITE, _ITERATIONS = 40, 60
# A motif must begin this share of the known sites to be looked for.
_RAREST_MOTIF = 0.003


def padded_triples(dna: Bytes) -> Words:
    """The three bases that end at each position, after and before `MARGIN` unknown ones."""
    margin = np.full(MARGIN, UNKNOWN, np.uint8)
    return words(np.concatenate([margin, dna, margin]), 3)


def true_sites(example: Example) -> tuple[Ints, Ints, Ints, Ints]:
    return example.starts[:1], example.starts[1:], example.ends[:-1], example.ends[-1:]


@dataclass(frozen=True, slots=True)
class SiteModel:
    """A site's log likelihood ratio is the sum of `weights[offset, triple]`."""

    kind: int
    motifs: Bools
    weights: Floats

    def candidates(self, triples: Words) -> Ints:
        first = MARGIN + SHAPES[self.kind].motif
        return self.motifs.take(triples[first : first + len(triples) - 2 * MARGIN + 1]).nonzero()[0]

    def scores(self, triples: Words, sites: Ints) -> Floats:
        scores = np.empty(len(sites))
        score_windows(self.weights, triples, sites + (MARGIN + SHAPES[self.kind].bands[0]), scores)
        return scores

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        name = _NAMES[self.kind]
        return {f"{name}_motifs": self.motifs.view(np.uint8), f"{name}_weights": self.weights}

    @classmethod
    def from_file(cls, file: ModelFile, kind: int) -> SiteModel:
        name, bands = _NAMES[kind], SHAPES[kind].bands
        motifs = file.array(f"{name}_motifs", np.uint8, (TRIPLES,))
        file.require(not motifs[-1], f"{name}_motifs")
        shape = (bands[-1] - bands[0], TRIPLES)
        return cls(kind, motifs > 0, file.array(f"{name}_weights", np.float64, shape, (-1e3, 1e3)))


def learn_sites(examples: Sequence[Example]) -> list[SiteModel]:
    parts = [padded_triples(example.dna) for example in examples]
    triples, firsts = np.concatenate(parts), offsets_of(np.array([*map(len, parts)]))
    known = zip(*map(true_sites, examples), strict=True)
    return [
        _learn(kind, triples, np.concatenate([*map(np.add, sites, firsts)]))
        for kind, sites in enumerate(known)
    ]


def _learn(kind: int, triples: Words, sites: Ints) -> SiteModel:
    from scipy.optimize import minimize
    from scipy.special import expit

    shape, basis = SHAPES[kind], _basis(SHAPES[kind])
    motifs = _motifs(kind, triples[sites + MARGIN + shape.motif])
    blank = SiteModel(kind, motifs, np.zeros((shape.bands[-1] - shape.bands[0], TRIPLES)))
    decoys = np.setdiff1d(blank.candidates(triples), sites, assume_unique=True)
    decoys = decoys[:: len(decoys) // (_DECOYS_PER_SITE * len(sites) + 1) + 1]
    if not len(decoys) or not len(sites):
        return blank
    around = Surroundings.of(
        triples, np.concatenate([sites, decoys]) + MARGIN, shape.bands, shape.core
    )
    signs = np.repeat([1.0, -1.0], [len(sites), len(decoys)])
    prior_odds = np.log(len(sites) / len(decoys))

    def weights_of(parameters: Floats) -> Floats:
        return np.reshape(basis @ parameters, blank.weights.shape)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        margins = signs * (around.scores(weights_of(parameters)) + prior_odds)
        slopes = around.spread(-signs * expit(-margins))
        value = np.logaddexp(0, -margins).sum() + parameters @ parameters / 2
        return value, basis.T @ slopes.ravel() + parameters

    zeros = np.zeros(basis.shape[1])
    fit = minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS})
    return SiteModel(kind, motifs, weights_of(fit.x))


def _motifs(kind: int, seen: Words) -> Bools:
    """Which triples mark a site. Only the last two bases count for a splice site."""
    if kind == STOP:
        return IS_STOP
    size = 64 if kind == START else 16
    counts = np.bincount(seen[seen < 64] % size, minlength=size)
    return np.append(np.tile(counts > _RAREST_MOTIF * len(seen), 64 // size), False)


@cache
def _basis(shape: Shape) -> Any:
    """The sparse matrix from parameters, each of spread 1, to a table of weights."""
    from scipy import sparse

    offsets = np.arange(shape.bands[0], shape.bands[-1])[:, None]
    core = offsets == np.arange(*shape.core)
    bands = np.hstack([(low <= offsets) & (offsets < high) for low, high in pairwise(shape.bands)])
    motif = sparse.coo_array(offsets == shape.motif)
    blocks = [sparse.kron(motif, np.full((TRIPLES, 1), 3.0), "csr")]
    for places, spreads in ((core, _CORE_SPREADS), (bands, _BAND_SPREADS)):
        for size, spread in zip((4, 16, 64), spreads, strict=True):
            endings = np.vstack([np.tile(np.eye(size), (64 // size, 1)), np.zeros(size)])
            blocks.append(sparse.kron(sparse.coo_array(places), spread * endings, "csr"))
    return sparse.hstack(blocks, "csr")
