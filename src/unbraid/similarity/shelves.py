"""Items of similar length, which one strategy can search well."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbraid.core.arrays import Codes, Ints
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items

# The first shelf takes lengths up to this one; each later shelf reaches twice as far.
_FIRST_SHELF = 64


@dataclass(frozen=True)
class Shelf:
    """Some of `items`, never none. `members` holds their positions in ascending order."""

    items: Items
    members: Codes

    @cached_property
    def lengths(self) -> Ints:
        return self.items.lengths.take(self.members)

    @cached_property
    def shortest(self) -> int:
        return int(self.lengths.min())

    @cached_property
    def longest(self) -> int:
        return int(self.lengths.max())

    @cached_property
    def symbols(self) -> int:
        return int(self.lengths.sum())

    @cached_property
    def census(self) -> tuple[Ints, Ints]:
        """The lengths that occur, in ascending order, and how many members have each."""
        counts = np.bincount(self.lengths - self.shortest)
        present = np.flatnonzero(counts)
        return present + self.shortest, counts[present]

    @cached_property
    def by_length(self) -> Codes:
        return self.members.take(order_by_length(self.lengths))

    def reachable(self, lengths: Ints, cutoff: Cutoff) -> tuple[Ints, Ints]:
        """For each length, the stretch of `by_length` whose lengths allow a match."""
        known, counts = self.census
        before = np.concatenate([[0], np.cumsum(counts)])
        first = np.searchsorted(known, cutoff.shortest_match(lengths))
        end = np.searchsorted(known, cutoff.longest_match(lengths), side="right")
        return before[first], before[end]

    def __len__(self) -> int:
        return len(self.members)


def order_by_length(lengths: Ints) -> Ints:
    # NumPy sorts small integers by radix.
    return lengths.astype(np.min_scalar_type(lengths.max())).argsort(kind="stable")


def shelve(items: Items, members: Codes) -> list[Shelf]:
    """Share out the members among shelves, shortest first."""
    shelves, longest = [], _FIRST_SHELF
    rest = Shelf(items, members)
    while len(rest) and rest.longest > longest:
        fits = rest.lengths <= longest
        if fits.any():
            shelves.append(Shelf(items, rest.members[fits]))
            rest = Shelf(items, rest.members[~fits])
        longest *= 2
    return [*shelves, rest] if len(rest) else shelves
