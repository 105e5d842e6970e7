"""What a user can ask for: the exact answer, the approximate one, or one strategy by name."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Protocol

from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.planner import Plan
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategies.anchors import Anchors
from unbraid.similarity.strategies.counts import CountFilter
from unbraid.similarity.strategies.partition import Partition
from unbraid.similarity.strategies.scan import Scan
from unbraid.similarity.strategies.tiles import LONGEST_TILED, TileScan
from unbraid.similarity.strategy import Strategy

# A shelf with fewer members is searched exactly even when an approximation would do.
_FEWEST_ANCHORED = 256


class Method(Hashable, Protocol):
    @property
    def is_exact(self) -> bool: ...

    def plans(
        self, corpus: Corpus, cutoff: Cutoff, queries: int, workers: int | None
    ) -> list[Plan]:
        """Plans whose shelves together hold every distinct item once."""


@dataclass(frozen=True)
class Exact:
    is_exact: ClassVar[bool] = True

    def plans(
        self, corpus: Corpus, cutoff: Cutoff, queries: int, workers: int | None
    ) -> list[Plan]:
        return [planner.plan(cutoff, queries, workers) for planner in corpus.planners]


@dataclass(frozen=True)
class Approximate:
    """Anchors wherever they apply. No timing decides that, so a seed fixes the result."""

    is_exact: ClassVar[bool] = False

    seed: int = 0

    def plans(
        self, corpus: Corpus, cutoff: Cutoff, queries: int, workers: int | None
    ) -> list[Plan]:
        plans = []
        for number, planner in enumerate(corpus.planners):
            gram_size = Anchors.gram_size_for(planner.shelf, cutoff)
            if gram_size is None or len(planner.shelf) < _FEWEST_ANCHORED:
                plans.append(planner.plan(cutoff, queries, workers))
            else:
                build = partial(Anchors.build, planner.shelf, gram_size, self.seed, workers)
                plans.append(corpus.impose((self, number, gram_size), build, cutoff))
        return plans


@dataclass(frozen=True)
class Fixed:
    """One exact strategy on every shelf, whatever it costs: for tests and for comparisons."""

    is_exact: ClassVar[bool] = True
    NAMES: ClassVar[tuple[str, ...]] = (Partition.name, CountFilter.name, Scan.name)

    name: str

    def plans(
        self, corpus: Corpus, cutoff: Cutoff, queries: int, workers: int | None
    ) -> list[Plan]:
        builds = (partial(self._build, own.shelf, cutoff, workers) for own in corpus.planners)
        return [
            corpus.impose((self, number, cutoff), build, cutoff)
            for number, build in enumerate(builds)
        ]

    def _build(self, shelf: Shelf, cutoff: Cutoff, workers: int | None) -> Strategy:
        if self.name == Partition.name:
            return Partition.build(shelf, cutoff, workers)
        if self.name == CountFilter.name:
            return CountFilter.build(shelf, cutoff, workers)
        return TileScan.build(shelf, workers) if shelf.longest <= LONGEST_TILED else Scan(shelf)
