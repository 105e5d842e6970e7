"""Link the documents that may be near, by MinHash signatures of their q-grams.

A signature hashes each gram once, into one of its bins, and goes round again only while some bin
is empty (Dahlgaard, Knudsen and Thorup, FOCS 2017). A bin also notes in which sixteenth of the
document its gram lies, since a few edits cannot move it far, while a shared quotation can be
anywhere. For each pair of bins the documents are sorted by those two hashes, and each is compared
with a few neighbors. So the work is the same however common a phrase or large a family is.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.core.prefetching import prefetch
from unbraid.similarity.bits import stir, word_at
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import MAX_LENGTH, Items, Packed, span

BINS = 256
ORDERINGS = BINS // 2
# In a shorter document a few edits can leave too few long grams.
SHORTEST = 160
# Past the first rate, edits that are spread evenly can leave too few grams. Past the second,
# related documents are hardly more alike than others.
DENSE_EDITS, DENSEST_EDITS = 0.16, 0.3
# Under this many symbols, as in DNA, only the longest grams are rare enough.
SMALL_ALPHABET = 12

# Grams are as long as they can be while this share survives evenly spaced edits at the cutoff.
_SURVIVAL, _SURVIVAL_IN_SHORT = 0.39, 0.55
_SHORTEST_GRAM, _SHORTEST_GRAM_IN_SHORT, _LONGEST_GRAM = 5, 3, 8
# A link needs this share of the equal bins that random edits at the cutoff leave, within bounds.
_LENIENCE, _FEWEST_EQUAL, _MOST_EQUAL = 0.5, 36, 64
_LENIENCE_IN_SHORT, _FEWEST_EQUAL_IN_SHORT = 0.68, 56
_NEIGHBORS = 8
_MOST_ROUNDS = 64
_HASH_BITS, _ZONE_BITS = 12, 4
_HASH_MASK = (1 << 56) - MAX_LENGTH
_EMPTY = _MOST_ROUNDS << 56

Signatures = NDArray[np.uint16]


class Scheme(NamedTuple):
    """A link needs `equal_bins` with one hash, in zones that are at most `drift` apart."""

    gram_size: int
    equal_bins: int
    drift: int
    salt: int

    @classmethod
    def of(cls, cutoff: Cutoff, length: int, seed: int) -> Scheme | None:
        """For texts of `length` or more, where it misses next to nothing; otherwise None."""
        rate = edit_rate(cutoff, length)
        return cls.for_long(rate, seed) if rate <= DENSE_EDITS else None

    @classmethod
    def for_long(cls, rate: float, seed: int, symbols: int = 256) -> Scheme:
        size = int((1 - _SURVIVAL) / rate) if symbols >= SMALL_ALPHABET else _LONGEST_GRAM
        size = min(max(size, _SHORTEST_GRAM), _LONGEST_GRAM)
        equal_bins = min(max(_LENIENCE * _equal_bins(rate, size), _FEWEST_EQUAL), _MOST_EQUAL)
        return cls._with(size, equal_bins, rate, seed)

    @classmethod
    def for_short(cls, rate: float, seed: int) -> Scheme:
        """One shared phrase is much of a short text, so a link needs more, of shorter grams."""
        size = max(int((1 - _SURVIVAL_IN_SHORT) / rate), _SHORTEST_GRAM_IN_SHORT)
        equal_bins = max(_LENIENCE_IN_SHORT * _equal_bins(rate, size), _FEWEST_EQUAL_IN_SHORT)
        return cls._with(min(size, _LONGEST_GRAM), equal_bins, rate, seed)

    @classmethod
    def _with(cls, gram_size: int, equal_bins: float, rate: float, seed: int) -> Scheme:
        drift, random = math.ceil(rate * (1 << _ZONE_BITS)), np.random.default_rng(seed)
        return cls(gram_size, int(equal_bins), drift, int(random.integers(1 << 62)))


def edit_rate(cutoff: Cutoff, length: int) -> float:
    return max(cutoff.budget(length) / length, 0.02)


def _equal_bins(rate: float, gram_size: int) -> float:
    """How many are left by random edits."""
    surviving = (1 - rate) ** gram_size
    return BINS * surviving / (2 - surviving)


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
        _link_neighbors(signatures, keys, row_bits, scheme, roots)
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
            for place in range(length - scheme.gram_size + 1):
                gram = word_at(items.data, start + place) << unused_bits >> unused_bits
                value = stir(gram ^ salt)
                slot = unsigned((value >> 56) & (BINS - 1))
                # By round, then by hash. The place in the low bits only breaks ties.
                least[slot] = min(least[slot], round << 56 | value & _HASH_MASK | place)
            highest = 0
            for slot in range(BINS):
                highest = max(highest, least[slot])
            if highest < _EMPTY:
                break
        for slot in range(BINS):
            zone = ((least[slot] & (MAX_LENGTH - 1)) << _ZONE_BITS) // max(length, 1)
            signatures[item, slot] = (least[slot] // MAX_LENGTH) << _ZONE_BITS | zone


@inlined
def _bits_of_bin(row_bits: int) -> int:
    return min((63 - row_bits) // 3, _HASH_BITS)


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
    signatures: Signatures, keys: Ints, row_bits: int, scheme: Scheme, roots: Codes
) -> None:
    mask, bucket_shift = (1 << row_bits) - 1, row_bits + _bits_of_bin(row_bits)
    drift, window = np.uint16(scheme.drift), np.uint16(2 * scheme.drift)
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
                gap = signatures[unsigned(row), slot] - signatures[unsigned(other), slot]
                equal = np.uint16(equal + (np.uint16(np.uint16(gap) + drift) <= window))
            if equal >= scheme.equal_bins:
                first, second = _root(roots, row), _root(roots, other)
                roots[max(first, second)] = min(first, second)
