"""A fixed collection of items, made ready for searching."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.similarity.copies import Copies
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items
from unbraid.similarity.planner import Plan, Planner, timed
from unbraid.similarity.shelves import shelve
from unbraid.similarity.strategy import Strategy

_SAMPLE_STRIDE = 61  # A prime, to miss the periods of generated data.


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

    def thinned(self, kept: Codes) -> Corpus:
        """As if all items were missing but these distinct ones and their copies."""
        last = self.copies.last
        return Corpus(self.items, Copies(np.where(np.isin(last, kept), last, -1)))

    @cached_property
    def sample(self) -> Corpus:
        """A small share of the items, evenly spread."""
        return self.thinned(self.copies.distinct[::_SAMPLE_STRIDE])

    def impose(self, key: Hashable, build: Callable[[], Strategy], cutoff: Cutoff) -> Plan:
        """A plan with a strategy that the planner had no say in, built once for each key."""
        if key not in self.built:
            self.built[key] = build()
        if (key, cutoff) not in self._plans:
            self._plans[key, cutoff] = timed(self.built[key], cutoff)
        return self._plans[key, cutoff]
