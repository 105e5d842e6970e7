"""Find the form that fits each pattern."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from unbraid.core.alphabet import UNKNOWN
from unbraid.core.arrays import Bytes, Codes, Hashes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates.forms import ANY, REST
from unbraid.templates.hashing import (
    FIRST_BYTES,
    empty_table,
    first_byte_below,
    load_word,
    mix,
    pack,
    slot_of,
)
from unbraid.templates.masking import MAX_MESSAGE, PIECE

MAX_PIECES = 2 * MAX_MESSAGE + 8

_PIECE = PIECE[0]
_ANY_HASH, _REST_HASH = np.uint64(ANY[0]), np.uint64(REST[0])


class Trie:
    """A trie over words, each node of which is only a hash in one table.

    Of several forms that fit, the one that keeps a word where the others first give one up wins.
    """

    def __init__(self, forms: Sequence[bytes]) -> None:
        packed = pack(forms)
        nodes = int(np.count_nonzero(packed.data == _PIECE)) // 2 + 2 * len(forms)
        self._keys, self._values = empty_table(nodes)
        self._walk(packed, insert=True)

    def match(self, patterns: Texts) -> Codes:
        """The number of the form that fits each pattern, or `UNKNOWN`."""
        return self._walk(patterns, insert=False)

    def _walk(self, texts: Texts, insert: bool) -> Codes:
        found = np.full(len(texts), UNKNOWN, np.int32)
        work = np.empty((3, MAX_PIECES), np.uint64)
        _walk(texts.data, texts.starts, texts.ends, insert, self._keys, self._values, work, found)
        return found


@kernel
def _walk(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    insert: bool,
    keys: Hashes,
    values: Codes,
    work: Hashes,
    found: Codes,
) -> None:
    """Search depth first. `work` holds the pieces' hashes, and the nodes and depths to retry."""
    for row in range(len(starts)):
        pieces, start, end = 0, starts[row], ends[row]
        while start <= end:
            work[0, pieces], start = _hash_piece(data, start, end)
            pieces += 1
        node, depth, retries = mix(_ANY_HASH, work[0, 0]), 1, 0
        while True:
            if depth & 1:  # A gap, with the word after it; if they fail, ANY and then REST.
                work[1, retries], work[2, retries] = node, pieces
                node = mix(node, work[0, depth])
                retries, depth = retries + 1, depth + 1
                if depth < pieces:
                    work[1, retries], work[2, retries] = node, depth
                    node = mix(node, work[0, depth])
                    retries, depth = retries + 1, depth + 1
            elif depth < pieces:
                node, depth = mix(node, _ANY_HASH), depth + 1
            else:
                node = mix(node, _REST_HASH)
            slot = slot_of(keys, node | np.uint64(1))
            if insert and keys[slot] == 0:
                keys[slot], values[slot] = node | np.uint64(1), row
            if keys[slot] == 0:
                if retries == 0:
                    break
                retries -= 1
                node, depth = work[1, retries], int(np.int64(work[2, retries]))
            elif depth == pieces:
                found[row] = values[slot]
                break


@inlined
def _hash_piece(data: Bytes, start: int, end: int) -> tuple[np.uint64, int]:
    """The hash of the piece at `start`, and where the next starts. Up to 7 bytes are their own."""
    state = np.uint64(0)
    while True:
        word = load_word(data, start, end)
        length = min(first_byte_below(word, _PIECE + 1), end - start)
        if length < 8:
            return state ^ (word & FIRST_BYTES[length]), start + length + 1
        state, start = mix(state, word), start + 8
