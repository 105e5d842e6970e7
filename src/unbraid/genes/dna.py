"""DNA as small numbers: A, C, G and T are 0 to 3, and any other base is `UNKNOWN`."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Floats, Ints, offsets_of
from unbraid.core.errors import InputError
from unbraid.core.kernels import kernel

Words: TypeAlias = NDArray[np.uint16]

UNKNOWN, _INVALID = 4, 5
_LETTERS = {"A": 0, "C": 1, "G": 2, "T": 3, "U": 3} | dict.fromkeys("NRYSWKMBDHVX-.", UNKNOWN)
_CODES = bytes(_LETTERS.get(chr(byte).upper(), _INVALID) for byte in range(256))
_COMPLEMENTS = np.array([3, 2, 1, 0, UNKNOWN], np.uint8)
# GC content is measured this far to each side. Less would mistake an exon for its surroundings.
GC_REACH = 2000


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


def local_gc(dna: Bytes, positions: Ints) -> Floats:
    """The share of G and C among the known bases around each position."""
    strong, known = (
        offsets_of(((dna == 1) | (dna == 2)).view(np.uint8)),
        offsets_of((dna < UNKNOWN).view(np.uint8)),
    )
    low, high = np.maximum(positions - GC_REACH, 0), np.minimum(positions + GC_REACH, len(dna))
    return (strong[high] - strong[low] + 1) / (known[high] - known[low] + 2)


@kernel
def _words(dna: Bytes, size: int, out: Words) -> None:
    word, known, count = 0, 0, 1 << 2 * size
    for position in range(len(dna)):
        word = (word << 2 | dna[position] & 3) & (count - 1)
        known = 0 if dna[position] == UNKNOWN else known + 1
        out[position] = word if known >= size else count


STOP_CODONS = [word_of(codon) for codon in ("TAA", "TAG", "TGA")]
IS_STOP = np.isin(np.arange(65), STOP_CODONS)
