"""A fixed collection of items, made ready for searching."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property

from unbraid.similarity.copies import Copies
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items
from unbraid.similarity.planner import Plan, Planner, timed
from unbraid.similarity.shelves import shelve
from unbraid.similarity.strategy import Strategy


class Corpus:
    """Items with the equal ones collapsed, on shelves that each have a planner.

    Attributes:
        built: The strategies that a method has imposed, under keys of its own choosing.
    """

    def __init__(self, items: Items, copies: Copies | None = None, workers: int | None = 1) -> None:
        self.items = items
        self.copies = copies or Copies.of(items, workers)
        self.built: dict[Hashable, Strategy] = {}
        self._plans: dict[Hashable, Plan] = {}

    @cached_property
    def planners(self) -> list[Planner]:
        return [Planner(shelf) for shelf in shelve(self.items, self.copies.distinct)]

    def impose(self, key: Hashable, build: Callable[[], Strategy], cutoff: Cutoff) -> Plan:
        """A plan with a strategy that the planner had no say in, built once for each key."""
        if key not in self.built:
            self.built[key] = build()
        if (key, cutoff) not in self._plans:
            self._plans[key, cutoff] = timed(self.built[key], cutoff)
        return self._plans[key, cutoff]
