"""The picture of recovered cases: the whole log, and some of its cases close up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from unbraid.core.arrays import Codes, Ints
from unbraid.core.events import Events
from unbraid.core.phrases import counted
from unbraid.core.workers import chunks
from unbraid.report.bars import activity_axis, draw_stack, label_activity
from unbraid.report.colors import BLUE, GRAY, INK, MUTED, RED, RULE
from unbraid.report.drawing import FONT_SIZE, TimeAxis, is_narrow, lettered, tidy
from unbraid.report.sketch import Activity, Sketch

KNOWN, FILLED, DOUBTFUL = range(3)
# A link with a lower confidence is drawn as doubtful.
DOUBT = 0.75

_NAMES = ("had an id", "filled in", f"filled in, confidence under {DOUBT}")
_COLORS, _MARKERS = (GRAY, BLUE, RED), "soX"
_CASES, _MOST_MARKS = 24, 150
# Of the close-up's width.
_LEAST_SPAN = 0.02


@dataclass(frozen=True)
class Timeline:
    """One entry per event, in the order in which they happened.

    Attributes:
        states: `KNOWN`, `FILLED` or `DOUBTFUL`.
        name: The id of an event's case.
    """

    cases: Codes
    states: Codes
    times: Ints | None
    name: Callable[[int], object]

    @cached_property
    def close_up(self) -> list[Ints]:
        """The events of some cases that start in turn, from the middle of what was filled in."""
        filled = np.flatnonzero(self.states != KNOWN)
        firsts = np.unique(self.cases, return_index=True)[1]
        middle = self.cases[filled[len(filled) // 2]] if len(filled) else self.cases[0]
        firsts.sort()
        at = int(np.flatnonzero(self.cases[firsts] == middle)[0])
        chosen = self.cases[firsts[max(min(at, len(firsts) - _CASES), 0) :][:_CASES]]
        rows = np.flatnonzero(np.isin(self.cases, chosen))
        return [rows[self.cases[rows] == case] for case in chosen]

    def draw(self, figure: Figure) -> None:
        if not len(self.cases):
            figure.text(0.5, 0.5, "No events", ha="center", va="center", color=MUTED)
            return
        narrow, height = is_narrow(figure), 0.3 + 0.145 * len(self.close_up)
        figure.set_figheight(height + (2.9 if narrow else 2.6))
        whole, close = figure.subplots(2, height_ratios=[0.9, height])
        timed = self._draw_whole(whole, 4 if narrow else 10)
        self._draw_close_up(close, timed, narrow)
        figure.legend(
            loc="outside lower left",
            ncols=2 if narrow else 3,
            frameon=False,
            fontsize=FONT_SIZE,
            labelcolor=MUTED,
            handletextpad=0.2,
            columnspacing=1,
        )

    @cached_property
    def _activity(self) -> Activity:
        sketch, events = Sketch(), Events(self.cases, self.times)
        for rows in chunks(len(events), 1 << 18):
            sketch.add(events[rows], self.states[rows])
        return sketch.activity()

    def _draw_whole(self, axes: Axes, ticks: int) -> bool:
        """Returns whether the log has times to draw it by."""
        activity = self._activity
        tidy(axes, f"All {counted(len(self.cases), 'event')}").set_yticks([])
        time = activity_axis(activity)
        draw_stack(axes, time.place(activity.edges), activity.counts[: len(_COLORS)], _COLORS)
        label_activity(axes, activity, ticks)
        start = self.close_up[0][0]
        start = self.times[start] if self.times is not None and activity.timed else start
        axes.plot(time.place(start), 1.1, marker="v", ms=5, color=INK)
        axes.set_ylim(0, 1.2)
        return activity.timed

    def _draw_close_up(self, axes: Axes, timed: bool, narrow: bool) -> None:
        tidy(axes, f"{counted(len(self.close_up), 'case')}, from ▼ on")
        parts = [rows[:: len(rows) // _MOST_MARKS + 1] for rows in self.close_up]
        parts = [
            np.union1d(part, rows[-1]) for part, rows in zip(parts, self.close_up, strict=True)
        ]
        rows, lines = np.concatenate(parts), np.arange(len(parts))
        time, moments = self._spread(parts, timed)
        places, heights = time.place(moments), np.repeat(lines, list(map(len, parts)))
        spans = np.array([places[heights == line][[0, -1]] for line in lines])
        axes.hlines(lines, spans[:, 0], spans[:, 1], colors=RULE, lw=2, zorder=1)
        for state, name in enumerate(_NAMES):
            own = self.states[rows] == state
            axes.plot(
                places[own], heights[own], ls="", marker=_MARKERS[state], color=_COLORS[state],
                ms=6.5 if state == DOUBTFUL else 4.5, mec="white", mew=0.4, label=name,
            )  # fmt: skip
        names = [lettered(self.name(int(part[0])), 12 if narrow else 24) for part in parts]
        axes.set_yticks(lines, names, fontsize=FONT_SIZE - 1)
        axes.set_ylim(len(lines) - 0.2, -0.8)
        time.label(axes, 4 if narrow else 10, margin=0.02)

    def _spread(self, cases: list[Ints], timed: bool) -> tuple[TimeAxis, Ints]:
        """Place events by time, unless most cases would shrink to a dot; then by their order."""
        rows = np.concatenate(cases)
        if self.times is not None and timed:
            moments, spans = self.times[rows], [np.ptp(self.times[case]) for case in cases]
            if np.median(spans) > _LEAST_SPAN * np.ptp(moments):
                return TimeAxis(moments.min(), moments.max()), moments
        return TimeAxis(1, len(rows), "their events, in order"), rows.argsort().argsort() + 1
