"""Recovered cases as a picture, a page or a notebook's cell."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from unbraid.api.linking.reading import CaseInput
from unbraid.api.linking.summary import finding, rule_name, warning
from unbraid.api.reports import write_page
from unbraid.core.arrays import Ints
from unbraid.linking.log import NONE
from unbraid.linking.recovery import Recovery
from unbraid.report.page import render
from unbraid.report.timeline import DOUBT, DOUBTFUL, FILLED, KNOWN, Timeline

_BANDS = (0, 0.5, DOUBT, 0.9, 0.99, 1)
_SAMPLES, _EVENTS, _COLUMNS = 5, 20, 4


class _Event(NamedTuple):
    after: str
    text: object
    cells: list[tuple[str, object]]
    confidence: float | None


@dataclass(frozen=True)
class CaseReport:
    """`ids` has each row's case."""

    input: CaseInput
    recovery: Recovery
    ids: pl.Series
    summary: Mapping[str, Any]

    @cached_property
    def timeline(self) -> Timeline:
        order, times = self.input.order, self.input.times
        states = np.where(self.recovery.confidence < DOUBT, DOUBTFUL, FILLED).astype(np.int32)
        states[self.input.known[order] != NONE] = KNOWN
        return Timeline(
            self.recovery.cases,
            states,
            None if times is None else times[order],
            lambda event: self.ids[int(order[event])],
        )

    def write(self, path: Path) -> None:
        summary = self.summary
        filled = self.recovery.confidence[self.timeline.states != KNOWN]
        counts = np.histogram(filled.clip(0, 1), _BANDS)[0].tolist()
        is_measured = summary["verdict"] not in ("unmeasured", "nothing to do")
        write_page(
            path,
            "cases",
            self.input.source.table.name,
            estimate=f"{summary['estimated_link_f1']:.2f}" if is_measured else None,
            rule_name=summary["trial"] and rule_name(summary["trial"]["timeout_rule"]),
            bands=list(zip(_BANDS, _BANDS[1:], counts, strict=False))[::-1],
            doubt=DOUBT,
            samples=self._samples() if len(filled) else [],
            **self._values(),
        )

    def cell(self) -> str:
        return render("cases_cell.html", **self._values())

    def _values(self) -> dict[str, Any]:
        sentences = {"finding": finding(self.summary), "warning": warning(self.summary)}
        return sentences | {"summary": self.summary, "timeline": self.timeline}

    def _samples(self) -> list[tuple[object, int, list[_Event]]]:
        timeline = self.timeline
        cases = [events for events in timeline.close_up if timeline.states[events].any()]
        cases.sort(key=lambda events: (len(events) == 1, self.recovery.confidence[events].min()))
        return [
            (timeline.name(events[0]), len(events), self._events(events[:_EVENTS]))
            for events in cases[:_SAMPLES]
        ]

    def _events(self, events: Ints) -> list[_Event]:
        frame, times, shown = self.input.frame, self.timeline.times, []
        columns = [name for name in self.summary["compared_columns"] if name in frame][:_COLUMNS]
        for event in events.tolist():
            row = frame.row(int(self.input.order[event]), named=True)
            is_known = self.timeline.states[event] == KNOWN
            shown.append(
                _Event(
                    "" if times is None else _elapsed((times[event] - times[events[0]]) / 1e6),
                    row.get(self.input.source.column or ""),
                    [(name, row[name]) for name in columns],
                    None if is_known else float(self.recovery.confidence[event]),
                )
            )
        return shown


def _elapsed(seconds: float) -> str:
    """A span of time in its handiest unit.

    >>> _elapsed(0.0312), _elapsed(5400)
    ('+0.03 s', '+1.5 h')
    """
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if abs(seconds) >= size:
            return f"{seconds / size:+.1f} {unit}"
    return f"{seconds:+.2f} s"
