"""Forms: patterns in which some words have become the wildcard `ANY`.

Split at `PIECE`, a form is a row: its head at 0, gaps at odd places and words at even ones. Forms
with the same writer and the same words are one template, whatever values and punctuation lie
between the words.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from unbraid.templates.masking import PIECE, TAG_MARK

ANY = b"\x03"
# As a form's last gap, this stands for all the rest of a message.
REST = b"\x04"
VARIABLES = (b"", ANY)

_VARIABLE_RUN = re.compile(b"%s(?: ?%s)*" % (ANY, ANY))

Row = list[bytes]


@lru_cache(maxsize=4096)
def writer_of(head: bytes) -> bytes:
    """A head's layout and tag. The loggers of one package, `shop.db` and `shop.api`, are one."""
    layout, _, tag = head.partition(TAG_MARK)
    by_logger = b"level" in layout and not layout.startswith(b"container")
    return layout + TAG_MARK + tag.partition(b".")[0] if by_logger else head


def wording_of(row: Row) -> bytes:
    """What all forms of one template have in common."""
    return PIECE.join([writer_of(row[0]), *[word for word in row[2::2] if word not in VARIABLES]])


def layout_and_tag(rows: Sequence[Row]) -> tuple[str, str]:
    """The layout of one template's forms, and their tag or the package of all their loggers."""
    layout, _, tag = rows[0][0].partition(TAG_MARK)
    if len(rows) > 1:
        names = zip(*(row[0].partition(TAG_MARK)[2].split(b".") for row in rows), strict=False)
        tag = b".".join(parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, names))
    return layout.decode(errors="replace").strip(), tag.decode(errors="replace")


def template_text(rows: Sequence[Row]) -> str:
    """One text, with `<*>` for each variable part, that fits all the forms of one template."""
    between: dict[int, set[bytes]] = defaultdict(set)
    for row in rows:
        words: list[bytes] = []
        filler = row[1]
        for word, gap in zip(row[2::2], row[3::2], strict=True):
            if word in VARIABLES:
                filler += ANY + gap
            else:
                between[len(words)].add(filler)
                words.append(word)
                filler = gap
        between[len(words)].add(filler.replace(REST, b" " + ANY))
    text = b"".join([_common(between[index]) + word for index, word in enumerate([*words, b""])])
    return _VARIABLE_RUN.sub(b"<*>", text).decode(errors="replace")


def _common(fillers: set[bytes]) -> bytes:
    """What all fillers start and end with, around a variable."""
    if len(fillers) == 1:
        return next(iter(fillers))
    start = _common_start(fillers)
    end = _common_start({filler[len(start) :][::-1] for filler in fillers})[::-1]
    if not end and all(filler.endswith(b" ") for filler in fillers):
        end = b" "
    return start + ANY + end


def _common_start(texts: set[bytes]) -> bytes:
    least, greatest = min(texts), max(texts)
    differing = (at for at, byte in enumerate(least) if byte != greatest[at])
    return least[: next(differing, len(least))]
