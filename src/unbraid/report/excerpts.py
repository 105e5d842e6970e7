"""The part of a session that shows what is odd about it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unbraid.behavior.findings import Finding, Kind
from unbraid.behavior.sessions import BOUNDARY, run_starts
from unbraid.core.arrays import Codes


class Run(NamedTuple):
    """One event `times` in a row, after `skipped` events that are not shown.

    Attributes:
        is_first: Whether it is the first run shown with this event and this mark.
    """

    position: int
    times: int
    skipped: int
    mark: str
    is_first: bool


def excerpt(codes: Codes, found: Sequence[Finding], most: int) -> tuple[list[Run], int]:
    """The `most` runs that are nearest to the findings, and how many events follow the last.

    >>> runs, rest = excerpt(np.array([0, 1, 1, 2, 3, 4]), [Finding(Kind.NEW, 2, 3)], most=3)
    >>> [(run.position, run.times, run.mark) for run in runs], rest
    ([(1, 2, ''), (3, 1, 'new'), (4, 1, '')], 1)
    """
    placed = [fact for fact in found if fact.kind != Kind.MISSING]
    steps = {fact.position: fact for fact in placed if fact.kind == Kind.STEP}
    marks = {fact.event: fact.kind.name.lower() for fact in placed[::-1] if fact.kind != Kind.STEP}
    cuts = [at for position in steps for at in (position, position + 1) if at < len(codes)]
    starts = np.union1d(run_starts(codes), np.array(cuts, np.int64))
    ends = np.append(starts[1:], len(codes))
    positions = [fact.position for fact in placed[:most]] or [0]
    distances = np.full(len(starts), len(starts))
    for anchor in np.searchsorted(starts, positions, "right") - 1:
        np.minimum(distances, np.abs(np.arange(len(starts)) - anchor), out=distances)
    runs, shown, named = [], 0, set()
    for run in np.sort(np.argsort(distances, kind="stable")[:most]):
        start, end = int(starts[run]), int(ends[run])
        mark = marks.get(int(codes[start]), "")
        if not mark and start in steps:
            mark = "unlikely end" if steps[start].event == BOUNDARY else "unlikely step"
        is_first = bool(mark) and (codes[start], mark) not in named
        named.add((codes[start], mark))
        runs.append(Run(start, end - start, start - shown, mark, is_first))
        shown = end
    return runs, len(codes) - shown
