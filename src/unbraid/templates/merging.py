"""Decide which words of a set of patterns are variables.

Masking has removed what looks like a value. What is left to find are values that look like words,
such as user names. There are two kinds of evidence.

- Many words take turns in one place. Patterns with the same writer and punctuation form a table,
  with a column per word. The column with the fewest distinct words is either a variable, or tells
  templates apart and splits the table (as in IPLoM: Makanju, Zincir-Heywood and Milios, KDD 2009).
- The text itself marks a value, by quotes or `=`. Two patterns that differ only there are enough.

How often a pattern occurs plays no part, so nothing needs counting while a log streams by.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from unbraid.templates.event_words import names_event
from unbraid.templates.forms import ANY, VARIABLES, Row, wording_of, writer_of
from unbraid.templates.masking import PIECE

# How many distinct words make a column a variable: when it also holds masked values, when it is
# the only column that varies, when it opens the message or is one of several, and in any case.
_FEW, _SEVERAL, _MANY, _COUNTLESS = 2, 4, 12, 48

_INTRODUCERS = (b"user", b"User", b"username", b"account")
_MESSAGE_KEYS = (b"msg", b"message", b"event", b"action", b"op")
_GLUE = (b":", b"(", b"{", b"[", b"-[")
_MAY_ANNOUNCE = re.compile(b"|".join([rb"""["'=:({[.]""", *_INTRODUCERS]))


def generalize(forms: Sequence[bytes]) -> list[bytes]:
    """Each form with `ANY` in place of the words that the others show to be variables."""
    rows = [form.split(PIECE) for form in forms]
    tables: dict[tuple[bytes, ...], list[Row]] = defaultdict(list)
    for row in rows:
        tables[writer_of(row[0]), *row[1::2]].append(row)
    for table in tables.values():
        while len(table) > 1 and _mark_varying_columns(table):
            pass
    forms = [PIECE.join(row) for row in rows]
    distinct = dict(zip(forms, rows, strict=True))
    _mark_announced_values(distinct)
    return [PIECE.join(distinct[form]) for form in forms]


def _mark_varying_columns(table: list[Row]) -> bool:
    """Write `ANY` over the variable columns, and say whether there were any."""
    changed = False
    pending = [(table, list(range(2, len(table[0]), 2)), 0)]
    while pending:
        rows, columns, fixed = pending.pop()
        values = {column: {row[column] for row in rows} for column in columns}
        varying = [column for column in columns if len(values[column]) > 1]
        if not varying:
            continue
        fixed += sum(len(words) == 1 and words.isdisjoint(VARIABLES) for words in values.values())
        column = min(varying, key=lambda column: len(values[column]))
        varying.remove(column)
        variable = _variable_words(values[column], rows[0], column, fixed, len(varying))
        parts: dict[bytes, list[Row]] = defaultdict(list)
        for row in rows:
            if row[column] in variable and row[column] != ANY:
                row[column], changed = ANY, True
            parts[row[column]].append(row)
        pending += [
            (part, varying, fixed + (word not in VARIABLES))
            for word, part in parts.items()
            if len(part) > 1
        ]
    return changed


def _variable_words(
    words: set[bytes], row: Row, column: int, fixed: int, other_varying: int
) -> set[bytes]:
    """Those of a column's words that are values, given how many other columns agree or vary."""
    if not fixed or any(word.isdigit() for word in words):  # Only a status keeps its digits.
        return set()
    if len(words) >= _COUNTLESS and (fixed > 1 or other_varying < 2):
        return words
    if fixed <= other_varying or row[column - 1].endswith(b"/"):
        return set()
    # Words in capitals are mostly commands and states.
    values = {word for word in words if not (names_event(word) or word.isupper())}
    if other_varying or fixed == 1:
        enough = _MANY
    elif not values.isdisjoint(VARIABLES):
        enough = _FEW
    else:
        enough = _MANY if column == 2 else _SEVERAL
    if len(values) < enough or 2 * len(values) <= len(words):
        return set()
    return words if len(values) >= _MANY else values


class _Slot:
    """What a row has between two of its plain words."""

    __slots__ = ("announced", "columns", "row")

    def __init__(self, row: Row) -> None:
        self.row = row
        self.columns: list[int] = []  # Of the words that may be values.
        self.announced = True  # Whether the text says so of them all.


def _mark_announced_values(rows: dict[bytes, Row]) -> None:
    """Write `ANY` where rows with the same plain words differ in words that look like values."""
    families: dict[bytes, list[dict[int, _Slot]]] = defaultdict(list)
    bare: list[Row] = []
    for form, row in rows.items():
        if _MAY_ANNOUNCE.search(form, len(row[0])):
            plain, slots = _plain_words(row)
            families[PIECE.join([writer_of(row[0]), *plain])].append(slots)
        else:
            bare.append(row)
    for row in bare if families else ():
        if family := families.get(wording_of(row)):
            family.append(_plain_words(row)[1])
    for wording, family in families.items():
        for place in {place for slots in family for place in slots} if len(family) > 1 else ():
            _reconcile([slots[place] for slots in family if place in slots], wording.count(PIECE))


def _reconcile(slots: list[_Slot], plain_count: int) -> None:
    contents = [tuple(slot.row[column] for column in slot.columns) for slot in slots]
    some_only_variable = () in contents
    announced = {words for words, slot in zip(contents, slots, strict=True) if slot.announced}
    for slot in slots:
        if slot.announced:
            is_value = len(announced) > 1 and len(slot.columns) <= plain_count
        else:
            undotted = sum(b"." not in slot.row[column] for column in slot.columns)
            is_value = some_only_variable and undotted <= 1 and plain_count > 1
        for column in slot.columns if is_value else ():
            slot.row[column] = ANY


def _plain_words(row: Row) -> tuple[list[bytes], dict[int, _Slot]]:
    """The words that are surely wording, and by their count so far, the slots between them."""
    plain: list[bytes] = []
    slots: dict[int, _Slot] = {}
    quoted_until = 0
    for column in range(2, len(row), 2):
        before, word = row[column - 1], row[column]
        key = row[column - 2]
        if column > quoted_until and before.endswith((b'"', b"'")) and key not in _MESSAGE_KEYS:
            quoted_until = _closing_quote(row, column)
        announced = (
            (column < quoted_until and not before.endswith(b"/"))
            or (before in (b"=", b" = ") and key not in _MESSAGE_KEYS)
            or (before == b" " and key in _INTRODUCERS)
        )
        is_variable = word in VARIABLES
        if is_variable or ((announced or _is_glued(row, column)) and not names_event(word)):
            slot = slots.get(len(plain)) or slots.setdefault(len(plain), _Slot(row))
            if not is_variable:
                slot.columns.append(column)
                slot.announced &= announced
        else:
            plain.append(word)
    return plain, slots


def _closing_quote(row: Row, column: int) -> int:
    """The gap that ends the quoted value starting at `column`; 0 for a key or an apostrophe."""
    opening = row[column - 1]
    if len(opening) == 1 and column > 2:
        return 0
    for gap in range(column + 1, len(row), 2):
        if opening[-1] in row[gap]:
            return 0 if row[gap].startswith(b'":') and b"{" in row[1] else gap
    return 0


def _is_glued(row: Row, column: int) -> bool:
    """Whether a word may be part of a value: `db:<*>`, `<*>:all` or `shop.example`."""
    before_value = column + 2 < len(row) and row[column + 2] in VARIABLES
    return (
        (before_value and row[column + 1] in _GLUE)
        or (row[column - 1] == b":" and row[column - 2] in VARIABLES)
        or b"." in row[column]
    )
