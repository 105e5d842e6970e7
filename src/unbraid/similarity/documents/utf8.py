"""From valid UTF-8 to coded items, eight bytes at a time wherever those are ASCII."""

from __future__ import annotations

import sys
from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.similarity.bits import word_at
from unbraid.similarity.items import fold

ASCII = 128

_HIGH_BITS = 0x8080808080808080 - (1 << 64)


class Codebook(NamedTuple):
    """For each code point its code, and the byte that the code folds to."""

    codes: Codes
    folded: Bytes

    @classmethod
    def of(cls, points: Ints) -> Codebook:
        """`points` holds the code point of each code, and starts with ASCII in order."""
        codes = np.zeros(points.max() + 1, np.int32)
        codes[points] = np.arange(len(points))
        return cls(codes, fold(codes))


def census(text: Bytes) -> Ints:
    """A row of the code points beyond ASCII, and one of their counts. `text` ends in padding."""
    if text.max() < ASCII:
        return np.empty((2, 0), np.int64)
    counts = np.zeros(sys.maxunicode + 1, np.int32)
    _count(text, counts)
    points = np.flatnonzero(counts[ASCII:]) + ASCII
    return np.stack([points, counts[points]])


@inlined
def _continues(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@inlined
def _advanced(point: int, byte: int) -> int:
    """What is known of a code point after one more byte. It never exceeds the whole."""
    begun = byte & (0xFF >> (3 * (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0)))
    return point << 6 | byte & 0x3F if _continues(byte) else begun


@kernel
def _count(text: Bytes, counts: Codes) -> None:
    point = 0
    for start in range(0, len(text) - 8, 8):
        if word_at(text, start) & _HIGH_BITS:
            for at in range(start, start + 8):
                point = _advanced(point, signed(text[unsigned(at)]))
                counts[unsigned(point)] += not _continues(signed(text[unsigned(at + 1)]))


@kernel
def decode(
    text: Bytes, rows: Ints, spans: Ints, offsets: Ints, book: Codebook, data: Bytes, wide: Codes
) -> None:
    """Bring each row from its start and end in `text` to its offset. `wide` may be empty."""
    is_wide = len(wide) > 0
    for row in rows:
        at, end, place, point = spans[0, row], spans[1, row], offsets[row], 0
        is_ascii = end - at == offsets[row + 1] - place
        while at < end:
            plain = end if is_ascii else at
            while plain + 8 <= end and not word_at(text, plain) & _HIGH_BITS:
                plain += 8
            for step in range(plain - at):
                data[unsigned(place + step)] = text[unsigned(at + step)]
            for step in range((plain - at) * is_wide):
                wide[unsigned(place + step)] = text[unsigned(at + step)]
            place += plain - at
            at = min(plain + 8, end)
            for index in range(plain, at):
                # Each byte writes its symbol as far as it is known, which takes no branch.
                point = _advanced(point, signed(text[unsigned(index)]))
                data[unsigned(place)] = book.folded[unsigned(point)]
                if is_wide:
                    wide[unsigned(place)] = book.codes[unsigned(point)]
                place += not _continues(signed(text[unsigned(index + 1)]))
