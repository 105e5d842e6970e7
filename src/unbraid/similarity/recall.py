"""How much an inexact search finds, measured against the exact one on a sample of the queries."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from unbraid.similarity.methods import Exact
from unbraid.similarity.search import Search

# An exact query can cost a hundred inexact ones, so the sample is a small share of them.
_SAMPLED_SHARE, _FEWEST_SAMPLED, _MOST_SAMPLED = 1 / 500, 32, 2000
_GOOD_RECALL = 0.99


@dataclass(frozen=True, slots=True)
class Recall:
    """Of the `expected` true pairs of `queries` sampled queries, the search `found` so many."""

    queries: int
    found: int
    expected: int

    @property
    def estimate(self) -> float | None:
        """None when the sample held no pair."""
        return self.found / self.expected if self.expected else None

    @property
    def is_poor(self) -> bool:
        return self.found < _GOOD_RECALL * self.expected

    def __str__(self) -> str:
        sample = f"an exact search for {self.queries:,} sampled items"
        if self.estimate is None:
            return f"Recall is unknown: {sample} found no pair."
        counts = f"{self.found:,} of the {self.expected:,} pairs"
        return f"Recall is about {self.estimate:.1%}: {counts} that {sample} found."


def measure_recall(
    search: Search, sample: int | None = None, seed: int = 0, workers: int | None = None
) -> Recall | None:
    """None if the search is exact after all, as it is where no approximation applies."""
    rows = search.queries.present_rows
    if search.method.is_exact:
        return None
    plans = search.method.plans(search.corpus, search.cutoff, len(rows), workers)
    if all(plan.strategy.is_exact for plan in plans):
        return None
    if sample is None:
        sample = int(np.clip(len(rows) * _SAMPLED_SHARE, _FEWEST_SAMPLED, _MOST_SAMPLED))
    rows = np.sort(np.random.default_rng(seed).choice(rows, min(sample, len(rows)), replace=False))
    found, expected = (
        sum(map(len, variant.blocks(rows, workers)))
        for variant in (search, replace(search, method=Exact()))
    )
    return Recall(len(rows), found, expected)
