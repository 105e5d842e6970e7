"""DNA as small numbers: A, C, G and T are 0 to 3, and any other base is `UNKNOWN`."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Floats
from unbraid.core.errors import InputError
from unbraid.core.kernels import kernel

Words: TypeAlias = NDArray[np.uint16]

UNKNOWN, _INVALID = 4, 5
_LETTERS = {"A": 0, "C": 1, "G": 2, "T": 3, "U": 3} | dict.fromkeys("NRYSWKMBDHVX-.", UNKNOWN)
_CODES = bytes(_LETTERS.get(chr(byte).upper(), _INVALID) for byte in range(256))
_COMPLEMENTS = np.array([3, 2, 1, 0, UNKNOWN], np.uint8)
# GC content is measured once a stretch, over so many stretches to each side. Fewer would mistake
# an exon for its surroundings.
STRETCH, _GC_REACH = 64, 32


def encode(sequence: str | bytes, name: str) -> Bytes:
    """Upper and lower case are alike, and white space is dropped."""
    letters = sequence.encode(errors="replace") if isinstance(sequence, str) else sequence
    codes = letters.translate(_CODES, b" \t\r\n")
    if _INVALID in codes:
        letter = b"".join(letters.split())[codes.index(_INVALID) :][:4].decode(errors="replace")[0]
        raise InputError(f"Sequence {name} holds {letter!r}, which is no base; give DNA.")
    return np.frombuffer(bytearray(codes), np.uint8)


def reverse_complement(dna: Bytes) -> Bytes:
    return _COMPLEMENTS.take(dna[::-1])


def word_of(letters: str) -> int:
    """The number that `words` gives to these bases."""
    return int("".join(str(_LETTERS[letter]) for letter in letters), 4)


def words(dna: Bytes, size: int) -> Words:
    """The `size` bases that end at each position as one number, or `4**size` if one is unknown.

    >>> words(encode("ACGNTT", "example"), 2).tolist()
    [16, 1, 6, 16, 16, 15]
    """
    out = np.empty(len(dna), np.uint16)
    _words(dna, size, out)
    return out


def local_gc(dna: Bytes) -> Floats:
    """For each `STRETCH` of bases, the share of G and C among the known ones around it."""
    bases = np.full((len(dna) // STRETCH + 1, STRETCH), UNKNOWN, np.uint8)
    bases.ravel()[: len(dna)] = dna
    counts = np.array([(bases == 1) | (bases == 2), bases != UNKNOWN]).sum(axis=2, dtype=np.uint8)
    around = np.ones(2 * _GC_REACH + 1)
    strong, known = (np.convolve(row, around)[_GC_REACH:-_GC_REACH] for row in counts)
    return (strong + 1) / (known + 2)


@kernel
def _words(dna: Bytes, size: int, out: Words) -> None:
    word, known, count = 0, 0, 1 << 2 * size
    for position in range(len(dna)):
        word = (word << 2 | dna[position] & 3) & (count - 1)
        known = 0 if dna[position] == UNKNOWN else known + 1
        out[position] = word if known >= size else count


STOP_CODONS = [word_of(codon) for codon in ("TAA", "TAG", "TGA")]
IS_STOP = np.isin(np.arange(65), STOP_CODONS)
