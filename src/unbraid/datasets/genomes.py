"""DNA of a made-up species, with its genes known."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from unbraid.core.errors import UsageError

_STOPS = ("TAA", "TAG", "TGA")
_CODONS = [codon for codon in map("".join, product("ACGT", repeat=3)) if codon not in _STOPS]
# An intron's two ends. Capitals are fixed; each other base is as written more often than not.
_DONOR, _ACCEPTOR, _FAITHFUL = "GTaagt", "ttttttcAG", 0.7
_COMPLEMENT = str.maketrans("ACGT", "TGCA")


@dataclass(frozen=True, slots=True)
class Genome:
    """Each gene is its strand, `+` or `-`, and its exons as ascending slices of `dna`.

    >>> genome(2).to_frame().columns
    ['sequence', 'gene', 'start', 'end', 'strand']
    """

    dna: str
    genes: list[tuple[str, list[tuple[int, int]]]]

    def to_frame(self) -> pl.DataFrame:
        """A row for each exon, as `GeneFinder.learn` takes them. The sequence is named `genome`."""
        rows = [
            ("genome", f"g{number}", *exon, strand)
            for number, (strand, exons) in enumerate(self.genes, 1)
            for exon in exons
        ]
        return pl.DataFrame(rows, ["sequence", "gene", "start", "end", "strand"], orient="row")

    def __repr__(self) -> str:
        return f"Genome({len(self.dna):,} bases, {len(self.genes):,} genes)"


def genome(genes: int, *, species: int = 0, seed: int = 0) -> Genome:
    """Genes of one to five exons, on both strands.

    Args:
        species: Decides the GC content and which codons are favored.
        seed: Decides the rest, so another seed gives other genes of the same species.

    >>> made = genome(3)
    >>> sum(end - start for start, end in made.genes[0][1]) % 3
    0
    """
    if min(genes, species, seed) < 0:
        raise UsageError("genes, species and seed must be 0 or more.")
    traits, random = np.random.default_rng(species), np.random.default_rng([seed, species, 1])
    gc, usage = traits.uniform(0.35, 0.55), traits.dirichlet(np.full(len(_CODONS), 3.0))

    def filler(least: int, most: int) -> str:
        shares = np.array([1 - gc, gc, gc, 1 - gc]) / 2
        return "".join(random.choice(list("ACGT"), random.integers(least, most), p=shares))

    def blurred(motif: str) -> str:
        kept = [base.isupper() or random.random() < _FAITHFUL for base in motif]
        return "".join(b.upper() if k else filler(1, 2) for b, k in zip(motif, kept, strict=True))

    dna, found = filler(200, 600), []
    for _ in range(genes):
        sizes = random.integers(60, 240, random.integers(1, 6))
        sizes[-1] += -sizes.sum() % 3
        codons = random.choice(_CODONS, sizes.sum() // 3 - 2, p=usage)
        coding, gene, exons = f"ATG{''.join(codons)}{random.choice(_STOPS)}", "", []
        for size in sizes.tolist():
            gene += blurred(_DONOR) + filler(40, 160) + blurred(_ACCEPTOR) if gene else ""
            exons.append((len(gene), len(gene) + size))
            gene, coding = gene + coding[:size], coding[size:]
        strand = "+-"[random.integers(2)]
        if strand == "-":
            exons = [(len(gene) - end, len(gene) - start) for start, end in reversed(exons)]
            gene = gene.translate(_COMPLEMENT)[::-1]
        found.append((strand, [(len(dna) + start, len(dna) + end) for start, end in exons]))
        dna += gene + filler(200, 600)
    return Genome(dna, found)
