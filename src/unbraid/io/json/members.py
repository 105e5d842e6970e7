"""Find the members of JSON objects, one object to a line, by RFC 8259.

A table library would give the values, but spelled anew: `1.0` as `1`, and nested values as text
that is no longer JSON. Here a value is a span of the file.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bytes, Hashes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.texts import Texts
from unbraid.io.json.escapes import unescaped
from unbraid.templates.hashing import (
    EXACT,
    first_byte_below,
    hash_span,
    load_word,
    mix,
    number_hashes,
    unpack,
)

MAX_DEPTH = 200
# Members that lie deeper are checked but not listed.
_LISTED_DEPTH = 4

# Kinds of value. A wide integer fits 64 bits but not a float; one wider still counts as text.
NULL, BOOLEAN, INTEGER, WIDE_INTEGER, FLOAT, TEXT, ESCAPED, ARRAY, OBJECT = (
    1 << bit for bit in range(9)
)

_ROW, _PARENT, _KEY, _KEY_END, _KIND, _START, _END = range(7)
_INVALID, _TOO_DEEP = -1, -2
_QUOTE, _BACKSLASH, _COMMA, _COLON, _MINUS, _PLUS, _DOT, _E = b'"\\,:-+.e'
_OPEN_ARRAY, _OPEN_OBJECT, _CLOSE_OBJECT, _SPACE, _ZERO, _NINE = b"[{} 09"
_QUOTES, _BACKSLASHES = np.frombuffer(b'"' * 8 + b"\\" * 8, np.uint64)
# Python writes the last two, though they are not JSON.
_WORDS = {b"null": NULL, b"true": BOOLEAN, b"false": BOOLEAN, b"NaN": FLOAT, b"Infinity": FLOAT}
_SPELLINGS = np.array(list(_WORDS), "S8").view("<u8")
_WORD_SIZES, _WORD_KINDS = np.array([(len(word), kind) for word, kind in _WORDS.items()]).T.copy()

KeyPath = tuple[str, ...]


class MalformedError(Exception):
    def __init__(self, row: int, *, is_too_deep: bool = False) -> None:
        self.row, self.is_too_deep = row, is_too_deep


@dataclass(frozen=True, slots=True)
class Members:
    """The members of some objects, and those of the objects within them.

    Attributes:
        values: Each member's value as it is written, a string's without its quotes.
        rows: The line that each is in.
        kinds: The kind of each value.
        path_numbers: Each member's place in `paths`.
        paths: The keys that lead to members, in order of first appearance.
    """

    values: Texts
    rows: Ints
    kinds: Ints
    path_numbers: Ints
    paths: list[KeyPath]

    @classmethod
    def of(cls, lines: Texts) -> Members:
        room = np.count_nonzero(lines.data == _COLON)
        found, hashes = np.empty((7, room), np.int64), np.empty(room, np.uint64)
        stack = np.empty((2, MAX_DEPTH), np.int64)
        count, row = _scan(lines.data, lines.starts, lines.ends, found, hashes, stack)
        if count < 0:
            raise MalformedError(row, is_too_deep=count == _TOO_DEEP)
        found = found[:, :count]
        numbers, firsts = number_hashes(hashes[:count])
        written = Texts(lines.data, found[_KEY, firsts], found[_KEY_END, firsts])
        keys, invalid = unescaped(written, np.ones(len(firsts), np.bool_))
        if invalid is not None:
            raise MalformedError(int(found[_ROW, firsts[invalid]]))
        paths: list[KeyPath] = []
        for key, parent in zip(unpack(keys), found[_PARENT, firsts].tolist(), strict=True):
            paths.append((*(paths[numbers[parent]] if parent >= 0 else ()), key.decode()))
        values = Texts(lines.data, found[_START], found[_END])
        return cls(values, found[_ROW], found[_KIND], numbers, paths)

    def kinds_by_path(self) -> dict[KeyPath, int]:
        """All the kinds that each path's values have."""
        kinds = np.zeros(len(self.paths), np.int64)
        np.bitwise_or.at(kinds, self.path_numbers, self.kinds)
        merged: dict[KeyPath, int] = {}
        for path, kind in zip(self.paths, kinds.tolist(), strict=True):
            merged[path] = merged.get(path, 0) | kind
        return merged


@kernel
def _scan(
    data: Bytes, starts: Ints, ends: Ints, found: Ints, hashes: Hashes, stack: Ints
) -> tuple[int, int]:
    """The number of members; or what is wrong, and in which line."""
    count = 0
    for row in range(len(starts)):
        first = count
        count = _scan_object(data, starts[row], ends[row], found, hashes, count, stack)
        if count < 0:
            return count, row
        for member in range(first, count):
            found[_ROW, member] = row
    return count, 0


