"""Three views of a message, and the runs of four bytes in each."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.kernels import kernel, unsigned
from unbraid.spam.folding import fold
from unbraid.spam.message import Message

# Saved models depend on all of these.
FEATURE_BITS = 22
SKETCH_BYTES = 128
VIEW_BYTES = 3000
EXCERPT_BYTES = 1000
_GRAM = 4
_MIXER = 0x9E3779B97F4A7C15

# A mail program adds these once a message is filed, so they would give its label away.
_FILING_MARKS = re.compile(
    rb"\n(?:status|x-(?:status|keywords|uid|imap|gmail-labels|gm-thrid|mozilla-|evolution|folder"
    rb"|bogosity))[\w-]*:.*(?:\n[ \t].*)*",
    re.I,
)
# Signatures are random, and long enough to push every other header out of view.
_SIGNATURES = re.compile(rb"[ \t=][A-Za-z0-9+/]{48,}")


class Views(NamedTuple):
    """The folded subject and text, the headers, and the body with its spelling and markup."""

    text: bytes
    head: bytes
    source: bytes

    @classmethod
    def of(cls, message: Message) -> Views:
        head = _FILING_MARKS.sub(b"", b"\n" + message.head)
        if len(head) > VIEW_BYTES:
            head = _SIGNATURES.sub(b"", head)
        source = message.source.strip()[:VIEW_BYTES].encode()
        views = folded_text(message), head.strip(), source
        return cls(*(view[:VIEW_BYTES].replace(b"\0", b" ") for view in views))

    @property
    def excerpt(self) -> bytes:
        """What edit distance compares."""
        return self.text[:EXCERPT_BYTES]


def folded_text(message: Message) -> bytes:
    text = f"{message.subject} {message.text}"
    folded = fold(text[: 2 * VIEW_BYTES])
    # Padding with spaces or invisible characters must not hide the rest.
    return fold(text) if len(folded) < VIEW_BYTES < len(text) // 2 else folded


@dataclass(frozen=True, slots=True)
class Features:
    """The distinct hashed runs of view `v` are `hashes[offsets[v]:offsets[v + 1]]`.

    Attributes:
        sketches: One row each for the text and the headers. Two rows agree in about the share of
            their filled bytes that the views share of their runs (one-permutation MinHash).
    """

    views: Views
    hashes: Codes
    offsets: Ints
    sketches: Bytes

    @classmethod
    def of(cls, views: Views) -> Features:
        data = np.frombuffer(bytearray().join(views), np.uint8)
        hashes, offsets = np.empty(len(data), np.int32), np.zeros(len(views) + 1, np.int64)
        least = np.zeros((len(views), SKETCH_BYTES), np.int32)
        seen = np.zeros(1 << (4 * VIEW_BYTES).bit_length(), np.int32)
        _hash(data, np.array([*map(len, views)]), seen, hashes, offsets, least)
        return cls(views, hashes, offsets, least[:2].astype(np.uint8))


@kernel
def _hash(
    data: Bytes, lengths: Ints, seen: Codes, hashes: Codes, offsets: Ints, sketches: Codes
) -> None:
    """`seen` is an empty hash table. A sketch's bin keeps its highest hash, cut to 1 to 255."""
    start, count, mask = 0, 0, len(seen) - 1
    for view in range(len(lengths)):
        gram = 0
        for position in range(lengths[view]):
            gram = (gram << 8 | data[unsigned(start + position)]) & ((1 << 8 * _GRAM) - 1)
            if position < _GRAM - 1:
                continue
            mixed = np.uint64(gram | view << 8 * _GRAM) * np.uint64(_MIXER)
            value = int(np.int64(mixed >> np.uint64(64 - FEATURE_BITS)))
            slot = value & mask
            while seen[unsigned(slot)] and seen[unsigned(slot)] != value + 1:
                slot = (slot + 1) & mask
            if not seen[unsigned(slot)]:
                seen[unsigned(slot)], hashes[unsigned(count)] = value + 1, value
                count += 1
                place = unsigned(value & (SKETCH_BYTES - 1))
                sketches[view, place] = max(sketches[view, place], value // SKETCH_BYTES + 1)
        for bin in range(SKETCH_BYTES):
            if sketches[view, bin]:
                sketches[view, bin] = sketches[view, bin] % 255 + 1
        start += lengths[view]
        offsets[view + 1] = count
