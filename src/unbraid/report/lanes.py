"""The picture of a split: the mixed stream above its sources, as a whole and close up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from unbraid.core.phrases import counted, percent
from unbraid.report.bars import activity_axis, draw_stack, label_activity
from unbraid.report.colors import INK, MUTED, PALETTE, RULE, SLATE
from unbraid.report.drawing import FONT_SIZE, is_narrow, lettered, tidy
from unbraid.report.sketch import LANES, OTHERS, UNKNOWN, Activity, Sketch, Stretch

LANE_COLORS = (*PALETTE, SLATE, RULE)

_CLOSE_UP = 40
# In lanes: the height of a lane's bars, and that of the mixed stream's.
_BAR, _MIXED_BAR = 0.56, 1.15


@dataclass(frozen=True, slots=True)
class _Lane:
    number: int
    name: str
    share: float
    typical: str


def draw_lanes(sketch: Sketch, summary: Mapping[str, Any], figure: Figure) -> None:
    if not sketch.events:
        figure.text(0.5, 0.5, "No events", ha="center", va="center", color=MUTED)
        return
    lanes, narrow = _lanes(sketch, summary), is_narrow(figure)
    if narrow:
        figure.set_figheight(2.5 + 0.68 * len(lanes))
        heights = [0.46 * len(lanes) + 0.8, 0.22 * len(lanes) + 0.4]
        whole, close = figure.subplots(2, height_ratios=heights)
    else:
        figure.set_figheight(1.5 + 0.48 * len(lanes))
        whole, close = figure.subplots(1, 2, width_ratios=[2.1, 1], gridspec_kw={"wspace": 0.04})
    _draw_whole(whole, sketch.activity(), lanes, narrow)
    _draw_close_up(close, _most_mixed(sketch.stretches), lanes)
    for axes in (whole, close):
        axes.set(ylim=(-len(lanes) - 0.1, _MIXED_BAR + 0.1), yticks=[])
    _name_lanes(whole, lanes, rise=0.15)
    shares = [percent(lane.share) for lane in lanes]
    whole.set_yticks(whole.get_yticks()[1:] - 0.3, shares, minor=True)
    whole.tick_params(axis="y", which="minor", length=0, labelcolor=MUTED, labelsize=FONT_SIZE)
    if narrow:
        _name_lanes(close, lanes)


def _lanes(sketch: Sketch, summary: Mapping[str, Any]) -> list[_Lane]:
    groups = dict(enumerate(summary["sources"]))
    if sketch.by_workflow:
        groups = {workflow["workflow"]: workflow for workflow in groups[0]["workflows"]}
    lanes = [
        _Lane(lane, sketch.lane_name(lane), group["share"], _typical(group, summary["templated"]))
        for lane, group in groups.items()
        if lane < OTHERS
    ]
    if rest := [group["share"] for lane, group in groups.items() if lane >= OTHERS]:
        lanes.append(_Lane(OTHERS, f"{len(rest)} more", sum(rest), ""))
    if summary["unknown"]:
        lanes.append(_Lane(UNKNOWN, "no source", summary["unknown"] / summary["events"], ""))
    return lanes


def _typical(group: Mapping[str, Any], templated: bool) -> str:
    entries = group["typical"][: 1 if templated else None]
    return ", ".join(str(entry["symbol"])[:200] for entry in entries)


def _name_lanes(axes: Axes, lanes: list[_Lane], rise: float = 0.0) -> None:
    heights = [_MIXED_BAR / 2, *(_BAR / 2 - 1 - row + rise for row in range(len(lanes)))]
    axes.set_yticks(heights, ["mixed", *(lane.name for lane in lanes)])
    axes.tick_params(axis="y", labelcolor=INK)


def _draw_whole(axes: Axes, activity: Activity, lanes: list[_Lane], narrow: bool) -> None:
    """Each lane is scaled to its own peak, or a small source would not show."""
    tidy(axes, f"All {counted(int(activity.counts.sum()) + activity.left_out, 'event')}")
    edges, counts = activity_axis(activity).place(activity.edges), activity.counts
    draw_stack(axes, edges, counts, LANE_COLORS, _MIXED_BAR)
    for row, lane in enumerate(lanes, 1):
        own = counts[lane.number]
        heights = np.where(own > 0, np.maximum(own / max(own.max(), 1), 0.06), 0) * _BAR
        color = LANE_COLORS[lane.number]
        axes.stairs(heights - row, edges, baseline=-row, fill=True, color=color, lw=0)
        axes.axhline(-row, color=RULE, lw=0.6, zorder=0)
        axes.text(
            edges[0],
            _BAR + 0.05 - row,
            lettered(lane.typical, 48 if narrow else 90),
            color=MUTED,
            fontsize=FONT_SIZE - 1,
            va="bottom",
            clip_on=True,
        )
    label_activity(axes, activity, 4 if narrow else 8)


def _draw_close_up(axes: Axes, stretch: Stretch, lanes: list[_Lane]) -> None:
    """Each event in the mixed stream, with a thread down to its source."""
    count = len(stretch.lanes)
    tidy(axes, f"{count} in a row")
    rows = np.zeros(LANES)
    rows[[lane.number for lane in lanes]] = -1 - np.arange(len(lanes))
    places, floors = np.arange(count), rows[stretch.lanes]
    colors = [LANE_COLORS[lane] for lane in stretch.lanes]
    axes.vlines(places, floors, 0, colors=colors, lw=0.7, alpha=0.45)
    axes.hlines(-1 - np.arange(len(lanes)), -1, count, colors=RULE, lw=0.6, zorder=0)
    for bottoms, height in ((0 * floors, _MIXED_BAR), (floors, _BAR)):
        corners = [
            [(x - 0.38, y), (x + 0.38, y), (x + 0.38, y + height), (x - 0.38, y + height)]
            for x, y in zip(places.tolist(), bottoms.tolist(), strict=True)
        ]
        axes.add_collection(PolyCollection(corners, facecolors=colors, linewidths=0, zorder=3))
    axes.set(xlim=(-0.6, count - 0.4), xticks=[])
    span = f"events {stretch.first:,} to {stretch.first + count - 1:,}"
    axes.set_xlabel(span, loc="right", color=MUTED, fontsize=FONT_SIZE, labelpad=7)


def _most_mixed(stretches: list[Stretch]) -> Stretch:
    """The run of events with the most sources, and of those the one with the most turns."""
    runs = (
        Stretch(
            whole.first + at, *(part[at : at + _CLOSE_UP] for part in (whole.codes, whole.lanes))
        )
        for whole in stretches
        for at in range(0, max(len(whole.lanes) - _CLOSE_UP, 0) + 1, _CLOSE_UP)
    )
    return max(
        runs, key=lambda run: (len(set(run.lanes.tolist())), np.count_nonzero(np.diff(run.lanes)))
    )
