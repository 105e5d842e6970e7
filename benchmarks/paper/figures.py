"""Charts side by side in one small SVG."""

from functools import partial

from matplotlib.ticker import PercentFormatter

from benchmarks.paper.charts import short
from benchmarks.paper.contenders import DEFAULT
from unbraid.report.colors import BLACK, MUTED, PALETTE, WASH
from unbraid.report.drawing import FONT_SIZE, svg, tidy

MARKERS = "s^vDPX"


def draw(charts, path):
    path.write_bytes(svg(partial(draw_panels, charts), width=8.75))


def draw_panels(charts, figure):
    figure.set_figheight(3.6)
    figure.get_layout_engine().set(w_pad=0.15, h_pad=0.15)
    panels = figure.subplots(1, len(charts), squeeze=False)[0]
    beside = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.22), "ncols": 2}
    for chart, axes in zip(charts, panels, strict=True):
        draw_panel(chart, tidy(axes, chart.title))
        axes.legend(frameon=False, fontsize=FONT_SIZE, **(below if len(charts) > 1 else beside))


def draw_panel(chart, axes):
    looks = zip(PALETTE, MARKERS, strict=False)
    for name, curve in chart.curves.items():
        color, marker = (BLACK, "o") if name == DEFAULT else next(looks)
        width = 2.2 if name == DEFAULT else 1.2
        axes.plot(chart.settings, curve, color=color, marker=marker, ms=4, lw=width, label=name)
    axes.set_xscale(chart.scale)
    axes.set_xlabel(chart.setting, color=MUTED, fontsize=FONT_SIZE)
    axes.set_ylabel(chart.measure, color=MUTED, fontsize=FONT_SIZE)
    axes.set_xticks(chart.settings, map(short, chart.settings))
    axes.minorticks_off()
    axes.grid(axis="y", color=WASH)
    if "%" in chart.style:
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_ylim(-0.03, 1.03)
