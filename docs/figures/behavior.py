"""How sessions are modeled and alarms raised."""

from collections import Counter

import numpy as np
import polars as pl

import unbraid as ub
from docs.figures.canvas import CHARACTER, EXAMPLES, MARGIN, RIGHT, Canvas, scale, tint
from unbraid.report.colors import BLUE, GRAY, INK, MUTED, RED, WASH

FALSE_ALARMS = 0.001


def _typed(name, user):
    """A user's sessions of shell commands. Each has an hour of its own."""
    rows = pl.read_csv(EXAMPLES / "behavior" / name).filter(user=user)
    hours = rows.group_by(pl.col("time").str.slice(0, 13), maintain_order=True)
    return hours.agg("command")["command"].to_list()


def contexts():
    model, canvas = ub.MarkovModel().fit(_typed("history.csv", "web")), Canvas(226)
    canvas.title(MARGIN, 30, "A longer context gives a sharper guess at the next command")
    for column, context in enumerate([[], ["npm"], ["git", "npm"], ["vim", "npm"]]):
        left = MARGIN + 202 * column
        x = left
        for command in context:
            x = canvas.code(x, 68, f" {command} ", wash=tint(BLUE)) + 4
        canvas.code(x, 68, " ? ", wash=tint(GRAY))
        canvas.line((left, 86), (left + 182, 86))
        for row, (command, chance) in enumerate(list(model.predict(context).items())[:5]):
            y = 106 + 23 * row
            canvas.code(left, y, command)
            canvas.box(left + 56, y - 7, 98 * chance, 14, BLUE, radius=2)
            canvas.note(left + 62 + 98 * chance, y, f"{chance:.0%}")
    return canvas.svg()


def surprise():
    model, canvas = ub.MarkovModel().fit(_typed("history.csv", "web")), Canvas(372)
    today = _typed("today.csv", "web")
    sessions = {"A session of the user web": today[0], "One that dba typed in its name": today[2]}
    for row, (title, session) in enumerate(sessions.items()):
        bits, floor, x = model.surprise([session])[0], 112 + 192 * row, MARGIN
        canvas.title(MARGIN, 30 + 140 * row, title)
        canvas.note(RIGHT, 30 + 140 * row, f"{bits.mean():.1f} bits on average", "end")
        for command, cost in zip(session, bits, strict=True):
            width = max(CHARACTER * len(command), 28)
            if x + width > RIGHT:
                break
            color = BLUE if command in model.symbols else RED
            canvas.box(x + width / 2 - 11, floor, 22, -8 * cost, color, radius=2)
            canvas.note(x + width / 2, floor - 8 * cost - 9, f"{cost:.1f}", "middle")
            canvas.code(x + (width - CHARACTER * len(command)) / 2, floor + 13, command)
            x += width + 10
        canvas.line((MARGIN, floor), (RIGHT, floor), color=MUTED)
    canvas.key(MARGIN, 348, {"bits of surprise": BLUE, "for a command that web never typed": RED})
    return canvas.svg()


def calibration():
    table = ub.score(EXAMPLES / "behavior/backups.log", session_pattern=r"job-\d+").sort("score")
    canvas, scores = Canvas(440), table["score"].to_numpy()
    rarity = -np.log10(table["p_value"].to_numpy())
    across = scale(np.floor(scores[0]), np.ceil(scores[-1]) + 1, 84, RIGHT)
    up = scale(0, np.ceil(rarity.max()), 280, 76)
    canvas.title(MARGIN, 30, "The p-value: the share of normal sessions that would score as high")
    for power in range(0, int(np.ceil(rarity.max())) + 1, 3):
        canvas.line((84, up(power)), (RIGHT, up(power)), color=WASH)
        canvas.note(76, up(power), f"1e−{power}" if power > 3 else f"{10.0**-power:g}", "end")
    threshold = up(-np.log10(FALSE_ALARMS))
    canvas.line((84, threshold), (RIGHT, threshold), color=INK, dashed=True)
    canvas.note(RIGHT, threshold - 11, f"the threshold, --false-alarms {FALSE_ALARMS}", "end", INK)
    points = dict(zip(across(scores).round(), up(rarity), strict=True))
    canvas.line(*points.items(), color=GRAY)
    named = Counter()
    for row, height in zip(table.iter_rows(named=True), up(rarity), strict=True):
        if row["alarm"]:
            x, cause = round(across(row["score"])), row["reason"].split("'")[0]
            named[x] += 1
            canvas.dot(x, height, RED, 5)
            canvas.note(x - 8, height - 15 * named[x], f"{row['session']}: {cause}", "end")
    for x, y in points.items():
        if y > threshold:
            canvas.dot(x, y, BLUE, 3)

    counts, edges = np.histogram(scores, np.arange(np.floor(scores[0]), scores[-1] + 1, 0.5))
    for count, edge in zip(counts[counts > 0], edges[:-1][counts > 0], strict=True):
        height, left, right = 3 + 62 * count / counts.max(), across(edge), across(edge + 0.5)
        canvas.box(left + 1, 390, right - left - 2, -height, GRAY)
        canvas.text((left + right) / 2, 382 - height, count, MUTED, "middle", size=10)
    canvas.note(76, 380, "sessions", "end")
    canvas.line((84, 390), (RIGHT, 390), color=MUTED)
    canvas.axis(across, range(0, int(scores[-1]) + 1, 5), 390)
    canvas.note(RIGHT, 420, "score", "end")
    return canvas.svg()


FIGURES = contexts, surprise, calibration
