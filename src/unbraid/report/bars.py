"""Bars of events over time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from unbraid.core.arrays import Floats, Ints
from unbraid.core.phrases import counted
from unbraid.report.drawing import TimeAxis
from unbraid.report.sketch import Activity


def activity_axis(activity: Activity) -> TimeAxis:
    return TimeAxis(activity.start, activity.edges[-1], None if activity.timed else "position")


def draw_stack(
    axes: Axes, edges: Floats, counts: Ints, colors: Sequence[str], peak: float = 1.0
) -> None:
    """The rows of `counts` on top of each other, with the highest bar at `peak`."""
    stacked = np.cumsum(counts, axis=0) * peak / counts.sum(axis=0).max()
    for row in np.flatnonzero(counts.any(axis=1))[::-1]:  # Painting over leaves no seams.
        axes.stairs(stacked[row], edges, fill=True, color=colors[row], lw=0)


def label_activity(axes: Axes, activity: Activity, ticks: int) -> None:
    activity_axis(activity).label(axes, ticks)
    if activity.left_out:
        note = f"not drawn: {counted(activity.left_out, 'event')} far from these times"
        axes.xaxis.label.set_text(f"{axes.get_xlabel()}\n{note}")
