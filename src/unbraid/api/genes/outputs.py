"""The genes found, as a table or a file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from unbraid.core.errors import UsageError
from unbraid.genes.structure import Gene
from unbraid.io.dna.gene_files import HEADERS, bed_lines, gene_format, gene_names, gff3_lines
from unbraid.io.extensions import table_format
from unbraid.io.output_file import STANDARD, writing
from unbraid.io.writers import write_table

TOTALS = ("sequences", "bases", "genes", "exons", "coding_bases")
_EXON_ROW = pl.Schema(
    {"sequence": pl.String, "gene": pl.String, "start": pl.Int64, "end": pl.Int64}
    | {"strand": pl.String, "phase": pl.Int64, "probability": pl.Float64, "complete": pl.Boolean}
)


@dataclass(frozen=True, slots=True)
class Found:
    """The genes of one sequence."""

    sequence: str
    length: int
    genes: list[Gene]

    def counts(self) -> dict[str, int]:
        sizes = [exon.end - exon.start for gene in self.genes for exon in gene.exons]
        counts = 1, self.length, len(self.genes), len(sizes), sum(sizes)
        return dict(zip(TOTALS, counts, strict=True))


def exon_table(all_found: Iterable[Found]) -> pl.DataFrame:
    rows = []
    for found in all_found:
        for name, gene in gene_names(found.sequence, found.genes):
            for exon in gene.exons:
                place = found.sequence, name, exon.start, exon.end, "+-"[gene.is_reverse]
                rows.append((*place, exon.phase, exon.probability, gene.is_complete))
    return pl.DataFrame(rows, _EXON_ROW, orient="row")


def write_genes(all_found: Iterable[Found], path: Path) -> None:
    is_stream = path == STANDARD or (path.exists() and not path.is_file())
    if format := gene_format(path) or ("gff3" if is_stream else None):
        lines = gff3_lines if format == "gff3" else bed_lines
        with writing(path) as stream:
            stream.write(HEADERS[format].encode())
            for found in all_found:
                stream.write("".join(lines(found.sequence, found.length, found.genes)).encode())
    elif table_format(path):
        write_table(exon_table(all_found), path)
    else:
        raise UsageError(f"Cannot tell the format of {path}; end it in .gff3, .bed or .csv.")
