"""`cases`: which request, login or ticket does each event belong to?"""

from __future__ import annotations

import os
from collections.abc import Iterable
from numbers import Real
from typing import Any, Literal

import numpy as np

from unbraid.api.events.reading import EventInput
from unbraid.api.linking.model import CaseModel
from unbraid.api.linking.reading import CaseInput, Hints, case_column
from unbraid.api.linking.result import CasesResult
from unbraid.api.listener import Listener
from unbraid.core.checks import whole_number
from unbraid.core.errors import InputError, UsageError
from unbraid.core.workers import worker_count
from unbraid.linking.linker import Effort
from unbraid.linking.links import MIN_CONFIDENCE
from unbraid.linking.log import NONE, CaseLog
from unbraid.linking.recovery import Recovery, can_teach, recover, study

Names = str | Iterable[str]


def cases(
    data: str | os.PathLike[str] | Any,
    *,
    case: str | None = None,
    case_pattern: str | None = None,
    missing: str | None = None,
    examples: str | os.PathLike[str] | Any = None,
    model: CaseModel | None = None,
    start: Names = (),
    end: Names = (),
    agree: Names = (),
    ignore: Names = (),
    min_confidence: float = MIN_CONFIDENCE,
    event: str | None = None,
    message: str | None = None,
    time: str | Literal[False] | None = None,
    time_format: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    listener: Listener | None = None,
) -> CasesResult:
    """Fill in missing case ids, learning from the rows that have one.

    Args:
        data: A Polars or pandas frame, or the path of a table, an XES file or a raw log.
        case: The column of ids, empty where they are missing. Usual names are found without it.
        case_pattern: Instead, a regular expression that finds the id in a message: its first
            group, or all of it. The ids go in a new column.
        missing: What the log writes where it has no id, such as `-`. An empty cell is always so.
        examples: Another log of this kind, with ids, to learn from instead.
        model: An earlier result's `model`, to use instead of learning.
        start: Events that always start a case: symbols, or text that their messages contain.
        end: Events that always end one.
        agree: Columns that never have two different values within a case.
        ignore: Columns not to compare.
        min_confidence: A less likely link is not made, so its event starts a new case.
        event: The column of ready-made symbols. Usual names are found without it.
        message: The column of free text, to be templated.
        time: The column of times, or False to use no times.
        time_format: How those are written, such as `%d/%m/%Y %H:%M`, if that is not plain.
        format: A file's format, as for `read_events`.
        encoding: A file's encoding.
        seed: The same data and seed give the same result, with any number of workers.
        workers: Threads to use; by default one per core.
        listener: Who is told of progress and of the columns chosen.

    >>> import polars as pl, unbraid as ub
    >>> log = ub.datasets.checkouts(300, seed=1)
    >>> ids = pl.when(pl.int_range(pl.len()) < 1000).then("request")
    >>> result = ub.cases(log.with_columns(request=ids), case="request")
    >>> result.verdict, result.cases.null_count()
    ('recovered', 0)
    """
    listener = listener or Listener()
    hints = Hints(*map(_names, (start, end, agree)))
    effort = Effort(seed, workers, listener.progress)
    _check(effort, min_confidence, model, examples, _names(ignore))
    reading: dict[str, Any] = {"event": event, "message": message, "time": time}
    reading |= {"time_format": time_format, "encoding": encoding, "workers": workers}

    def read(source: Any, format: str | None, needs_ids: bool) -> CaseInput:
        opened = EventInput.open(source, format=format, **reading)
        column = case_column(opened, case, is_needed=needs_ids and not case_pattern)
        if case_pattern and column in opened.table.empty().columns:
            if case:
                raise UsageError(
                    f"{column!r} exists; with --case-pattern, --case names a new column."
                )
            column = None
        input = CaseInput.read(opened, column, case_pattern, workers, listener.progress)
        return input if missing is None else input.without_id(str(missing))

    input = read(data, format, needs_ids=not hints and model is None and examples is None)
    if not len(input.codes):
        return CasesResult(model, input, Recovery(input.known, np.empty(0)))
    if suspect := input.likely_placeholder():
        listener.warn(f"Taking {suspect!r} for an id; if it means none, pass --missing={suspect}.")
    teacher = input if examples is None else read(examples, None, needs_ids=True)
    hints = Hints(
        hints.start, hints.end, tuple(input.column(name, "agree") for name in hints.agree)
    )
    _require_matches(hints, input)
    log = None
    if model is None:
        model, log = _learn(teacher, input, hints, _names(ignore), min_confidence, effort)
    if log is None or teacher is not input:
        log = model.view(input, hints)
    compared = f" Comparing {', '.join(map(repr, model.columns))}." if model.columns else ""
    if choices := (input.source.choices() + compared).strip():
        listener.note(choices)
    return CasesResult(model, input, recover(log, model.lesson, min_confidence, effort))


def _learn(
    teacher: CaseInput,
    input: CaseInput,
    hints: Hints,
    ignore: tuple[str, ...],
    least: float,
    effort: Effort,
) -> tuple[CaseModel, CaseLog]:
    """A model that uses only what `input` has too, and the log that taught it."""
    ignored = [teacher.column(name, "ignore") for name in ignore]
    ignored += [name for name in teacher.frame.columns if not input.has_column(name)]
    columns = tuple(teacher.useful_columns(ignored, hints.agree))
    timed = teacher.times is not None and input.times is not None
    log = teacher.log(columns, hints, timed) if len(teacher.codes) else None
    if log is None or not can_teach(log):
        raise InputError(_what_is_needed(teacher))
    return CaseModel(study(log, least, effort), columns, hints, teacher.has_messages, timed), log


def _what_is_needed(teacher: CaseInput) -> str:
    name = teacher.source.table.name
    lack = f"No rows of {name} " + ("match --case-pattern" if teacher.pattern else "have a case id")
    if (teacher.known != NONE).any():
        lack = f"No two rows of {name} have the same case id"
    return (
        f"{lack}, and guessing without help chains cases wrongly. Say where the ids are (--case or"
        " --case-pattern), give a log that has them (--examples or --model), or name the events"
        " that start a case (--start)."
    )


def _check(
    effort: Effort, least: float, model: object, examples: object, ignore: tuple[str, ...]
) -> None:
    worker_count(effort.workers)
    whole_number("--seed", effort.seed, 0)
    if not isinstance(least, Real) or not 0 <= least <= 1:
        raise UsageError(f"--min-confidence must be from 0 to 1, not {least!r}.")
    if not isinstance(model, CaseModel | None):
        raise UsageError("model must be a CaseModel; open a saved one with unbraid.load.")
    if model is not None and (examples is not None or ignore):
        raise UsageError("A saved model has done its learning; leave out --examples and --ignore.")


def _require_matches(hints: Hints, input: CaseInput) -> None:
    for option, given in (("start", hints.start), ("end", hints.end)):
        for hint in given:
            if not hint or not input.matching([hint]).any():
                examples = ", ".join(repr(symbol[:60]) for symbol in input.symbols[:3])
                raise UsageError(
                    f"No event matches --{option} {hint!r}; they look like {examples}."
                )


def _names(names: Any) -> tuple[str, ...]:
    is_one = isinstance(names, str) or not isinstance(names, Iterable)
    return () if names is None else tuple(map(str, [names] if is_one else names))
