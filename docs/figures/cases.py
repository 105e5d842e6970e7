"""How cases are recovered."""

import re

import polars as pl

import unbraid as ub
from docs.figures.canvas import EXAMPLES, MARGIN, RIGHT, Canvas, tint
from unbraid.report.colors import GRAY, INK, MUTED, PALETTE, RED
from unbraid.report.timeline import DOUBT

ROWS = 21
VALUE = r"(user\d+|\d+(?:\.\d+){3}|\d{6})"


def case_links():
    rows = _three_cases(ub.cases(EXAMPLES / "checkouts.csv").to_frame())
    canvas, last = Canvas(104 + 22 * len(rows)), {}
    cases = rows["case"].unique(maintain_order=True).to_list()
    for x, name in {MARGIN: "Lines without an id", 515: "Links", 640: "Confidence"}.items():
        canvas.title(x, 30, name)
    for at, row in enumerate(rows.iter_rows(named=True)):
        lane, y = cases.index(row["case"]), 64 + 22 * at
        x, color = canvas.code(MARGIN, y, row["time"][17:23] + "  ", MUTED), PALETTE[lane]
        for place, part in enumerate(re.split(VALUE, row["message"])):
            x = canvas.code(x, y, part, wash=tint(color, 0.28) if place % 2 else None)
        point, is_doubtful = (520 + 36 * lane, y), row["confidence"] < DOUBT
        canvas.line((x + 8, y), point, color=tint(GRAY, 0.25))
        if lane in last:
            canvas.line(last[lane], point, color=color, width=2.5, dashed=is_doubtful)
        canvas.dot(*point, color, 5)
        last[lane] = point
        canvas.box(640, y - 5, 130 * row["confidence"], 10, RED if is_doubtful else GRAY, radius=2)
        canvas.text(RIGHT, y, f"{row['confidence']:.2f}", INK, "end", bold=is_doubtful)
    remark = (
        "A value in common makes a link nearly sure. Without one, the type and the time decide."
    )
    canvas.note(MARGIN, canvas.height - 26, remark)
    return canvas.svg()


def _three_cases(frame):
    """New cases that overlap, fit the figure and have a doubtful link; the most entwined."""
    new = frame.filter(pl.col("case").str.starts_with("unbraid"))
    names = new["case"].unique(maintain_order=True).to_list()
    trios = (new.filter(pl.col("case").is_in(names[at : at + 3])) for at in range(len(names)))
    fitting = [rows for rows in trios if len(rows) <= ROWS and rows["confidence"].min() < DOUBT]
    return max(fitting, key=lambda rows: rows["case"].rle_id().max())


FIGURES = (case_links,)
