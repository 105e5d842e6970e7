"""A fixed collection of items, made ready for searching."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, TypeVar

from unbraid.similarity.copies import Copies
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items
from unbraid.similarity.planner import Planner
from unbraid.similarity.shelves import shelve
from unbraid.similarity.strategies.partition import Partition
from unbraid.similarity.strategies.postings import Postings

Built = TypeVar("Built")


class Corpus:
    """Items with the equal ones collapsed, on shelves that each have a planner.

    Args:
        postings: Partition indexes built before, by shelf number, each with its cutoff.
    """

    def __init__(
        self,
        items: Items,
        copies: Copies | None = None,
        postings: Mapping[int, tuple[Cutoff, Postings]] | None = None,
        workers: int | None = 1,
    ) -> None:
        self.items = items
        self.copies = copies or Copies.of(items, workers)
        self._postings = postings or {}
        self._kept: dict[Hashable, Any] = {}

    @cached_property
    def planners(self) -> list[Planner]:
        planners = [Planner(shelf) for shelf in shelve(self.items, self.copies.distinct)]
        for number, planner in enumerate(planners):
            if number in self._postings:
                cutoff, postings = self._postings[number]
                planner.built[cutoff] = Partition(planner.shelf, postings)
        return planners

    def kept(self, key: Hashable, build: Callable[[], Built]) -> Built:
        """What `build` returns, built once for each key."""
        if key not in self._kept:
            self._kept[key] = build()
        return self._kept[key]  # type: ignore[no-any-return]
