"""Items of similar length, which one strategy can search well."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbraid.core.arrays import Codes, Ints, offsets_of
from unbraid.core.kernels import kernel, unsigned
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items, Packed, span

# The first shelf takes lengths up to this one; each later shelf reaches twice as far.
_FIRST_SHELF = 64


@dataclass(frozen=True)
class Shelf:
    """Some of `items`, never none. `members` holds their positions in ascending order."""

    items: Items
    members: Codes

    @cached_property
    def census(self) -> tuple[Ints, Ints]:
        """The lengths that occur, in ascending order, and how many members have each."""
        counts = np.zeros(self.items.longest + 1, np.int64)
        _tally(self.items.packed, self.members, counts, self.members[:0])
        lengths = np.flatnonzero(counts)
        return lengths, counts[lengths]

    @cached_property
    def shortest(self) -> int:
        return int(self.census[0][0])

    @cached_property
    def longest(self) -> int:
        return int(self.census[0][-1])

    @cached_property
    def symbols(self) -> int:
        return int(np.dot(*self.census))

    @cached_property
    def by_length(self) -> Codes:
        """The members by length, then position."""
        lengths, counts = self.census
        places, ordered = np.zeros(self.longest + 1, np.int64), np.empty_like(self.members)
        places[lengths] = offsets_of(counts)[:-1]
        _tally(self.items.packed, self.members, places, ordered)
        return ordered

    def reachable(self, lengths: Ints, cutoff: Cutoff) -> tuple[Ints, Ints]:
        """For each length, the stretch of `by_length` whose lengths allow a match."""
        known, counts = self.census
        before = offsets_of(counts)
        first = np.searchsorted(known, cutoff.shortest_match(lengths))
        end = np.searchsorted(known, cutoff.longest_match(lengths), side="right")
        return before[first], before[end]

    def __len__(self) -> int:
        return len(self.members)


def shelve(items: Items, members: Codes) -> list[Shelf]:
    """Share out the members among shelves, shortest first."""
    whole = Shelf(items, members)
    if not len(whole):
        return []
    bounds = _FIRST_SHELF << np.arange(whole.longest.bit_length())
    used = np.unique(bounds.searchsorted(whole.census[0]))
    if len(used) == 1:
        return [whole]
    numbers = bounds.searchsorted(items.lengths.take(members))
    return [Shelf(items, members[numbers == number]) for number in used]


@kernel
def _tally(items: Packed, members: Codes, counts: Ints, ordered: Codes) -> None:
    """Count the members of each length, and put each at its count in `ordered` if that is given."""
    for member in members:
        length = unsigned(span(items, member)[1])
        if len(ordered):
            ordered[unsigned(counts[length])] = member
        counts[length] += 1
