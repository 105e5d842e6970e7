"""What every reader offers: named columns, blocks of rows, and copies in its own format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import polars as pl

from unbraid.core.arrays import Bools
from unbraid.core.errors import InputError
from unbraid.core.progress import Progress, silent
from unbraid.core.texts import Texts
from unbraid.core.workers import ordered_map, worker_count
from unbraid.io.spans import as_column

# One thread reads the file and feeds no more than these, while each holds a block in memory.
_MOST_THREADS = 6


class Block(ABC):
    """Consecutive rows. Columns are parsed when asked for, so ask on a worker's thread."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def frame(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """The named columns, or all of them."""

    @abstractmethod
    def place(self, row: int) -> str:
        """Where a row is, for an error message: `app.csv, line 12`."""

    def column(self, name: str) -> pl.Series:
        return self.frame([name]).to_series()

    def texts(self, name: str) -> Texts:
        """A column as kernels read it. A null becomes an empty text."""
        return Texts.of(self.strings(name))

    def strings(self, name: str) -> pl.Series:
        """A column as text. Some programs store theirs in Parquet as bytes."""
        column = self.column(name)
        if column.dtype == pl.Binary:
            return as_column(Texts.of(column), name).set(column.is_null(), None)
        if column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Object):
            raise InputError(f"The column {name!r} holds {column.dtype}; pick one that has text.")
        return column.cast(pl.String)


Copier = Callable[[Block, Bools], None]


class Table(ABC):
    """An input seen as rows.

    Attributes:
        name: What to call it in a message.
        format: `log`, `lines`, `csv`, `tsv`, `jsonl`, `parquet`, `xes` or `frame`.
        columns: Their names, in order.
        details: What the reader found out about the file, for `unbraid inspect`.
        live: Whether rows are still arriving; they can then be read only once.
    """

    name: str
    format: str
    columns: list[str]
    details: dict[str, str | int]
    live = False

    @abstractmethod
    def blocks(self, progress: Progress = silent, stage: str = "Reading") -> Iterator[Block]:
        """All rows, from the first, each time this is called. No block is empty."""

    @abstractmethod
    def copier(self, path: Path) -> AbstractContextManager[Copier]:
        """A file in this table's own format; `copy(block, chosen)` adds rows to it, unaltered."""

    def first_block(self) -> Block | None:
        """A look at the first rows, which leaves a live stream unread."""
        return next(self.blocks(), None)

    def expect_second_pass(self, *, all_columns: bool) -> None:  # noqa: B027
        """Call before the first pass, so that it takes the notes which make the second quick."""

    def empty(self) -> pl.DataFrame:
        """The columns, with no rows."""
        return pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String))

    def read(self, columns: Sequence[str] | None = None, workers: int | None = 1) -> pl.DataFrame:
        """The named columns, or all of them, in memory."""
        threads = threads_for(self, workers)
        frames = list(ordered_map(lambda block: block.frame(columns), self.blocks(), threads))
        return pl.concat(frames or [self.empty()[:, list(columns or self.columns)]])


def threads_for(table: Table, workers: int | None) -> int:
    """How many threads should work on a table's blocks."""
    # Threads read ahead, which would keep a live stream's rows waiting.
    return 1 if table.live else min(worker_count(workers), _MOST_THREADS)
