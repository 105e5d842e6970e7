"""From exons' probabilities to the genes that are expected to get the most bases right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unbraid.core.arrays import Bools, Floats, Ints
from unbraid.core.kernels import kernel
from unbraid.genes.lattice import BASES_BEFORE_INTRON, BETWEEN_GENES, JOINS, STATES, Chances, Exons
from unbraid.genes.structure import Exon, Gene
from unbraid.genes.windows import Window

# A base is worth calling coding above this probability. Lower finds more, and errs more.
WORTHWHILE = 0.4
# Getting an exon exactly right is worth this many bases.
EXACT_EXON = 30
# A base rightly put inside or outside a gene is worth this many coding bases.
GENE_EXTENT = 0.05
_LEAST_PROBABILITY = 0.001


@dataclass(frozen=True, slots=True)
class Shortlist:
    """The plausible exons that start in a window's core, placed in the whole sequence.

    Attributes:
        exons: Their scores are what each is expected to gain.
        extents: What a gene that reaches from the core's start to each exon's start, and to its
            end, gains by covering that DNA.
        extent: The same for the whole core.
    """

    exons: Exons
    probabilities: Floats
    extents: Floats
    extent: float

    @classmethod
    def of(cls, window: Window, exons: Exons, chances: Chances) -> Shortlist:
        (rows,) = (chances.of_exons > _LEAST_PROBABILITY / 100).nonzero()
        exons, likely, size = exons[rows], chances.of_exons[rows], len(window.dna) + 1
        edges = np.array([exons.starts, exons.ends])
        apart = edges + exons.is_reverse * size  # The strands do not share their bases.
        before, after = _summed(apart, np.array([likely, -likely]), apart)
        gains = after - before - WORTHWHILE * (exons.ends - exons.starts)
        gains += EXACT_EXON * (likely - WORTHWHILE)

        is_outer = np.array([exons.left_states, exons.right_states]) == BETWEEN_GENES
        places = np.append(edges, [window.core.start, window.core.stop])
        inside = _summed(edges, np.array([likely, -likely]) * is_outer, places)
        inside = GENE_EXTENT * (inside + (chances.begins_in_gene - 0.5) * places)
        inside -= inside[-2]

        in_core = (window.core.start <= exons.starts) & (exons.starts < window.core.stop)
        (kept,) = (in_core & (likely > _LEAST_PROBABILITY)).nonzero()
        exons = exons[kept]
        extents = inside[:-2].reshape(2, -1)[:, kept]
        starts, ends = exons.starts + window.offset, exons.ends + window.offset
        placed = replace(exons, starts=starts, ends=ends, scores=gains[kept])
        return cls(placed, likely[kept], extents, inside[-1])


def _summed(places: Ints, changes: Floats, limits: Ints) -> Floats:
    """A value starts at 0 and changes at some places. Sum it over the bases before each limit."""
    order = np.argsort(places, axis=None)
    places, changes = places.take(order), changes.take(order)
    passed = np.searchsorted(places, limits)
    values, moments = (
        np.append(0, np.cumsum(each))[passed] for each in (changes, changes * places)
    )
    return np.asarray(values * limits - moments)


def choose_genes(shortlists: Sequence[Shortlist], shortest_intron: int) -> list[Gene]:
    """The best chain through all the windows of one sequence."""
    exons = Exons.join([part.exons for part in shortlists])
    probabilities = np.concatenate([part.probabilities for part in shortlists]).clip(max=1)
    passed = np.cumsum([0, *(part.extent for part in shortlists)])
    extents = np.hstack([p.extents + s for p, s in zip(shortlists, passed[:-1], strict=True)])
    opens, closes = exons.left_states == BETWEEN_GENES, exons.right_states == BETWEEN_GENES
    totals = exons.scores - extents[0] * opens + extents[1] * closes
    previous = np.empty(len(exons), np.int64)
    free = exons.ends + shortest_intron * ~closes
    _chain(
        exons.starts, free, exons.left_states, exons.right_states, JOINS,
        np.argsort(exons.starts, kind="stable"), np.argsort(free, kind="stable"),
        np.full(STATES, -1), totals, previous,
    )  # fmt: skip
    totals += passed[-1] * ~closes
    chain, row = [], int(totals.argmax()) if totals.max(initial=0) > 0 else -1
    while row >= 0:
        chain.append(row)
        row = previous[row]
    rows = np.array(chain[::-1], np.int64)
    genes = np.split(rows, np.flatnonzero(opens[rows][1:]) + 1) if chain else []
    return [_gene(exons[gene], probabilities[gene]) for gene in genes]


def _gene(exons: Exons, probabilities: Floats) -> Gene:
    is_reverse = bool(exons.is_reverse[0])
    phases = -BASES_BEFORE_INTRON[exons.right_states if is_reverse else exons.left_states] % 3
    columns = exons.starts, exons.ends, phases, probabilities
    is_complete = exons.left_states[0] == exons.right_states[-1] == BETWEEN_GENES
    return Gene(is_reverse, tuple(map(Exon, *(c.tolist() for c in columns))), bool(is_complete))


@kernel
def _chain(
    starts: Ints, free: Ints, left_states: Ints, right_states: Ints, joins: Bools,
    by_start: Ints, by_free: Ints, best: Ints, totals: Floats, previous: Ints,
) -> None:  # fmt: skip
    """Add to each exon's gain that of the best chain before it, if any gains.

    `free` is where the next exon may start, and `best` the best finished exon of each state.
    """
    finished = 0
    for exon in by_start:
        while finished < len(by_free) and free[by_free[finished]] <= starts[exon]:
            other = by_free[finished]
            if best[right_states[other]] < 0 or totals[other] > totals[best[right_states[other]]]:
                best[right_states[other]] = other
            finished += 1
        before, previous[exon] = 0.0, -1
        for state in range(STATES):
            other = best[state]
            if other >= 0 and joins[state, left_states[exon]] and totals[other] > before:
                before, previous[exon] = totals[other], other
        totals[exon] += before
