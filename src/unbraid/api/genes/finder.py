"""`GeneFinder`: learn from annotated genes, and find the coding regions of new DNA."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.genes.outputs import TOTALS, Found, exon_table, write_genes
from unbraid.api.genes.reading import Annotation, Dna, read_dna, read_examples
from unbraid.core.errors import InputError, UsageError
from unbraid.core.model_files import ModelFile
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import ordered_map, worker_count
from unbraid.genes.model import GeneModel
from unbraid.genes.structure import Example, Gene
from unbraid.genes.windows import Window, windows
from unbraid.io.input_file import PathLike
from unbraid.io.output_file import check_outputs

METHODS, STRANDS = ("auto", "slides"), ("both", "forward")
FEWEST_GENES = 4
# Of more genes a random sample is learned, which bounds the time and the model's size.
MOST_GENES, MOST_BASES = 4000, 30_000_000
# Up to this length most of the work is Python's, and threads only get in each other's way.
_SHORT_WINDOW = 20_000


class _Method(Protocol):
    def search(self, window: Window, both_strands: bool, /) -> Any: ...

    def conclude(self, searched: Sequence[Any], /) -> list[Gene]:
        """The genes of a sequence, given what `search` returned for each of its windows."""

    def to_arrays(self) -> dict[str, NDArray[Any]]: ...


class GeneFinder:
    """A gene finder for one species. Make one with `learn`, or open a saved one with `load`.

    Sequences are the path of a FASTA or GenBank file, a dictionary of names to DNA, or a list.

    Attributes:
        skipped: For each reason, the transcripts that `learn` left out. It is not saved.

    >>> import unbraid as ub
    >>> known, new = ub.datasets.genome(30), ub.datasets.genome(3, seed=1)
    >>> finder = ub.GeneFinder.learn({"genome": known.dna}, known.to_frame())
    >>> finder.find({"contig": new.dna})["gene"].unique(maintain_order=True).to_list()
    ['contig.g1', 'contig.g2', 'contig.g3']
    """

    def __init__(self, method: _Method, facts: dict[str, Any]) -> None:
        self._method, self._facts = method, facts
        self.skipped: dict[str, list[str]] = {}

    @classmethod
    def learn(
        cls,
        sequences: Dna,
        annotation: Annotation | None = None,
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
            sequences: Those that the annotation names.
            annotation: A GFF3 or GTF file, or a frame with a row for each coding exon and the
                columns `sequence`, `gene`, `start`, `end` and `strand`, as `find` gives. GenBank
                needs none.
            method: `auto`, or `slides` for the vote of known exons.
            skip_mismatches: Leave out annotation that does not fit its sequence, with no error.
            seed: Picks the sample, if there are more genes than it learns.
            format: `fasta`, `fastq` or `genbank`, if the file does not make that plain.
            encoding: That of the files.
            workers: Threads to use; by default one per core.
            progress: Called with the stage, the work done and its total.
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
        return exon_table(self._search(sequences, strand, None, None, workers, silent))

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
            sequences: As for `find`, and so is `strand`.
            output: A `.gff3` or `.bed` file, or a table as `find` gives. `-` is GFF3 on stdout.
            format: As for `learn`, and so are `encoding`, `workers` and `progress`.
        """
        totals = Counter(dict.fromkeys(TOTALS, 0))

        def counted() -> Iterator[Found]:
            for found in self._search(sequences, strand, format, encoding, workers, progress):
                totals.update(found.counts())
                yield found

        if output is None:
            for _ in counted():
                pass
        else:
            is_path = isinstance(sequences, str | os.PathLike)
            check_outputs([Path(output)], [Path(sequences)] if is_path else [])  # type: ignore[arg-type]
            write_genes(counted(), Path(output))
        return dict(totals)

    def save(self, path: PathLike) -> None:
        """Write a file that `load` and `unbraid genes find` open."""
        ModelFile("genes", self._facts, self._method.to_arrays()).write(Path(path))

    @classmethod
    def from_file(cls, file: ModelFile) -> GeneFinder:
        method = file.field("method", str)
        file.require(method in METHODS, "method")
        counts = {name: file.field(name, int) for name in ("genes", "exons")}
        return cls(_class_of(method).from_file(file), {"method": method, **counts})

    def describe(self) -> dict[str, Any]:
        """What `unbraid inspect` prints."""
        return {"kind": "genes", **self._facts}

    def __repr__(self) -> str:
        return "GeneFinder({method!r}, learned from {genes:,} genes)".format(**self._facts)

    def _search(
        self, sequences: Dna, strand: str, format: str | None, encoding: str | None,
        workers: int | None, progress: Progress,
    ) -> Iterator[Found]:  # fmt: skip
        _require_choice("strand", strand, STRANDS)
        threads = worker_count(workers)

        def search(window: Window) -> tuple[Window, Any]:
            return window, self._method.search(window, strand == "both")

        def searched() -> Iterator[tuple[Window, Any]]:
            tasks = (w for named in read_dna(sequences, format, encoding) for w in windows(*named))
            for is_long, run in groupby(tasks, lambda window: len(window.dna) > _SHORT_WINDOW):
                yield from ordered_map(search, run, threads if is_long else 1)

        parts, bases = [], 0
        for window, part in searched():
            parts.append(part)
            bases += len(window.core)
            progress("Searching", bases, None)
            if window.is_last:
                length = window.offset + len(window.dna)
                yield Found(window.name, length, self._method.conclude(parts))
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
