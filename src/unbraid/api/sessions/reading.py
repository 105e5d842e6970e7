"""Read sessions from a log, a table or a list of sequences."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from unbraid.api.events.coding import record
from unbraid.api.events.reading import EventInput, table_in
from unbraid.api.listener import Listener
from unbraid.api.sessions.direction import runs_backward
from unbraid.api.sessions.grouping import Survey
from unbraid.api.sessions.lists import framed, from_lists, sessions_by_line
from unbraid.api.sessions.rule import NO_COLUMN, SessionRule
from unbraid.api.sessions.symbols import EventNames
from unbraid.api.sessions.table import REMEMBERED, Reading, SessionTable
from unbraid.behavior.cutting import Cuts
from unbraid.core.alphabet import UNKNOWN
from unbraid.core.errors import InputError, LimitError, UsageError
from unbraid.core.events import Events
from unbraid.core.progress import Progress
from unbraid.core.sequences import Sequences
from unbraid.io.columns import listing
from unbraid.io.frames import Frame, is_frame
from unbraid.io.input_file import InputFile
from unbraid.io.table import Table

MAX_EVENTS = 200_000_000

_READING = (*REMEMBERED, "format", "encoding")
_EVENT_OPTIONS = {"event", "message"}


def read_sessions(
    source: Any,
    options: Mapping[str, Any],
    learned: Reading | None,
    workers: int | None,
    listener: Listener,
) -> SessionTable:
    """`options` are the fields of a `SessionRule` and the options of `EventInput.open`."""
    given = {name: value for name, value in options.items() if value is not None}
    reading = {name: given.pop(name) for name in _READING if name in given}
    if strays := given.keys() - {field.name for field in fields(SessionRule)}:
        raise UsageError(f"There is no option {min(strays)!r}.")
    source = framed(source)
    if isinstance(source, str | os.PathLike):
        source = InputFile(source, reading.pop("encoding", None))
        is_settled = given or reading or (learned and learned.names.are_templates)
        if not is_settled and (lists := sessions_by_line(source)) is not None:
            listener.note("Each line is a session.")
            source = lists
    if is_frame(source) or isinstance(source, InputFile):
        return _from_table(source, SessionRule(**given), reading, learned, workers, listener)
    if given or reading:
        raise UsageError(f"{min(given | reading)} needs a frame or a file, not a list of sessions.")
    return from_lists(source, learned)


def _from_table(
    source: Any,
    asked: SessionRule,
    reading: dict[str, Any],
    learned: Reading | None,
    workers: int | None,
    listener: Listener,
) -> SessionTable:
    input, columns = _open(source, asked, reading, learned, workers)
    table = input.table
    rule = asked.settled(table.columns, learned.rule if learned else None)
    if input.column in {rule.user, rule.session} - {None} and not _EVENT_OPTIONS & columns.keys():
        raise InputError(f"{table.name} has no column of events; {listing(table.columns)}.")
    table.expect_second_pass(all_columns=False)
    names, events = _events(input, learned, workers, listener.progress)
    if rule.gap and events.times is None and len(events):
        raise InputError(f"--gap needs times, and {table.name} has none; name them with --time.")
    codes = np.asarray(events.codes, np.int32)
    is_stray = (codes == UNKNOWN) & (learned is not None and names.are_templates)
    survey = Survey.of(input, rule, is_stray, workers, listener.progress)
    if len(survey.strays):
        names, codes[survey.strays["row"].to_numpy()] = names.with_messages(
            survey.strays["message"]
        )
    is_guess, rule = not rule.is_set, rule.with_windows(len(codes))
    cuts, ids, users = survey.sessions(rule, codes != UNKNOWN, events.times)
    if columns.get("time") != NO_COLUMN and runs_backward(input, cuts):
        listener.note("The rows are newest first, so they are read from the last.")
        cuts, ids, users = survey.sessions(rule, codes != UNKNOWN, events.times, backward=True)
    if len(codes):
        _tell(listener, input, rule, is_guess, Events(codes, events.times), cuts)
    unit = "row" if table.format in ("frame", "parquet") and input.kind != "log" else "line"
    sequences, read = Sequences(codes[cuts.rows], cuts.offsets), Reading(names, rule, columns)
    return SessionTable(sequences, ids, users, read, cuts.rows, survey.lines, unit, input)


def _tell(
    listener: Listener,
    input: EventInput,
    rule: SessionRule,
    is_guess: bool,
    events: Events,
    cuts: Cuts,
) -> None:
    """Say how the input was read, and whatever suggests that this was the wrong way."""
    is_left_out = np.ones(len(events), np.bool_)
    is_left_out[cuts.rows] = False
    left_out = np.count_nonzero(is_left_out)
    lacking = "no session id" if (events.codes != UNKNOWN).all() else "no event or no session id"
    if left_out == len(events):
        raise InputError(f"Every row of {input.table.name} has {lacking}. {rule}")
    choices = input.choices().replace(", with no times", "")  # Only a gap needs them.
    remedy = " Say where they end with --session, --session-pattern, --gap or --length."
    listener.note(f"{choices} {rule}{remedy if is_guess else ''}".strip())
    if left_out:
        listener.warn(f"Left out {left_out:,} of {len(events):,} rows, which have {lacking}.")
    if rule.gap and events.times is not None and (span := np.ptp(events.times) / 1e6) <= rule.gap:
        listener.warn(f"All times lie within {span:g} seconds, so --gap cut nothing; check them.")


def _open(
    source: Any,
    asked: SessionRule,
    reading: dict[str, Any],
    learned: Reading | None,
    workers: int | None,
) -> tuple[EventInput, dict[str, str]]:
    """The input, and the options of reading it that a model should remember."""
    format = reading.pop("format", None)
    reading.pop("encoding", None)  # A file has taken it, and a frame needs none.
    vocabulary, before = (learned.names.base, learned.columns) if learned else (None, {})
    if is_frame(source):
        table: Table = Frame(source)
    else:
        named = (own.get(option) for own in (reading, before) for option in _EVENT_OPTIONS)
        table = table_in(
            source, format, workers, vocabulary, picked=next(filter(None, named), None)
        )
    for option, value in before.items():
        is_overruled = option in _EVENT_OPTIONS and _EVENT_OPTIONS & reading.keys()
        if (option == "time_format" or value in table.columns) and not is_overruled:
            reading.setdefault(option, value)
    columns = {name: value for name, value in reading.items() if isinstance(value, str)}
    if asked.after(learned.rule if learned else None).gap is None:
        reading.setdefault("time", False)  # Times that are not needed need not be readable.
    return EventInput.of(table, vocabulary, **reading), columns


def _events(
    input: EventInput, learned: Reading | None, workers: int | None, progress: Progress
) -> tuple[EventNames, Events]:
    is_own = learned is None or (input.kind == "symbols" and not learned.names.are_templates)
    recording = record(
        input, workers, progress, None if is_own or not learned else learned.names.base
    )
    if len(recording) > MAX_EVENTS:
        raise LimitError(f"Profiles take up to {MAX_EVENTS:,} events at a time; split the input.")
    events = Events.join(list(recording) or [Events(np.empty(0, np.int32))])
    if learned is None:
        return EventNames(recording.vocabulary), events
    if not is_own:
        return learned.names, events
    names, codes = learned.names.with_symbols(EventNames(recording.vocabulary).symbols)
    return names, Events(np.append(codes, np.int32(UNKNOWN))[events.codes], events.times)
