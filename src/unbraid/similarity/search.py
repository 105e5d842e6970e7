"""Run queries against a corpus in blocks, which stream out in order and never grow large."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import chunks, ordered_map, worker_count
from unbraid.similarity.copies import Copies
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import MAX_ITEMS, Items
from unbraid.similarity.methods import Method
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.planner import Plan
from unbraid.similarity.strategy import Batch

# A block of queries is about this much work: little enough for Ctrl-C and for sharing out.
_BLOCK_SECONDS = 0.04
# Scans and filters need some queries at a time to repay their setup, unless each takes long.
_SMALLEST_BLOCK, _LONGEST_BLOCK_SECONDS = 512, 1.0
_LARGEST_BLOCK = 1 << 14
# A block with more matches than this is cut up and done again, which bounds the memory.
_MOST_PAIRS_IN_BLOCK = 1 << 21
_PIECES_OF_A_FULL_BLOCK = 16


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
        threads = worker_count(workers)
        rows = self.queries.present_rows if rows is None else rows
        plans = self.method.plans(self.corpus, self.cutoff, len(rows), threads)
        # Queries are taken to be spread over the shelves as the items are.
        work = sum(plan.seconds_per_query * len(plan.strategy.shelf) for plan in plans)
        seconds = work / (len(self.corpus.items) + 1) + 1e-9
        smallest = min(_SMALLEST_BLOCK, _LONGEST_BLOCK_SECONDS / seconds + 1)
        size = int(min(max(_BLOCK_SECONDS / seconds, smallest), _LARGEST_BLOCK))
        done = 0
        for count, pairs in self._run(plans, rows, size, threads):
            yield pairs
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

    def _run(
        self, plans: Sequence[Plan], rows: Codes, size: int, threads: int
    ) -> Iterator[tuple[int, Pairs]]:
        def work(part: slice) -> tuple[Codes, Pairs | None]:
            return rows[part], self._block(plans, rows[part])

        parts = chunks(len(rows), size)
        for block, pairs in ordered_map(work, parts, threads if len(rows) > size else 1):
            if pairs is None:
                yield from self._run(
                    plans, block, -(-len(block) // _PIECES_OF_A_FULL_BLOCK), threads
                )
            else:
                yield len(block), pairs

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
        pairs, copies = Pairs.join(pieces), self.corpus.copies
        if not copies.has_repeats:
            return pairs.sorted()
        expanded = copies.expand(pairs, self.later_only, self.most_copies, most)
        return None if expanded is None else expanded.sorted()
