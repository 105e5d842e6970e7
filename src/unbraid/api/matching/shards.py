"""A join on a cluster, as a grid: each block of the left input against each block of the right.

Every cell is an ordinary join of two blocks. While there are fewer cells than the workers can
use, the left blocks are also cut into stripes of queries, which share their cell's index.
"""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from unbraid.api.jobs.cluster import connected
from unbraid.api.matching.shared import JoinSettings, gathered, limited, too_many
from unbraid.core.progress import Progress
from unbraid.core.runners import Runner
from unbraid.similarity.recall import Recall
from unbraid.similarity.results import search_tables
from unbraid.similarity.search import Search

Kept = TypeVar("Kept")

# In a join of one input, early queries have more to do; many tasks even that out.
_TASKS_PER_THREAD = 8


@dataclass(frozen=True)
class Block:
    """Consecutive items, from position `first` on."""

    first: int
    items: Callable[[], Any]


class Task(NamedTuple):
    """The numbers of two blocks, and of a stripe of the left one."""

    left: int
    right: int
    stripe: int


@dataclass
class _Cell:
    """What the threads of one worker share while they answer the stripes of a cell."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    search: Search | None = None


# The cell that this worker took up last, under its grid's token and its blocks' numbers.
_latest: dict[tuple[str, int, int], _Cell] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Grid:
    """With no `right`, the pairs within `left`. Each input has one block at least."""

    settings: JoinSettings
    left: Sequence[Block]
    right: Sequence[Block] | None = None
    token: str = field(default_factory=secrets.token_hex)

    def run(
        self, keep: Callable[[pl.DataFrame], Kept], runner: Runner, progress: Progress
    ) -> Iterator[tuple[Task, Kept]]:
        """Each task in order, with what `keep` made of its sorted pairs on the worker."""
        cells = [
            (left, right)
            for left in range(len(self.left))
            for right in (range(len(self.right)) if self.right else range(left, len(self.left)))
        ]
        # Each worker that takes a stripe builds its cell's index, so many cells are not cut.
        stripes = -(-runner.threads * _TASKS_PER_THREAD // len(cells) ** 2)
        stripes = max(stripes, -(-runner.threads // len(cells)))
        tasks = [Task(*cell, stripe) for cell in cells for stripe in range(stripes)]
        outcomes, pairs = runner.map(partial(self._answer, keep, stripes), tasks), 0
        for done, (task, (count, kept)) in enumerate(zip(tasks, outcomes, strict=True), 1):
            pairs += count
            if pairs > self.settings.max_pairs:
                raise too_many(self.settings.max_pairs)
            progress("Matching", done, len(tasks))
            yield task, kept

    def recall(self, runner: Runner) -> Recall | None:
        """Measured on the first cell, which is the whole of an inexact join."""
        if self.settings.method.is_exact:
            return None
        (recall,) = runner.map(self._recall, [Task(0, 0, 0)])
        return recall

    def _recall(self, task: Task, threads: int) -> Recall | None:
        return self.settings.recall(self._search(task, threads), threads)

    def _answer(
        self, keep: Callable[[pl.DataFrame], Kept], stripes: int, task: Task, threads: int
    ) -> tuple[int, Kept]:
        search = self._search(task, threads)
        rows = np.array_split(search.queries.present_rows, stripes)[task.stripe]
        first = (self.right or self.left)[task.right].first
        found = search_tables(search, ("left", "right"), rows, first, threads)
        pairs = gathered(limited(found, self.settings.max_pairs))
        return len(pairs), keep(pairs.with_columns(pl.col("left") + self.left[task.left].first))

    def _search(self, task: Task, threads: int) -> Search:
        key = self.token, task.left, task.right
        with _lock:
            cell = _latest.get(key) or _Cell()
            _latest.clear()
            _latest[key] = cell
        with cell.lock:
            if cell.search is None:
                is_within = not self.right and task.left == task.right
                right = None if is_within else (self.right or self.left)[task.right].items()
                search = self.settings.search(self.left[task.left].items(), right, threads)
                search.method.plans(search.corpus, search.cutoff, len(search.queries), threads)
                cell.search = search
            return cell.search


def forget() -> None:
    """Free the index that this worker holds."""
    _latest.clear()


def join_items(
    inputs: Sequence[Any],
    settings: JoinSettings,
    cluster: Any,
    on_recall: Callable[[Recall], object] | None,
    progress: Progress,
) -> Iterator[pl.DataFrame]:
    """Items that are in this process already are sent to the workers, so no folder is shared."""
    left, *right = ([Block(0, partial(_same, items))] for items in inputs)
    grid = Grid(settings, left, right[0] if right else None)
    with connected(cluster) as runner, runner.finally_running(forget):
        if on_recall and (recall := grid.recall(runner)):
            on_recall(recall)
        for _, pairs in grid.run(pl.DataFrame.rechunk, runner, progress):
            yield pairs


def _same(items: Any) -> Any:
    return items
