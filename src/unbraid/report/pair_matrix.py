"""The evidence behind a split: which symbols follow which, ordered by source."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, SymLogNorm
from matplotlib.figure import Figure

from unbraid.core.arrays import Codes, Floats, offsets_of
from unbraid.report.colors import BLUE, INK, MUTED, RED, RULE
from unbraid.report.drawing import FONT_SIZE, is_narrow, tidy
from unbraid.report.lanes import LANE_COLORS
from unbraid.report.sketch import OTHERS, UNKNOWN, Sketch
from unbraid.separation.neighbors import follower_residuals
from unbraid.separation.sample import Sample

_MOST_SYMBOLS = 80
# With fewer events, one chance meeting of two symbols would look like strong evidence.
_FEWEST_EVENTS = 5


@dataclass(frozen=True, slots=True)
class PairMatrix:
    """How much oftener than by chance the column's symbol soon follows the row's, as z."""

    codes: Codes
    lanes: Codes
    residuals: Floats
    events: int
    name: Callable[[int], str]

    @classmethod
    def of(cls, sketch: Sketch) -> PairMatrix | None:
        """Each lane's commonest symbols. A shared one is shown with its main writer."""
        codes = np.concatenate([stretch.codes for stretch in sketch.stretches])
        lanes = np.concatenate([stretch.lanes for stretch in sketch.stretches])
        codes, lanes = codes[lanes != UNKNOWN], lanes[lanes != UNKNOWN]
        symbols, ranks = np.unique(codes, return_inverse=True)
        counts = np.zeros((len(symbols), UNKNOWN), np.int64)
        np.add.at(counts, (ranks, lanes), 1)
        totals, owners = counts.sum(axis=1), counts.argmax(axis=1)
        order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals >= _FEWEST_EVENTS)]
        if len(order) < 2:
            return None
        present = np.unique(owners[order])
        each = _MOST_SYMBOLS // len(present)
        shown = np.concatenate([order[owners[order] == lane][:each] for lane in present])
        places = np.full(len(symbols), len(shown))  # All the others count as one symbol.
        places[shown] = np.arange(len(shown))
        residuals = follower_residuals(Sample.of(places[ranks]), max(2.0, float(len(present))))
        size, writers = len(shown), owners[shown].astype(np.int32)
        return cls(symbols[shown], writers, residuals[:size, :size], len(codes), sketch.lane_name)

    def lane_name(self, lane: int) -> str:
        return "others" if lane == OTHERS else self.name(lane)

    def draw(self, figure: Figure) -> None:
        narrow, size = is_narrow(figure), len(self.codes)
        figure.set_figheight(4.4 if narrow else 5.2)
        axes = tidy(figure.subplots())
        axes.spines["bottom"].set_visible(False)
        peak = max(float(np.quantile(np.abs(self.residuals), 0.99)), 10.0)
        image = axes.imshow(
            self.residuals,
            cmap=LinearSegmentedColormap.from_list(
                "", [(0, RED), (0.44, "white"), (0.56, "white"), (1, BLUE)]
            ),
            norm=SymLogNorm(10, vmin=-peak, vmax=peak),
            extent=(0, size, size, 0),
            interpolation="none",
        )
        lanes, counts = np.unique(self.lanes, return_counts=True)
        edges, band = offsets_of(counts), size / 50
        for lane, start, stop in zip(lanes, edges, edges[1:], strict=False):
            axes.fill(
                [start, stop, stop, start],
                [start, start, stop, stop],
                fill=False,
                ec=INK,
                lw=0.8,
                clip_on=False,
            )
            axes.fill_between(
                [start, stop], -1.6 * band, -0.6 * band, color=LANE_COLORS[lane], lw=0
            )
            axes.fill_betweenx(
                [start, stop], -1.6 * band, -0.6 * band, color=LANE_COLORS[lane], lw=0
            )
        middles = edges[:-1] + counts / 2
        names = [self.lane_name(lane) for lane in lanes]
        axes.set_xticks([])
        axes.set_yticks(middles, [name.split()[-1] for name in names] if narrow else names)
        axes.tick_params(length=0, labelcolor=INK)
        axes.set(xlim=(-1.6 * band, size), ylim=(size, -1.6 * band), anchor="C")
        place = (0.1, -0.07, 0.8, 0.03) if narrow else (1.05, 0.2, 0.025, 0.6)
        key = figure.colorbar(
            image, cax=axes.inset_axes(place), orientation="horizontal" if narrow else "vertical"
        )
        key.set_ticks(
            [-peak, 0, peak],
            labels=[f"rarer\nz = {-peak:.0f}", "as by\nchance", f"oftener\nz = {peak:.0f}"],
        )
        key.minorticks_off()
        key.ax.spines[:].set_color(RULE)
        key.ax.tick_params(length=0, labelcolor=MUTED, labelsize=FONT_SIZE)
