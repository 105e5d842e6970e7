"""Go back to the input for what a result shows beside each session."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.api.sessions.reading import SessionTable
from unbraid.core.arrays import Ints
from unbraid.core.errors import InputError
from unbraid.core.progress import Progress
from unbraid.io.columns import pick_column
from unbraid.io.logs import LOG_COLUMNS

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


def details(table: SessionTable, quoted: Ints, progress: Progress) -> Details:
    input = table.input
    if input is None or not len(table):
        return Details(None, pl.DataFrame(), {})
    columns = input.table.columns
    time = input.time or _time_column(columns)
    used = {input.column, time, table.rule.session, table.rule.user}
    used |= set(_PER_EVENT if input.kind == "log" else ("workflow", "confidence"))
    others = [name for name in columns if name not in used and not input.is_plain_text]
    quoted = np.unique(quoted) if input.kind != "symbols" else quoted[:0]
    if not (others or time or len(quoted)):
        return Details(None, pl.DataFrame(), {})

    first_rows, places = np.unique(table.rows[table.sequences.offsets[:-1]], return_inverse=True)
    heads_of = np.full(len(table.lines), -1)
    heads_of[table.rows] = np.repeat(places, table.sequences.lengths)
    heads, start = pl.DataFrame(), 0
    texts: dict[int, str] = {}
    for block in input.table.blocks(progress, "Collecting details"):
        stop = start + len(block)
        if len(rows := _within(quoted, start, stop)):
            cells = block.column(input.column or "").gather(rows - start).cast(pl.String)
            texts |= dict(
                zip(rows.tolist(), cells.fill_null("").str.head(_LONGEST_TEXT), strict=True)
            )
        if names := [*others, *filter(None, [time])]:
            frame = block.frame(names)
            new = frame[_within(first_rows, start, stop) - start]
            heads = pl.concat([heads.select(names), new]) if start else new
            rows = np.flatnonzero(heads_of[start:stop] >= 0)
            others = [
                name
                for name in others
                if frame[name].dtype != pl.Object
                and frame[name].gather(rows).equals(heads[name].gather(heads_of[start + rows]))
            ]
        start = stop
    times = heads[time].gather(places) if time else None
    carried = heads[others][places] if others else pl.DataFrame()
    return Details(None if times is None or times.is_null().all() else times, carried, texts)


def _time_column(columns: list[str]) -> str | None:
    try:
        return pick_column(columns, "time")
    except InputError:  # It is only shown, so a doubt about which to show need not stop the run.
        return None


def _within(rows: Ints, start: int, stop: int) -> Ints:
    return rows[np.searchsorted(rows, start) : np.searchsorted(rows, stop)]
