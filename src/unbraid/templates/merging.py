"""Decide which words of a set of patterns are variables.

Masking has removed what looks like a value. What is left to find are values that look like words,
such as user names. Patterns with the same header and punctuation form a table with one column per
word. The column with the fewest distinct words is either a variable, or it tells templates apart
and splits the table (as in IPLoM: Makanju, Zincir-Heywood and Milios, KDD 2009).

How often a pattern occurs plays no part, so nothing needs counting while a log streams by.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from unbraid.templates.masking import PIECE
from unbraid.templates.trie import ANY

# How many distinct words make a column a variable: when the text marks it as a value, when it is
# the only column that varies, when it opens the message or a URL, and whatever the words are.
_FEW, _SEVERAL, _MANY, _COUNTLESS = 2, 4, 12, 48

_VARIABLES = (b"", ANY)
_INTRODUCERS = frozenset(b"user username account host hostname".split())
# Words that name what happened. They tell events apart, as do most words in -ed and -ing.
_EVENT_WORDS = frozenset(
    b"""
    start stop begin end open close on off up down in out true false yes no ok success successful
    fail failure error warn warning info debug fatal done complete ready enter exit leave create
    delete add remove insert update select commit rollback read write send sent receive get put
    post head patch options lock unlock acquire release connect disconnect login logout enable
    disable pause resume suspend startup shutdown restart reload load unload mount unmount install
    active inactive idle busy online offline valid invalid hit miss lost found allow deny accept
    reject drop timeout request response push pull set unset new old before after
    """.split()
)

Words = list[bytes]


def generalize(forms: Sequence[bytes]) -> list[bytes]:
    """Each form with `ANY` in place of the words that the others show to be variables."""
    pieces = [form.split(PIECE) for form in forms]
    tables: dict[tuple[bytes, ...], list[Words]] = defaultdict(list)
    for row in pieces:
        tables[row[0], *row[1::2]].append(row)
    for table in tables.values():
        while len(table) > 1 and _mark_variables(table):
            pass
    return [PIECE.join(row) for row in pieces]


def _mark_variables(table: list[Words]) -> bool:
    """Write `ANY` over the variable columns, and say whether there were any."""
    changed = False
    pending = [(table, list(range(2, len(table[0]), 2)), 0)]
    while pending:
        rows, columns, fixed = pending.pop()
        values = {column: {row[column] for row in rows} for column in columns}
        varying = [column for column in columns if len(values[column]) > 1]
        if not varying:
            continue
        fixed += sum(rows[0][c] not in _VARIABLES for c in columns if len(values[c]) == 1)
        column = min(varying, key=lambda column: len(values[column]))
        varying.remove(column)
        variable = _variable_words(values[column], rows[0], column, fixed, len(varying))
        parts: dict[bytes, list[Words]] = defaultdict(list)
        for row in rows:
            if row[column] in variable and row[column] != ANY:
                row[column], changed = ANY, True
            parts[row[column]].append(row)
        pending += [
            (part, varying, fixed + (word not in _VARIABLES))
            for word, part in parts.items()
            if len(part) > 1
        ]
    return changed


def _variable_words(
    words: set[bytes], row: Words, column: int, fixed: int, other_varying: int
) -> set[bytes]:
    """Those of a column's words that are values, given how many other columns agree or vary."""
    if not fixed or any(word.isdigit() for word in words):
        return set()
    if len(words) >= _COUNTLESS:
        return words
    if fixed <= other_varying:
        return set()
    values = {word for word in words if not _names_event(word)}
    before = row[column - 1]
    if other_varying or before.endswith(b"/"):
        enough = _MANY
    elif (
        before.endswith((b"=", b"= ", b"'", b'"'))
        or row[column - 2].lower() in _INTRODUCERS
        or (not values.isdisjoint(_VARIABLES) and fixed > 1)
    ):
        enough = _FEW
    else:
        enough = _MANY if column == 2 or fixed == 1 else _SEVERAL
    if len(values) < enough or 2 * len(values) <= len(words):
        return set()
    return words if len(values) >= _MANY else values


def _names_event(word: bytes) -> bool:
    word = word.lower()
    return word in _EVENT_WORDS or (len(word) > 4 and word.endswith((b"ed", b"ing")))


def wording_of(form: bytes) -> tuple[bytes, ...]:
    """A form's header and words. Forms that differ only in values and punctuation are one event."""
    pieces = form.split(PIECE)
    return pieces[0], *(word for word in pieces[2::2] if word not in _VARIABLES)


def template_text(forms: Iterable[bytes]) -> str:
    """One text, with `<*>` for each variable part, that fits all the forms of one wording."""
    between: dict[int, set[bytes]] = defaultdict(set)
    for form in forms:
        words: Words = []
        filler = b""
        for index, piece in enumerate(form.split(PIECE)[1:]):
            if index & 1 and piece not in _VARIABLES:
                between[len(words)].add(filler)
                words.append(piece)
                filler = b""
            else:
                filler += ANY if index & 1 else piece
        between[len(words)].add(filler)
    text = b"".join(_common(between[index]) + word for index, word in enumerate([*words, b""]))
    return text.replace(ANY + ANY, ANY).replace(ANY, b"<*>").decode(errors="replace")


def _common(fillers: set[bytes]) -> bytes:
    """What all fillers start and end with, around a variable."""
    if len(fillers) == 1:
        return next(iter(fillers))
    start = _common_start(fillers)
    end = _common_start({filler[len(start) :][::-1] for filler in fillers})[::-1]
    return start.rstrip(ANY) + ANY + end.lstrip(ANY)


def _common_start(texts: set[bytes]) -> bytes:
    least, greatest = min(texts), max(texts)
    differing = (at for at, byte in enumerate(least) if byte != greatest[at])
    return least[: next(differing, len(least))]
