"""Read sessions from a log, a table or a list of sequences."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.events.coding import record
from unbraid.api.events.reading import EventInput, table_in
from unbraid.api.events.sequences import coded
from unbraid.api.events.vocabulary import column_of
from unbraid.api.sessions.rule import SessionRule
from unbraid.api.sessions.symbols import EventNames
from unbraid.behavior.cutting import Cuts, cut
from unbraid.behavior.sessions import run_starts, taken
from unbraid.core.alphabet import UNKNOWN, Alphabet
from unbraid.core.arrays import Bools, Codes, Ints
from unbraid.core.errors import InputError, LimitError, UsageError
from unbraid.core.events import Events
from unbraid.core.progress import Progress, silent
from unbraid.core.sequences import Sequences
from unbraid.io.columns import listing, pick_column
from unbraid.io.frames import Frame, is_frame
from unbraid.io.input_file import InputFile
from unbraid.io.table import Block, Table
from unbraid.io.text_table import TextBlock

MAX_EVENTS = 200_000_000

REMEMBERED = ("event", "message", "time", "time_format")
_READING = (*REMEMBERED, "format", "encoding")
_EVENT_OPTIONS = {"event", "message"}


@dataclass(frozen=True, slots=True)
class Listener:
    """Who is told how a job is going: `note` gets choices, and `warn` what must not be missed."""

    progress: Progress = silent
    note: Callable[[str], None] = lambda message: None
    warn: Callable[[str], None] = lambda message: None


@dataclass(frozen=True, slots=True)
class Reading:
    """How a model's training data was read, and so how new data is."""

    names: EventNames
    rule: SessionRule
    columns: dict[str, str]


@dataclass(frozen=True, slots=True)
class SessionTable:
    """Sessions with all that is needed to report on them.

    Attributes:
        rows: The input's row for each of `sequences.codes`.
        lines: For each row of the input, the number that a person would look for.
        unit: What that number counts: a `line`, a `row` or a `position`.
        columns: Those of the `REMEMBERED` options that were given.
    """

    sequences: Sequences
    ids: pl.Series
    users: pl.Series | None
    names: EventNames
    rule: SessionRule
    rows: Ints
    lines: Ints
    unit: str
    input: EventInput | None = None
    columns: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.sequences)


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
    if is_frame(source) or isinstance(source, str | os.PathLike):
        return _from_table(source, SessionRule(**given), reading, learned, workers, listener)
    if given or reading:
        raise UsageError(f"{min(given | reading)} needs a frame or a file, not a list of sessions.")
    return _from_sequences(source, learned)


def _from_sequences(source: Any, learned: Reading | None) -> SessionTable:
    """A list of sessions, or a dictionary from each user to such a list."""
    alphabet, users = Alphabet(), None
    if isinstance(source, Mapping):
        parts = [coded(sessions, alphabet.learn) for sessions in source.values()]
        counts = [len(part) for part in parts]
        users = column_of(list(source)).gather(np.repeat(np.arange(len(parts)), counts))
        sequences = Sequences.of(sequence for part in parts for sequence in part)
    else:
        sequences = coded(source, alphabet.learn)
    names = EventNames(alphabet)
    if learned:
        names, codes = learned.names.with_symbols(list(alphabet))
        sequences = Sequences(codes[sequences.codes], sequences.offsets)
    rows, filled = np.arange(len(sequences.codes)), np.flatnonzero(sequences.lengths)
    positions = rows - np.repeat(sequences.offsets[:-1], sequences.lengths)
    users = None if users is None else users.gather(filled)
    return SessionTable(
        taken(sequences, filled), pl.Series(filled), users, names, SessionRule(), rows, positions,
        "position",
    )  # fmt: skip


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
    if len(events) > MAX_EVENTS:
        raise LimitError(f"Profiles take up to {MAX_EVENTS:,} events at a time; split the input.")
    if rule.gap and events.times is None and len(events):
        raise InputError(f"--gap needs times, and {table.name} has none; name them with --time.")
    codes = np.asarray(events.codes, np.int32)
    is_stray = (codes == UNKNOWN) & names.are_templates
    keys, lines, strays = _second_pass(input, rule, is_stray, listener.progress)
    if len(strays):
        names, codes[is_stray] = names.with_messages(strays)
    is_guess, rule = not rule.is_set, rule.with_windows(len(codes))
    keys = keys.filter(pl.Series(codes != UNKNOWN).gather(keys["row"]))
    cuts, ids, users = _grouped(keys, rule, events.times)

    if len(codes):
        _tell(listener, input, rule, is_guess, Events(codes, events.times), cuts)
    unit = "row" if table.format in ("frame", "parquet") and input.kind != "log" else "line"
    sequences = Sequences(codes[cuts.rows], cuts.offsets)
    return SessionTable(sequences, ids, users, names, rule, cuts.rows, lines, unit, input, columns)


