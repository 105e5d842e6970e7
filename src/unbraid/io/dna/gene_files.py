"""Write genes as GFF3 or BED."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from urllib.parse import quote

from unbraid.genes.structure import Gene
from unbraid.io.compression import uncompressed_name

HEADERS = {"gff3": "##gff-version 3\n", "bed": ""}
_FORMATS = {".gff3": "gff3", ".gff": "gff3", ".bed": "bed"}


def gene_format(path: PurePath) -> str | None:
    return _FORMATS.get(uncompressed_name(path).suffix.lower())


def gene_names(sequence: str, genes: Sequence[Gene]) -> Iterator[tuple[str, Gene]]:
    return ((f"{sequence}.g{number}", gene) for number, gene in enumerate(genes, 1))


def gff3_lines(sequence: str, length: int, genes: Sequence[Gene]) -> Iterator[str]:
    """A gene, an mRNA and its CDS rows for each. A CDS's score is its probability."""
    seqid = quote(sequence, safe=":^*$@!+?|").replace("~", "%7E")
    if genes:
        yield f"##sequence-region {seqid} 1 {length}\n"
    for name, gene in gene_names(seqid, genes):
        strand, start, end = "+-"[gene.is_reverse], gene.exons[0].start, gene.exons[-1].end
        partial = "" if gene.is_complete else ";partial=true"
        rows = [
            ("gene", start, end, ".", ".", f"ID={name}{partial}"),
            ("mRNA", start, end, ".", ".", f"ID={name}.t;Parent={name}"),
        ]
        for exon in gene.exons:
            score = "." if exon.probability is None else f"{exon.probability:.3f}"
            attributes = f"ID={name}.cds;Parent={name}.t"
            rows.append(("CDS", exon.start, exon.end, score, str(exon.phase), attributes))
        for kind, start, end, score, phase, attributes in rows:
            cells = seqid, "unbraid", kind, start + 1, end, score, strand, phase, attributes
            yield "\t".join(map(str, cells)) + "\n"


def bed_lines(sequence: str, length: int, genes: Sequence[Gene]) -> Iterator[str]:
    """One line of 12 columns for each gene. Its score is its exons' mean probability, of 1,000."""
    for name, gene in gene_names(sequence, genes):
        exons = gene.exons
        start, end = exons[0].start, exons[-1].end
        score = round(1000 * sum(exon.probability or 0 for exon in exons) / len(exons))
        sizes = ",".join(str(exon.end - exon.start) for exon in exons)
        starts = ",".join(str(exon.start - start) for exon in exons)
        cells = sequence, start, end, name, score, "+-"[gene.is_reverse], start, end, 0, len(exons)
        yield "\t".join(map(str, (*cells, sizes, starts))) + "\n"
