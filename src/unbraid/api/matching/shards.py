"""A join on a cluster. Each worker indexes the items once, and answers shards of the queries."""

from __future__ import annotations

import secrets
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from unbraid.api.jobs.cluster import connected
from unbraid.api.jobs.workshop import own_folder, workshop
from unbraid.api.matching.files import PREVIEW_ROWS, MatchWriter, Side
from unbraid.api.matching.shared import JoinSettings, gathered, limited, too_many
from unbraid.core.progress import Progress
from unbraid.core.runners import Runner
from unbraid.io.formats import open_table
from unbraid.io.merging import write_beside
from unbraid.io.shards import Shard
from unbraid.similarity.recall import Recall
from unbraid.similarity.results import tables
from unbraid.similarity.search import Search

Outcome = TypeVar("Outcome")

# In a join of one input, early queries have more to do; many shards even that out.
_SHARDS_PER_THREAD = 8

# The one join that this worker has prepared, under its token.
_prepared: dict[str, tuple[Search, list[Side]]] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class _Join:
    """`read` gives one or two inputs: as `Side`s, or as the items themselves."""

    read: Sequence[Callable[[], Any]]
    settings: JoinSettings
    token: str = field(default_factory=secrets.token_hex)

    def run(
        self,
        finish: Callable[[list[Side], Iterator[pl.DataFrame]], Outcome],
        runner: Runner,
        progress: Progress,
    ) -> Iterator[Outcome]:
        """What `finish` makes of each shard's tables, in order."""
        count = runner.threads * _SHARDS_PER_THREAD
        outcomes = runner.map(partial(self._answer, finish, count), range(count))
        for done, outcome in enumerate(outcomes, 1):
            progress("Matching", done, count)
            yield outcome

    def survey(self, with_recall: bool, threads: int) -> tuple[Recall | None, list[Any]]:
        """The recall, and each file's number of items and note."""
        search, sides = self._prepare()
        recall = self.settings.recall(search, threads) if with_recall else None
        return recall, [(len(side.records), side.choice) for side in sides]

    def _prepare(self) -> tuple[Search, list[Side]]:
        with _lock:
            if self.token not in _prepared:
                _prepared.clear()
                inputs = [read() for read in self.read]
                sides = [input for input in inputs if isinstance(input, Side)]
                search = self.settings.search(*([side.items for side in sides] or inputs))
                _prepared[self.token] = search, sides
            return _prepared[self.token]

    def _answer(
        self,
        finish: Callable[[list[Side], Iterator[pl.DataFrame]], Outcome],
        count: int,
        shard: int,
        threads: int,
    ) -> Outcome:
        search, sides = self._prepare()
        rows = search.queries.present_rows
        with _lock:  # So that threads share one index, instead of each building its own.
            search.method.plans(search.corpus, search.cutoff, len(rows) // count, threads)
        blocks = search.blocks(np.array_split(rows, count)[shard], threads)
        found = tables(search, blocks, ("left", "right"))
        return finish(sides, limited(found, self.settings.max_pairs))


def join_items(
    inputs: Sequence[Iterable[Any]],
    settings: JoinSettings,
    cluster: Any,
    on_recall: Callable[[Recall], object] | None,
    progress: Progress,
) -> Iterator[pl.DataFrame]:
    """Items that are in this process already are sent to the workers, so no folder is shared."""
    join = _Join([partial(_same, items) for items in inputs], settings)
    with connected(cluster) as runner, runner.finally_running(_forget):
        ((recall, _),) = runner.map(join.survey, [on_recall is not None])
        if recall and on_recall:
            on_recall(recall)
        yield from limited(join.run(_gather, runner, progress), settings.max_pairs)


def join_files(
    readers: Sequence[partial[Side]],
    settings: JoinSettings,
    writer: MatchWriter,
    output: Path | None,
    cluster: Any,
    scratch: Path | None,
    progress: Progress,
) -> tuple[Recall | None, list[tuple[int, str | None]]]:
    """Fill `writer`, which has no sides, and `output`. Returns what `_Join.survey` does."""
    join = _Join(readers, settings)
    paths = [reader.args[0] for reader in readers]
    with (
        connected(cluster) as runner,
        runner.finally_running(_forget),
        workshop(runner.client, scratch, None, paths) as shop,
    ):
        (survey,) = shop.runner.map(join.survey, [True])
        finish, parts = partial(_write_part, replace(writer), output and shop.scratch), []
        for own, part in join.run(finish, shop.runner, progress):
            writer.by_distance = writer.by_distance + own.by_distance
            writer.preview = (writer.preview + own.preview)[:PREVIEW_ROWS]
            if writer.by_distance.total() > settings.max_pairs:
                raise too_many(settings.max_pairs)
            parts += [Shard(partial(open_table, part))] if part else []
        if output:
            shop.write(partial(_merge, parts), output, is_table=True)
    return survey


def _same(items: Iterable[Any]) -> Iterable[Any]:
    return items


def _forget() -> None:
    _prepared.clear()


def _gather(sides: list[Side], found: Iterator[pl.DataFrame]) -> pl.DataFrame:
    return gathered(found)


def _write_part(
    blank: MatchWriter, scratch: Path | None, sides: list[Side], found: Iterator[pl.DataFrame]
) -> tuple[MatchWriter, Path | None]:
    named = {"left": sides[0], "right": sides[-1]}
    writer = replace(blank, sides=named, by_distance=Counter(), preview=[])
    part = scratch and own_folder(scratch) / "part.parquet"
    writer.write(found, part)
    return replace(writer, sides={}), part


def _merge(parts: Sequence[Shard], path: Path, threads: int) -> None:
    write_beside(parts, lambda *_: pl.DataFrame(), path, threads)
