"""What the ways of searching a shelf have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from unbraid.core.arrays import Bools, Codes, Ints
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.verifiers.verify import verify

# A kernel hands over its pairs once it has this many, so that they are still in the cache.
PAIRS_AT_ONCE = 1 << 16


class Batch(NamedTuple):
    """Query `rows[i]` looks for matches among the items at position `floors[i]` and later.

    A join of a collection with itself sets the floor just past the query, to see each pair once.
    """

    rows: Codes
    floors: Codes

    def by_length(self, queries: Items) -> Batch:
        if len(self.rows) == 1:
            return self
        lengths = queries.lengths.take(self.rows)
        # NumPy sorts small integers by radix.
        order = lengths.astype(np.min_scalar_type(lengths.max())).argsort(kind="stable")
        return Batch(self.rows.take(order), self.floors.take(order))


@dataclass(frozen=True, eq=False)
class Strategy(ABC):
    name: ClassVar[str]
    is_exact: ClassVar[bool] = True
    # With fewer queries at a time, the setup for each call shows.
    smallest_batch: ClassVar[int] = 512

    shelf: Shelf

    def suits(self, lengths: Ints, cutoff: Cutoff) -> Bools:
        """Which lengths of query could have a match on the shelf."""
        shortest, longest = self.shelf.shortest, self.shelf.longest
        return (lengths >= cutoff.shortest_match(shortest)) & (
            lengths <= cutoff.longest_match(longest)
        )

    @abstractmethod
    def find(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Pairs]:
        """The matches, each once, in pieces of bounded size and in no set order."""


class Filter(Strategy):
    """A strategy that names candidates and leaves the measuring to the verifiers."""

    @abstractmethod
    def propose(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Codes]:
        """Pieces of two rows: queries, and an item for each. A piece lasts until the next."""

    def find(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Pairs]:
        for left, right in self.propose(queries, batch, cutoff):
            yield verify(queries, self.shelf.items, left, right, cutoff, self.shelf.longest)
