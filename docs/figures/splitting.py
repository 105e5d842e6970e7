"""How splitting works."""

from functools import cache

import numpy as np

import unbraid as ub
from docs.figures.canvas import EXAMPLES, MARGIN, RIGHT, Canvas, scale, tint
from unbraid.api.events.coding import record
from unbraid.api.events.reading import EventInput
from unbraid.core.events import Events
from unbraid.core.phrases import harmless
from unbraid.report.colors import BLUE, GRAY, GREEN, INK, MUTED, ORANGE, PALETTE, RED, WASH
from unbraid.separation.by_cues import TEXT_CUES, Survey
from unbraid.separation.evidence import Evidence
from unbraid.separation.groups import Group
from unbraid.separation.joining import fitted_weights
from unbraid.separation.neighbors import follower_residuals
from unbraid.separation.sample import Sample, draw_sample

LETTERS = "abcdefghij"
LEFT = 99  # Where a stream begins, after its name.


@cache
def two_sources():
    symbols = ub.datasets.mixture(2000, sources=2, symbols=5, successors=2, seed=2).symbols
    return symbols, ub.split(symbols)


def split_pairs():
    canvas, (symbols, result) = Canvas(520), two_sources()
    canvas.title(MARGIN, 30, "Each source has an order of its own, which the other interrupts")
    for row, name in enumerate(["mixed", "source 0", "source 1"]):
        canvas.text(MARGIN, 66 + 42 * row, name)
    for at, (symbol, source) in enumerate(zip(symbols[:30], result.labels, strict=False)):
        x, y = LEFT + 11 + 24 * at, 108 + 42 * source
        canvas.line((x, 76), (x, y - 10), color=tint(PALETTE[source], 0.45))
        canvas.tile(x, 66, LETTERS[symbol], GRAY)
        canvas.tile(x, y, LETTERS[symbol], PALETTE[source], strength=0.35)

    canvas.title(MARGIN, 200, "Which symbol soon follows which")
    canvas.title(480, 200, "The same, ordered by source")
    residuals = follower_residuals(Sample.of(symbols), 2.0)
    _matrix(canvas, LEFT - 44, residuals, dict.fromkeys(range(10), GRAY))
    owners = enumerate(map(sorted, result.alphabets))
    _matrix(canvas, 516, residuals, {one: PALETTE[at] for at, own in owners for one in own})
    for corner in (0, 115):
        canvas.box(516 + corner, 246 + corner, 115, 115, stroke=INK)
    canvas.arrow((340, 360), (440, 360))
    canvas.key(LEFT - 44, 498, {"oftener than by chance": BLUE, "rarer": RED, "as by chance": WASH})
    return canvas.svg()


def _matrix(canvas, left, residuals, colors):
    peak = np.quantile(np.abs(residuals), 0.9)
    for row, (first, color) in enumerate(colors.items()):
        canvas.tile(left - 14, 257.5 + 23 * row, LETTERS[first], color, strength=0.35)
        canvas.tile(left + 11.5 + 23 * row, 232, LETTERS[first], color, strength=0.35)
        for column, second in enumerate(colors):
            z = residuals[first, second]
            fill = tint(BLUE if z > 0 else RED, min(abs(z) / peak, 1)) if abs(z) > 2.5 else WASH
            canvas.box(left + 0.5 + 23 * column, 246.5 + 23 * row, 22, 22, fill)


def split_evidence():
    canvas, (symbols, result) = Canvas(258), two_sources()
    first, second = map(sorted, result.alphabets)
    partitions = {
        "One source": [first + second],
        "An arbitrary cut": [first[:3] + second[:2], first[3:] + second[2:]],
        "One symbol misplaced": [first[:-1], first[-1:] + second],
        "A source cut in two": [first, second[:2], second[2:]],
        "The answer": [first, second],
    }
    sample = Sample.of(symbols)
    nats = {
        name: Evidence(sample).total([Group.of(sample, group) for group in groups])
        for name, groups in partitions.items()
    }
    canvas.title(MARGIN, 30, "Partition")
    canvas.title(480, 30, "Evidence against random order, in nats")
    length = scale(0, max(nats.values()), 0, 285)
    for row, name in enumerate(sorted(nats, key=nats.get)):
        x, y, is_best = 196, 68 + 38 * row, row == len(nats) - 1
        canvas.text(MARGIN, y, name, bold=is_best)
        for group in partitions[name]:
            canvas.box(x - 14, y - 14, 22 * len(group) + 6, 28, stroke=MUTED, radius=6)
            for symbol in group:
                canvas.tile(x, y, LETTERS[symbol], PALETTE[symbol in second], strength=0.35)
                x += 22
            x += 16
        canvas.box(480, y - 9, length(nats[name]), 18, INK if is_best else GRAY, radius=2)
        canvas.text(488 + length(nats[name]), y, f"{nats[name]:,.0f}", bold=is_best)
    return canvas.svg()


