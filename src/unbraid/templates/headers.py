"""Find the parts of each line's header, and spell its layout."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bools, Bytes, Codes, Hashes, Ints
from unbraid.core.kernels import kernel, subkernel
from unbraid.core.texts import Texts
from unbraid.templates.grammar import DOUBT_GROUPS, GROUPS, LINE, SPELLINGS, STAMP_GROUPS
from unbraid.templates.hashing import EXACT, hash_span, pack
from unbraid.templates.machine import MAX_STEPS, Program, compile_pattern, match

MAX_LAYOUT = 96
# A container's prefix, a collector's stamp, then the program's own header.
_MAX_WRAPPINGS = 3


def column(group: str) -> int:
    """The column of `Headers.spans` where a group starts. It ends in the next."""
    return 2 * GROUPS.index(group)


TAG, MESSAGE = column("tag"), column("message")
_WRAPPER, _TAG_DIGIT = column("wrapper"), column("tag_digit")
_DOUBT_FIELDS, _ENCLOSED = column("doubt_fields"), column("enclosed")
_STAMP_END = 2 * len(STAMP_GROUPS)
_DOUBT_END = _STAMP_END + 2 * len(DOUBT_GROUPS)
_MARKS = 2 * len(GROUPS)

# A place of doubt: the layout up to there, and the name of its group in the grammar.
Doubt = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Headers:
    """The headers of some lines.

    Attributes:
        spans: Offsets from the line's start by `column`, or -1. Every line has a message. A doubt
            group's second column holds the length of the layout at that place.
        layouts: Each line's layout; empty when it has no header.
    """

    spans: Codes
    layouts: Texts

    def has(self, group: str) -> Bools:
        return self.spans[:, column(group)] >= 0


def find_headers(lines: Texts, ends_at: Collection[Doubt]) -> Headers:
    """Parse each line, ending its header early at any of the given places of doubt."""
    program, labels = _grammar()
    spans = np.full((len(lines), _MARKS), -1, np.int32)
    layout_starts = np.arange(len(lines)) * MAX_LAYOUT
    layouts = Texts(np.empty(len(lines) * MAX_LAYOUT, np.uint8), layout_starts, layout_starts + 0)
    stops = pack([layout.encode() + bytes([column(group)]) for layout, group in ends_at])
    _find_headers(
        *(lines.data, lines.starts, lines.ends, program.code, program.choices, labels),
        *(stops.data, stops.starts, stops.ends, np.empty(len(stops), np.uint64)),
        *(np.empty((MAX_STEPS, 5), np.int64), spans, layouts.data, layouts.ends),
    )
    return Headers(spans, layouts)


@cache
def _grammar() -> tuple[Program, Bytes]:
    """The program, and for each of its marks the text that it adds to a layout, ending in NUL."""
    program = compile_pattern(LINE, GROUPS)
    spellings = [text for group in GROUPS for text in (SPELLINGS.get(group, ""), "")]
    labels = np.array([*spellings, *reversed(program.labels)], "S32")
    return program, labels.view(np.uint8).reshape(len(labels), -1)


@kernel
def _find_headers(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    code: Codes,
    choices: NDArray[np.int16],
    labels: Bytes,
    stop_data: Bytes,
    stop_starts: Ints,
    stop_ends: Ints,
    stops: Hashes,
    work: Ints,
    spans: Codes,
    layouts: Bytes,
    layout_ends: Ints,
) -> None:
    for index in range(len(stops)):
        stops[index] = hash_span(stop_data, stop_starts[index], stop_ends[index], EXACT)
    for row in range(len(starts)):
        line = position = starts[row]
        layout = written = layout_ends[row]
        for _ in range(_MAX_WRAPPINGS):
            start = position
            position, marks = match(data, start, ends[row], code, choices, work)
            stamped = False
            for mark in range(_STAMP_END):
                stamped |= spans[row, mark] >= 0
            tagged, enclosing = spans[row, TAG] >= 0, False
            for step in range(marks):
                mark, at = work[step, 0], work[step, 1]
                if labels[mark, 0] and written + labels.shape[1] + 2 < layout + MAX_LAYOUT:
                    before = data[at - 1] if mark >= 0 and at > start else 0
                    written = _spell(before, labels, mark, layouts, written)
                if _STAMP_END <= mark < _DOUBT_END:
                    if mark & 1:
                        continue
                    if spans[row, mark] < 0:
                        spans[row, mark], spans[row, mark + 1] = at - line, written - layout
                    layouts[written] = mark
                    if _contains(stops, hash_span(layouts, layout, written + 1, EXACT)):
                        position = at
                    enclosing = mark == _DOUBT_FIELDS and position == at
                    if enclosing:
                        spans[row, _ENCLOSED] = at - line
                    if position == at:
                        break
                elif mark >= (_STAMP_END if stamped else 0) and not (
                    tagged and mark | 1 == TAG | 1
                ):
                    spans[row, mark] = at - line
                    enclosing |= mark == _WRAPPER
            if spans[row, _WRAPPER] != position - line:
                while position < ends[row] and (data[position] == 32 or data[position] == 9):
                    position += 1
            if not enclosing or position == ends[row]:
                break
        if spans[row, MESSAGE] < 0:
            spans[row, MESSAGE], spans[row, MESSAGE + 1] = position - line, ends[row] - line
        for offset in range(spans[row, TAG], spans[row, TAG + 1]):
            if 48 <= data[line + offset] <= 57:
                spans[row, _TAG_DIGIT] = offset
        layout_ends[row] = written


@subkernel
def _spell(before: int, labels: Bytes, mark: int, layouts: Bytes, written: int) -> int:
    """Append a mark's label, after the byte before it in the line if that is a separator."""
    if 32 <= before < 48 or before == 58 or before == 84 or before == 91 or before == 95:
        layouts[written] = before
        written += 1
    index = 0
    while labels[mark, index]:
        layouts[written + index] = labels[mark, index]
        index += 1
    return written + index


@subkernel
def _contains(hashes: Hashes, wanted: np.uint64) -> bool:
    found = False
    for index in range(len(hashes)):
        found |= hashes[index] == wanted
    return found
