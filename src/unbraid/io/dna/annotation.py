"""Read the coding sequences of GFF3 and GTF."""

from __future__ import annotations

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from unbraid.core.errors import InputError, LimitError
from unbraid.genes.structure import Transcript
from unbraid.io.dna.reads import stream_of
from unbraid.io.input_file import InputFile

MAX_LINE_LENGTH = 1 << 24

_CODING = ("cds", "so:0000316", "stop_codon")
_GFF3_OWNERS = [re.compile(rf"(?:^|;)\s*{key}=([^;]+)") for key in ("Parent", "ID")]
_GTF_OWNER = re.compile(r'transcript_id\s+"?([^";]+)')
_IRREGULAR = re.compile(
    r"(?:^|;)\s*(?:(?:partial|pseudo)[= ]\"?true|(?:exception|transl_except|pseudogene)[= ]"
    r"|transl_table[= ]\"?(?!11?\b)\d)"  # Tables 1 and 11 read every codon alike.
)


@dataclass
class _Parts:
    coding: set[tuple[int, int]] = field(default_factory=set)
    stops: set[tuple[int, int]] = field(default_factory=set)
    is_regular: bool = True


def read_transcripts(file: InputFile) -> list[Transcript]:
    """CDS rows, grouped by their Parent, transcript_id or ID. GTF's stop codons are joined on."""
    found: dict[tuple[str, str, bool], _Parts] = defaultdict(_Parts)
    circles: dict[str, int] = {}
    for number, cells in _rows(file):
        sequence, _, kind, first, last, _, strand, _, attributes = cells
        if not (_is_position(first) and _is_position(last) and int(first) <= int(last)):
            raise InputError(
                f"{file.name} line {number:,} has the range {first[:20]} to {last[:20]}; "
                "count from 1, and put the lower end first."
            )
        if kind.lower() not in _CODING:
            circles[sequence] = int(last)
            continue
        if strand not in ("+", "-", "?"):
            raise InputError(f"{file.name} line {number:,} has no strand; give + or -.")
        wraps = int(last) > circles.get(sequence, int(last))
        for name in _owners(attributes) or [unquote(sequence)]:
            parts = found[name, unquote(sequence), strand == "-"]
            ranges = parts.stops if kind.lower() == "stop_codon" else parts.coding
            ranges.add((int(first) - 1, int(last)))
            parts.is_regular &= not (strand == "?" or wraps or _IRREGULAR.search(attributes))
    transcripts = [
        Transcript(*key, _exons(p), p.is_regular) for key, p in found.items() if p.coding
    ]
    if not transcripts:
        raise InputError(f"{file.name} has no CDS rows; give GFF3 or GTF with coding sequences.")
    return transcripts


def _is_position(text: str) -> bool:
    return text.isdecimal() and len(text) <= 18 and int(text) > 0


def _rows(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    """Those of coding sequences, and those that say that a sequence is a circle."""
    text = io.TextIOWrapper(stream_of(file.chunks()), "utf-8", "replace")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH), ""), 1):
        if len(line) == MAX_LINE_LENGTH:
            raise LimitError(f"{file.name} line {number:,} is over 16 MB long; give GFF3 or GTF.")
        if line.startswith(("##FASTA", ">")):
            return
        if not line.strip() or line.startswith(("#", "track ", "browser ")):
            continue
        cells = line.strip().split("\t" if line.count("\t") >= 7 else None, 8)
        if len(cells) < 8:
            raise InputError(
                f"{file.name} line {number:,} lacks the 9 columns of GFF3 or GTF; repair it."
            )
        if cells[2].strip().lower() in _CODING or "Is_circular=true" in cells[-1]:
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
