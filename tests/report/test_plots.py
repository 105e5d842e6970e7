"""`.plot()`, and results in a notebook."""

import io
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex

import unbraid as ub
from unbraid.report.colors import PALETTE
from unbraid.report.lanes import LANE_COLORS

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def test_the_close_up_of_a_split_shows_its_events_in_their_sources_colors():
    result = ub.split(ub.datasets.mixture(5000, sources=3, symbols=10, seed=1).symbols)
    whole, close = result.plot().axes
    names = [label.get_text() for label in whole.get_yticklabels()]
    assert names == ["mixed", "source 0", "source 1", "source 2"]
    first = int(close.get_xlabel().split()[1].replace(",", ""))
    colors = [to_hex(color) for color in close.collections[-1].get_facecolors()]
    assert colors == [PALETTE[source] for source in result.labels[first : first + 40]]


def test_a_lone_source_shows_its_workflows():
    result = ub.split(EXAMPLES / "app.log", sources=1)
    whole, close = result.plot().axes
    assert [label.get_text() for label in whole.get_yticklabels()[1:3]] == [
        "workflow 0.0",
        "workflow 0.1",
    ]
    first = int(close.get_xlabel().split()[1].replace(",", ""))
    colors = [to_hex(color) for color in close.collections[-1].get_facecolors()]
    assert colors == [LANE_COLORS[min(one, 8)] for one in result.workflows[first : first + 40]]


def test_small_sources_share_a_lane_and_unknown_events_have_their_own():
    symbols = ub.datasets.mixture(40_000, sources=10, symbols=5, seed=1).symbols
    model = ub.split(symbols, sources=10).model
    figure = model.apply(np.append(symbols, [999] * 400)).plot(width=4)
    names = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert names[-3:] == ["source 7", "2 more", "no source"]


@pytest.mark.parametrize("symbols", [[], ["$\\bad$", "$"] * 50, ["世界", "\x00"] * 50, ["<b>"]])
def test_any_symbols_can_be_drawn_and_shown(symbols):
    result = ub.split(symbols)
    result.plot().savefig(io.BytesIO(), format="png")
    cell = result._repr_html_()
    assert repr(result).splitlines()[0].removeprefix("SplitResult: ") in cell
    assert cell.count("<b>") == 1


def test_the_timeline_has_a_mark_for_each_event_of_its_cases():
    result = ub.cases(EXAMPLES / "checkouts.csv")
    close = result.plot().axes[1]
    names = [label.get_text() for label in close.get_yticklabels()]
    marks = Counter(names[row] for line in close.lines for row in line.get_ydata())
    assert len(names) == 24
    assert marks == Counter(case for case in result.cases if case in names)
    doubtful = result.cases.is_in(names).to_numpy() & (result.confidence < 0.75)
    assert len(close.lines[2].get_ydata()) == doubtful.sum()
    assert f"{result.estimated_link_f1:.2f}" in result._repr_html_()


def test_brief_cases_far_apart_are_drawn_by_their_order():
    log = ub.datasets.checkouts(60, at_once=0.01, seed=1)
    close = ub.cases(log, case="request").plot().axes[1]
    places = sorted(place for line in close.lines for place in line.get_xdata())
    assert places == list(range(1, len(places) + 1))


@pytest.mark.parametrize(("hours", "days"), [(24, "2026-03-02"), (25, "2026-03-02 to 2026-03-03")])
def test_the_axis_names_the_days_of_the_events(hours, days):
    times = np.datetime64("2026-03-02", "us") + np.arange(hours * 6) * np.timedelta64(10, "m")
    result = ub.split(pl.DataFrame({"time": times, "event": ["a", "b"] * (hours * 3)}))
    assert result.plot().axes[0].get_xlabel() == days


def test_nothing_is_loaded_for_drawing_until_something_is_drawn():
    script = (
        "import sys, unbraid as ub, unbraid.api.splitting.file;"
        "ub.split, ub.cases, ub.score, ub.dedup;"
        "print({'matplotlib', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