def _tell(
    listener: Listener,
    input: EventInput,
    rule: SessionRule,
    is_guess: bool,
    events: Events,
    cuts: Cuts,
) -> None:
    """Say how the input was read, and whatever suggests that this was the wrong way."""
    left_out = len(events) - np.count_nonzero(np.bincount(cuts.rows))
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
    format, encoding = reading.pop("format", None), reading.pop("encoding", None)
    vocabulary, before = (learned.names.base, learned.columns) if learned else (None, {})
    if is_frame(source):
        table: Table = Frame(source)
    else:
        picks = bool(_EVENT_OPTIONS & (reading.keys() | before.keys()))
        file = InputFile(source, encoding)
        table = table_in(file, format, workers, vocabulary, picks_columns=picks)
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
    events = Events.join(list(recording) or [Events(np.empty(0, np.int32))])
    if learned is None:
        return EventNames(recording.vocabulary), events
    if not is_own:
        return learned.names, events
    names, codes = learned.names.with_symbols(EventNames(recording.vocabulary).symbols)
    return names, Events(np.append(codes, np.int32(UNKNOWN))[events.codes], events.times)


def _second_pass(
    input: EventInput, rule: SessionRule, is_stray: Bools, progress: Progress
) -> tuple[pl.DataFrame, Ints, pl.Series]:
    """Each row's `user` and `id` (twice if it has two), its line, and the stray messages."""
    frames, lines, strays, start = [], [np.empty(0, np.int64)], pl.Series(dtype=pl.String), 0
    wanted = {role: name for role, name in (("id", rule.session), ("user", rule.user)) if name}
    for block in input.table.blocks(progress, "Finding sessions"):
        rows = np.arange(start, start := start + len(block))
        frame = pl.DataFrame({"row": rows})
        if wanted:
            cells = block.frame(list(dict.fromkeys(wanted.values())))
            frame = frame.with_columns(
                _key(cells[name]).alias(role) for role, name in wanted.items()
            )
        if rule.pattern:
            frame = _with_ids(frame, block.column(_text_column(input)), rule.pattern)
        if is_stray[rows].any():
            messages = block.column(input.column or "").filter(is_stray[rows])
            strays.append(messages.cast(pl.String))
        frames.append(frame)
        lines.append(_lines(input, block, rows))
    empty = pl.DataFrame(schema={"row": pl.Int64, "id": pl.String, "user": pl.String})
    return pl.concat(frames or [empty]), np.concatenate(lines), strays


def _text_column(input: EventInput) -> str:
    """Ids are looked for in the messages, even where the events are ready-made symbols."""
    messages = pick_column(input.table.columns, "message") if input.kind == "symbols" else None
    return messages or input.column or ""


def _key(column: pl.Series) -> pl.Series:
    """A column of ids or users, without padding, and null where it is empty."""
    if column.dtype.is_float():
        whole = column.fill_nan(None).cast(pl.Int64, strict=False)
        return whole if (whole == column).all() else column.fill_nan(None)
    if column.dtype.is_integer() or column.dtype.is_temporal():
        return column
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputError(f"The column {column.name!r} must hold text or numbers.")
    return column.cast(pl.String).str.strip_chars().replace("", None)


def _with_ids(frame: pl.DataFrame, texts: pl.Series, pattern: str) -> pl.DataFrame:
    texts = texts.cast(pl.String)
    group = min(len(pl.Series([""]).str.extract_groups(pattern).struct.fields), 1)
    found = frame.with_columns(
        id=texts.str.extract_all(pattern), first=texts.str.extract(pattern, group)
    )
    # Outside its line a match may not match again, as with \B; the first is read in place.
    ids = pl.coalesce(pl.col("id").str.extract(pattern, group), "first") if group else pl.col("id")
    found = found.explode("id", empty_as_null=True).with_columns(id=ids.replace("", None))
    return found.drop("first").unique(["row", "id"], maintain_order=True)


def _lines(input: EventInput, block: Block, rows: Ints) -> Ints:
    """A table that was made from a raw log points back to that log's lines."""
    if input.kind == "log" and not input.is_plain_text:
        numbers = block.column("line").cast(pl.Int64, strict=False)
        if not numbers.has_nulls():
            return numbers.to_numpy()
    return block.lines if isinstance(block, TextBlock) else rows


def _grouped(
    keys: pl.DataFrame, rule: SessionRule, times: Ints | None
) -> tuple[Cuts, pl.Series, pl.Series | None]:
    """The sessions, with the id and the user of each."""
    has_ids = bool(rule.session or rule.pattern)
    if has_ids:
        keys = keys.drop_nulls("id")
        if rule.user and keys["user"].has_nulls():
            # Logs often name the user on only some lines of a session.
            keys = keys.with_columns(pl.col("user").forward_fill().backward_fill().over("id"))
    numbers = np.zeros(len(keys), np.int64)
    for name in ["id"] * has_ids + ["user"] * bool(rule.user):
        numbers = numbers << 31 | ranks(keys[name])
    cuts = cut(keys["row"].to_numpy(), numbers, times, rule.gap, rule.length)
    starts = run_starts(numbers)
    distinct, places = np.unique(numbers[starts], return_index=True)
    heads = keys[starts[places][np.searchsorted(distinct, cuts.keys)]]
    ids = heads["id"] if has_ids else pl.Series(np.arange(len(heads)))
    if has_ids and (rule.gap or rule.length):
        ids = ids.cast(pl.String) + "#" + pl.Series(cuts.parts).cast(pl.String)
    return cuts, ids, heads["user"] if rule.user else None


def ranks(column: pl.Series) -> Codes:
    """A number for each distinct value. Equal neighbors, the usual case, are looked up once."""
    runs = column.rle().struct
    return np.repeat(Alphabet().learn(runs.field("value")), runs.field("len").to_numpy())
