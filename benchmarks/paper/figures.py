"""Charts side by side in one small SVG."""

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.paper.charts import short
from benchmarks.paper.contenders import DEFAULT

# Okabe and Ito's colors, which stay apart for color-blind readers. Black is for the default.
COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
MARKERS = "s^vDPX"
STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "unbraid",
}


def draw(charts, path):
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(8, 3.6), layout="constrained")
        panels = figure.subplots(1, len(charts), squeeze=False)[0]
        for chart, axes in zip(charts, panels, strict=True):
            draw_panel(chart, axes)
            if len(charts) == 1:
                axes.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
            else:
                axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)
        figure.savefig(path, metadata={"Date": None})


def draw_panel(chart, axes):
    looks = zip(COLORS, MARKERS, strict=True)
    for name, curve in chart.curves.items():
        color, marker = ("black", "o") if name == DEFAULT else next(looks)
        width = 2.2 if name == DEFAULT else 1.2
        axes.plot(chart.settings, curve, color=color, marker=marker, ms=4, lw=width, label=name)
    axes.set(title=chart.title, xlabel=chart.setting, ylabel=chart.measure, xscale=chart.scale)
    axes.set_xticks(chart.settings, map(short, chart.settings))
    axes.minorticks_off()
    axes.grid(axis="y", color="0.9")
    if "%" in chart.style:
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_ylim(-0.03, 1.03)
