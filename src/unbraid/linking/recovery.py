"""The whole job: learn from what is known, link the rest, and say how far to trust it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from unbraid.core.arrays import Bools, Codes, Floats
from unbraid.core.progress import silent
from unbraid.core.workers import ordered_map
from unbraid.linking.event_types import RARE
from unbraid.linking.linker import Effort, Linker
from unbraid.linking.links import Links
from unbraid.linking.log import NONE, CaseLog
from unbraid.linking.trial import Trial, hide, judge
from unbraid.linking.unguided import guess_links
from unbraid.metrics.links import predecessors

# Learning reads the latest events, up to this many. More cost time and gain little.
MAX_LEARNED_EVENTS = 60_000

# Events without an id that lie this close to one with an id are learned from too.
_NEAR = 32
# Guessed cases are learned from with even their doubtful links: pieces would teach false ends.
_BOLD = 0.05
# Known cases are interrupted when this share of their links reach over events without an id.
_INTERRUPTED_SHARE = 0.1
# A trial says nothing of a log in which this share of the events to link are of other types.
_UNFAMILIAR_SHARE = 0.25


class _Missing(Enum):
    """What lacks ids."""

    CASES = auto()
    LINES = auto()  # Some lines of the known cases.
    TYPES = auto()  # All lines of some types, or of all.


@dataclass(frozen=True, slots=True)
class Lesson:
    """What a log taught. `trial` is None if hiding its known ids could not have tested that."""

    linker: Linker
    trial: Trial | None


@dataclass(frozen=True, slots=True)
class Recovery:
    """Every event's case.

    Attributes:
        confidence: The probability that the event follows the right one, or rightly follows none.
            It is 1 where the case was known.
        expected_f1: The link F1 expected on the other events, if a trial vouches for the chances.
        loose_ends: How many new cases probably continue an earlier one that could not be told.
        is_unfamiliar: Whether many of the events filled in are of types that the lesson lacks.
    """

    cases: Codes
    confidence: Floats
    expected_f1: float | None = None
    loose_ends: int = 0
    is_unfamiliar: bool = False


def can_teach(log: CaseLog) -> bool:
    return log.has_hints or _has_links(log) or bool(log.known.all())


def study(log: CaseLog, least: float, effort: Effort) -> Lesson:
    """Learn from a log that `can_teach`, and meanwhile try the method on it."""
    missing = _what_is_missing(log, effort)
    jobs: list[Callable[[], Any]] = [
        lambda: _learn(log, missing, effort),
        lambda: _try(log, missing, least, replace(effort, workers=1, progress=silent)),
    ]
    return Lesson(*ordered_map(lambda job: job(), jobs, effort.workers))


def recover(log: CaseLog, lesson: Lesson, least: float, effort: Effort) -> Recovery:
    unknown = ~log.known
    if not unknown.any():
        return Recovery(log.cases, np.ones(len(log)))
    links = lesson.linker.link(log, least, effort)
    chances, is_linked, expected_f1 = links.chances, links.before != NONE, None
    if lesson.trial:
        chances = np.where(is_linked, lesson.trial.corrected(chances), chances)
        made, wanted = unknown & is_linked, (1 - links.starts[unknown]).sum()
        # One more link keeps a log of lone events from dividing nothing by nothing.
        expected_f1 = min(float((2 * chances[made].sum() + 1) / (made.sum() + wanted + 1)), 1.0)
    is_new = links.cases > log.cases.max()
    loose_ends = int(np.count_nonzero(is_new & ~is_linked & (links.starts < 0.5)))
    is_unfamiliar = bool((lesson.linker.types.of(log)[unknown] == RARE).mean() > _UNFAMILIAR_SHARE)
    confidence = np.where(unknown, chances, 1.0)
    return Recovery(links.cases, confidence, expected_f1, loose_ends, is_unfamiliar)


def _what_is_missing(log: CaseLog, effort: Effort) -> _Missing:
    if not _has_links(log):
        return _Missing.TYPES
    if not _is_interrupted(log):
        return _Missing.CASES
    part = _around_known(log)
    is_strange = np.isin(part.codes[~part.known], log.codes[log.known], invert=True)
    if is_strange.sum() > _UNFAMILIAR_SHARE * len(is_strange):
        return _Missing.TYPES
    return _Missing.LINES if _fills_gaps(part, _first_guess(part, effort)) else _Missing.CASES


def _learn(log: CaseLog, missing: _Missing, effort: Effort) -> Linker:
    if missing is _Missing.CASES:
        part = _around_known(log) if _is_interrupted(log) else _latest(log, log.known)
        return Linker.learn(part, effort)
    # The known events alone skip steps. Their cases, once filled in, show the true ones.
    part = _around_known(log)
    guess = guess_links(part, _BOLD) if missing is _Missing.TYPES else _first_guess(part, effort)
    return Linker.learn(part.with_cases(guess.cases), effort)


def _try(log: CaseLog, missing: _Missing, least: float, effort: Effort) -> Trial | None:
    scattered = missing is _Missing.LINES
    test = None if missing is _Missing.TYPES else hide(log, scattered, effort.seed)
    if test is None:
        return None
    part, hidden = test
    blinded = part.with_cases(np.where(hidden, np.int32(NONE), part.cases))
    links = _learn(blinded, missing, effort).link(blinded, least, effort)
    return judge(part, hidden, scattered, links)


def _first_guess(log: CaseLog, effort: Effort) -> Links:
    return Linker.learn(_latest(log, log.known), effort).link(log, _BOLD, effort)


def _around_known(log: CaseLog) -> CaseLog:
    """The events near those with an id, or all if none has one."""
    nearby = np.convolve(log.known, np.ones(2 * _NEAR + 1))[_NEAR:-_NEAR]
    return _latest(log, (nearby > 0) | (not log.known.any()))


def _fills_gaps(log: CaseLog, guess: Links) -> bool:
    """Whether known cases take in as many events as if they had gaps, some between their own."""
    sizes, unknown = np.bincount(log.cases[log.known]), (~log.known).sum()
    # If ids were missing at random, this share of the rest would be in known cases (Good, 1953).
    coverage = 1 - np.count_nonzero(sizes == 1) / sizes.sum()
    joined = np.count_nonzero(guess.cases[~log.known] <= log.cases.max())
    before = predecessors(log.cases)
    opened, links = ((guess.before != before) & (before != NONE)).sum(), (before != NONE).sum()
    return bool(3 * joined > coverage * unknown and 5 * opened * len(log) > links * unknown)


def _latest(log: CaseLog, chosen: Bools) -> CaseLog:
    return log[np.flatnonzero(chosen)[-MAX_LEARNED_EVENTS:]]


def _has_links(log: CaseLog) -> bool:
    return bool((predecessors(log.cases) != NONE).any())


def _is_interrupted(log: CaseLog) -> bool:
    before, unknown_so_far = predecessors(log.cases), np.cumsum(~log.known)
    interrupted = (unknown_so_far > unknown_so_far[before])[before != NONE]
    return bool(interrupted.mean() > _INTERRUPTED_SHARE)
