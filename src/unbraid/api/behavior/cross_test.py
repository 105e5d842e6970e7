"""Every user's sessions under every profile."""

from __future__ import annotations

import numpy as np
import polars as pl

from unbraid.api.behavior.knowledge import Knowledge
from unbraid.api.events.vocabulary import column_of
from unbraid.api.sessions.table import SessionTable
from unbraid.api.sessions.users import sessions_of, users_of
from unbraid.core.errors import InputError, LimitError
from unbraid.core.progress import Progress
from unbraid.io.columns import distinct_names

MAX_CROSS_TEST_USERS = 1000


def cross_test(known: Knowledge, table: SessionTable, progress: Progress) -> pl.DataFrame:
    if table.users is None:
        raise InputError("A cross test needs each session's user; name the column with --user.")
    authors, profiled = users_of(table), np.flatnonzero(known.detector.has_profile).tolist()
    if max(len(authors), len(profiled)) > MAX_CROSS_TEST_USERS:
        raise LimitError(f"A cross test takes up to {MAX_CROSS_TEST_USERS:,} users.")
    sessions = sessions_of(table, authors)
    rows = sessions.users + 1  # Sessions with no user fall in row 0.
    columns = [column_of(list(authors))]
    for user in profiled:
        sums = np.bincount(rows, known.detector.scores_as(sessions, user), len(authors) + 1)
        columns.append(pl.Series(sums[1:] / np.bincount(rows, minlength=1)[1:]))
        progress("Cross testing", len(columns) - 1, len(profiled))
    names = distinct_names(["user", *(str(known.users[user]) for user in profiled)])
    return pl.DataFrame(dict(zip(names, columns, strict=True)))
