"""Measure every pair whose lengths allow a match: the strategy for data that defeats filters.

`LANES` items of nearly one length are laid out once and swept by every query of a batch.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Codes, Ints
from unbraid.core.kernels import kernel
from unbraid.similarity.cutoff import Cutoff, budget
from unbraid.similarity.items import Items, Packed, span
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.strategy import PAIRS_AT_ONCE, Batch, Strategy
from unbraid.similarity.vectors import LANES, below, choose, keep_lanes, load, repeat
from unbraid.similarity.verifiers.myers import (
    WORDS_PER_CALL,
    Patterns,
    room_for_patterns,
    sweep,
    sweep_work,
)
from unbraid.similarity.verifiers.verify import unfold


@dataclass(frozen=True, eq=False)
class Scan(Strategy):
    """It leaves out the `skipped` shortest members."""

    name = "scan"

    skipped: int = 0

    def find(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Pairs]:
        items, batch = self.shelf.items, batch.by_length(queries)
        lengths = queries.lengths.take(batch.rows[[0, -1]])
        starts, ends = self.shelf.reachable(lengths, cutoff)
        members = self.shelf.by_length[max(starts[0], self.skipped) : ends[1]]
        if (floor := batch.floors.min()) > 0:
            members = members[members >= floor]
        patterns = room_for_patterns(queries, items, self.shelf.longest)
        scratch = np.empty((2, LANES), np.int32)
        found = np.empty((3, PAIRS_AT_ONCE + LANES * (len(batch.rows) + 1)), np.int32)
        allowed = min(cutoff.budget(max(int(lengths[1]), self.shelf.longest)), self.shelf.longest)
        at_once = LANES * (
            WORDS_PER_CALL // (len(batch.rows) * sweep_work(int(lengths[1]), allowed)) + 1
        )
        while len(members):
            some = members[:at_once]
            done, count = _scan(
                queries.packed, batch, items.offsets, some, cutoff, patterns, scratch, found
            )
            yield unfold(queries, items, Pairs(*found[:, :count].copy()), cutoff)
            members = members[done:]


@kernel
def _scan(
    queries: Packed,
    batch: Batch,
    item_offsets: Ints,
    members: Codes,
    cutoff: Cutoff,
    patterns: Patterns,
    scratch: Codes,
    found: Codes,
) -> tuple[int, int]:
    """Fill the three rows of `found`. Returns the numbers of members done and of matches."""
    items = Packed(patterns.data, item_offsets)
    positions, budgets = 0, 1  # The rows of `scratch`.
    done = count = 0
    while done < len(members) and count < PAIRS_AT_ONCE:
        latest = 0
        for lane in range(LANES):
            item = members[min(done + lane, len(members) - 1)]
            patterns.starts[lane], patterns.lengths[lane] = span(items, item)
            scratch[positions, lane] = item if done + lane < len(members) else -1
            scratch[budgets, lane] = budget(cutoff, patterns.lengths[lane])
            latest = max(latest, item)
        patterns.filled[0] = 0
        shortest, longest = patterns.lengths[0], patterns.lengths[LANES - 1]
        for index in range(len(batch.rows)):
            query, floor = batch.rows[index], batch.floors[index]
            start, length = span(queries, query)
            own_budget = budget(cutoff, length)
            widest = max(own_budget, scratch[budgets, LANES - 1])
            if latest < floor or length + widest < shortest or length - widest > longest:
                continue
            swept = sweep(patterns, queries.data, start, repeat(length), widest)
            allowed = load(scratch, budgets)
            allowed = choose(below(allowed, own_budget), own_budget, allowed)
            right = load(scratch, positions)
            matching = ~(below(allowed, swept) | below(right, floor))
            count = keep_lanes(found, count, matching, repeat(query), right, swept)
        done += LANES
    return done, count
