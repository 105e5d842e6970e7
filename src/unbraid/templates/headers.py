"""Find the parts of each line's header, and spell its layout."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bools, Bytes, Codes, Hashes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates.grammar import DOUBT_GROUPS, GROUPS, LINE, SPELLINGS, STAMP_GROUPS
from unbraid.templates.hashing import EXACT, hash_span, hash_texts, pack, shape_word
from unbraid.templates.machine import BEGIN, MARK_UNIT, MAX_STEPS, Program, compile_pattern, match

MAX_LAYOUT = 96
# A container's prefix, a collector's stamp, then the program's own header.
_MAX_WRAPPINGS = 3
# How many parsed headers a line is compared with before it is parsed itself.
_RECENT = 16
_ROW, _START, _LENGTH = range(3)


def column(group: str) -> int:
    """The column of `Headers.spans` where a group starts. It ends in the next."""
    return 2 * GROUPS.index(group)


TAG, MESSAGE = column("tag"), column("message")
_WRAPPER, _TAG_DIGIT = column("wrapper"), column("tag_digit")
_DOUBT_FIELDS, _ENCLOSED = column("doubt_fields"), column("enclosed")
_DOUBT_PREFIX = column("doubt_prefix")
_HOUR, _EPOCH = column("hour"), column("epoch")
_STAMP_END = 2 * len(STAMP_GROUPS)
_DOUBT_END = _STAMP_END + 2 * len(DOUBT_GROUPS)
_MARKS = 2 * len(GROUPS)
_SEPARATORS = np.isin(np.arange(256), list(b" ,-./:T[(_"))

# A place of doubt: the layout up to there, and the name of its group in the grammar.
Doubt = tuple[str, str]
_Spans = tuple[Bytes, Ints, Ints]
_Grammar = tuple[Codes, NDArray[np.int16], Bytes]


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
    layouts = Texts(
        np.empty(len(lines) * MAX_LAYOUT, np.uint8), *np.empty((2, len(lines)), np.int64)
    )
    stops = pack([layout.encode() + bytes([column(group)]) for layout, group in ends_at])
    _find_headers(
        (lines.data, lines.starts, lines.ends),
        (program.code, program.choices, labels),
        hash_texts(stops),
        np.empty(3 * MAX_STEPS, np.int64),
        np.zeros((_RECENT, 3), np.int64),
        spans,
        (layouts.data, layouts.starts, layouts.ends),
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
    lines: _Spans,
    grammar: _Grammar,
    stops: Hashes,
    work: Ints,
    recents: Ints,
    spans: Codes,
    layouts: _Spans,
) -> None:
    """Lines often differ only past their headers; then a recent line's result serves again."""
    data, starts, ends = lines
    layout_data, layout_starts, layout_ends = layouts
    remembered = 0
    for row in range(len(starts)):
        line, end = starts[row], ends[row]
        model = _recent_like(data, line, end, recents)
        if model >= 0:
            for mark in range(_MARKS):
                spans[row, mark] = spans[model, mark]
            layout_starts[row], layout_ends[row] = layout_starts[model], layout_ends[model]
            continue
        layout_starts[row] = row * MAX_LAYOUT
        layout_ends[row], reach = _parse_header(
            data, line, end, grammar, stops, work, spans[row], layout_data, row * MAX_LAYOUT
        )
        if reach < end:
            recent = remembered % _RECENT
            recents[recent, _ROW], recents[recent, _START] = row, line
            recents[recent, _LENGTH] = reach + 1 - line
            remembered += 1
    for row in range(len(starts)):
        if spans[row, MESSAGE + 1] < 0:
            spans[row, MESSAGE + 1] = ends[row] - starts[row]


@inlined
def _recent_like(data: Bytes, line: int, end: int, recents: Ints) -> int:
    """A recent row whose parse looked only at bytes that this line has too, digits aside; or -1."""
    for recent in range(_RECENT):
        other, length = recents[recent, _START], recents[recent, _LENGTH]
        if 0 < length <= end - line:
            offset = (length - 1) & ~7
            while offset >= 0 and (
                shape_word(data, line + offset, line + length)
                == shape_word(data, other + offset, other + length)
            ):
                offset -= 8
            if offset < 0:
                return int(recents[recent, _ROW])
    return -1


@inlined
def _parse_header(
    data: Bytes,
    line: int,
    end: int,
    grammar: _Grammar,
    stops: Hashes,
    work: Ints,
    spans: Codes,
    layouts: Bytes,
    layout: int,
) -> tuple[int, int]:
    """Fill in one line's spans and layout. Returns the layout's end and the last byte looked at.

    The matcher pauses at each doubt, to be stopped or let go on, and after a wrapper. What a
    wrapper or a bare stamp is followed by is parsed again, as a line of its own.
    """
    code, choices, labels = grammar
    position = start = reach = line
    written, resume, wrappings = layout, BEGIN, 0
    stamped = tagged = False
    while True:
        before = position
        position, marks, resume, looked = match(data, position, end, resume, code, choices, work)
        reach, mark = max(reach, looked), -1
        for step in range(marks):
            mark, at = divmod(work[step], MARK_UNIT)
            if labels[mark, 0] and written + labels.shape[1] + 2 < layout + MAX_LAYOUT:
                separator = data[at - 1] if mark >= 0 and at > start else 0
                written = _spell(separator, labels, mark, layouts, written)
            # The outermost stamp, tag and doubts are the ones that count.
            if mark < _STAMP_END:
                taken = mark < 0 or stamped
            else:
                taken = spans[mark] >= 0 if mark < _DOUBT_END else tagged and mark & ~1 == TAG
            if not taken:
                spans[mark] = at - line
        paused = resume != BEGIN
        wrapped = paused and mark == _WRAPPER
        if paused and not wrapped:
            if spans[mark + 1] < 0:
                spans[mark + 1] = written - layout
            layouts[written] = mark
            in_message = mark == _DOUBT_PREFIX and start > line
            if not (in_message or _contains(stops, hash_span(layouts, layout, written + 1, EXACT))):
                continue
        no_fields = position == before and spans[_DOUBT_FIELDS] == position - line
        bare = mark == _DOUBT_FIELDS if paused else no_fields
        while not wrapped and position < end and (data[position] == 32 or data[position] == 9):
            position += 1
        if bare:
            spans[_ENCLOSED] = position - line
        wrappings += 1
        if not (wrapped or bare) or wrappings == _MAX_WRAPPINGS:
            break
        start, resume, tagged = position, BEGIN, spans[TAG] >= 0
        stamped = spans[_HOUR] >= 0 or spans[_EPOCH] >= 0
    if spans[MESSAGE] < 0:
        spans[MESSAGE] = position - line
    for offset in range(spans[TAG], spans[TAG + 1]):
        if 48 <= data[line + offset] <= 57:
            spans[_TAG_DIGIT] = offset
    return written, max(reach, position)


@inlined
def _spell(before: int, labels: Bytes, mark: int, layouts: Bytes, written: int) -> int:
    """Append a mark's label, after the byte before it in the line if that is a separator."""
    if _SEPARATORS[before]:
        layouts[written] = before
        written += 1
    index = 0
    while labels[mark, index]:
        layouts[written + index] = labels[mark, index]
        index += 1
    return written + index


@inlined
def _contains(hashes: Hashes, wanted: np.uint64) -> bool:
    found = False
    for index in range(len(hashes)):
        found |= hashes[index] == wanted
    return found
