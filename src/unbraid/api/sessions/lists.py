"""Sessions that a program hands over as lists."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.events.sequences import coded
from unbraid.api.events.vocabulary import column_of
from unbraid.api.sessions.symbols import EventNames
from unbraid.api.sessions.table import Reading, SessionTable
from unbraid.behavior.sessions import joined
from unbraid.core.alphabet import Alphabet
from unbraid.core.sequences import Sequences


def from_lists(source: Any, learned: Reading | None) -> SessionTable:
    """A list of sessions, or a dictionary from each user to such a list. Empty ones are skipped."""
    alphabet, by_user = Alphabet(), isinstance(source, Mapping)
    parts = [coded(part, alphabet.learn) for part in (source.values() if by_user else [source])]
    sequences, names = joined([Sequences.of([]), *parts]), EventNames(alphabet)
    codes, filled, users = sequences.codes, np.flatnonzero(sequences.lengths), None
    if learned:
        names, known = learned.names.with_symbols(list(alphabet))
        codes = known[codes]
    if by_user:
        owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        users = column_of(list(source)).gather(owners[filled])
    rows = np.arange(len(codes), dtype=np.int32)
    positions = rows - np.repeat(sequences.offsets[:-1].astype(np.int32), sequences.lengths)
    sequences = Sequences(codes, np.append(sequences.offsets[filled], len(codes)))
    return SessionTable(
        sequences, pl.Series(filled), users, Reading(names), rows, positions, "position"
    )
