"""The runs of four bytes in each view of some messages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints, offsets_of
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.sequences import Sequences
from unbraid.similarity.bits import PADDING
from unbraid.similarity.items import Items
from unbraid.spam.message import Views

# Saved models depend on all of these.
FEATURE_BITS = 22
SKETCH_BYTES = 128
_GRAM = 4
_MIXER = 0x9E3779B97F4A7C15

VIEWS = len(Views._fields)
# A sketch's bin is `EMPTY`, or holds a value below `NO_VALUE`.
EMPTY, NO_VALUE = 0, 255


@dataclass(frozen=True)
class Features:
    """Sequence `VIEWS * m + v` of `runs` has the distinct hashed runs in view `v` of message `m`.

    Attributes:
        sketches: For each message, a row for its text and one for its headers. Two rows agree in
            about the share of their filled bins that the views share of their runs
            (one-permutation MinHash).
    """

    views: Sequence[Views]
    runs: Sequences
    sketches: Bytes

    @classmethod
    def of(cls, views: Sequence[Views]) -> Features:
        flat = [view for each in views for view in each]
        data = np.frombuffer(bytearray().join(flat), np.uint8)
        hashes, offsets = np.empty(len(data), np.int32), np.zeros(len(flat) + 1, np.int64)
        highest = np.zeros((len(flat), SKETCH_BYTES), np.int32)
        seen = np.zeros(1 << FEATURE_BITS - 3, np.uint8)
        _hash(data, np.array([*map(len, flat)], np.int64), seen, hashes, offsets, highest)
        sketches = highest.reshape(len(views), VIEWS, SKETCH_BYTES)[:, :2].astype(np.uint8)
        return cls(views, Sequences(hashes[: offsets[-1]], offsets), sketches)

    def __len__(self) -> int:
        return len(self.views)

    @cached_property
    def excerpts(self) -> list[bytes]:
        return [each.excerpt for each in self.views]


def sequences_of(excerpts: Sequence[bytes]) -> Sequences:
    codes = np.frombuffer(b"".join(excerpts), np.uint8).astype(np.int32)
    return Sequences(codes, offsets_of(np.array([*map(len, excerpts)], np.int64)))


def items_of(excerpts: Sequence[bytes]) -> Items:
    """An empty excerpt matches nothing."""
    lengths = np.array([*map(len, excerpts)], np.int64)
    data = np.frombuffer(bytearray().join([*excerpts, bytes(PADDING)]), np.uint8)
    return Items(data, offsets_of(lengths), lengths > 0)


@kernel
def _hash(
    data: Bytes, lengths: Ints, seen: Bytes, hashes: Codes, offsets: Ints, sketches: Codes
) -> None:
    """`seen` has a clear bit for every hash. A sketch's bin keeps its highest, cut to a byte."""
    start = count = 0
    for view in range(len(lengths)):
        gram, salt = 0, view % VIEWS << 8 * _GRAM
        for position in range(lengths[view]):
            gram = (gram << 8 | data[unsigned(start + position)]) & ((1 << 8 * _GRAM) - 1)
            if position >= _GRAM - 1:
                mixed = np.uint64(gram | salt) * np.uint64(_MIXER)
                value = int(np.int64(mixed >> np.uint64(64 - FEATURE_BITS)))
                bits = seen[unsigned(value >> 3)]
                seen[unsigned(value >> 3)] = bits | 1 << (value & 7)
                hashes[unsigned(count)] = value
                count += 1 - (int(np.int64(bits)) >> (value & 7) & 1)
        for at in range(offsets[view], count):
            value = hashes[unsigned(at)]
            seen[unsigned(value >> 3)] = 0
            place = unsigned(value & (SKETCH_BYTES - 1))
            sketches[view, place] = max(sketches[view, place], value // SKETCH_BYTES + 1)
        for bin in range(SKETCH_BYTES):
            if sketches[view, bin] != EMPTY:
                sketches[view, bin] = sketches[view, bin] % (NO_VALUE - 1) + 1
        start += lengths[view]
        offsets[view + 1] = count
