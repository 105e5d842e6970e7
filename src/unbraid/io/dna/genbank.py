"""Read GenBank records, through gb-io."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from unbraid.core.errors import InputError, LimitError, UsageError
from unbraid.genes.structure import Transcript
from unbraid.io.compression import uncompressed_name
from unbraid.io.dna.reads import stream_of
from unbraid.io.input_file import InputFile

MAX_DEPTH = 100

_NESTING = re.compile(rb"\(|\)|\n {5}[A-Za-z]")
_EXTENSIONS = (".gb", ".gbk", ".gbff", ".genbank")
_LOCUS = re.compile(rb"(?:\xef\xbb\xbf)?\s*LOCUS ")
_IRREGULAR = {"pseudo", "pseudogene", "partial", "exception", "transl_except"}
_STANDARD_TABLES = ("1", "11")
_NAMING = ("protein_id", "locus_tag", "gene")


def is_genbank(file: InputFile, stated: str | None = None) -> bool:
    if stated:
        return f".{stated.lower()}" in _EXTENSIONS
    suffix = uncompressed_name(file.path).suffix.lower() if file.path else ""
    return suffix in _EXTENSIONS or bool(_LOCUS.match(file.head))


def read_genbank(file: InputFile) -> Iterator[tuple[str, bytes, list[Transcript]]]:
    """Each record's name, its bases and its coding sequences."""
    try:
        import gb_io
    except ImportError:
        raise UsageError(
            'Reading GenBank needs an extra; install it with: pip install ".[bio]"'
        ) from None
    if file.head.strip() and b"LOCUS " not in file.head:
        raise InputError(f"{file.name} has no LOCUS line; give a GenBank file.")
    try:
        for record in gb_io.iter(stream_of(_shallow(file))):
            name = record.version or record.name or record.accession or "unnamed"
            name = name.split()[0]
            if record.length and not record.sequence:
                raise InputError(
                    f"The record {name} of {file.name} holds no bases; fetch the full GenBank form."
                )
            features = (feature for feature in record.features if feature.kind == "CDS")
            transcripts = (_transcript(name, feature) for feature in features)
            yield name, bytes(record.sequence), [each for each in transcripts if each.exons]
    except InputError:
        raise
    except (RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{file.name} is not valid GenBank ({cause}); repair it.") from None


def _shallow(file: InputFile) -> Iterator[bytes]:
    """The file's chunks. A location nested too deep would overflow the stack of gb-io."""
    depth = 0
    for chunk in file.chunks():
        for mark in _NESTING.findall(chunk):  # A new feature starts afresh.
            depth = depth + 1 if mark == b"(" else max(depth - 1, 0) if mark == b")" else 0
            if depth > MAX_DEPTH:
                raise LimitError(f"{file.name} nests brackets over {MAX_DEPTH} deep; repair it.")
        yield chunk


def _transcript(sequence: str, feature: Any) -> Transcript:
    qualifiers = {qualifier.key: qualifier.value for qualifier in feature.qualifiers}
    parts = list(_parts(feature.location, False))
    ranges = [(part.start, part.end) for part, _ in parts if type(part).__name__ == "Range"]
    strands = {is_reverse for _, is_reverse in parts}
    is_regular = (
        len(ranges) == len(parts)
        and len(strands) == 1
        and ranges == sorted(ranges, reverse=True in strands)
        and not any(part.before or part.after for part, _ in parts)
        and _IRREGULAR.isdisjoint(qualifiers)
        and qualifiers.get("transl_table", "1") in _STANDARD_TABLES
    )
    place = f"the CDS at {min(ranges, default=(0,))[0] + 1:,} of {sequence}"
    name = next((qualifiers[key] for key in _NAMING if qualifiers.get(key)), place)
    return Transcript(name, sequence, True in strands, tuple(sorted(ranges)), is_regular)


def _parts(location: Any, is_reverse: bool) -> Iterator[tuple[Any, bool]]:
    """The simple locations in the order of reading, each with its strand."""
    kind = type(location).__name__
    if kind == "Complement":
        yield from reversed(list(_parts(location.location, not is_reverse)))
    elif kind == "Join":
        for part in location.locations:
            yield from _parts(part, is_reverse)
    else:
        yield location, is_reverse
