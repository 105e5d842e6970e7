"""Draw the README's picture: `python docs/figures/example_split.py`."""

from pathlib import Path

import matplotlib

import unbraid as ub

FIGURES = Path(__file__).parent

matplotlib.rcParams["svg.hashsalt"] = "unbraid"  # The same split gives the same file.
result = ub.split(FIGURES.parents[1] / "examples" / "app.log")
result.plot().savefig(
    FIGURES / "example-split.svg",
    bbox_inches="tight",
    pad_inches=0.15,
    metadata={"Date": None, "Creator": None},
)
