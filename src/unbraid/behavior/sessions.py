"""Sessions as the detectors see them, and the few ways in which they are rearranged."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Ints, offsets_of
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.sequences import Sequences

NOBODY = -1
# The symbol before a session's first event and after its last. No alphabet reaches it.
BOUNDARY = 1 << 30


@dataclass(frozen=True, slots=True)
class Sessions:
    """Sequences of codes, none of them empty, each with its user's number or `NOBODY`."""

    sequences: Sequences
    users: Codes

    @classmethod
    def none(cls) -> Sessions:
        return cls(Sequences.of([]), np.empty(0, np.int32))

    @classmethod
    def join(cls, parts: Sequence[Sessions]) -> Sessions:
        users = np.concatenate([part.users for part in parts])
        return cls(joined([part.sequences for part in parts]), users)

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: Ints) -> Sessions:
        if len(rows) == len(self) and (rows[1:] > rows[:-1]).all():
            return self
        return Sessions(taken(self.sequences, rows), self.users[rows])

    def claimed_by(self, user: int) -> Sessions:
        return Sessions(self.sequences, np.full(len(self), user, np.int32))

    def by_user(self) -> Iterator[tuple[int, Ints, Sequences]]:
        """Each user, with the rows of their sessions and those sessions."""
        for user, rows in groups(self.users):
            whole = len(rows) == len(self)
            yield user, rows, self.sequences if whole else taken(self.sequences, rows)


def groups(keys: NDArray[np.integer]) -> Iterator[tuple[int, Ints]]:
    """Each distinct key with its rows, both ascending."""
    order = np.argsort(keys, kind="stable")
    for start, stop in pairwise([*run_starts(keys[order]).tolist(), len(keys)]):
        yield int(keys[order[start]]), order[start:stop]


def run_starts(keys: NDArray[np.integer]) -> Ints:
    """Where each run of equal keys begins."""
    return np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The positions in several ranges, end to end.

    >>> spans(np.array([5, 1]), np.array([2, 3])).tolist()
    [5, 6, 1, 2, 3]
    """
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def copied(values: Codes, starts: Ints, lengths: Ints) -> Codes:
    """`values[spans(starts, lengths)]`, without the positions."""
    offsets = offsets_of(lengths)
    copy = np.empty(offsets[-1], np.int32)
    _copy(values, starts, lengths, copy, offsets)
    return copy


def taken(sequences: Sequences, rows: Ints) -> Sequences:
    starts = sequences.offsets[rows]
    lengths = sequences.offsets[rows + 1] - starts
    return Sequences(copied(sequences.codes, starts, lengths), offsets_of(lengths))


def joined(parts: Sequence[Sequences]) -> Sequences:
    lengths = np.concatenate([part.lengths for part in parts])
    return Sequences(np.concatenate([part.codes for part in parts]), offsets_of(lengths))


def marked(sequences: Sequences) -> Sequences:
    """Each sequence between two `BOUNDARY` symbols, so that how it starts and ends counts too."""
    offsets = sequences.offsets + 2 * np.arange(len(sequences) + 1)
    codes = np.full(offsets[-1], BOUNDARY, np.int32)
    _copy(sequences.codes, sequences.offsets, sequences.lengths, codes, offsets + 1)
    return Sequences(codes, offsets)


def batches(lengths: Ints, events: int) -> Iterator[Ints]:
    """The rows of sequences of these lengths, in consecutive groups of about this many events."""
    starts = run_starts(offsets_of(lengths)[:-1] // events).tolist()
    return (np.arange(start, stop) for start, stop in pairwise([*starts, len(lengths)]))


@kernel
def _copy(source: Codes, starts: Ints, lengths: Ints, target: Codes, places: Ints) -> None:
    for row in range(len(lengths)):
        start, place = unsigned(starts[row]), unsigned(places[row])
        for step in range(unsigned(lengths[row])):
            target[place + step] = source[start + step]
