"""Go back to the input for what a result shows beside each session."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.sessions.blocks import map_blocks, messages_at
from unbraid.api.sessions.direction import time_column
from unbraid.api.sessions.table import SessionTable
from unbraid.core.arrays import Hashes
from unbraid.core.progress import Progress
from unbraid.io.logs import LOG_COLUMNS
from unbraid.io.table import Block

# What `split` and `cases` say about single events.
_PER_EVENT = (*LOG_COLUMNS, "workflow", "confidence")
_LONGEST_TEXT = 500


@dataclass(frozen=True, slots=True)
class Details:
    """Both frames have a row per session.

    Attributes:
        time: The first event's, as the input gives it, if it does.
        carried: The input's other columns, as far as they have one value in each session.
        texts: The messages that were asked for, by row of the input.
    """

    time: pl.Series | None
    carried: pl.DataFrame
    texts: dict[int, str]


def details(
    table: SessionTable, quoted: NDArray[np.integer], progress: Progress, workers: int | None = None
) -> Details:
    input, rule = table.input, table.reading.rule
    if input is None or not len(table):
        return Details(None, pl.DataFrame(), {})
    time = time_column(input)
    used = {input.column, time, rule.session, rule.user}
    used |= set(_PER_EVENT if input.kind == "log" else ("workflow", "confidence"))
    others = [name for name in input.table.columns if name not in used and not input.is_plain_text]
    quoted = np.unique(quoted) if input.kind != "symbols" else quoted[:0]
    if not (others or time or len(quoted)):
        return Details(None, pl.DataFrame(), {})
    first_rows, places = np.unique(table.first_rows, return_inverse=True)
    steady, texts = _Steady(table, others), dict[int, str]()

    def read(block: Block, span: slice) -> tuple[slice, pl.DataFrame, dict[str, Hashes]]:
        if len(rows := _within(quoted, span)):
            shown = messages_at(input, block, rows - span.start).str.head(_LONGEST_TEXT)
            texts.update(zip(rows.tolist(), shown, strict=True))
        if not (names := [*(candidates := steady.names), *filter(None, [time])]):
            return span, pl.DataFrame(), {}
        frame = block.frame(names)
        plain = (name for name in candidates if frame[name].dtype != pl.Object)
        hashes = {name: frame[name].hash().to_numpy() for name in plain}
        return span, frame[_within(first_rows, span) - span.start], hashes

    heads = []
    for span, head, hashes in map_blocks(
        read, input.table, workers, progress, "Collecting details"
    ):
        steady.check(span, hashes)
        heads.append(head)

    def column(name: str) -> pl.Series:
        return pl.concat([head[name] for head in heads]).gather(places)

    times, carried = column(time) if time else None, pl.DataFrame(list(map(column, steady.names)))
    return Details(None if times is None or times.is_null().all() else times, carried, texts)


class _Steady:
    """The columns that have so far had one value in each session, judged by their hashes."""

    def __init__(self, table: SessionTable, names: list[str]) -> None:
        self.names, self._is_met = names, np.zeros(len(table), np.bool_)
        self._hashes = {name: np.zeros(len(table), np.uint64) for name in names}
        self._sessions = np.full(len(table.lines) if names else 0, -1, np.int32)
        if names:
            numbers = np.arange(len(table), dtype=np.int32)
            self._sessions[table.rows] = np.repeat(numbers, table.sequences.lengths)

    def check(self, span: slice, hashes: dict[str, Hashes]) -> None:
        rows = np.flatnonzero(self._sessions[span] >= 0)
        sessions = self._sessions[span][rows]
        is_new = ~self._is_met[sessions]
        self._is_met[sessions] = True

        def holds(name: str) -> bool:
            known, own = self._hashes[name], hashes[name][rows]
            known[sessions[is_new]] = own[is_new]
            return np.array_equal(known[sessions], own)

        self.names = [name for name in self.names if name in hashes and holds(name)]


def _within(rows: NDArray[np.integer], span: slice) -> NDArray[np.integer]:
    first, last = np.searchsorted(rows, np.array([span.start, span.stop], rows.dtype))
    return rows[first:last]
