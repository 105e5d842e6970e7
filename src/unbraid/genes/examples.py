"""Check annotation against its sequences, and cut out the genes to learn from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from unbraid.core.arrays import Bools, Bytes
from unbraid.core.errors import InputError
from unbraid.genes.dna import IS_STOP, UNKNOWN, reverse_complement, word_of, words
from unbraid.genes.structure import Example, Transcript

# Longer flanks are likely to hold genes that nobody annotated.
FLANK = 3000
# A shorter gap in a coding sequence marks a frameshift, not an intron.
SHORTEST_INTRON = 15
_STARTS = [word_of(codon) for codon in ("ATG", "GTG", "TTG")]
_DONORS = [word_of("GT"), word_of("GC")]
# It stands for selenocysteine, and in mitochondria for tryptophan.
_READ_THROUGH = word_of("TGA")
_FREE, _CODING, _TAKEN = range(3)
_IRREGULAR = "marked as partial or irregular"
_MISMATCHED, _INCOMPLETE, _UNUSUAL, _OVERLAPPING = (
    "not matching the sequence", "incomplete", "with unusual splicing or codons",
    "overlapping a longer one",
)  # fmt: skip


class _UnusableError(Exception):
    """Says why a transcript is left out."""


@dataclass
class Examples:
    """The usable genes, and for each reason the names of those left out."""

    usable: list[Example] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def of(
        cls,
        sequences: Iterable[tuple[str, Bytes]],
        transcripts: Iterable[Transcript],
        skip_mismatches: bool = False,
    ) -> Examples:
        examples = cls()
        pending: dict[str, list[Transcript]] = defaultdict(list)
        for transcript in transcripts:
            pending[transcript.sequence].append(transcript)
        for name, dna in sequences:
            examples.add(dna, pending.pop(name, []), skip_mismatches)
        for name, strays in pending.items():
            for stray in strays:
                examples._refuse(stray, f"there is no sequence named {name}", skip_mismatches)
        incomplete = examples.skipped.get(_INCOMPLETE, [])
        if len(incomplete) > 4 * len(examples.usable) and not skip_mismatches:
            raise InputError(
                f"{incomplete[0]} and most other genes lack a start or stop codon; check that "
                "the annotation counts from 1 and belongs to these sequences."
            )
        return examples

    def add(self, dna: Bytes, transcripts: list[Transcript], lenient: bool) -> None:
        """Take one sequence's transcripts, longest first, so that one isoform stands for a gene."""
        annotated = np.zeros(len(dna) if transcripts else 0, np.uint8)
        for transcript in transcripts:
            for start, end in transcript.exons:
                annotated[start:end] = _CODING
        for transcript in sorted(transcripts, key=lambda t: sum(a - b for a, b in t.exons)):
            start, end = transcript.exons[0][0], transcript.exons[-1][1]
            try:
                if not transcript.is_regular:
                    raise _UnusableError(_IRREGULAR)
                _check_ranges(transcript, len(dna))
                low = start - _free(annotated[max(start - FLANK, 0) : start][::-1])
                high = end + _free(annotated[end : end + FLANK])
                # Three bases more, for a stop codon that the annotation leaves out.
                low, high = max(low - 3, 0), min(high + 3, len(dna))
                example = _checked(_oriented(dna, transcript, low, high))
                if _TAKEN in annotated[start:end]:
                    raise _UnusableError(_OVERLAPPING)
            except _UnusableError as reason:
                self.skipped[str(reason)].append(transcript.name)
            except InputError as cause:
                self._refuse(transcript, str(cause), lenient)
            else:
                annotated[start:end] = _TAKEN
                self.usable.append(example)

    def _refuse(self, transcript: Transcript, cause: str, lenient: bool) -> None:
        if not lenient:
            raise InputError(
                f"The annotation of {transcript.name} does not match sequence "
                f"{transcript.sequence}: {cause}; correct it, or pass --skip-mismatches."
            )
        self.skipped[_MISMATCHED].append(transcript.name)


def _free(annotated: Bytes) -> int:
    """How many bases come before the first annotated one."""
    return int((annotated != _FREE).argmax()) if annotated.any() else len(annotated)


def _check_ranges(transcript: Transcript, length: int) -> None:
    if any(not 0 <= start < end for start, end in transcript.exons):
        raise InputError("a range runs backward, or starts before 1")
    if (end := max(end for _, end in transcript.exons)) > length:
        raise InputError(f"it ends at {end:,}, but the sequence has {length:,} bases")
    if any(start - end < SHORTEST_INTRON for (_, end), (start, _) in pairwise(transcript.exons)):
        raise _UnusableError(_UNUSUAL)


def _oriented(dna: Bytes, transcript: Transcript, low: int, high: int) -> Example:
    starts, ends = np.array(transcript.exons).T
    if transcript.is_reverse:
        return Example(reverse_complement(dna[low:high]), high - ends[::-1], high - starts[::-1])
    return Example(dna[low:high].copy(), starts - low, ends - low)


def _checked(example: Example) -> Example:
    """The example with its stop codon inside the last exon, where GTF leaves it outside."""
    triples = words(example.coding, 3)
    is_whole = len(triples) % 3 == 0
    following = words(example.dna[example.ends[-1] :][:3], 3)
    if is_whole and not IS_STOP[triples[-1]] and len(following) == 3 and IS_STOP[following[-1]]:
        ends = np.append(example.ends[:-1], example.ends[-1] + 3)
        return _checked(Example(example.dna, example.starts, ends))
    inner = triples[2:-1:3]
    stops = inner[IS_STOP[inner]]
    if set(stops) == {_READ_THROUGH}:
        raise _UnusableError(_UNUSUAL)
    if is_whole and IS_STOP[triples[-1]] and triples[2] in _STARTS and not len(stops):
        if UNKNOWN in example.coding or not _usual_introns(example).all():
            raise _UnusableError(_UNUSUAL)
        return example
    if all(IS_STOP[triples[2 + frame : -1 : 3]].any() for frame in range(3)):
        raise InputError("every reading frame holds a stop codon")
    if len(example.starts) > 1 and not _usual_introns(example).any():
        raise InputError("it is no whole gene, and no intron runs from GT to AG")
    raise _UnusableError(_INCOMPLETE)


def _usual_introns(example: Example) -> Bools:
    pairs = words(example.dna, 2)
    donors, acceptors = pairs[example.ends[:-1] + 1], pairs[example.starts[1:] - 1]
    return np.asarray(np.isin(donors, _DONORS) & (acceptors == word_of("AG")))