def split_shared():
    canvas = Canvas(312)
    mixed = ub.datasets.mixture(10_000, sources=2, symbols=6, shared=2, seed=0)
    result = ub.split(mixed.symbols)
    shared, shown = set.intersection(*result.alphabets), slice(100, 130)
    truth = mixed.labels if (mixed.labels == result.labels).mean() > 0.5 else 1 - mixed.labels
    names = " and ".join(LETTERS[symbol] for symbol in sorted(shared))
    canvas.title(
        MARGIN,
        30,
        f"Both sources write {names}, so each of those events is judged by its neighbors",
    )
    for y, name in {66: "mixed", 140: "source 0", 196: "source 1", 256: "truth"}.items():
        canvas.text(MARGIN, y, name)
    events = mixed.symbols[shown], result.labels[shown], result.confidence[shown], truth[shown]
    for at, (symbol, source, confidence, writer) in enumerate(zip(*events, strict=True)):
        x, is_shared = LEFT + 11 + 24 * at, symbol in shared
        canvas.tile(x, 66, LETTERS[symbol], GRAY if is_shared else PALETTE[source], strength=0.35)
        for owner, chance in ((source, confidence), (1 - source, 1 - confidence)):
            color = tint(PALETTE[owner], 1 if is_shared else 0.25)
            canvas.box(x - 10, 167 + 2 * owner, 20, (112 * owner - 56) * chance, color)
        if is_shared:
            end = 168 + (2 * source - 1) * (56 * confidence + 9)
            canvas.text(x, end, f"{100 * confidence:.0f}", MUTED, "middle", size=11)
        canvas.tile(x, 256, writer, PALETTE[writer], strength=0.35)
        if writer != source:
            canvas.box(x - 10, 246, 20, 20, stroke=INK, radius=3)
    canvas.line((LEFT, 168), (RIGHT, 168), color=MUTED)
    canvas.note(
        LEFT,
        288,
        "Bars are probabilities, in percent. Outlined: the likelier source was not the writer.",
    )
    return canvas.svg()


def split_cues():
    """Pairs of the example's workflows, each named by a phrase in one of its lines."""
    pairs = [
        ("connection received", "UPDATE products"),
        ("Queued order", "Cache miss"),
        ("Search for", "automatic analyze"),
        ("Queued order", "UPDATE products"),
    ]
    survey, templates = _survey(EXAMPLES / "app.log")
    weights, canvas = fitted_weights()[survey.kind], Canvas(130 + 66 * len(pairs))
    families = {"order and gaps": BLUE, "text": ORANGE, "size and extent": GREEN}
    place = scale(-5, 15, 340, 640)
    for x, name in {MARGIN: "Two workflows", 340: "Log odds of one source", 700: "Headers"}.items():
        canvas.title(x, 30, name)
    for row, phrases in enumerate(pairs):
        y, workflows = 84 + 66 * row, []
        canvas.line((MARGIN, y - 33), (RIGHT, y - 33))
        for line, phrase in enumerate(phrases):
            symbol = next(at for at, template in enumerate(templates) if phrase in template)
            workflows += [group for group in survey.workflows if symbol in group.symbols]
            canvas.code(MARGIN, y - 10 + 20 * line, harmless(templates[symbol], 40))
        parts, odds = weights.parts(survey.cues.measure(*workflows)), weights.odds
        for step, (family, color) in enumerate(families.items()):
            change = sum(part for cue, part in parts.items() if _family(cue) == family)
            level = y - 20 + 12 * step
            canvas.arrow((place(odds), level), (place(odds + change), level), color, 2.5)
            odds += change
        canvas.dot(place(odds), y + 19, INK)
        side, anchor = (9, "start") if odds > 0 else (-9, "end")
        canvas.text(place(odds) + side, y + 19, f"{odds:+.1f}".replace("-", "−"), anchor=anchor)
        allowed = survey.headers.allow(*workflows)
        joined = allowed and odds + survey.headers.bonus(*workflows) > 0
        canvas.note(700, y - 10, "one layout" if allowed else "two layouts")
        canvas.text(700, y + 10, "so they join" if joined else "so they stay apart", bold=True)
    canvas.line((place(0), 51), (place(0), y + 33), color=MUTED)
    canvas.line((place(weights.odds), 51), (place(weights.odds), y + 33), color=GRAY, dashed=True)
    canvas.line((MARGIN, y + 33), (RIGHT, y + 33))
    canvas.axis(place, range(-5, 16, 5), y + 33)
    canvas.key(340, y + 82, families)
    return canvas.svg()


def _survey(path):
    """A log's workflows and cues, and the template of each of its symbols."""
    recording = record(EventInput.open(path), workers=1)
    blocks = list(recording.without_holes())
    counts = np.bincount(Events.join(blocks).codes)
    sample = draw_sample(blocks, counts, counts.sum(), seed=0)
    templates = [recording.vocabulary.texts[code] for code in sample.symbols]
    return Survey.of(sample, recording.wording), templates


def _family(cue):
    if cue in TEXT_CUES:
        return "text"
    return "size and extent" if cue in ("extent", "variety", "share", "bulk") else "order and gaps"


FIGURES = split_pairs, split_evidence, split_shared, split_cues
