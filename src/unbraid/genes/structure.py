"""Genes as annotation gives them, as training uses them, and as a search finds them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbraid.core.arrays import Bools, Bytes, Ints


@dataclass(frozen=True, slots=True)
class Transcript:
    """An annotated coding sequence.

    Attributes:
        exons: Its coding parts in ascending order, as half-open ranges from 0.
        is_regular: False if the annotation calls it partial, a pseudogene or an exception.
    """

    name: str
    sequence: str
    is_reverse: bool
    exons: tuple[tuple[int, int], ...]
    is_regular: bool = True


@dataclass(frozen=True)
class Example:
    """One whole gene on the forward strand, with flanks in which nothing else is annotated."""

    dna: Bytes
    starts: Ints
    ends: Ints

    @cached_property
    def is_coding(self) -> Bools:
        edges = np.zeros(len(self.dna) + 1, np.int8)
        edges[self.starts] += 1
        edges[self.ends] -= 1
        return np.cumsum(edges[:-1]) > 0

    @cached_property
    def coding(self) -> Bytes:
        return self.dna[self.is_coding]

    @property
    def intron_lengths(self) -> Ints:
        return self.starts[1:] - self.ends[:-1]


@dataclass(frozen=True, slots=True)
class Exon:
    """A coding part, as a half-open range from 0.

    Attributes:
        phase: As in GFF3: the bases before its first whole codon, in the direction of reading.
        probability: That exactly this exon is right, under the model. None for the slides' vote.
    """

    start: int
    end: int
    phase: int
    probability: float | None


@dataclass(frozen=True, slots=True)
class Gene:
    """Exons in ascending order. A gene that is not complete runs off an end of its sequence."""

    is_reverse: bool
    exons: tuple[Exon, ...]
    is_complete: bool
