"""Run queries against a corpus in blocks, which stream out in order and never grow large."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import ordered_map, worker_count
from unbraid.similarity.copies import Copies
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import MAX_ITEMS, Items
from unbraid.similarity.methods import Method
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.planner import Plan
from unbraid.similarity.strategy import Batch

Outcome = TypeVar("Outcome")

# A block of queries is about this much work: little enough for Ctrl-C and for sharing out.
_BLOCK_SECONDS = 0.04
# A small job is cut finer, down to this, so that threads finish together.
_BLOCKS_PER_THREAD, _LEAST_BLOCK_SECONDS = 8, 0.005
# A block grows to its strategies' smallest batch, unless it would then take longer than this.
_LONGEST_BLOCK_SECONDS = 1.0
_LARGEST_BLOCK = 1 << 16
# A block with more matches than this is cut up and done again, which bounds the memory.
_MOST_PAIRS_IN_BLOCK = 1 << 21
_PIECES_OF_A_FULL_BLOCK = 8
# The matches are foretold from the items, which the queries may not resemble.
_SMALLEST_FULL_BLOCK = 64


@dataclass(frozen=True)
class Search:
    """All pairs of a query and an item within the cutoff.

    Attributes:
        later_only: The queries are the corpus's own items, and each meets only those after it.
        most_copies: Of several equal items, report only the first so many.
    """

    corpus: Corpus
    queries: Items
    cutoff: Cutoff
    method: Method
    later_only: bool = False
    most_copies: int | None = None

    def blocks(
        self, rows: Codes | None = None, workers: int | None = None, progress: Progress = silent
    ) -> Iterator[Pairs]:
        """The pairs by query, then item. No query is divided between two blocks.

        Args:
            rows: The queries to run, in ascending order; by default all that are present.
        """
        return self.map(lambda pairs: pairs, rows, workers, progress)

    def map(
        self,
        finish: Callable[[Pairs], Outcome],
        rows: Codes | None = None,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> Iterator[Outcome]:
        """What `finish` makes of each of the `blocks`, on the thread that found it."""
        threads = worker_count(workers)
        rows = self.queries.present_rows if rows is None else rows
        plans = self.method.plans(self.corpus, self.cutoff, len(rows), threads)

        def run(blocks: list[Codes]) -> Iterator[tuple[int, Outcome]]:
            for block, outcome in ordered_map(work, blocks, min(threads, len(blocks))):
                if outcome is None:
                    yield from run(np.array_split(block, min(len(block), _PIECES_OF_A_FULL_BLOCK)))
                else:
                    yield len(block), outcome

        def work(block: Codes) -> tuple[Codes, Outcome | None]:
            pairs = self._block(plans, block)
            return block, None if pairs is None else finish(pairs)

        done = 0
        for count, outcome in run(self._cut(plans, rows, threads)):
            yield outcome
            done += count
            progress("Matching", done, len(rows))

    def has_more_equal_pairs_than(self, most: int) -> bool:
        """Whether copies alone make more pairs: a flood, seen without listing it."""
        copies, items = self.corpus.copies, self.corpus.items
        if not copies.has_repeats or len(self.queries) * len(items) <= most:
            return False
        sizes = copies.sizes()
        if self.later_only:
            return int(sizes @ (sizes - 1)) // 2 > most
        if len(self.queries) * int(sizes.max()) <= most:
            return False
        both = Copies.of(Items.join([self.queries, items]))
        split = len(self.queries)
        return int(both.sizes(slice(split)) @ both.sizes(slice(split, None))) > most

    def _cut(self, plans: Sequence[Plan], rows: Codes, threads: int) -> list[Codes]:
        if len(rows) < 2:
            return [rows]
        count = min(self._block_count(plans, len(rows), threads), len(rows))
        cuts = np.arange(1, count) * len(rows) // count
        slowest = max((plan.seconds_per_query for plan in plans), default=0)
        if len(plans) > 1 and slowest * len(rows) > count * _BLOCK_SECONDS:
            # A few long queries may be most of the work, and may all stand together.
            lengths = self.queries.lengths.take(rows)
            costs = [p.seconds_per_query * p.strategy.suits(lengths, self.cutoff) for p in plans]
            elapsed = np.sum(costs, axis=0).cumsum()
            share = elapsed[-1] / (_BLOCKS_PER_THREAD * threads) if threads > 1 else np.inf
            periods = elapsed // np.clip(share, _BLOCK_SECONDS, _LONGEST_BLOCK_SECONDS)
            cuts = np.union1d(cuts, np.flatnonzero(np.diff(periods)) + 1)
        return np.split(rows, cuts)

    def _block_count(self, plans: Sequence[Plan], queries: int, threads: int) -> int:
        # Queries are taken to be spread over the shelves as the items are.
        shares = [(len(plan.strategy.shelf) / len(self.corpus.items), plan) for plan in plans]
        seconds = queries * sum(share * plan.seconds_per_query for share, plan in shares)
        pairs = queries * sum(share * plan.pairs_per_query for share, plan in shares)
        smallest = max((plan.strategy.smallest_batch for plan in plans), default=1)
        wanted = seconds / _BLOCK_SECONDS
        if threads > 1:
            wanted = max(wanted, min(_BLOCKS_PER_THREAD * threads, seconds / _LEAST_BLOCK_SECONDS))
        count = math.ceil(
            max(
                min(wanted, queries / smallest),
                seconds / _LONGEST_BLOCK_SECONDS,
                queries / _LARGEST_BLOCK,
                min(2 * pairs / _MOST_PAIRS_IN_BLOCK, queries / _SMALLEST_FULL_BLOCK),
            )
        )
        return -(-count // threads) * threads if count > 1 else 1

    def _block(self, plans: Sequence[Plan], rows: Codes) -> Pairs | None:
        """None if there are too many pairs for one block."""
        most = _MOST_PAIRS_IN_BLOCK if len(rows) > 1 else MAX_ITEMS
        lengths = self.queries.lengths.take(rows)
        pieces, count = [], 0
        for plan in plans:
            chosen = rows[plan.strategy.suits(lengths, self.cutoff)]
            if len(chosen):
                batch = Batch(chosen, chosen + 1 if self.later_only else np.zeros_like(chosen))
                for piece in plan.strategy.find(self.queries, batch, self.cutoff):
                    pieces.append(piece)
                    count += len(piece)
                    if count > most:
                        return None
        copies = self.corpus.copies
        if not copies.has_repeats:
            return Pairs.merge(pieces)
        expanded = copies.expand(Pairs.join(pieces), self.later_only, self.most_copies, most)
        return None if expanded is None else expanded.sorted()
