"""How long exons and introns are: smoothed histograms, on a logarithmic scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Floats, Ints
from unbraid.core.model_files import ModelFile
from unbraid.genes.examples import SHORTEST_INTRON
from unbraid.genes.structure import Example

INNER, FIRST, LAST, SINGLE = range(4)
# Longer exons count as this long. Longer introns pay a fixed price for each further base.
LONG_EXON, LONG_INTRON = 10_000, 400
# Every law gets this many imagined lengths, spread widely around a typical one.
_IMAGINED, _TYPICAL, _WIDE = 2, 200, 1.5


def kinds_of(example: Example) -> Ints:
    kinds = np.zeros(len(example.starts), np.int64)
    kinds[0] += FIRST
    kinds[-1] += LAST
    return kinds


@dataclass(frozen=True, slots=True)
class Lengths:
    """Log probabilities: `exons[kind, length]`, `introns[length]`, and per base beyond those."""

    exons: Floats
    introns: Floats
    intron_slope: float

    @classmethod
    def learn(cls, examples: Sequence[Example]) -> Lengths:
        kinds = np.concatenate([kinds_of(example) for example in examples])
        sizes = np.concatenate([example.ends - example.starts for example in examples])
        exons = np.array([_law(sizes[kinds == kind], LONG_EXON) for kind in range(4)])
        gaps = np.concatenate([example.intron_lengths for example in examples])
        introns = _law(gaps, LONG_INTRON)
        introns[: max(int(0.7 * gaps.min(initial=LONG_INTRON)), SHORTEST_INTRON)] = -np.inf
        beyond = np.append(gaps[gaps > LONG_INTRON] - LONG_INTRON, LONG_INTRON)
        return cls(exons, introns, float(-1 / beyond.mean()))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        slope = np.array([self.intron_slope])
        return {"exon_lengths": self.exons, "intron_lengths": self.introns, "intron_slope": slope}

    @classmethod
    def from_file(cls, file: ModelFile) -> Lengths:
        return cls(
            file.array("exon_lengths", np.float64, (4, LONG_EXON + 1), (-1e3, 1e3)),
            file.array("intron_lengths", np.float64, (LONG_INTRON + 1,), (-np.inf, 1e3)),
            float(file.array("intron_slope", np.float64, (1,), (-1, 0))[0]),
        )


def _law(lengths: Ints, longest: int) -> Floats:
    """A kernel estimate, with half of Silverman's width since these laws have sharp peaks."""
    logs, grid = np.log(lengths), np.linspace(0, np.log(longest), 200)
    width = max(0.6 * (logs.std() if len(logs) > 5 else 1) * max(len(logs), 1) ** -0.2, 0.05)
    density = _bell(grid[:, None], logs, width).sum(axis=1)
    density += _IMAGINED * _bell(grid, np.log(_TYPICAL), _WIDE)
    wanted = np.log(np.arange(longest + 1).clip(1))
    return np.asarray(np.interp(wanted, grid, np.log(density / (len(logs) + _IMAGINED))) - wanted)


def _bell(values: Floats, centers: Floats, width: float) -> Floats:
    return np.asarray(
        np.exp(-(((values - centers) / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
    )
