"""Profiles laid open: each against the others, and each one's tree."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from unbraid.api.behavior.knowledge import Knowledge
from unbraid.api.events.vocabulary import column_of, look_up
from unbraid.api.sessions.table import SessionTable
from unbraid.api.sessions.users import sessions_of, users_of
from unbraid.behavior.sessions import BOUNDARY, NOBODY
from unbraid.behavior.trees import Trees
from unbraid.core.errors import InputError, LimitError, UsageError
from unbraid.core.model_files import ModelFile
from unbraid.core.progress import Progress
from unbraid.io.columns import distinct_names
from unbraid.markov.slots import SYMBOL

if TYPE_CHECKING:
    from unbraid.api.markov.suffix_tree import SuffixTree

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


def tree_of(known: Knowledge, user: Hashable) -> SuffixTree:
    from unbraid.api.markov.suffix_tree import SuffixTree

    name, code = "everyone", 0
    if user is not None:
        (code,) = look_up(known.users, [user]).tolist()
        if code == NOBODY or code not in known.detector.history.users:
            raise UsageError(f"These profiles have no user {user!r}.")
        name, code = ("personal", code) if "personal" in known.detector.panels else (name, 0)
    method = known.detector.panel(name).method
    if not isinstance(method, Trees):
        raise UsageError("These profiles have no trees; learn them with --method tree.")
    symbols, arrays = known.reading.names.symbols, method.trees[code].to_arrays("")
    nodes = arrays["nodes"] = arrays["nodes"].copy()
    nodes[nodes[:, SYMBOL] == BOUNDARY, SYMBOL] = len(symbols)
    names = distinct_names([*map(str, symbols), "|"])
    return SuffixTree.from_file(ModelFile("suffix-tree", {"symbols": names}, arrays))
