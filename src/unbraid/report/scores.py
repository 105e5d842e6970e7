"""The picture of a scoring: how rare each session is, over time, against the threshold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from unbraid.core.arrays import Bools, Floats, Ints
from unbraid.report.colors import BLUE, INK, MUTED, RED, WASH
from unbraid.report.drawing import FONT_SIZE, TimeAxis, is_narrow, tidy

# Powers of ten that are drawn above the threshold. Rarer scores would flatten all the others.
_HEADROOM = 6
# Marks that fall in one cell of this grid are drawn once, and this many are drawn as pixels.
_GRID, _MANY = (600, 200), 1000
_NUMBERED = 10


@dataclass(frozen=True, slots=True)
class ScorePlot:
    """One entry per session, but for `listed`: the sessions in the order of the page's list.

    Attributes:
        moments: When each starts, in microseconds; or where, if there is a `unit`.
    """

    moments: Ints
    unit: str | None
    p_values: Floats
    alarms: Bools
    false_alarms: float
    listed: Ints

    def draw(self, figure: Figure) -> None:
        narrow = is_narrow(figure)
        figure.set_figheight(3.0 if narrow else 3.3)
        axes = tidy(figure.subplots(), "p-value of each session's score")
        time = TimeAxis(self.moments.min(), self.moments.max(), self.unit)
        threshold, rarity = -np.log10(self.false_alarms), -np.log10(self.p_values)
        top = int(min(max(rarity.max(), threshold) + 1, threshold + _HEADROOM))
        places, heights = time.place(self.moments), np.minimum(rarity, top)
        size = 1.0 if len(places) < _MANY else 0.7
        kinds: tuple[tuple[Bools, str, dict[str, Any]], ...] = (
            (~self.alarms, "normal", {"marker": "o", "ms": 4 * size, "color": BLUE, "alpha": 0.6}),
            (self.alarms, "alarm", {"marker": "D", "ms": 5.5 * size, "color": RED}),
        )
        for chosen, name, look in kinds:
            rows = _one_per_cell(places, heights, np.flatnonzero(chosen))
            axes.plot(
                places[rows],
                heights[rows],
                ls="",
                mew=0,
                rasterized=len(rows) > _MANY,
                label=name,
                **look,
            )
        axes.axhline(threshold, color=INK, lw=0.9, ls=(0, (4, 3)), label="threshold")
        span, numbered = max(np.ptp(places), 1e-12), list[int]()
        for number, row in enumerate(self.listed[:_NUMBERED].tolist(), 1):
            is_near = np.abs(places[numbered] - places[row]) < span * (0.05 if narrow else 0.02)
            if not (is_near & (np.abs(heights[numbered] - heights[row]) < 0.06 * top)).any():
                numbered.append(row)
                axes.annotate(
                    str(number), (places[row], heights[row]), (0, 5), textcoords="offset points",
                    ha="center", color=INK, fontsize=FONT_SIZE,
                )  # fmt: skip
        powers = range(top, -1, -max(top // 5, 1))
        labels = [_p_value(power) for power in powers]
        labels[0] = f"≤ {labels[0]}" if rarity.max() > top else labels[0]
        axes.set_yticks(powers, labels)
        axes.set_ylim(-0.04 * top, 1.1 * top)
        axes.grid(axis="y", color=WASH, lw=1)
        time.label(axes, 4 if narrow else 10, margin=0.03)
        figure.legend(
            loc="outside lower left", ncols=3, frameon=False, fontsize=FONT_SIZE, labelcolor=MUTED
        )


def _p_value(power: int) -> str:
    return f"{10.0**-power:g}" if power < 5 else f"1e-{power}"


def _one_per_cell(places: Floats, heights: Floats, rows: Ints) -> Ints:
    column, line = (
        ((values[rows] - values.min()) / max(np.ptp(values), 1e-12) * (size - 1)).astype(np.int64)
        for values, size in zip((places, heights), _GRID, strict=True)
    )
    grid = np.full(_GRID, -1)
    grid[column, line] = rows
    return grid[grid >= 0]
