"""DNA from FASTA, GenBank or Python strings, as pieces of codes."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from numbers import Integral
from operator import itemgetter
from typing import TypeAlias

import numpy as np
import polars as pl

from unbraid.core.arrays import Bytes
from unbraid.core.errors import InputError, UsageError
from unbraid.genes.dna import encode
from unbraid.genes.examples import Examples
from unbraid.genes.structure import Transcript
from unbraid.io.dna.annotation import read_transcripts
from unbraid.io.dna.genbank import is_genbank, read_genbank
from unbraid.io.dna.reads import read_pieces, reads_format
from unbraid.io.input_file import InputFile, PathLike

# A string is a path. In a list, sequences are named by their positions.
Dna: TypeAlias = "PathLike | Mapping[str, str | bytes] | Iterable[str | bytes]"
Annotation: TypeAlias = PathLike | pl.DataFrame

_EXON_COLUMNS = ("gene", "sequence", "strand", "start", "end")


def read_dna(
    source: Dna, format: str | None = None, encoding: str | None = None
) -> Iterator[tuple[str, Iterable[Bytes]]]:
    """Each sequence's name and pieces. Use up the pieces before asking for the next sequence."""
    seen = set()
    for (_, name), pieces in groupby(_pieces(source, format, encoding), itemgetter(0, 1)):
        if name in seen or len(name.split()) != 1:
            problem = (
                f"Two sequences are named {name}"
                if name in seen
                else f"A sequence is named {name!r}"
            )
            raise InputError(f"{problem}; give each one word of its own.")
        seen.add(name)
        yield name, (encode(letters, name) for _, name, letters in pieces)


def read_examples(
    source: Dna,
    annotation: Annotation | None,
    skip_mismatches: bool = False,
    format: str | None = None,
    encoding: str | None = None,
) -> Examples:
    if annotation is not None:
        if isinstance(annotation, str | os.PathLike):
            transcripts = read_transcripts(InputFile(annotation, encoding))
        else:
            transcripts = _transcripts_of(annotation)
        whole = ((name, np.concatenate([*dna])) for name, dna in read_dna(source, format, encoding))
        return Examples.of(whole, transcripts, skip_mismatches)
    file = _open(source, encoding) if isinstance(source, str | os.PathLike) else None
    if file is None or not is_genbank(file, format):
        raise UsageError("Give the genes' places with --annotation (GFF3 or GTF), or give GenBank.")
    examples = Examples()
    for name, letters, transcripts in read_genbank(file):
        examples.add(encode(letters, name), transcripts, skip_mismatches)
    return examples


def _transcripts_of(frame: pl.DataFrame) -> list[Transcript]:
    """From a Polars or pandas frame with a row for each exon."""
    if not set(_EXON_COLUMNS) <= set(getattr(frame, "columns", ())):
        raise UsageError(f"Annotation is a path, or a frame with {', '.join(_EXON_COLUMNS)}.")
    exons = defaultdict(list)
    rows = zip(*(frame[name] for name in _EXON_COLUMNS), strict=True)
    for gene, sequence, strand, start, end in rows:
        are_whole = all(isinstance(edge, Integral) for edge in (start, end))
        if not (are_whole and 0 <= start < end) or strand not in ("+", "-"):
            raise InputError(
                f"An exon of {gene} runs from {start} to {end} on strand {strand}; give a slice,"
                " and + or -."
            )
        exons[str(gene), str(sequence), strand == "-"].append((int(start), int(end)))
    return [Transcript(*key, tuple(sorted(places))) for key, places in exons.items()]


def _open(path: PathLike, encoding: str | None) -> InputFile:
    if isinstance(path, str) and len(path) > 20 and not path.upper().strip("ACGTN\n"):
        raise UsageError("A string is taken for a path; put a sequence in a list or a dictionary.")
    return InputFile(path, encoding)


def _pieces(
    source: Dna, format: str | None, encoding: str | None
) -> Iterator[tuple[int, str, str | bytes]]:
    """The number and name of a sequence with each piece of it."""
    if isinstance(source, str | os.PathLike):
        file = _open(source, encoding)
        if is_genbank(file, format):
            yield from ((n, name, dna) for n, (name, dna, _) in enumerate(read_genbank(file)))
        elif format and not reads_format(file, format):
            raise UsageError(f"DNA is read as fasta, fastq or genbank, not as {format}.")
        else:
            yield from read_pieces(file, reads_format(file, format) or "fasta")
        return
    named = source.items() if isinstance(source, Mapping) else enumerate(source)
    for number, (name, letters) in enumerate(named):
        if not isinstance(letters, str | bytes):
            raise UsageError(f"Sequence {name} is a {type(letters).__name__}; give a string.")
        yield number, str(name), letters
