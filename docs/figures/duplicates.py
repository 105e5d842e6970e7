"""How near-duplicates are filtered and grouped, on one machine or several."""

from itertools import pairwise

import unbraid as ub
from docs.figures.canvas import CHARACTER, EXAMPLES, MARGIN, RIGHT, Canvas, scale, tint
from unbraid.report.colors import BLUE, GRAY, INK, MUTED, ORANGE, PALETTE, RED, WASH
from unbraid.report.differences import differences

CHUNK = 5


def chunk_filter():
    texts = {path.name: path.read_text().strip() for path in (EXAMPLES / "notices/town").iterdir()}
    query, canvas = texts.pop("ferry.txt"), Canvas(320)
    chunks = [query[at : at + CHUNK] for at in range(0, len(query) - CHUNK + 1, CHUNK)]
    budget = int(len(query) / 0.9) - len(query)  # The most edits that similarity 0.9 allows.
    canvas.title(MARGIN, 30, f"The query, in chunks of {CHUNK} characters")
    for at, chunk in enumerate(chunks[:19]):
        canvas.code(MARGIN + 40 * at, 62, chunk, wash=tint(GRAY, 0.25))
    canvas.text(MARGIN + 40 * 19 + 4, 62, "…")
    canvas.title(MARGIN, 110, f"Which of its {len(chunks)} chunks each document lacks")
    canvas.note(RIGHT, 110, f"a match may lack {budget}", "end")
    for row, name in enumerate(sorted(texts)):
        y, lacking = 146 + 36 * row, 0
        canvas.code(MARGIN, y, name)
        for at, chunk in enumerate(chunks):
            lacks, is_counted = chunk not in texts[name], lacking <= budget
            color = (ORANGE if lacks else tint(BLUE, 0.25)) if is_counted else WASH
            canvas.box(176 + 11 * at, y - 11, 9.5, 22, color, radius=2)
            lacking += lacks and is_counted
        passes = lacking <= budget
        verdict = f"{lacking}: measure it" if passes else f"{lacking}: ruled out"
        canvas.text(RIGHT, y, verdict, BLUE if passes else MUTED, "end", bold=passes)
    canvas.key(176, y + 40, {"has it": tint(BLUE, 0.25), "lacks it": ORANGE, "not looked at": WASH})
    return canvas.svg()


def groups():
    texts = ["The ferry leaves the east pier at 7:15 on Monday."]
    words = [("east", "west"), ("7:15", "8:45"), ("Monday", "Friday"), ("pier", "quay")]
    for old, new in words:
        texts.append(texts[-1].replace(old, new))
    table, canvas = ub.dedup(texts, min_similarity=0.9), Canvas(106 + 34 * len(texts))
    kept = table["group"].unique(maintain_order=True).to_list()
    canvas.title(MARGIN + 44, 30, "Each text is near the one before it")
    canvas.title(560, 30, "Similarity to the one kept")
    place = scale(0.8, 1, 560, 740)
    rows = zip(pairwise([texts[0], *texts]), table.iter_rows(named=True), strict=True)
    for at, ((before, text), row) in enumerate(rows):
        y, color = 68 + 34 * at, PALETTE[kept.index(row["group"])]
        if row["keep"]:
            canvas.dot(MARGIN + 10, y, color, 7)
        else:
            corner = (MARGIN + 10, y - 34), (MARGIN + 10, y), (MARGIN + 28, y)
            canvas.line(*corner, color=color, width=2)
            canvas.dot(MARGIN + 28, y, "#fff", 4.5, color)
        x = MARGIN + 44
        for kind, part in differences(before, text) if at else [("same", text)]:
            if kind != "old":
                wash = tint(GRAY, 0.35) if kind == "new" else None
                x = canvas.code(x, y, part, INK if row["keep"] else MUTED, wash)
        if row["keep"]:
            canvas.text(MARGIN + 60 + CHARACTER * len(texts[0]), y, "kept", bold=True)
        else:
            canvas.dot(place(row["similarity"]), y, color, 5)
        if row["keep"] and at:
            last = texts[kept[kept.index(at) - 1]]
            far = ub.join([last, text], max_edits=len(text))["similarity"][0]
            canvas.text(place(far), y, "✕", RED, "middle", bold=True)
            canvas.note(place(0.9) + 10, y, "too far, so a new group")
    canvas.line((place(0.9), 50), (place(0.9), y + 20), color=INK, dashed=True)
    canvas.line((place(0.8), y + 20), (place(1), y + 20), color=MUTED)
    canvas.axis(place, (0.8, 0.9, 1), y + 20, "{:g}")
    return canvas.svg()


def cluster():
    canvas = Canvas(350)

    def machine(x, y, width, name, job, color):
        canvas.box(x, y, width, 56, tint(color, 0.14), color, radius=6)
        canvas.text(x + width / 2, y + 19, name, anchor="middle", bold=True)
        canvas.note(x + width / 2, y + 38, job, "middle")

    machine(MARGIN, 24, 200, "Your command", "holds positions, lengths and ids", GRAY)
    machine(450, 24, 226, "Dask scheduler", "runs a lost task again", GRAY)
    canvas.arrow((230, 44), (444, 44))
    canvas.arrow((444, 62), (230, 62))
    canvas.note(337, 32, "tasks", "middle")
    canvas.note(337, 75, "small results", "middle")
    for x in (310, 485, 660):
        machine(x, 140, 156, "Worker", "runs the same code", BLUE)
        canvas.arrow((563 + (x - 485) / 3, 86), (x + 78, 134))
        canvas.arrow((x + 62, 264), (x + 62, 202), ORANGE, 2.5)
        canvas.arrow((x + 94, 202), (x + 94, 264), ORANGE, 2.5)
    canvas.note(360, 233, "texts, drafts", "end")
    canvas.arrow((70, 86), (70, 264))
    canvas.note(80, 166, "moves finished drafts")
    canvas.note(80, 183, "into place")
    job = "inputs, models, the scratch folder and outputs, at the same paths everywhere"
    machine(MARGIN, 270, RIGHT - MARGIN, "Shared storage", job, ORANGE)
    return canvas.svg()


FIGURES = chunk_filter, groups, cluster
