"""The result tables of `score` and `identify`."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from unbraid.api.behavior.reasons import Wording, quoted
from unbraid.api.events.vocabulary import column_of
from unbraid.api.sessions.details import Details, details
from unbraid.api.sessions.reading import SessionTable
from unbraid.behavior.detector import Verdicts
from unbraid.behavior.sessions import NOBODY
from unbraid.core.arrays import Bools, Codes, Floats
from unbraid.core.progress import Progress
from unbraid.io.writers import beside

_QUOTED_LINES = 3


class Replays(NamedTuple):
    """For each session, the id of the one that it copies or a null, and their similarity.

    Attributes:
        learned: Whether the original is in the model, and not earlier in the same input.
    """

    originals: pl.Series
    similarities: Floats
    learned: Bools


def score_table(
    table: SessionTable,
    verdicts: Verdicts,
    users: Sequence[Hashable],
    replays: Replays | None,
    progress: Progress,
) -> pl.DataFrame:
    """`users` are the model's."""
    reasons, cited = _reasons(table, verdicts, users, replays)
    rows = np.array([row for rows in cited.values() for row in rows], np.int64)
    found = details(table, rows, progress)
    copied = False if replays is None else replays.originals.is_not_null().to_numpy()
    columns = {
        "session": table.ids,
        "user": table.users,
        "score": verdicts.scores,
        "p_value": verdicts.p_values,
        "alarm": verdicts.alarms | copied,
        "reason": pl.Series(reasons, dtype=pl.String),
    }
    if users:
        columns["profile"] = pl.Series(["population", "user"]).gather(verdicts.personal.astype(int))
    if replays is not None:
        columns["replay_of"] = replays.originals
        columns["replay_similarity"] = pl.Series(replays.similarities).fill_nan(None)
    if table.names.are_templates:
        evidence = [""] * len(table)
        for session, quotes in cited.items():
            evidence[session] = "\n".join(
                f"{table.unit} {table.lines[row]}: {found.texts[row]}" for row in quotes
            )
        columns["evidence"] = pl.Series(evidence, dtype=pl.String)
    return _with_details(columns, table, found)


def identify_table(
    table: SessionTable,
    likeliest: Codes,
    confidence: Floats,
    users: Sequence[Hashable],
    progress: Progress,
) -> pl.DataFrame:
    columns = {
        "session": table.ids,
        "user": column_of(users).gather(likeliest),
        "confidence": confidence,
        "stated_user": table.users,
    }
    return _with_details(columns, table, details(table, np.empty(0, np.int64), progress))


def own_columns(result: pl.DataFrame) -> pl.DataFrame:
    """A result's columns up to where its session starts, without the prefix of a clash."""
    names = [re.sub("^(unbraid_)+", "", name) for name in result.columns]
    count = names.index("events") + 2
    return pl.DataFrame(dict(zip(names[:count], result.get_columns(), strict=False)))


def _reasons(
    table: SessionTable, verdicts: Verdicts, users: Sequence[Hashable], replays: Replays | None
) -> tuple[list[str], dict[int, list[int]]]:
    """Each session's reason, and the rows of the input to quote."""
    wording, reasons, cited = Wording(table), [""] * len(table), {}
    originals = [None] * len(table) if replays is None else replays.originals.to_list()
    strangers = ~verdicts.personal & bool(users)
    facts = zip(
        verdicts.findings, verdicts.alarms.tolist(), strangers.tolist(), originals, strict=True
    )
    for session, (found, alarm, is_stranger, original) in enumerate(facts):
        if not (found or alarm or is_stranger or original is not None):
            continue
        clauses, rows = wording.clauses(session, found)
        cited[session] = rows[:_QUOTED_LINES]
        if alarm:
            clauses = clauses or ["an unusual mix of familiar events"]
        if verdicts.lookalikes[session] != NOBODY:
            clauses.insert(0, f"looks like user {quoted(users[verdicts.lookalikes[session]])}")
        if replays is not None and original is not None:
            alike = int(100 * replays.similarities[session] + 1e-9)
            noun = "learned session" if replays.learned[session] else "session"
            clauses.insert(0, f"replay of {noun} {quoted(original)} ({alike}% the same)")
        if is_stranger:
            clauses.append("no profile for this user, so scored against the population")
        reasons[session] = "; ".join(clauses)
    return reasons, cited


def _with_details(columns: dict[str, Any], table: SessionTable, found: Details) -> pl.DataFrame:
    columns["events"] = table.sequences.lengths
    if table.input is not None:
        columns[table.unit] = table.lines[table.rows[table.sequences.offsets[:-1]]]
    columns["time"] = found.time
    ours = pl.DataFrame({name: column for name, column in columns.items() if column is not None})
    both, carried = beside(found.carried, ours).get_columns(), found.carried.width
    return pl.DataFrame(both[carried:] + both[:carried])
