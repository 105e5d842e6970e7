"""A split as a picture, a page or a notebook's cell."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from unbraid.api.reports import write_page
from unbraid.api.splitting.model import SplitModel
from unbraid.api.splitting.summary import EVIDENCE, finding
from unbraid.report.lanes import LANE_COLORS, draw_lanes
from unbraid.report.page import render
from unbraid.report.pair_matrix import PairMatrix
from unbraid.report.sketch import OTHERS, Sketch

_SOURCES, _WORKFLOWS, _STEPS = 40, 6, 6


class _Step(NamedTuple):
    first: Hashable
    second: Hashable
    chance: float


@dataclass(frozen=True, slots=True)
class SplitReport:
    model: SplitModel
    summary: Mapping[str, Any]
    sketch: Sketch

    def draw(self, figure: Figure) -> None:
        draw_lanes(self.sketch, self.summary, figure)

    def write(self, path: Path, name: str) -> None:
        matrix = PairMatrix.of(self.sketch) if self.sketch.events else None
        write_page(path, "split", name, matrix=matrix, symbols=self.model.symbols, **self._values())

    def cell(self) -> str:
        return render("split_cell.html", **self._values())

    def _values(self) -> dict[str, Any]:
        return {
            "finding": finding(self.summary),
            "summary": self.summary,
            "noun": "template" if self.summary["templated"] else "symbol",
            "terms": EVIDENCE,
            "lanes": self.draw,
            "lane": "workflow" if self.sketch.by_workflow else "source",
            "lane_color": lambda number: LANE_COLORS[min(number, OTHERS)],
            "most_workflows": _WORKFLOWS,
            "sources": [
                (source, self._main_steps(number))
                for number, source in enumerate(self.summary["sources"][:_SOURCES])
            ],
        }

    def _main_steps(self, source: int) -> list[_Step]:
        """The commonest steps. In a source with no order they would only show what is common."""
        members, steps = self.model.engine.members, self.model.engine.steps
        if source in self.model.engine.background or self.summary["verdict"] == "no structure":
            return []
        own = np.flatnonzero(members.sources[steps.firsts] == source)
        totals = np.bincount(steps.firsts[own], steps.counts[own])
        return [
            _Step(
                self.model.symbols[members.symbols[steps.firsts[step]]],
                self.model.symbols[members.symbols[steps.seconds[step]]],
                steps.counts[step] / totals[steps.firsts[step]],
            )
            for step in own[np.argsort(-steps.counts[own], kind="stable")[:_STEPS]]
        ]
