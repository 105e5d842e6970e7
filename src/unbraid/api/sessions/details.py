"""Go back to the input for what a result shows beside each session."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.sessions.grouping import map_blocks
from unbraid.api.sessions.table import SessionTable
from unbraid.core.arrays import Codes, Hashes
from unbraid.core.errors import InputError
from unbraid.core.progress import Progress
from unbraid.io.columns import pick_column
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
    time = input.time or _time_column(input.table.columns)
    used = {input.column, time, rule.session, rule.user}
    used |= set(_PER_EVENT if input.kind == "log" else ("workflow", "confidence"))
    others = [name for name in input.table.columns if name not in used and not input.is_plain_text]
    quoted = np.unique(quoted) if input.kind != "symbols" else quoted[:0]
    if not (others or time or len(quoted)):
        return Details(None, pl.DataFrame(), {})
    first_rows, places = np.unique(table.first_rows, return_inverse=True)
    steady, texts = _Steady(table, others, first_rows, places), dict[int, str]()

    def read(block: Block, span: slice) -> tuple[slice, pl.DataFrame, dict[str, Hashes]]:
        if len(rows := _within(quoted, span)):
            cells = block.column(input.column or "").gather(rows - span.start).cast(pl.String)
            shown = cells.fill_null("").str.head(_LONGEST_TEXT)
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

    def __init__(
        self, table: SessionTable, names: list[str], first_rows: Codes, places: NDArray[np.intp]
    ) -> None:
        self.names, self._first_rows = names, first_rows
        self._firsts = {name: np.zeros(len(first_rows), np.uint64) for name in names}
        self._owners = np.full(len(table.lines) if names else 0, -1, np.int32)
        if names:
            self._owners[table.rows] = np.repeat(places.astype(np.int32), table.sequences.lengths)

    def check(self, span: slice, hashes: dict[str, Hashes]) -> None:
        started = slice(
            *np.searchsorted(self._first_rows, np.array([span.start, span.stop], np.int32))
        )
        rows = np.flatnonzero(self._owners[span] >= 0)

        def holds(name: str) -> bool:
            firsts, own = self._firsts[name], hashes[name]
            firsts[started] = own[self._first_rows[started] - span.start]
            return np.array_equal(own[rows], firsts[self._owners[span][rows]])

        self.names = [name for name in self.names if name in hashes and holds(name)]


def _time_column(columns: list[str]) -> str | None:
    try:
        return pick_column(columns, "time")
    except InputError:  # It is only shown, so a doubt about which to show need not stop the run.
        return None


def _within(rows: NDArray[np.integer], span: slice) -> NDArray[np.integer]:
    first, last = np.searchsorted(rows, np.array([span.start, span.stop], rows.dtype))
    return rows[first:last]
