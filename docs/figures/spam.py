"""How mail is read and scored."""

import mailbox
from contextlib import closing

import unbraid as ub
from docs.figures.canvas import EXAMPLES, MARGIN, Canvas, scale, tint
from unbraid.io.mail.mime import parse_message
from unbraid.report.colors import BLUE, GRAY, GREEN, INK, MUTED, ORANGE
from unbraid.spam.features import Features
from unbraid.spam.folding import fold
from unbraid.spam.message import Views
from unbraid.spam.methods import LANGUAGE_WEIGHT

MAIL = EXAMPLES / "mail"
SPELLINGS = [
    ["viagra", "V1AGRA", "v.i.a.g.r.a", "vіágrа"],
    ["mortgage", "m0rtg@ge", "MORT9A9E", "m o r t g a g e"],
]


def _inbox():
    with closing(mailbox.mbox(MAIL / "inbox.mbox", create=False)) as inbox:
        return [message.as_bytes() for message in inbox]


def spam_views():
    canvas, views = Canvas(262), Views.of(parse_message(_inbox()[2]))
    canvas.title(MARGIN, 30, "Three views of one message")
    shown = {"headers": views.head, "as sent": views.source, "folded": views.text}
    for row, (name, view) in enumerate(shown.items()):
        canvas.text(MARGIN, 62 + 26 * row, name)
        start = view.decode().replace("\n", "↵")[:95]
        canvas.code(110, 62 + 26 * row, f" {start}…", wash=tint(GRAY))
    canvas.title(MARGIN, 162, "Folding gives every disguise of a word one spelling")
    for row, words in enumerate(SPELLINGS):
        y = 198 + 32 * row
        for x, word in zip((MARGIN, 130, 236, 370), words, strict=True):
            canvas.code(x, y, f" {word} ", wash=tint(ORANGE, 0.3))
        (folded,) = set(map(fold, words))
        canvas.arrow((520, y), (570, y))
        canvas.code(590, y, f" {folded.decode()} ", wash=tint(BLUE))
    return canvas.svg()


def spam_scores():
    spam = ub.SpamFilter().learn_all(spam=MAIL / "spam.mbox", ham=MAIL / "ham.mbox")
    inbox = sorted(_inbox(), key=spam.score, reverse=True)
    canvas, place = Canvas(140 + 32 * len(inbox)), scale(-2, 2, 330, 740)
    colors = {"linear model": BLUE, "neighbors": ORANGE, "wording": GREEN}
    canvas.title(MARGIN, 30, "Three parts add up to the score")
    for row, raw in enumerate(inbox):
        y, ends = 76 + 32 * row, {True: 0.0, False: 0.0}
        canvas.code(MARGIN, y, parse_message(raw).subject[:40])
        for part, color in zip(_parts(spam, raw), colors.values(), strict=True):
            canvas.box(place(ends[part > 0]), y - 9, place(part) - place(0), 18, color)
            ends[part > 0] += part
        verdict = f"{spam.score(raw):+.2f} {'spam' if spam.is_spam(raw) else 'ham'}"
        canvas.text(748, y, verdict.replace("-", "−"), bold=spam.is_spam(raw))
    threshold = place(spam.threshold())
    canvas.line((place(0), 58), (place(0), y + 20), color=MUTED)
    canvas.line((threshold, 58), (threshold, y + 20), color=INK, dashed=True)
    canvas.note(threshold, 48, "threshold", "middle")
    canvas.line((place(-2), y + 20), (place(2), y + 20), color=MUTED)
    canvas.axis(place, range(-2, 3), y + 20)
    canvas.key(place(-2), y + 68, colors)
    return canvas.svg()


def _parts(spam, raw):
    method, features = spam._classifier._method, Features.of([Views.of(parse_message(raw))])
    (linear,) = method._linear.score(features)
    (wording,) = LANGUAGE_WEIGHT * method._languages.score(features.excerpts)
    return linear, spam.score(raw) - linear - wording, wording


FIGURES = spam_views, spam_scores
