"""Group any number of documents exactly, with one shard of them in memory at a time.

Each round takes the next shard of undecided documents, finds its leaders, and streams all the
later ones past an index of those. The outcome does not depend on where the shards are cut, nor on
who runs the tasks: they exchange only positions and distances.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes
from unbraid.core.progress import Progress, silent
from unbraid.core.runners import Runner
from unbraid.core.workers import ordered_map
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.documents.leaders import Finder, follow, lead, runs
from unbraid.similarity.items import Items
from unbraid.similarity.methods import Method
from unbraid.similarity.pairs import Pairs

# Larger shards mean fewer rounds, and more memory: 2 bytes a symbol, or 6 in a large alphabet.
SHARD_SYMBOLS = 1 << 27
# Each thread streams this much at a time.
LOAD_SYMBOLS = 1 << 23
# What a document costs besides its symbols, counted in symbols.
_OVERHEAD = 48


class Stashed(Protocol):
    def open(self) -> NDArray[Any]: ...


class Documents(Protocol):
    """Coded documents that any task can read."""

    def take(self, rows: Codes) -> Items:
        """These documents, in this order."""

    def stash(self, array: NDArray[Any]) -> Stashed:
        """Put an array where any task can read it."""


@dataclass(frozen=True, slots=True)
class Rows:
    """Some documents, in order of precedence: their positions and their lengths."""

    positions: Codes
    lengths: Codes

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Rows:
        return Rows(self.positions[rows], self.lengths[rows])

    def __add__(self, other: Rows) -> Rows:
        return Rows(
            np.append(self.positions, other.positions), np.append(self.lengths, other.lengths)
        )

    @property
    def sizes(self) -> Codes:
        return self.lengths + _OVERHEAD

    @property
    def size(self) -> int:
        return int(self.sizes.sum())

    def cut(self, size: int) -> list[Rows]:
        return [self[run] for run in runs(self.sizes, size)]

    def without(self, positions: Codes) -> Rows:
        return self[~np.isin(self.positions, positions)]


@dataclass(frozen=True)
class Grouper:
    """Results are `Pairs` of positions: `right` is dropped in favor of `left`.

    Attributes:
        within: Whether documents are compared with each other, or only with the references.
    """

    documents: Documents
    cutoff: Cutoff
    method: Method
    within: bool = True

    def group(
        self, references: Rows, rows: Rows, runner: Runner, progress: Progress = silent
    ) -> Pairs:
        """The references come before all of `rows`, and are never dropped."""
        found, total = [], rows.size
        shards = references.cut(SHARD_SYMBOLS)
        for number, shard in enumerate(shards):
            progress("Comparing with the references", number, len(shards))
            found.append(self.follow(shard, rows, runner))
            rows = rows.without(found[-1].right)
        while self.within and len(rows):
            shard = rows.cut(SHARD_SYMBOLS)[0]
            done, share = 1 - (rows.size / total) ** 2, (shard.size / total) ** 2
            progress("Comparing", done, 1)
            watch = partial(_tell, progress if runner.is_local else silent, done, share)
            (inner,) = runner.map(partial(self._lead, watch), [shard])
            later = rows[len(shard) :]
            found += [inner, self.follow(shard.without(inner.right), later, runner)]
            rows = later.without(found[-1].right)
        return Pairs.join(found)

    def follow(self, leaders: Rows, rows: Rows, runner: Runner) -> Pairs:
        """Each of `rows` that is near a leader, with the earliest such leader."""
        shares = rows.cut(max(rows.size // runner.shares + 1, LOAD_SYMBOLS))
        return Pairs.join(runner.map(partial(self._follow, leaders), shares))

    def _lead(self, watch: Callable[[float], None], shard: Rows, threads: int) -> Pairs:
        items = self.documents.take(shard.positions)
        found = lead(items, self.cutoff, self.method, threads, watch)
        return _placed(found, shard, shard)

    def _follow(self, leaders: Rows, rows: Rows, threads: int) -> Pairs:
        items = self.documents.take(leaders.positions)
        finder = Finder.of(items, self.cutoff, self.method, len(rows), threads)

        def work(load: Rows) -> Pairs:
            return _placed(follow(finder, self.documents.take(load.positions)), leaders, load)

        return Pairs.join(ordered_map(work, rows.cut(LOAD_SYMBOLS), threads))


def _tell(progress: Progress, done: float, share: float, part: float) -> None:
    progress("Comparing", done + share * part, 1)


def _placed(found: Pairs, leaders: Rows, rows: Rows) -> Pairs:
    return Pairs(leaders.positions[found.left], rows.positions[found.right], found.distance)
