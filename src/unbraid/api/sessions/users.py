"""Number the users of a table of sessions."""

from collections.abc import Hashable

import numpy as np
import polars as pl

from unbraid.api.events.vocabulary import look_up
from unbraid.api.sessions.table import SessionTable
from unbraid.behavior.sessions import NOBODY, Sessions
from unbraid.core.alphabet import Alphabet
from unbraid.core.arrays import Codes
from unbraid.core.errors import LimitError

MAX_USERS = 100_000


def users_of(table: SessionTable) -> Alphabet:
    users = Alphabet(user for user in _stated_users(table)[0] if user is not None)
    if len(users) > MAX_USERS:
        raise LimitError(f"Profiles take up to {MAX_USERS:,} users; pass --user none to pool them.")
    return users


def sessions_of(table: SessionTable, users: Alphabet) -> Sessions:
    """The table's sessions under these users' numbers. Anyone else is `NOBODY`."""
    stated, places = _stated_users(table)
    codes = np.where([user is None for user in stated], NOBODY, look_up(users, stated))
    return Sessions(table.sequences, codes.astype(np.int32)[places])


def _stated_users(table: SessionTable) -> tuple[list[Hashable], Codes]:
    """The distinct users of a table, None among them, and each session's place in that list."""
    distinct, column = Alphabet(), table.users
    if column is None:
        return [None], np.zeros(len(table), np.int32)
    places = distinct.learn(column.cast(pl.String) if column.dtype.is_temporal() else column)
    return list(distinct), places
