"""Cut delimited text into rows and cells, by RFC 4180 and as leniently as spreadsheets do.

A table library would give the values, but not where each record lies in the file, which is what
lets records be copied unaltered and errors name their line.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bools, Bytes, Ints
from unbraid.core.kernels import kernel, subkernel
from unbraid.core.texts import Texts
from unbraid.io.columns import MAX_COLUMNS

_NEWLINE, _RETURN, _QUOTE, _SPACE = b'\n\r" '


@dataclass(frozen=True, slots=True)
class Cells:
    """Every cell of some rows, without its quotes.

    Attributes:
        values: The cells, row after row.
        quoted: Whether each was in quotes.
        firsts: Each row's first cell, then the number of cells.
        starts: Where each row starts in the data, then where the last ends. That is short of
            the data's end if a quote is still open there.
        lines: How many lines precede each row, then how many there are.
        extents: How many cells each row has, up to its last that is not blank.
    """

    values: Texts
    quoted: Bools
    firsts: Ints
    starts: Ints
    lines: Ints
    extents: Ints

    @classmethod
    def of(cls, data: Bytes, separator: str, *, padded: bool = False, quotes: bool = True) -> Cells:
        """With `padded`, spaces around a separator belong to it. Without `quotes`, `"` is text."""
        most_rows = np.count_nonzero(data <= _RETURN) + 2
        most_cells = np.count_nonzero(data == ord(separator)) + most_rows
        text, quoted = np.empty_like(data), np.empty(most_cells, np.bool_)
        bounds = np.zeros(most_cells + 1, np.int64)
        rows = np.zeros((4, most_rows), np.int64)
        count = _scan(data, ord(separator), padded, quotes, text, bounds, quoted, rows)
        firsts, starts, lines, extents = rows[:, : count + 1]
        values = Texts(text[: bounds[firsts[-1]]], bounds[:-1], bounds[1:])
        return cls(values, quoted, firsts, starts, lines, extents[1:])

    def __len__(self) -> int:
        return len(self.extents)

    def row(self, index: int) -> list[str]:
        """Its cells, up to the first that is past the limit."""
        cells = range(*self.firsts[index : index + 2])
        return [self.values[cell] for cell in cells[: MAX_COLUMNS + 1]]


@kernel
def _scan(
    data: Bytes,
    separator: int,
    padded: bool,
    quotes: bool,
    text: Bytes,
    bounds: Ints,
    quoted: Bools,
    rows: Ints,
) -> int:
    """Fill the arrays of `Cells`, and return the number of rows."""
    at = filled = cell = row = line = extent = 0
    while at < len(data) or cell > rows[0, row]:
        while padded and at < len(data) and data[at] == _SPACE:
            at += 1
        quoted[cell] = False
        if quotes and at < len(data) and data[at] == _QUOTE:
            after, size, breaks = _unquote(data, at + 1, text, filled)
            if after < 0:
                break
            # Text after the closing quote shows that the quotes were part of the value.
            if after == len(data) or _ends_cell(data[after], separator):
                at, filled, line, quoted[cell] = after, filled + size, line + breaks, True
        highest = _QUOTE if filled > bounds[cell] else 0
        while at < len(data) and not _ends_cell(data[np.uint64(at)], separator):
            byte = data[np.uint64(at)]
            text[np.uint64(filled)] = byte
            highest |= byte
            at, filled = at + 1, filled + 1
        if padded and not quoted[cell]:
            while filled > bounds[cell] and text[filled - 1] == _SPACE:
                filled -= 1
        cell += 1
        bounds[cell] = filled
        if highest & ~_SPACE:
            extent = cell - rows[0, row]
        at += 1
        if at > len(data) or data[at - 1] != separator:
            if at < len(data) and data[at - 1] == _RETURN and data[at] == _NEWLINE:
                at += 1
            row, line = row + 1, line + 1
            rows[0, row], rows[1, row] = cell, min(at, len(data))
            rows[2, row], rows[3, row] = line, extent
            extent = 0
    return row


@subkernel
def _ends_cell(byte: int, separator: int) -> bool:
    return (byte == separator) | (byte == _NEWLINE) | (byte == _RETURN)


@subkernel
def _unquote(data: Bytes, at: int, text: Bytes, filled: int) -> tuple[int, int, int]:
    """Copy a quoted value. Return where what follows it starts (or -1), its size and its breaks."""
    size = breaks = 0
    while at < len(data):
        byte = data[np.uint64(at)]
        at += 1
        if byte == _QUOTE:
            if at == len(data) or data[at] != _QUOTE:
                while at < len(data) and data[at] == _SPACE:
                    at += 1
                return at, size, breaks
            at += 1
        text[np.uint64(filled + size)] = byte
        size += 1
        breaks += byte == _NEWLINE
    return -1, 0, 0
