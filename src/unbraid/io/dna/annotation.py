"""Read the coding sequences of GFF3 and GTF."""

from __future__ import annotations

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from unbraid.core.errors import InputError
from unbraid.genes.structure import Transcript
from unbraid.io.dna.reads import stream_of
from unbraid.io.input_file import InputFile

_CODING = ("cds", "so:0000316", "stop_codon")
_GFF3_OWNERS = [re.compile(rf"(?:^|;)\s*{key}=([^;]+)") for key in ("Parent", "ID")]
_GTF_OWNER = re.compile(r'transcript_id\s+"?([^";]+)')
_IRREGULAR = re.compile(
    r"(?:^|;)\s*(?:(?:partial|pseudo)[= ]\"?true|(?:exception|transl_except|pseudogene)[= ])"
)


@dataclass
class _Parts:
    coding: set[tuple[int, int]] = field(default_factory=set)
    stops: set[tuple[int, int]] = field(default_factory=set)
    is_regular: bool = True


def read_transcripts(file: InputFile) -> list[Transcript]:
    """CDS rows, grouped by their Parent, transcript_id or ID. GTF's stop codons are joined on."""
    found: dict[tuple[str, str, bool], _Parts] = defaultdict(_Parts)
    for number, cells in _coding_rows(file):
        sequence, _, kind, first, last, _, strand, _, attributes = cells
        if not (first.isdecimal() and last.isdecimal() and 0 < int(first[:18]) <= int(last[:18])):
            raise InputError(
                f"{file.name} line {number:,} has the range {first} to {last}; "
                "count from 1, and put the lower end first."
            )
        if strand not in ("+", "-"):
            raise InputError(f"{file.name} line {number:,} has no strand; give + or -.")
        for name in _owners(attributes) or [unquote(sequence)]:
            parts = found[name, unquote(sequence), strand == "-"]
            (parts.stops if kind.lower() == "stop_codon" else parts.coding).add(
                (int(first) - 1, int(last))
            )
            parts.is_regular &= not _IRREGULAR.search(attributes)
    transcripts = [
        Transcript(*key, _exons(p), p.is_regular) for key, p in found.items() if p.coding
    ]
    if not transcripts:
        raise InputError(f"{file.name} has no CDS rows; give GFF3 or GTF with coding sequences.")
    return transcripts


def _coding_rows(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(
        io.TextIOWrapper(stream_of(file.chunks()), "utf-8", "replace"), 1
    ):
        if line.startswith(("##FASTA", ">")):
            return
        if not line.strip() or line.startswith(("#", "track ", "browser ")):
            continue
        cells = line.strip().split("\t" if line.count("\t") >= 7 else None, 8)
        if len(cells) < 8:
            raise InputError(
                f"{file.name} line {number:,} lacks the 9 columns of GFF3 or GTF; repair it."
            )
        if cells[2].strip().lower() in _CODING:
            yield number, [cell.strip() for cell in (*cells, "")[:9]]


def _owners(attributes: str) -> list[str]:
    for pattern in _GFF3_OWNERS:
        if match := pattern.search(attributes):
            return [unquote(name.strip()) for name in match[1].split(",")]
    match = _GTF_OWNER.search(attributes)
    return [match[1]] if match else [attributes] * (attributes not in ("", "."))


def _exons(parts: _Parts) -> tuple[tuple[int, int], ...]:
    exons: list[tuple[int, int]] = []
    for start, end in sorted(parts.coding | parts.stops):
        if exons and start <= exons[-1][1] and {(start, end), exons[-1]} & parts.stops:
            exons[-1] = exons[-1][0], max(end, exons[-1][1])
        else:
            exons.append((start, end))
    return tuple(exons)
