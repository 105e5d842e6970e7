"""Cut off the free text that ends some messages: queries, comments, user agents.

Its length and punctuation vary without end, so no table of `merging` ever fills. What gives it
away is a crowd of forms that begin alike and were each seen only once.
"""

from collections import defaultdict
from collections.abc import Sequence

from unbraid.templates.forms import REST, VARIABLES, Row, writer_of
from unbraid.templates.masking import PIECE

# More than the one-off messages that any program prints after the same opening words.
_CROWD = 512
_MIN_OPENING_WORDS = 2


def cut_free_text(forms: Sequence[bytes], counts: Sequence[int]) -> list[bytes]:
    """The forms, with `REST` after the opening words of each crowd."""
    totals: dict[bytes, int] = defaultdict(int)
    for form, count in zip(forms, counts, strict=True):
        totals[form] += count
    rows = {form: form.split(PIECE) for form, total in totals.items() if total == 1}
    writers: dict[bytes, list[Row]] = defaultdict(list)
    for row in rows.values():
        writers[writer_of(row[0])].append(row)
    pending = [(crowd, 2, 0) for crowd in writers.values() if len(crowd) >= _CROWD]
    while pending:
        crowd, column, opening_words = pending.pop()
        branches: dict[bytes, list[Row]] = defaultdict(list)
        for row in crowd:
            if column < len(row):
                branches[row[column]].append(row)
        scattered: list[Row] = []
        for word, branch in branches.items():
            if len(branch) >= max(_CROWD, len(crowd) // 4):
                pending.append((branch, column + 2, opening_words + (word not in VARIABLES)))
            else:
                scattered += branch
        if len(scattered) >= _CROWD and _opens_text(scattered[0], column, opening_words):
            for row in scattered:
                row[column - 1 :] = [REST]
    return [PIECE.join(rows[form]) if form in rows else form for form in forms]


def _opens_text(row: Row, column: int, opening_words: int) -> bool:
    announced = any(mark in row[column - 1] for mark in b":=\"'")
    return opening_words + announced >= _MIN_OPENING_WORDS
