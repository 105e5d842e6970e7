"""Hash spans of bytes sixteen at a time, and number the distinct ones.

A 64-bit hash stands for its text: among ten million distinct texts, the chance that any two
collide is a few in a million. No hash is ever saved, so the function is free to change.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Hashes, Ints, offsets_of
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates.intrinsics import folded_product, load_eight, trailing_zeros

# An unsigned index spares Numba the check for a negative one.
index = np.uint64

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# The bits of a digit that a hash ignores.
EXACT, DIGITS_ALIKE = np.uint64(0), np.uint64(0x0F)

_STIRRER = np.uint64(0xE7037ED1A0B428DB)
_EACH_BYTE = 0x0101010101010101
_ZEROS = np.uint64(ord("0") * _EACH_BYTE)
_LOW_BITS = np.uint64(0x7F * _EACH_BYTE)
_PAST_NINE = np.uint64((0x80 - 10) * _EACH_BYTE)
_HIGH_BIT = np.uint64(0x80 * _EACH_BYTE)
FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


@inlined
def load_word(data: Bytes, start: int, end: int) -> np.uint64:
    """Up to eight bytes of `data[start:end]` as a little-endian integer."""
    count = min(end - start, 8)
    word = np.uint64(0)
    if start + 8 <= len(data):
        word = load_eight(data, start) & FIRST_BYTES[count]
    else:
        for offset in range(count):
            word |= np.uint64(data[start + offset]) << np.uint64(8 * offset)
    return word


@inlined
def first_byte_below(word: np.uint64, limit: int) -> int:
    """The place of a word's first byte that is less than `limit` (at most 128), or 8."""
    flags = (word - np.uint64(limit) * np.uint64(_EACH_BYTE)) & ~word & _HIGH_BIT
    return int(np.int64(trailing_zeros(flags))) >> 3


@inlined
def mix(state: np.uint64, word: np.uint64) -> np.uint64:
    """The step of Wang Yi's wyhash."""
    return np.uint64(folded_product(state ^ GOLDEN, word ^ _STIRRER))


@inlined
def _level_digits(word: np.uint64, bits: np.uint64) -> np.uint64:
    """`word` with `bits` cleared in each byte that is a digit."""
    apart = word ^ _ZEROS
    digits = ~(((apart & _LOW_BITS) + _PAST_NINE) | apart) & _HIGH_BIT
    return word & ~((digits >> np.uint64(7)) * bits)


@inlined
def shape_word(data: Bytes, start: int, end: int) -> np.uint64:
    """Like `load_word`, with every digit a zero."""
    return _level_digits(load_word(data, start, end), DIGITS_ALIKE)


@inlined
def hash_span(data: Bytes, start: int, end: int, ignored_digit_bits: np.uint64) -> np.uint64:
    state = mix(np.uint64(end - start), GOLDEN)
    if end - start < 16:
        low, high = load_word(data, start, end), load_word(data, min(start + 8, end), end)
    else:
        while start + 16 < end:
            low = _level_digits(load_eight(data, start), ignored_digit_bits)
            state = mix(state ^ low, _level_digits(load_eight(data, start + 8), ignored_digit_bits))
            start += 16
        low, high = load_eight(data, end - 16), load_eight(data, end - 8)
    low, high = _level_digits(low, ignored_digit_bits), _level_digits(high, ignored_digit_bits)
    return mix(mix(state ^ low, high), GOLDEN)


@inlined
def slot_of(keys: Hashes, key: np.uint64) -> int:
    """Where a key (never 0) is or would go, in an open-addressed table from `empty_table`."""
    last = len(keys) - 1
    slot = np.int64(key >> np.uint64(32)) & last
    while keys[slot] != key and keys[slot] != 0:
        slot = (slot + 1) & last
    return int(slot)


def empty_table(entries: int) -> tuple[Hashes, Codes]:
    """The keys and values of a hash table that `entries` keys will at most half fill."""
    size = 2 << entries.bit_length()
    return np.zeros(size, np.uint64), np.empty(size, np.int32)


def hash_texts(texts: Texts, ignored_digit_bits: np.uint64 = EXACT) -> Hashes:
    hashes = np.empty(len(texts), np.uint64)
    _hash_spans(texts.data, texts.starts, texts.ends, ignored_digit_bits, hashes)
    return hashes


@kernel
def _hash_spans(
    data: Bytes, starts: Ints, ends: Ints, ignored_digit_bits: np.uint64, hashes: Hashes
) -> None:
    for row in range(len(starts)):
        hashes[row] = hash_span(data, starts[row], ends[row], ignored_digit_bits)


def number_distinct(texts: Texts, ignored_digit_bits: np.uint64 = EXACT) -> tuple[Ints, Ints]:
    """Each text's number, in order of first appearance, and the row where each first appears."""
    return number_hashes(hash_texts(texts, ignored_digit_bits))


def number_hashes(hashes: Hashes) -> tuple[Ints, Ints]:
    numbers, firsts = np.empty((2, len(hashes)), np.int64)
    count = _number_hashes(hashes, *empty_table(len(hashes)), numbers, firsts)
    return numbers, firsts[:count]


@kernel
def _number_hashes(hashes: Hashes, keys: Hashes, values: Codes, numbers: Ints, firsts: Ints) -> int:
    count = 0
    for row in range(len(hashes)):
        key = hashes[row] | np.uint64(1)
        slot = slot_of(keys, key)
        if keys[slot] == 0:
            keys[slot], values[slot], firsts[count] = key, count, row
            count += 1
        numbers[row] = values[slot]
    return count


def pack(parts: Sequence[bytes]) -> Texts:
    """Byte strings laid end to end."""
    offsets = offsets_of(np.fromiter(map(len, parts), np.int64, len(parts)))
    return Texts(np.frombuffer(bytearray().join(parts), np.uint8), offsets[:-1], offsets[1:])


def unpack(texts: Texts) -> list[bytes]:
    data = texts.data.data
    spans = zip(texts.starts.tolist(), texts.ends.tolist(), strict=True)
    return [data[start:end].tobytes() for start, end in spans]
