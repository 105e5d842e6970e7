"""The page of a scoring."""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from unbraid.api.behavior.summary import finding, strangest_first
from unbraid.api.behavior.tables import own_columns
from unbraid.api.listener import Listener
from unbraid.api.reports import write_page
from unbraid.api.sessions.details import details
from unbraid.api.sessions.table import SessionTable
from unbraid.behavior.detector import Detector, Verdicts
from unbraid.behavior.sessions import Sessions
from unbraid.core.arrays import Floats, Ints
from unbraid.core.errors import InputError
from unbraid.core.progress import Progress
from unbraid.io.frames import Frame
from unbraid.io.times import Clock
from unbraid.report.excerpts import Run, excerpt
from unbraid.report.scores import ScorePlot

_ALARMS, _WITHOUT_ALARM, _USERS = 50, 3, 8
_LINES, _SYMBOLS = 12, 80
# A cross test scores every session once for each user, so the page's is of a sample.
_CROSS_USERS, _CROSS_SESSIONS, _CROSS_EVENTS = 16, 100, 10_000


class _Card(NamedTuple):
    """A session's row, and its runs of events, each with its line and its text."""

    row: dict[str, Any]
    runs: list[tuple[Run, int, Hashable]]
    rest: int


@dataclass(frozen=True, slots=True)
class CrossTest:
    """`scores[i, j]` is the mean for sessions of `users[i]` under the profile of `users[j]`."""

    users: list[Hashable]
    scores: Floats
    is_sample: bool

    @classmethod
    def of(
        cls, detector: Detector, sessions: Sessions, names: Sequence[Hashable]
    ) -> CrossTest | None:
        """None unless two of these sessions' users have a profile."""
        counts = np.bincount(sessions.users[detector.has_profile[sessions.users]])
        everyone = np.count_nonzero(counts)
        if everyone < 2:
            return None
        users = np.sort(np.argsort(-counts, kind="stable")[: min(everyone, _CROSS_USERS)])
        parts, lengths = [], sessions.sequences.lengths
        for user in users:
            own = np.flatnonzero(sessions.users == user)
            room = min(_CROSS_SESSIONS, max(_CROSS_EVENTS / lengths[own].mean(), 1))
            parts.append(own[:: int(np.ceil(len(own) / room))])
        sample, sizes = sessions.take(np.concatenate(parts)), np.array(list(map(len, parts)))
        authors = np.repeat(np.arange(len(users)), sizes)
        sums = [np.bincount(authors, detector.scores_as(sample, int(user))) for user in users]
        scores = np.column_stack(sums) / sizes[:, None]
        return cls([names[user] for user in users], scores, len(sample) < counts.sum())

    @property
    def fits(self) -> Floats:
        """From 1 for each row's lowest score to 0 for its highest."""
        spans = np.maximum(np.ptp(self.scores, axis=1, keepdims=True), 1e-9)
        fits: Floats = (self.scores.max(axis=1, keepdims=True) - self.scores) / spans
        return fits**2


def write_score_report(
    path: str | os.PathLike[str],
    result: pl.DataFrame,
    table: SessionTable,
    verdicts: Verdicts,
    false_alarms: float,
    listener: Listener,
    cross: CrossTest | None = None,
) -> None:
    listener.progress("Drawing", 0, None)
    times = result[:, own_columns(result).width :][:, :1]  # The time, if any, comes next.
    is_timed = [name.rpartition("unbraid_")[2] for name in times.columns] == ["time"]
    result = own_columns(result).with_columns([times[:, 0].alias("time")] if is_timed else [])
    alarms, plot = int(result["alarm"].sum()), None
    listed = strangest_first(result.with_row_index()).head(min(alarms, _ALARMS) or _WITHOUT_ALARM)
    if len(result):
        p_values, is_alarm = result["p_value"].to_numpy(), result["alarm"].to_numpy()
        order = listed["index"].to_numpy().astype(np.int64)
        plot = ScorePlot(*_starts(result, table), p_values, is_alarm, false_alarms, order)
    write_page(
        Path(path),
        "score",
        table.input.table.name if table.input else "",
        finding=finding(len(result), alarms, false_alarms),
        plot=plot,
        alarms=alarms,
        events=len(table.sequences.codes),
        users=0 if table.users is None else table.users.drop_nulls().n_unique(),
        busiest=_busiest_users(result),
        has_replays="replay_of" in result,
        cards=_cards(listed, table, verdicts, listener.progress),
        are_messages=table.names.are_templates,
        unit=table.unit,
        cross=cross,
    )


def _busiest_users(result: pl.DataFrame) -> list[tuple[Any, ...]]:
    """Each with their alarms, and the share of their sessions that those are."""
    if "user" not in result or result["user"].n_unique() < 2:
        return []
    users = result.drop_nulls("user").group_by("user", maintain_order=True)
    counts = users.agg(alarms=pl.col("alarm").sum(), share=pl.col("alarm").mean())
    ranked = counts.filter(pl.col("alarms") > 0).sort(
        "alarms", descending=True, maintain_order=True
    )
    return ranked.head(_USERS).rows()


def _starts(result: pl.DataFrame, table: SessionTable) -> tuple[Ints, str | None]:
    """Each session's time, or else its place and what that counts."""
    if table.input is None:
        return np.arange(len(result)), "session"
    places = result[table.unit].to_numpy()
    if "time" in result:
        order = np.argsort(places, kind="stable")  # A missing time or year follows from the last.
        column = Frame(result.select("time")[order])
        clock = Clock(column, "time", table.input.time_format)
        with suppress(InputError):  # Scoring did not need them, so they may be unreadable.
            blocks = [clock.complete(clock.parse(block)) for block in column.blocks()]
            parts = [part for part in blocks if part is not None]
            if len(parts) == len(blocks) and np.ptp(times := np.concatenate(parts)):
                return times[np.argsort(order)], None
    return places, table.unit


def _cards(
    listed: pl.DataFrame, table: SessionTable, verdicts: Verdicts, progress: Progress
) -> list[_Card]:
    most = _LINES if table.names.are_templates else _SYMBOLS
    sessions, sequences = listed["index"].to_list(), table.sequences
    excerpts = [excerpt(sequences[at], verdicts.findings[at], most) for at in sessions]
    events = [
        [int(sequences.offsets[session]) + run.position for run in runs]
        for session, (runs, _) in zip(sessions, excerpts, strict=True)
    ]
    texts = {}
    if table.names.are_templates and events:
        texts = details(table, table.rows[np.concatenate(events)], progress).texts

    def shown(run: Run, event: int) -> tuple[Run, int, Hashable]:
        row = int(table.rows[event])
        return run, table.lines[row], texts.get(row, table.names.symbols[sequences.codes[event]])

    return [
        _Card(row, list(map(shown, runs, own)), rest)
        for row, (runs, rest), own in zip(listed.to_dicts(), excerpts, events, strict=True)
    ]
