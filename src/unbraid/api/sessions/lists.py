"""Sessions that a program hands over as lists, or that a file has one to a line."""

from __future__ import annotations

import re
import sys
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
from unbraid.io.formats import first_lines, stated_format
from unbraid.io.input_file import InputFile
from unbraid.io.lines import Lines

_EVENT_NUMBERS = re.compile(rb"E?\d{1,5}(?:[ \t]+E?\d{1,5})*")


def framed(source: Any) -> Any:
    """A column or a flat array of events as a frame. Anything else as it is."""
    if isinstance(source, np.ndarray) and source.ndim == 1 and source.dtype != object:
        source = pl.Series(source)
    if isinstance(source, pl.Series):
        is_flat = not source.dtype.is_nested() and source.dtype != pl.Object
        return source.to_frame("event") if is_flat else source
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(source, pandas.Series):
        is_flat = all(map(pandas.api.types.is_scalar, source.dropna().head(1)))
        return source.to_frame("event") if is_flat else source
    return source


def sessions_by_line(file: InputFile) -> pl.Series | None:
    """The lists in a file of lines like `5 22 5 11`. As a raw log, all would be one template."""
    lines = [] if stated_format(file, None) else first_lines(file)
    alone = sum(line.isalnum() for line in lines)
    if 2 * alone >= len(lines) or not all(map(_EVENT_NUMBERS.fullmatch, lines)):
        return None
    return Lines(file).read(["text"])["text"].str.extract_all(r"\S+")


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
