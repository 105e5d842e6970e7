"""`GeneFinder`: learn from annotated genes, and find the coding regions of new DNA."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.genes.reading import Dna, read_dna, read_examples
from unbraid.core.errors import InputError, UsageError
from unbraid.core.model_files import ModelFile
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import ordered_map
from unbraid.genes.model import GeneModel
from unbraid.genes.structure import Example, Gene
from unbraid.genes.windows import Window, windows
from unbraid.io.dna.gene_files import HEADERS, bed_lines, gene_format, gene_names, gff3_lines
from unbraid.io.extensions import table_format
from unbraid.io.input_file import PathLike
from unbraid.io.output_file import STANDARD, check_outputs, writing
from unbraid.io.writers import write_table

METHODS, STRANDS = ("auto", "slides"), ("both", "forward")
FEWEST_GENES = 4
# Of more genes a random sample is learned, which bounds the time and the model's size.
MOST_GENES, MOST_BASES = 4000, 30_000_000

_EXON_ROW = pl.Schema(
    {"sequence": pl.String, "gene": pl.String, "start": pl.Int64, "end": pl.Int64}
    | {"strand": pl.String, "phase": pl.Int64, "probability": pl.Float64, "complete": pl.Boolean}
)


class _Method(Protocol):
    def search(self, window: Window, both_strands: bool, /) -> Any: ...

    def conclude(self, searched: Sequence[Any], /) -> list[Gene]:
        """The genes of a sequence, given what `search` returned for each of its windows."""

    def to_arrays(self) -> dict[str, NDArray[Any]]: ...


@dataclass(frozen=True, slots=True)
class _Found:
    sequence: str
    length: int
    genes: list[Gene]


class GeneFinder:
    """A gene finder for one species. Make one with `learn`, or open a saved one with `load`.

    Sequences are the path of a FASTA or GenBank file, a dictionary of names to DNA, or a list.

    Attributes:
        skipped: For each reason, the transcripts that `learn` left out. It is not saved.
    """

    def __init__(self, method: _Method, facts: dict[str, Any]) -> None:
        self._method, self._facts = method, facts
        self.skipped: dict[str, list[str]] = {}

    @classmethod
    def learn(
        cls,
        sequences: Dna,
        annotation: PathLike | None = None,
        *,
        method: str = "auto",
        skip_mismatches: bool = False,
        seed: int = 0,
        format: str | None = None,
        encoding: str | None = None,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> GeneFinder:
        """Learn from whole genes. A few hundred are enough.

        Args:
            annotation: A GFF3 or GTF file. GenBank needs none.
            method: `auto`, or `slides` for the vote of known exons.
            skip_mismatches: Leave out annotation that does not fit its sequence, with no error.
        """
        _require_choice("method", method, METHODS)
        if seed < 0:
            raise UsageError(f"The seed must be 0 or more, not {seed}.")
        progress("Reading", 0, None)
        read = read_examples(sequences, annotation, skip_mismatches, format, encoding)
        if len(read.usable) < FEWEST_GENES:
            reasons = "".join(
                f"; {len(n):,} {why}, such as {n[0]}" for why, n in read.skipped.items()
            )
            raise InputError(
                f"Learning needs {FEWEST_GENES} whole genes at least, and a few hundred at best; "
                f"{len(read.usable)} can be used{reasons}."
            )
        examples = _sample(read.usable, seed)
        facts = {
            "method": method,
            "genes": len(examples),
            "exons": sum(len(e.starts) for e in examples),
        }
        finder = cls(_class_of(method).learn(examples, workers, progress), facts)
        finder.skipped = dict(read.skipped)
        return finder

    def find(
        self, sequences: Dna, *, strand: str = "both", workers: int | None = None
    ) -> pl.DataFrame:
        """One row for each coding exon, in order.

        The columns are `sequence`, `gene`, `start` and `end` (as a slice), `strand`, `phase` (as
        in GFF3), `probability` (that exactly this exon is right) and `complete` (False if the
        gene runs off the sequence). `strand` is `both` or `forward`.
        """
        return _table(self._search(sequences, strand, None, None, workers, silent))

    def annotate(
        self,
        sequences: Dna,
        output: PathLike | None,
        *,
        strand: str = "both",
        format: str | None = None,
        encoding: str | None = None,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> dict[str, int]:
        """Write the genes as they are found, and return how many there are.

        Args:
            output: A `.gff3` or `.bed` file, or a table as `find` gives. `-` is GFF3 on stdout.
        """
        totals = dict.fromkeys(("sequences", "bases", "genes", "exons", "coding_bases"), 0)

        def counted() -> Iterator[_Found]:
            for found in self._search(sequences, strand, format, encoding, workers, progress):
                sizes = [exon.end - exon.start for gene in found.genes for exon in gene.exons]
                counts = 1, found.length, len(found.genes), len(sizes), sum(sizes)
                totals.update(
                    {k: n + more for (k, n), more in zip(totals.items(), counts, strict=True)}
                )
                yield found

        if output is None:
            for _ in counted():
                pass
        else:
            is_path = isinstance(sequences, str | os.PathLike)
            check_outputs([Path(output)], [Path(sequences)] if is_path else [])  # type: ignore[arg-type]
            _write(counted(), Path(output))
        return totals

    def save(self, path: PathLike) -> None:
        ModelFile("genes", self._facts, self._method.to_arrays()).write(Path(path))

    @classmethod
    def from_file(cls, file: ModelFile) -> GeneFinder:
        method = file.field("method", str)
        file.require(method in METHODS, "method")
        counts = {name: file.field(name, int) for name in ("genes", "exons")}
        return cls(_class_of(method).from_file(file), {"method": method, **counts})

    def describe(self) -> dict[str, Any]:
        return {"kind": "genes", **self._facts}

    def __repr__(self) -> str:
        return "GeneFinder({method!r}, learned from {genes:,} genes)".format(**self._facts)

    def _search(
        self, sequences: Dna, strand: str, format: str | None, encoding: str | None,
        workers: int | None, progress: Progress,
    ) -> Iterator[_Found]:  # fmt: skip
        _require_choice("strand", strand, STRANDS)

        def search(window: Window) -> tuple[Window, Any]:
            return window, self._method.search(window, strand == "both")

        tasks = (w for named in read_dna(sequences, format, encoding) for w in windows(*named))
        parts, bases = [], 0
        for window, part in ordered_map(search, tasks, workers):
            parts.append(part)
            bases += len(window.core)
            progress("Searching", bases, None)
            if window.is_last:
                length = window.offset + len(window.dna)
                yield _Found(window.name, length, self._method.conclude(parts))
                parts = []


def _require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UsageError(f"Unknown {name} {value!r}; use {' or '.join(choices)}.")


def _class_of(method: str) -> Any:
    if method == "auto":
        return GeneModel
    from unbraid.genes.vote import Vote

    return Vote


def _sample(examples: list[Example], seed: int) -> list[Example]:
    order = np.random.default_rng(seed).permutation(len(examples))[:MOST_GENES]
    count = np.searchsorted(np.cumsum([len(examples[i].dna) for i in order]), MOST_BASES)
    return [examples[i] for i in order[: max(int(count), FEWEST_GENES)]]


def _table(all_found: Iterable[_Found]) -> pl.DataFrame:
    rows = [
        (
            found.sequence,
            name,
            e.start,
            e.end,
            "+-"[gene.is_reverse],
            e.phase,
            e.probability,
            gene.is_complete,
        )
        for found in all_found
        for name, gene in gene_names(found.sequence, found.genes)
        for e in gene.exons
    ]
    return pl.DataFrame(rows, _EXON_ROW, orient="row")


def _write(all_found: Iterator[_Found], path: Path) -> None:
    is_stream = path == STANDARD or (path.exists() and not path.is_file())
    if format := gene_format(path) or ("gff3" if is_stream else None):
        lines = gff3_lines if format == "gff3" else bed_lines
        with writing(path) as stream:
            stream.write(HEADERS[format].encode())
            for found in all_found:
                stream.write("".join(lines(found.sequence, found.length, found.genes)).encode())
    elif table_format(path):
        write_table(_table(all_found), path)
    else:
        raise UsageError(f"Cannot tell the format of {path}; end it in .gff3, .bed or .csv.")
