"""Link the documents that may be near, by MinHash signatures of their q-grams.

A signature hashes each gram once, into one of its bins, and goes round again only while some bin
is empty (Dahlgaard, Knudsen and Thorup, FOCS 2017). For each pair of bins the documents are sorted
by those two values, and each is compared with a few neighbors. So the work is the same however
common a phrase or large a family is.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.prefetching import prefetch
from unbraid.similarity.bits import signed, stir, word_at
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items, Packed, span

BINS = 256
ORDERINGS = BINS // 2
# In a shorter document a few edits can leave too few grams.
SHORTEST = 160

# Grams are as long as they can be while this share survives random edits at the cutoff.
_SURVIVAL = 0.42
_SHORTEST_GRAM, _LONGEST_GRAM = 5, 8
# A link needs this share of the equal bins that a pair at the cutoff has on average.
_LENIENCE = 0.55
_NEIGHBORS = 8
_MOST_ROUNDS = 64
_EMPTY = (1 << 62) - 1

Signatures = NDArray[np.uint16]


class Scheme(NamedTuple):
    gram_size: int
    equal_bins: int
    salt: int

    @classmethod
    def of(cls, cutoff: Cutoff, length: int, seed: int) -> Scheme | None:
        """For documents of `length` or more. None where edits are too dense to leave grams."""
        rate = min(max(cutoff.budget(length) / length, 0.02), 0.5)
        size = min(int(math.log(_SURVIVAL) / math.log(1 - rate)), _LONGEST_GRAM)
        if size < _SHORTEST_GRAM:
            return None
        # One long insertion spoils grams too, and so sparse edits earn no stricter test.
        surviving = min((1 - rate) ** size, 0.6)
        equal_bins = int(_LENIENCE * BINS * surviving / (2 - surviving))
        return cls(size, equal_bins, int(np.random.default_rng(seed).integers(1 << 62)))


def sign(items: Items, scheme: Scheme) -> Signatures:
    signatures = np.empty((len(items), BINS), np.uint16)
    _sign(items.packed, scheme, np.empty(BINS, np.int64), signatures)
    return signatures


def link(signatures: Signatures, orderings: Iterable[int], scheme: Scheme) -> Codes:
    """For each document, the first one that it is linked with, however indirectly."""
    roots = np.arange(len(signatures), dtype=np.int32)
    keys, row_bits = np.empty(len(signatures), np.int64), len(signatures).bit_length()
    for ordering in orderings:
        _write_keys(signatures, 2 * ordering, row_bits, keys)
        keys.sort()
        _link_neighbors(signatures, keys, row_bits, scheme.equal_bins, roots)
    merge(roots, roots)
    return roots


@kernel
def merge(roots: Codes, others: Codes) -> None:
    """Link each document with its entry in `others`, and point it straight at its root."""
    for row in range(len(roots)):
        first, second = _root(roots, row), _root(roots, signed(others[row]))
        roots[max(first, second)] = min(first, second)
    for row in range(len(roots)):
        roots[row] = roots[roots[row]]


@inlined
def _root(roots: Codes, row: int) -> int:
    while roots[row] != row:
        roots[row] = roots[roots[row]]
        row = signed(roots[row])
    return row


@kernel
def _sign(items: Packed, scheme: Scheme, least: Ints, signatures: Signatures) -> None:
    unused_bits = 64 - 8 * scheme.gram_size
    for item in range(len(signatures)):
        start, length = span(items, item)
        for slot in range(BINS):
            least[slot] = _EMPTY
        for round in range(_MOST_ROUNDS):
            salt = stir(scheme.salt + round)
            for place in range(start, start + length - scheme.gram_size + 1):
                value = stir((word_at(items.data, place) << unused_bits >> unused_bits) ^ salt)
                slot = unsigned((value >> 56) & (BINS - 1))
                least[slot] = min(least[slot], round << 48 | (value >> 8) & ((1 << 48) - 1))
            highest = 0
            for slot in range(BINS):
                highest = max(highest, least[slot])
            if highest < _EMPTY:
                break
        for slot in range(BINS):
            signatures[item, slot] = least[slot]


@inlined
def _bits_of_bin(row_bits: int) -> int:
    return min((63 - row_bits) // 3, 16)


@kernel
def _write_keys(signatures: Signatures, first_bin: int, row_bits: int, keys: Ints) -> None:
    """Two bins make a bucket, and a third brings like documents together within a large one."""
    bits = _bits_of_bin(row_bits)
    for row in range(len(keys)):
        prefetch(signatures, min(row + 32, len(keys) - 1) * BINS + first_bin)
        key = 0
        for slot in (first_bin, first_bin + 1, first_bin ^ 2):
            key = key << bits | signed(signatures[row, slot]) >> (16 - bits)
        keys[row] = key << row_bits | row


@kernel
def _link_neighbors(
    signatures: Signatures, keys: Ints, row_bits: int, equal_bins: int, roots: Codes
) -> None:
    mask, bucket_shift = (1 << row_bits) - 1, row_bits + _bits_of_bin(row_bits)
    for place in range(1, len(keys)):
        ahead = min(place + 8, len(keys) - 1)
        if (keys[ahead] ^ keys[ahead - 1]) >> bucket_shift == 0:
            for slot in range(0, BINS, 32):
                prefetch(signatures, (keys[ahead] & mask) * BINS + slot)
                prefetch(signatures, (keys[ahead - 1] & mask) * BINS + slot)
        row = keys[place] & mask
        for before in range(place - 1, max(place - 1 - _NEIGHBORS, -1), -1):
            if (keys[place] ^ keys[before]) >> bucket_shift:
                break
            other, equal = keys[before] & mask, np.uint16(0)
            for slot in range(BINS):
                same = signatures[unsigned(row), slot] == signatures[unsigned(other), slot]
                equal = np.uint16(equal + same)
            if equal >= equal_bins:
                first, second = _root(roots, row), _root(roots, other)
                roots[max(first, second)] = min(first, second)