@inlined
def _scan_object(
    data: Bytes, at: int, end: int, found: Ints, hashes: Hashes, count: int, stack: Ints
) -> int:
    """`stack` holds, for each open bracket, the member that it is the value of and its closer."""
    depth, member = 0, -1
    at = _after_space(data, at, end)
    if _byte(data, at, end) != _OPEN_OBJECT:
        return _INVALID
    while True:
        byte, start, wants_value = _byte(data, at, end), at, False
        if byte == _OPEN_OBJECT or byte == _OPEN_ARRAY:  # noqa: SIM109
            if depth == MAX_DEPTH:
                return _TOO_DEEP
            stack[0, depth], stack[1, depth] = member, byte + 2
            kind, depth = OBJECT if byte == _OPEN_OBJECT else ARRAY, depth + 1
            at = stop = _after_space(data, at + 1, end)
            wants_value = _byte(data, at, end) != byte + 2
        elif byte == _QUOTE:
            stop, kind = _string_end(data, at + 1, end)
            start, at = at + 1, stop + 1
        else:
            stop, kind = _literal_end(data, at, end)
            at = stop
        if not kind:
            return _INVALID
        if member >= 0:
            found[_KIND, member], found[_START, member], found[_END, member] = kind, start, stop
        while not wants_value:
            at = _after_space(data, at, end)
            if depth == 0:
                return count if at == end else _INVALID
            byte, at = _byte(data, at, end), at + 1
            wants_value = byte == _COMMA
            if not wants_value:
                depth -= 1
                if byte != stack[1, depth]:
                    return _INVALID
                if stack[0, depth] >= 0:
                    found[_END, stack[0, depth]] = at
        at, member, parent = _after_space(data, at, end), -1, stack[0, depth - 1]
        if stack[1, depth - 1] == _CLOSE_OBJECT:
            key, (key_end, kind) = at + 1, _string_end(data, at + 1, end)
            colon = _after_space(data, key_end + 1, end)
            if _byte(data, at, end) != _QUOTE or _byte(data, colon, end) != _COLON:
                return _INVALID
            at = _after_space(data, colon + 1, end)
            if depth == 1 or (parent >= 0 and depth <= _LISTED_DEPTH):
                member, count = count, count + 1
                path = hash_span(data, key, key_end, EXACT)
                hashes[member] = mix(hashes[parent], path) if parent >= 0 else path
                found[_PARENT, member] = parent
                found[_KEY, member], found[_KEY_END, member] = key, key_end


@inlined
def _byte(data: Bytes, at: int, end: int) -> int:
    return int(data[unsigned(at)]) if at < end else 0


@inlined
def _after_space(data: Bytes, at: int, end: int) -> int:
    while at < end and data[unsigned(at)] <= _SPACE:
        at += 1
    return at


@inlined
def _string_end(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """Where the closing quote is, and the string's kind, which is 0 if there is none."""
    kind = TEXT
    while at < end:
        word = load_word(data, at, end)
        quote = first_byte_below(word ^ _QUOTES, 1)
        slash = first_byte_below(word ^ _BACKSLASHES, 1)
        if quote < slash:
            return at + quote, kind
        if slash < 8:
            at, kind = at + slash + 2, ESCAPED
        else:
            at += 8
    return end, 0


@inlined
def _literal_end(data: Bytes, start: int, end: int) -> tuple[int, int]:
    """Where the number or word at `start` ends, and its kind, which is 0 if it is neither."""
    start += _byte(data, start, end) == _MINUS
    at = _after_digits(data, start, end)
    if at == start:
        for word in range(len(_SPELLINGS)):
            stop = start + _WORD_SIZES[word]
            if stop <= end and load_word(data, start, stop) == _SPELLINGS[word]:
                return stop, _WORD_KINDS[word]
        return at, 0
    kind = INTEGER if at - start < 16 else WIDE_INTEGER
    if at - start + (data[start] == _NINE) > 19 or (data[start] == _ZERO and at > start + 1):
        kind = TEXT
    if _byte(data, at, end) == _DOT and _ZERO <= _byte(data, at + 1, end) <= _NINE:
        at, kind = _after_digits(data, at + 1, end), FLOAT
    if _byte(data, at, end) | _SPACE == _E:
        sign = _byte(data, at + 1, end)
        at, kind = _after_digits(data, at + 1 + ((sign == _PLUS) | (sign == _MINUS)), end), FLOAT
    return at, kind if _ZERO <= data[at - 1] <= _NINE else 0


@inlined
def _after_digits(data: Bytes, at: int, end: int) -> int:
    while _ZERO <= _byte(data, at, end) <= _NINE:
        at += 1
    return at
