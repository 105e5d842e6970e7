"""Sessions without their order: which items each holds, and how often."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from unbraid.behavior.sessions import run_starts
from unbraid.core.arrays import Codes, Hashes, Ints
from unbraid.core.kernels import kernel
from unbraid.core.sequences import Sequences


@dataclass(frozen=True, slots=True)
class Bags:
    """Bag `i` is the entries `offsets[i]:offsets[i + 1]`, in order of first appearance.

    Attributes:
        firsts: The position in its own sequence at which each entry first appears.
    """

    offsets: Ints
    items: Codes
    counts: Codes
    firsts: Codes

    @classmethod
    def of(cls, sequences: Sequences) -> Bags:
        offsets = np.zeros(len(sequences) + 1, np.int64)
        entries = np.empty((3, len(sequences.codes)), np.int32)
        places = np.zeros(sequences.codes.max(initial=0) + 1, np.int64)
        _fill(sequences.codes, sequences.offsets, places, offsets, entries)
        return cls(offsets, *entries[:, : offsets[-1]].copy())

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def rows(self) -> Ints:
        """The bag that each entry belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def fingerprints(self) -> Hashes:
        """A number for each bag, the same for equal bags and in practice for no others."""
        mixed = self.items.astype(np.uint64) << np.uint64(32) | self.counts.astype(np.uint64)
        for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            mixed *= np.uint64(multiplier)
            mixed ^= mixed >> np.uint64(31)
        return np.add.reduceat(mixed, self.offsets[:-1])


def distinct(items: Codes) -> Codes:
    """Ascending."""
    if len(items) <= items.max(initial=0):
        items = np.sort(items)
        return items[run_starts(items)]
    is_there = np.zeros(items.max() + 1, np.bool_)
    is_there[items] = True
    return np.flatnonzero(is_there).astype(np.int32)


def places_in(known: Codes, items: Codes) -> Ints:
    """Each item's place in a sorted array that is not empty, or its length if absent."""
    if len(items) > known[-1]:  # A table is then quicker than searching.
        table = np.full(known[-1] + 2, len(known))
        table[known] = np.arange(len(known))
        return table.take(items, mode="clip")
    places = np.searchsorted(known, items)
    return np.where(known.take(places, mode="clip") == items, places, len(known))


@kernel
def _fill(codes: Codes, bounds: Ints, places: Ints, offsets: Ints, entries: Codes) -> None:
    """`places` holds one more than each code's latest entry, which is stale if before this bag."""
    size = 0
    for row in range(len(bounds) - 1):
        start = size
        for position in range(bounds[row], bounds[row + 1]):
            code = codes[position]
            if places[code] > start:
                entries[1, places[code] - 1] += 1
            else:
                entries[0, size], entries[1, size] = code, 1
                entries[2, size] = position - bounds[row]
                size += 1
                places[code] = size
        offsets[row + 1] = size
