"""What a sequence handed to `split` holds: symbols, a log's lines, or a mistake."""

import os
from collections.abc import Mapping, Set
from pathlib import PurePath
from typing import Any

import polars as pl

from unbraid.api.events.coding import record, record_sequence
from unbraid.api.events.reading import EventInput
from unbraid.api.events.recording import Recording
from unbraid.api.events.vocabulary import Vocabulary, symbols_of
from unbraid.core.errors import UsageError
from unbraid.io.extensions import is_log_name, table_format
from unbraid.templates import Templates

_FEWEST_LINES = 20
_LONGEST_PATH = 4096


def read_sequence(
    data: Any, vocabulary: Vocabulary | None, reading: dict[str, Any], workers: int | None
) -> tuple[Recording, EventInput | None]:
    """Its events and, if it is a log's lines, those as a table.

    Args:
        vocabulary: A saved model's, which settles whether the items are symbols or lines.
        reading: The options for frames and files, none of which may be given.
    """
    _require_sequence(data, reading)
    if isinstance(vocabulary, Templates):
        recording = record_sequence(data, None)
    else:
        recording = record_sequence(data, vocabulary)
        if vocabulary is not None or not _are_log_lines(recording):
            return recording, None
    input = _as_messages(recording, vocabulary)
    return record(input, workers, vocabulary=vocabulary), input


def _require_sequence(data: object, reading: dict[str, Any]) -> None:
    if given := [name for name, value in reading.items() if value not in (None, False)]:
        raise UsageError(f"{given[0]}= applies to a frame or a Path, not to a sequence of symbols.")
    if isinstance(data, Mapping | Set):
        raise UsageError(f"A {type(data).__name__} is no sequence; pass a list or a frame.")
    if isinstance(data, str) and _names_a_file(data):
        raise UsageError(
            f"A string is split as a sequence of characters; for the file, pass Path({data!r})."
        )


def _names_a_file(text: str) -> bool:
    if len(text) > _LONGEST_PATH or not {".", os.sep} & set(text):
        return False
    path = PurePath(text)
    return os.path.isfile(text) or is_log_name(path) or bool(table_format(path))  # noqa: PTH113


def _are_log_lines(recording: Recording) -> bool:
    """Symbols that mostly occur once show no order, so phrases like that want templates."""
    symbols = symbols_of(recording.vocabulary)
    if len(symbols) < _FEWEST_LINES or 2 * len(symbols) <= len(recording):
        return False
    phrases = sum(isinstance(symbol, str) and " " in symbol for symbol in symbols)
    return 2 * phrases > len(symbols) and all(isinstance(s, str | None) for s in symbols)


def _as_messages(recording: Recording, vocabulary: Vocabulary | None) -> EventInput:
    lines = symbols_of(recording.vocabulary)
    if not all(isinstance(line, str | None) for line in lines):
        raise UsageError("This model was learned from log messages; give it a log or its lines.")
    column = pl.Series("message", lines, pl.String).gather(recording.codes[:])
    return EventInput.open(column.to_frame(), vocabulary=vocabulary, message="message")
