"""Every exon that the sites allow on one strand, and the evidence about each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bytes, Floats, Ints
from unbraid.genes.content import Content
from unbraid.genes.dna import IS_STOP, STRETCH, UNKNOWN, Words, local_gc
from unbraid.genes.lattice import HEAD_STATES, TAIL_STATES, Exons
from unbraid.genes.lengths import FIRST, LAST, LONG_EXON, Lengths
from unbraid.genes.proteins import Proteins
from unbraid.genes.sites import (
    ACCEPTOR,
    DONOR,
    MARGIN,
    START,
    STOP,
    SiteModel,
    learn_sites,
    padded_triples,
    true_sites,
)
from unbraid.genes.structure import Example

# A site with a lower log likelihood ratio is dropped: most decoys, and under 1% of true sites.
WEAKEST_SITE = -3.0
# An end of the sequence may cut an exon, so it stands in for a splice site with this score.
_CUT_SITE = 3.0
# Real DNA has far fewer candidates per base. In a repeat with more, the longest ones are dropped.
_MOST_PER_BASE = 2
_SHORTEST_EXON = 3
# What is believed of each weight before fitting, and give or take how much, in the order of
# `evidence`. With few genes these beliefs decide.
PRIOR_WEIGHTS, PRIOR_SPREADS = np.array([
    (2, 2), (0, 2), (0, 2),  # Being an inner, first or last exon.
    (-1, 0.7),  # Being a whole gene. Training sets often leave those out on purpose.
    (1, 0.3), (1, 0.3), (1, 0.3), (0.5, 0.3),  # The start codon, acceptor, donor and stop codon.
    (0, 0.02), (0, 0.02), (0, 0.02),  # Strong splice sites may add less than their sum.
    (1, 0.3), (0, 2), (0, 0.5),  # Length.
    (0, 1), (0, 0.3), (0, 1), (0, 1), (0, 0.5), (0, 0.1),  # GC content: genes grow denser with it.
    (0, 1), (0, 1),  # Ending within a codon.
    (0.08, 0.02),  # Resembling a known protein. Unrelated training genes must not undo this.
    (0, 0.3), (0.2, 0.1), (0.1, 0.05), (0.1, 0.1),  # Coding content, one table at a time.
]).T.copy()  # fmt: skip


@dataclass(frozen=True, slots=True)
class Sensors:
    """Everything that is learned from known genes directly."""

    sites: list[SiteModel]
    content: Content
    proteins: Proteins
    lengths: Lengths

    @classmethod
    def learn(cls, examples: Sequence[Example]) -> Sensors:
        return cls(
            learn_sites(examples),
            Content.learn(examples),
            Proteins.of(examples),
            Lengths.learn(examples),
        )

    def candidates(self, dna: Bytes, truth: Example | None = None) -> tuple[Exons, Floats]:
        """Exons with no scores yet, and a row of evidence for each weight. True sites stay."""
        triples = padded_triples(dna)
        site_scores, sites = np.zeros((4, len(dna) + 1)), []
        for model in self.sites:
            found = model.candidates(triples)
            known = true_sites(truth)[model.kind] if truth else None
            found = found if known is None else np.union1d(found, known)
            site_scores[model.kind, found] = scores = model.scores(triples, found)
            kept = found[scores > WEAKEST_SITE]
            sites.append(kept if known is None else np.union1d(kept, known))
        if truth is None:
            for kind, edge in ((ACCEPTOR, 0), (DONOR, len(dna))):
                sites[kind], site_scores[kind, edge] = np.union1d(sites[kind], [edge]), _CUT_SITE
        exons, frames = pair_sites(dna, triples, sites)
        # What is cut at both ends has no site at all to tell it from a repeat.
        is_cut = np.minimum(exons.left_states, exons.right_states) > 0
        has_site = ~is_cut | (exons.ends - exons.starts < len(dna))
        exons, frames = exons[has_site], frames[has_site]
        starts, ends, sizes = exons.starts, exons.ends, exons.ends - exons.starts
        is_first, is_last = exons.left_states == 0, exons.right_states == 0
        kinds = FIRST * is_first + LAST * is_last
        gc = local_gc(dna)
        sums = self.content.sums(dna, gc)
        coding = sums[:, frames, ends - 3 * is_last] - sums[:, frames, starts]
        sums = self.proteins.sums(triples[MARGIN + 2 : MARGIN + 5 + len(dna)])
        protein = sums[frames, (ends - frames + 1) // 3] - sums[frames, (starts - frames + 1) // 3]
        gc = gc[starts // STRETCH] * 10 - 5
        begin = site_scores[np.where(is_first, START, ACCEPTOR), starts]
        end = site_scores[np.where(is_last, STOP, DONOR), ends]
        acceptor, donor, split = begin * ~is_first, end * ~is_last, (ends - frames) % 3 * ~is_last
        evidence = (
            *(kinds == kind for kind in range(4)),
            begin * is_first, acceptor, donor, end * is_last,
            acceptor**2, donor**2, acceptor * donor,
            self.lengths.exons[kinds, np.minimum(sizes, LONG_EXON)], sizes / 100, np.log(sizes),
            gc, gc**2, gc * is_first, gc * is_last, gc * sizes / 100, gc * (begin + end),
            split == 1, split == 2,
            protein,
            *coding,
        )  # fmt: skip
        return exons, np.array(evidence)


def pair_sites(dna: Bytes, triples: Words, sites: Sequence[Ints]) -> tuple[Exons, Ints]:
    """The exons with no stop codon inside, and for each where its codons start, modulo 3."""
    codons = triples[MARGIN + 2 :]
    counts = [len(sites[START]), *[len(sites[ACCEPTOR])] * 3]
    starts = np.concatenate([sites[START], *[sites[ACCEPTOR]] * 3])
    carried = np.repeat([0, 0, 1, 2], counts)
    states = HEAD_STATES[carried, codons[starts]]
    states[: counts[0]] = 0
    frames = (starts - carried) % 3
    stops = _next_stops(dna, codons, starts + -carried % 3)

    low = np.searchsorted(sites[DONOR], starts + _SHORTEST_EXON)
    reached = (np.searchsorted(sites[DONOR], stops + 3) - low).clip(0)
    while reached.sum() > _MOST_PER_BASE * len(dna) + 1000:
        reached = reached.clip(max=reached.max() // 2)
    spliced = np.repeat(np.arange(len(starts)), reached)
    donors = sites[DONOR][np.arange(len(spliced)) + (low + reached - np.cumsum(reached))[spliced]]
    tails = TAIL_STATES[(donors - frames[spliced]) % 3, triples[donors + (MARGIN - 1)]]
    (stopped,) = IS_STOP[codons[stops]].nonzero()

    rows = np.concatenate([spliced, stopped])
    ends = np.concatenate([donors, stops[stopped] + 3])
    tails = np.concatenate([tails, np.zeros_like(stopped)])
    blank = np.zeros(len(rows))
    return Exons(starts[rows], ends, states[rows], tails, blank > 0, blank), frames[rows]


def _next_stops(dna: Bytes, codons: Words, positions: Ints) -> Ints:
    """The first codon in frame that is a stop, or wholly unknown, as all are past the end."""
    is_unknown = np.append(dna == UNKNOWN, [True] * 8)
    ends_frame = (
        IS_STOP.take(codons[: len(dna) + 6]) | is_unknown[:-2] & is_unknown[1:-1] & is_unknown[2:]
    )
    (stops,) = ends_frame.nonzero()
    span = len(ends_frame)
    by_frame = np.sort(stops % 3 * span + stops)
    return np.asarray(by_frame[np.searchsorted(by_frame, positions % 3 * span + positions)] % span)
