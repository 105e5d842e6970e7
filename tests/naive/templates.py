"""Slow and plain versions of the template kernels."""

import re

from unbraid.templates.forms import ANY, REST
from unbraid.templates.lexicon import MONTH, UNIT, WEEKDAY, WORDS, ZONE
from unbraid.templates.masking import PIECE

_JOINERS = r"_./\\@$%#+*~&?!^-"
_PATH = rf"[A-Za-z0-9=:{_JOINERS}]*"
_TOKEN = re.compile(rf"/{_PATH}|[A-Za-z0-9{_JOINERS}]+(?::(?=[/\\]){_PATH})?|.")


def masked(message):
    """An ASCII message with no run of dots, as a list of gaps and words, where "" is a value."""
    pieces, position = [""], 0
    while position < len(message):
        token = _TOKEN.match(message, position)[0]
        token = token.rstrip(".-*#?!:") or token
        following = message[position + len(token) :]
        if not re.search("[A-Za-z0-9/]", token):
            starts_or_repeats = token == " " and (pieces == [""] or pieces[-1].endswith(" "))
            pieces[-1] += "" if starts_or_repeats else token
        else:
            listed = len(pieces) > 1 and not pieces[-2] and re.fullmatch("[ ,:]{0,2}", pieces[-1])
            if not _is_value(token, message[:position], following, listed):
                pieces += [token, ""]
            elif listed:
                pieces[-1] = ""
            else:
                pieces += ["", ""]
        position += len(token)
    return [*pieces[:-1], pieces[-1].removesuffix(" ")]


def _is_value(word, preceding, following, listed):
    if re.search(r"[\d@\\]|:/", word):
        return True
    if "/" in word:
        return word.count("/") > 1 or "." in word or word[0] == "/"
    if "." in word:
        short_suffix = len(word.rpartition(".")[2]) <= 3
        return short_suffix and word == word.lower() and not following.startswith("(")
    if re.fullmatch("[a-fA-F-]+", word):
        ends_address = len(word) in (2, 4) and listed and preceding.endswith(":")
        if len(word) >= 8 or ends_address or (len(word) == 2 and re.match(r":\S", following)):
            return True
    kind, capital = WORDS.get(word.lower(), 0), word[0].isupper()
    return bool(
        (capital and kind & (MONTH | WEEKDAY))
        or (listed and kind & UNIT)
        or (listed and capital and kind & ZONE)
    )


def best_form(forms, pattern):
    """The form that fits and keeps its literal words the longest, or -1."""
    pieces = pattern.split(PIECE)

    def looseness(form):
        row = form.split(PIECE)
        ranks = []
        for place, piece in enumerate(row):
            if piece == REST and place < len(pieces):
                return [*ranks, 2]
            if place >= len(pieces) or piece not in (pieces[place], ANY):
                return None
            ranks += [int(piece == ANY)] if place % 2 == 0 else []
        return ranks if len(row) == len(pieces) else None

    fitting = [(looseness(form), number) for number, form in enumerate(forms)]
    return min((fit for fit in fitting if fit[0] is not None), default=(None, -1))[1]


def ids(message):
    words = re.findall(r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?", message, re.ASCII)
    return [word for word in words if len(word) >= 7 and re.search("[0-9]", word)]


def fits(template, message):
    """Whether a template's text describes a message, spaces aside."""
    parts = ("".join(part.split()) for part in template.split("<*>"))
    return bool(re.fullmatch(".*".join(map(re.escape, parts)), "".join(message.split())))
