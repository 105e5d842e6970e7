"""The result tables of `score` and `identify`."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.behavior.reasons import Replays, joined_by_session, named_findings, reasons
from unbraid.api.events.vocabulary import column_of
from unbraid.api.sessions.details import Details, details
from unbraid.api.sessions.table import SessionTable
from unbraid.behavior.detector import Verdicts
from unbraid.behavior.findings import Kind
from unbraid.core.arrays import Codes, Floats
from unbraid.core.progress import Progress
from unbraid.io.writers import beside

_QUOTED_LINES = 3


def score_table(
    table: SessionTable,
    verdicts: Verdicts,
    users: Sequence[Hashable],
    replays: Replays | None,
    progress: Progress,
    workers: int | None,
) -> pl.DataFrame:
    """`users` are the model's."""
    facts = named_findings(table, verdicts)
    cited = _cited(facts if table.names.are_templates else facts.clear())
    found = details(table, cited["row"].to_numpy(), progress, workers)
    copied = False if replays is None else replays.originals.is_not_null().to_numpy()
    columns = {
        "session": table.ids,
        "user": table.users,
        "score": verdicts.scores,
        "p_value": verdicts.p_values,
        "alarm": verdicts.alarms | copied,
        "reason": reasons(table, facts, verdicts, users, replays),
    }
    if users:
        columns["profile"] = pl.Series(["population", "user"]).gather(verdicts.personal.astype(int))
    if replays is not None:
        columns["replay_of"] = replays.originals
        columns["replay_similarity"] = pl.Series(replays.similarities).fill_nan(None)
    if table.names.are_templates:
        texts = pl.Series([found.texts[row] for row in cited["row"]], dtype=pl.String)
        quotes = cited.with_columns(text=pl.format(f"{table.unit} {{}}: {{}}", "line", texts))
        columns["evidence"] = joined_by_session(quotes, len(table), "\n")
    return _with_details(columns, table, found)


def identify_table(
    table: SessionTable,
    likeliest: Codes,
    confidence: Floats,
    users: Sequence[Hashable],
    progress: Progress,
    workers: int | None,
) -> pl.DataFrame:
    columns = {
        "session": table.ids,
        "user": column_of(users).gather(likeliest),
        "confidence": confidence,
        "stated_user": table.users,
    }
    return _with_details(columns, table, details(table, np.empty(0, np.int64), progress, workers))


def own_columns(result: pl.DataFrame) -> pl.DataFrame:
    """A result's columns up to where its session starts, without the prefix of a clash."""
    names = [re.sub("^(unbraid_)+", "", name) for name in result.columns]
    count = names.index("events") + 2
    return pl.DataFrame(dict(zip(names[:count], result.get_columns(), strict=False)))


def _cited(facts: pl.DataFrame) -> pl.DataFrame:
    """The findings whose lines are quoted: each session's first few, each line once."""
    placed = facts.filter(pl.col("kind") != Kind.MISSING).select("session", "row", "line")
    by_session = placed.unique(maintain_order=True).group_by("session", maintain_order=True)
    return by_session.head(_QUOTED_LINES)


def _with_details(columns: dict[str, Any], table: SessionTable, found: Details) -> pl.DataFrame:
    columns["events"] = table.sequences.lengths
    if table.input is not None:
        columns[table.unit] = table.lines[table.first_rows].astype(np.int64)
    columns["time"] = found.time
    ours = pl.DataFrame({name: column for name, column in columns.items() if column is not None})
    both, carried = beside(found.carried, ours).get_columns(), found.carried.width
    return pl.DataFrame(both[carried:] + both[:carried])
