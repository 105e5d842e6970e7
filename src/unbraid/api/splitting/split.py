"""`split`: who wrote which event?"""

import os
from collections.abc import Hashable, Iterable
from typing import Any, Literal

from unbraid.api.events.coding import record
from unbraid.api.events.reading import EventInput
from unbraid.api.events.recording import Recording
from unbraid.api.splitting.model import SplitModel
from unbraid.api.splitting.result import SplitResult
from unbraid.api.splitting.sequence import read_sequence
from unbraid.core.errors import UsageError
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import worker_count
from unbraid.io.frames import is_frame
from unbraid.separation.fit import SplitOptions, fit_sources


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
    input: EventInput | None
    if is_frame(data) or isinstance(data, os.PathLike):
        input = EventInput.open(data, vocabulary=vocabulary, workers=workers, **reading)
        recording = record(input, workers, vocabulary=vocabulary)
    else:
        recording, input = read_sequence(data, vocabulary, reading, workers)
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
