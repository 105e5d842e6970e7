"""How near matches are found and measured."""

from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from docs.figures.canvas import MARGIN, RIGHT, Canvas, tint
from unbraid.report.colors import BLUE, GRAY, MUTED, ORANGE, RED, WASH

EDITS = 2
STEP = 24


def partition():
    item, query = "Harbor Light Books", "Harbour Light Boks"
    cuts = [len(item) * part // (EDITS + 1) for part in range(EDITS + 2)]
    segments = [(start, item[start:end]) for start, end in pairwise(cuts)]
    canvas, left = Canvas(400), 120
    canvas.title(MARGIN, 30, f"{EDITS} edits cannot spoil all of {EDITS + 1} segments")
    canvas.text(MARGIN, 70, "item")
    canvas.text(MARGIN, 136, "query")
    edits = Levenshtein.editops(item, query)
    for start, segment in segments:
        found = query.find(segment)
        _spell(canvas, left + STEP * start, 70, segment, BLUE if found >= 0 else GRAY)
        canvas.box(left + STEP * start - 12, 57, STEP * len(segment), 26, stroke=MUTED, radius=5)
        if found >= 0:
            kept = range(found, found + len(segment))
            ends = [(left + STEP * (at + 2.5), y) for at, y in ((start, 83), (found, 124))]
            canvas.curve(*ends, BLUE, 2, upright=True)
    for at, letter in enumerate(query):
        canvas.tile(left + STEP * at, 136, letter, BLUE if at in kept else GRAY)
    for edit in edits:
        x = left + STEP * (edit.dest_pos - 0.5 * (edit.tag == "delete"))
        canvas.note(x, 160, f"▲ {edit.tag}", "middle", RED)
    canvas.note(580, 70, "The index holds each segment's hash.")
    canvas.note(580, 136, "The one that survives cannot move far.")

    canvas.line((MARGIN, 184), (RIGHT, 184))
    canvas.title(MARGIN, 210, "So the query looks up only these parts of itself")
    y = 246
    for number, (start, segment) in enumerate(segments):
        canvas.text(MARGIN, y, f"segment {number + 1}")
        reach = min(number, EDITS - number)  # For equal lengths; Li et al., 2011.
        for at in range(start - reach, start + reach + 1):
            part = query[at : at + len(segment)]
            _spell(canvas, left + STEP * at, y, part, BLUE if part == segment else GRAY)
            if part == segment:
                canvas.text(580, y, f"A candidate, measured at {len(edits)} edits", BLUE, bold=True)
            y += 26
        y += 8
    return canvas.svg()


def _spell(canvas, x, y, letters, color):
    for at, letter in enumerate(letters):
        canvas.tile(x + STEP * at, y, letter, color)


def band():
    canvas = Canvas(440)
    canvas.title(MARGIN, 30, f"A match: {EDITS} edits or fewer")
    _table(canvas, 56, "Café Lumière", "Cafe Lumiere")
    canvas.title(450, 30, "No match: it stops when no path is left")
    _table(canvas, 482, "Café Lumière", "Café Rivière")
    canvas.key(
        MARGIN,
        414,
        {
            f"can still end within {EDITS} edits": tint(BLUE, 0.3),
            "cannot": tint(ORANGE, 0.4),
            "never computed": WASH,
            "the distance": BLUE,
        },
    )
    return canvas.svg()


def _table(canvas, left, rows, columns):
    """Each cell is the distance between two prefixes; it must also pay its way to the corner."""
    top, is_open = 94, True
    for at, (down, across) in enumerate(zip(rows, columns, strict=True)):
        canvas.text(left - 10, top + 25 * at, down, anchor="middle")
        canvas.text(left + 16 + 25 * at, top - 26, across, anchor="middle")
    for column in range(len(columns)):
        was_open, is_open = is_open, False
        for row in range(len(rows)):
            x, y = left + 16 + 25 * column, top + 25 * row
            if not was_open or abs(row - column) > EDITS:
                canvas.box(x - 11.5, y - 11.5, 23, 23, WASH, radius=3)
                continue
            distance = Levenshtein.distance(rows[: row + 1], columns[: column + 1])
            fits = distance + abs(row - column) <= EDITS
            is_open |= fits
            is_answer = fits and row == column == len(rows) - 1
            canvas.tile(x, y, distance, BLUE if fits else ORANGE, 23, 1 if is_answer else 0.33)


FIGURES = partition, band
