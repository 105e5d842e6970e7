"""Match patterns to forms. A form is a pattern in which some words are `ANY`, a wildcard."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from unbraid.core.alphabet import UNKNOWN
from unbraid.core.arrays import Bytes, Codes, Hashes, Ints
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates.hashing import EXACT, empty_table, hash_span, mix, pack, slot_of
from unbraid.templates.masking import MAX_MESSAGE, PIECE

ANY = b"\x03"
MAX_PIECES = 2 * MAX_MESSAGE + 8

_PIECE, _ANY = PIECE[0], ANY[0]
_ANY_HASH = np.uint64(3)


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
    """Search depth first. The rows of `work`: the pieces' hashes; the nodes and depths to retry."""
    for row in range(len(starts)):
        pieces, start = 0, starts[row]
        for position in range(start, ends[row] + 1):
            if position == ends[row] or data[np.uint64(position)] == _PIECE:
                is_any = position > start and data[start] == _ANY
                work[0, pieces] = _ANY_HASH if is_any else hash_span(data, start, position, EXACT)
                pieces, start = pieces + 1, position + 1
        node, depth, retries = work[0, 0], 1, 0
        while True:
            if depth & 1:
                node = mix(node, work[0, depth])
                depth += 1
                if depth < pieces:
                    work[1, retries], work[2, retries] = node, depth
                    retries += 1
                    node = mix(node, work[0, depth])
                    depth += 1
                    ended = False
                else:
                    ended = True
            else:
                node = mix(node, _ANY_HASH)
                depth += 1
                ended = False
            slot = slot_of(keys, node | np.uint64(1))
            if insert and keys[slot] == 0:
                keys[slot], values[slot] = node | np.uint64(1), row
            if keys[slot] == 0:
                if retries == 0:
                    break
                retries -= 1
                node, depth = work[1, retries], int(np.int64(work[2, retries]))
            elif ended:
                found[row] = values[slot]
                break
