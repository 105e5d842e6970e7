"""Later passes over an input's blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.events.reading import EventInput
from unbraid.core.progress import Progress
from unbraid.core.workers import ordered_map
from unbraid.io.logs import LogBlock
from unbraid.io.spans import as_column
from unbraid.io.table import Block, Table, threads_for

Outcome = TypeVar("Outcome")


def map_blocks(
    work: Callable[[Block, slice], Outcome],
    table: Table,
    workers: int | None,
    progress: Progress,
    stage: str,
) -> Iterator[Outcome]:
    """`work(block, its rows)` on threads, in order."""

    def tasks() -> Iterator[tuple[Block, slice]]:
        start = 0
        for block in table.blocks(progress, stage):
            yield block, slice(start, start := start + len(block))

    return ordered_map(lambda task: work(*task), tasks(), threads_for(table, workers))


def messages_at(input: EventInput, block: Block, places: NDArray[np.integer]) -> pl.Series:
    """A few rows' messages, without the cost of making a column of them all."""
    if isinstance(block, LogBlock):
        return as_column(block.records().take(places.astype(np.int64))).str.strip_chars(
            "\ufeff\r\n"
        )
    return as_column(block.texts(input.column or "").take(places.astype(np.int64)))
