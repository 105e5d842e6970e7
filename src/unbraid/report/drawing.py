"""What all figures share: their look, their axis of time, and how they become images."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import matplotlib
import numpy as np
from matplotlib import dates, font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from unbraid.core.arrays import Floats
from unbraid.core.phrases import harmless
from unbraid.report.colors import INK, MUTED, RULE, SANS_SERIF

# Inches. A page holds each figure in both widths, so that its text is legible on a phone too.
WIDE, NARROW = 9.2, 3.7
FONT_SIZE = 8.5

# It draws on an empty figure of some width, and sets its height.
Drawing: TypeAlias = Callable[[Figure], None]

_TYPEFACE = re.compile(rb"font-family: 'DejaVu Sans', [^;\"<>]*")
_DAY = 86_400e6
# Times before 1980 were counted from some start of their own, not from 1970.
_FIRST_DATE = 3652 * _DAY


def is_narrow(figure: Figure) -> bool:
    return figure.get_figwidth() < (WIDE + NARROW) / 2


def plot(drawing: Drawing, width: float) -> Figure:
    """A figure that pyplot knows, so that `plt.show()` shows it."""
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=(width, 1), layout="constrained", facecolor="white")
    drawing(figure)
    if "inline" in pyplot.get_backend():  # A notebook would show it twice.
        pyplot.close(figure)
    return figure


def svg(drawing: Drawing, width: float) -> bytes:
    """The same bytes each time, whatever the user's own settings of Matplotlib.

    Text stays text, in the page's typeface, which is narrower than the one it was laid out in.
    """
    with matplotlib.rc_context(), io.BytesIO() as image:
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({"svg.hashsalt": "unbraid", "svg.fonttype": "none"})
        figure = Figure(figsize=(width, 1), layout="constrained")
        drawing(figure)
        figure.savefig(image, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
        return _TYPEFACE.sub(f"font-family: {SANS_SERIF}".encode(), image.getvalue())


def tidy(axes: Axes, title: str = "") -> Axes:
    """Leave only a baseline and quiet labels."""
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.spines["bottom"].set_color(RULE)
    axes.tick_params(color=RULE, labelcolor=MUTED, labelsize=FONT_SIZE)
    axes.tick_params(axis="y", length=0)
    axes.set_axisbelow(True)
    axes.grid(False)
    if title:
        axes.set_title(title, loc="left", fontsize=FONT_SIZE + 1, color=INK, fontweight="bold")
    return axes


def lettered(text: object, width: int) -> str:
    """A user's text as Matplotlib will draw it, never as math; "" if its font lacks a letter."""
    shown = harmless(text, width)
    return shown.replace("$", r"\$") if set(map(ord, shown)) <= _letters() else ""


@cache
def _letters() -> frozenset[int]:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    return frozenset(font.get_charmap())


@dataclass(frozen=True, slots=True)
class TimeAxis:
    """From `start` to `stop`, in microseconds; or without times, in the `unit` that is counted."""

    start: float
    stop: float
    unit: str | None = None

    def place(self, moments: ArrayLike) -> Floats:
        values = np.asarray(moments, np.float64)
        if self._is_dated:
            return np.asarray(dates.date2num(values.astype("datetime64[us]")))  # type: ignore[no-untyped-call]
        return values if self.unit else (values - self._origin) / 1e6

    def label(self, axes: Axes, ticks: int, margin: float = 0.0) -> None:
        left, right = self.place([self.start, max(self.stop, self.start + self._least_span)])
        axes.set_xlim(left - margin * (right - left), right + margin * (right - left))
        if self._is_dated:
            locator = dates.AutoDateLocator("UTC", minticks=2, maxticks=ticks + 1)  # type: ignore[no-untyped-call]
            formatter = dates.ConciseDateFormatter(locator, "UTC", show_offset=False)  # type: ignore[no-untyped-call]
            formatter.formats[5], formatter.zero_formats[5] = "%H:%M:%S", "%H:%M:%S"
            formatter.formats[2] = formatter.zero_formats[2] = formatter.zero_formats[3] = "%b %d"
            axes.xaxis.set_major_locator(locator)
            axes.xaxis.set_major_formatter(formatter)
        else:
            counter = ticker.MaxNLocator(ticks - 1, steps=[1, 2, 5, 10], integer=bool(self.unit))
            axes.xaxis.set_major_locator(counter)
            axes.xaxis.set_major_formatter("{x:,.10g}")
        name = self._days if self._is_dated else self.unit or "seconds"
        axes.set_xlabel(name, loc="right", color=MUTED, fontsize=FONT_SIZE)

    @property
    def _days(self) -> str:
        """Matplotlib would name only the last tick's day, which may hold none of the events."""
        days = (
            np.array([self.start, self.stop - 1]).astype("datetime64[us]").astype("datetime64[D]")
        )
        return " to ".join(map(str, np.unique(days)))

    @property
    def _is_dated(self) -> bool:
        """Under a few seconds, a clock's digits would only repeat."""
        is_long = self.stop - self.start >= 6e6
        return not self.unit and is_long and _FIRST_DATE < self.start < self.stop < 20 * _FIRST_DATE

    @property
    def _origin(self) -> float:
        return self.start if self.start > _FIRST_DATE else 0.0

    @property
    def _least_span(self) -> float:
        return 1 if self.unit else 1000
