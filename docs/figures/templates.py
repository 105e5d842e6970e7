"""How lines become templates."""

import re

import polars as pl

import unbraid as ub
from docs.figures.canvas import CHARACTER, EXAMPLES, MARGIN, RIGHT, Canvas, tint
from unbraid.report.colors import BLUE, GRAY, INK, MUTED, ORANGE

STARTS = "Accepted", "connection received", "Search for", "Charged"
HEADER, VALUE = tint(GRAY, 0.22), tint(ORANGE, 0.35)


def templates():
    events = ub.read_events(EXAMPLES / "app.log")
    canvas = Canvas(84 + 100 * len(STARTS))
    canvas.title(
        MARGIN, 30, "Lines that differ only in their header and their values are one symbol"
    )
    for block, start in enumerate(STARTS):
        own = events.filter(pl.col("template").str.starts_with(start))
        template, top = own["template"][0], 70 + 100 * block
        words = template.split("<*>")
        pattern = "(.*?)" + "(.*?)".join(f"({re.escape(word)})" for word in words)
        canvas.line((MARGIN, top - 19), (RIGHT, top - 19))
        lines = [re.fullmatch(pattern, own["text"][row]).groups() for row in (0, -1)]
        indent = max(len(header.rstrip()) for header, *_ in lines)
        for row, (header, *message) in enumerate(lines):
            y = top + 22 * row
            left = canvas.code(MARGIN, y, header.rstrip().ljust(indent), MUTED, HEADER) + CHARACTER
            _message(canvas, left, y, message, INK)
        canvas.arrow((left - 40, top + 55), (left - 10, top + 55))
        canvas.note(left - 48, top + 55, f"{len(own)} such lines", "end")
        _message(canvas, left, top + 55, re.split(r"(<\*>)", template), BLUE)
    canvas.key(MARGIN, canvas.height - 24, {"header": HEADER, "value": VALUE, "template": BLUE})
    return canvas.svg()


def _message(canvas, x, y, parts, color):
    """Fixed words and values take turns in `parts`."""
    for at, part in enumerate(parts):
        x = canvas.code(x, y, part, color, VALUE if at % 2 else None)


FIGURES = (templates,)
