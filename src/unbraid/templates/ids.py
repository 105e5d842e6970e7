"""Find the ids and addresses in messages: the values that tie events to each other."""

from __future__ import annotations

import string
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bytes, Hashes, Ints
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates.hashing import hash_texts

# Shorter values, such as ports and sizes, coincide by chance.
MIN_ID_LENGTH = 7

_JOINER, _LETTER, _DIGIT = 1, 2, 4
_TRAITS = np.zeros(256, np.uint8)
_TRAITS[list(b"._-")] = _JOINER
_TRAITS[list(string.ascii_letters.encode())] = _LETTER
_TRAITS[list(string.digits.encode())] = _DIGIT


@dataclass(frozen=True, slots=True)
class Ids:
    """Each id found, in order: its 64-bit hash, its length, its message, and its place in the data.

    Hashes may change between releases, so they must not be saved.
    """

    hashes: Hashes
    lengths: Ints
    rows: Ints
    starts: Ints


def find_ids(messages: Texts) -> Ids:
    """Every run of letters, digits and inner `._-` that has a digit and 7 or more characters.

    >>> find_ids(Texts.of(["port 8080", "from 10.0.0.17:22 as req-4f2a9c."])).lengths.tolist()
    [9, 10]
    """
    room = int((messages.ends - messages.starts + 1).sum()) // (MIN_ID_LENGTH + 1)
    places = np.empty((3, room), np.int64)
    count = _find_ids(messages.data, messages.starts, messages.ends, places)
    lengths, rows, starts = places[:, :count].copy()
    return Ids(hash_texts(Texts(messages.data, starts, starts + lengths)), lengths, rows, starts)


@kernel
def _find_ids(data: Bytes, starts: Ints, ends: Ints, places: Ints) -> int:
    count = 0
    for row in range(len(starts)):
        position, end = starts[row], ends[row]
        while position < end:
            if _TRAITS[data[position]] <= _JOINER:
                position += 1
                continue
            start, stop, traits = position, position, 0
            while position < end and _TRAITS[data[position]]:
                traits |= _TRAITS[data[position]]
                position += 1
                if _TRAITS[data[position - 1]] != _JOINER:
                    stop = position
            if traits & _DIGIT and stop - start >= MIN_ID_LENGTH:
                places[0, count], places[1, count], places[2, count] = stop - start, row, start
                count += 1
    return count
