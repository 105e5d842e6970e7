"""`split`: who wrote which event?"""

import os
from collections.abc import Hashable, Iterable, Mapping, Set
from pathlib import PurePath
from typing import Any, Literal

import polars as pl

from unbraid.api.events.coding import record, record_sequence
from unbraid.api.events.reading import EventInput
from unbraid.api.events.recording import Recording
from unbraid.api.events.vocabulary import Vocabulary, symbols_of
from unbraid.api.splitting.model import SplitModel
from unbraid.api.splitting.result import SplitResult
from unbraid.core.errors import UsageError
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import worker_count
from unbraid.io.extensions import is_log_name, table_format
from unbraid.io.frames import is_frame
from unbraid.separation.fit import SplitOptions, fit_sources
from unbraid.templates import Templates

_FEWEST_LINES = 20
_LONGEST_PATH = 4096


def split(
    data: Iterable[Hashable] | os.PathLike[str] | Any,
    *,
    sources: int | None = None,
    method: str = "auto",
    overlap: bool | None = None,
    radius: int = SplitOptions().radius,
    epsilon: float | None = None,
    model: SplitModel | None = None,
    event: str | None = None,
    message: str | None = None,
    time: str | Literal[False] | None = None,
    time_format: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> SplitResult:
    """Find the sources that are interleaved in a stream, and label each event with its own.

    Args:
        data: A Polars or pandas frame, a `Path` to a log or table, or a sequence of symbols: a
            list, an array, a column, or a string, whose symbols are its characters. Lines of
            text that mostly occur once are taken for a log's messages.
        sources: How many there are. By default the evidence decides.
        method: `auto`, or one of the paper's: `known-k`, `attraction`, `robust`, `overlap`
            and `colt04`.
        overlap: Whether sources share symbols. By default the evidence decides.
        radius: The window of the method `overlap`.
        epsilon: The threshold of the methods `attraction`, `overlap` and `colt04`.
        model: Label with this model instead of learning one.
        event: The column of ready-made symbols. Usual names are found without it.
        message: The column of free text, to be templated.
        time: The column of times, or False to use no times.
        time_format: How those are written, such as `%d/%m/%Y %H:%M`, if that is not plain.
        format: A file's format, as for `read_events`.
        encoding: A file's encoding.
        seed: The same data and seed give the same result, with any number of workers.
        workers: Threads to use; by default one per core.

    >>> import unbraid as ub
    >>> mixed = ub.datasets.mixture(5000, sources=2, symbols=10, seed=1)
    >>> result = ub.split(mixed.symbols)
    >>> result.verdict, len(result.alphabets)
    ('split', 2)
    """
    options = SplitOptions(sources, method, overlap, radius, epsilon, seed)
    worker_count(workers)
    if model is not None:
        require_no_fitting(options, model)
    vocabulary = None if model is None else model.vocabulary
    reading: dict[str, Any] = {"event": event, "message": message, "time": time}
    reading |= {"time_format": time_format, "format": format, "encoding": encoding}
    input = None
    if is_frame(data) or isinstance(data, os.PathLike):
        input = EventInput.open(data, vocabulary=vocabulary, workers=workers, **reading)
    else:
        _require_sequence(data, reading)
        recording = record_sequence(data, None if isinstance(vocabulary, Templates) else vocabulary)
        if isinstance(vocabulary, Templates) or (model is None and _are_log_lines(recording)):
            input = _as_messages(recording, vocabulary)
    if input:
        recording = record(input, workers, vocabulary=vocabulary)
    model = fit(recording, options, workers) if model is None else model
    return SplitResult(model, recording, input, workers)


def fit(
    recording: Recording, options: SplitOptions, workers: int | None, progress: Progress = silent
) -> SplitModel:
    vocabulary, events = recording.vocabulary, recording.without_holes()
    engine = fit_sources(
        events, len(vocabulary), recording.wording, options, workers=workers, progress=progress
    )
    return SplitModel(engine, vocabulary)


def require_no_fitting(options: SplitOptions, model: object) -> None:
    if not isinstance(model, SplitModel):
        raise UsageError("model must be a SplitModel; open a saved one with unbraid.load.")
    if options != SplitOptions(seed=options.seed):
        raise UsageError(
            "A saved model already has its sources; leave out --model, or the options that"
            " say how to find them."
        )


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
