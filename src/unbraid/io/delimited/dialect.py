"""Find the separator and the header of a table as people save it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from statistics import median_low, mode

import numpy as np

from unbraid.io.columns import is_usual_name
from unbraid.io.delimited.cells import Cells

_SEPARATORS = ",;\t|"
_EXCEL_HINT = re.compile(rb'"?sep=([,;\t|])"?\r?\n')
_SAMPLE_BYTES, _SAMPLE_ROWS = 256 << 10, 200
_MOST_TITLE_ROWS = 30
_QUOTED = re.compile(rb'(?:"[^"]*")+ *')
# Windows' Event Viewer ends its header so, and gives no name to the last column.
_EVENT_VIEWER = ["Event ID", "Task Category"]

FENCE = "```"

Row = list[str]


@dataclass(frozen=True, slots=True)
class Dialect:
    """How one file lays out its table.

    Attributes:
        padded: Whether a space follows each separator, so that spaces around cells are layout.
        quotes: Whether a cell may be in quotes.
        names: The header's cells, stripped, up to the last column in use.
        title_rows: How many rows precede the header.
        body: Where the row after the header starts.
        quotes_all: Whether every cell is in quotes, so that `""` is how a missing one is written.
        is_fenced: Whether it stands in a code fence, as when copied from Markdown.
        regularity: The share of the first rows that have as many cells as most do.
    """

    separator: str
    padded: bool
    quotes: bool
    names: Row
    title_rows: int
    body: int
    regularity: float
    quotes_all: bool = False
    is_fenced: bool = False

    @classmethod
    def of(cls, head: bytes, usual_separator: str) -> Dialect:
        head = head[: head.find(b"\n", _SAMPLE_BYTES) + 1] or head
        hint = _EXCEL_HINT.match(head)
        if hint:
            return cls._with(head, hint[1].decode(), skip=1)
        usual = cls._with(head, usual_separator)
        others = [cls._with(head, other) for other in _SEPARATORS if other.encode() in head]
        rivals = [other for other in others if other.regularity > 0.5 and len(other.names) > 1]
        return max([usual, *rivals], key=cls._merit)

    @property
    def usual_names(self) -> int:
        return _usual_names(self.names)

    def _merit(self) -> tuple[int, bool, int, float]:
        return self.usual_names, len(self.names) > 1, -self.title_rows, self.regularity

    @classmethod
    def _with(cls, head: bytes, separator: str, skip: int = 0) -> Dialect:
        data = np.frombuffer(bytearray(head), np.uint8)
        quotes = separator != "\t" or not _is_bare_tsv(head)
        cells = Cells.of(data, separator, quotes=quotes)
        count = min(len(cells), _SAMPLE_ROWS)
        rows = {at: cells.row(at) for at in range(skip, count) if cells.extents[at]}
        if not rows:
            return cls(separator, False, quotes, [], 0, 0, 0.0)
        header = _header_row(rows)
        names = rows[header]
        padded = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
        if padded:
            cells = Cells.of(data, separator, padded=True, quotes=quotes)
            if len(cells) <= header:  # A quote is left open.
                return cls(separator, padded, quotes, [], 0, 0, 0.0)
            names = cells.row(header)
        names = [name.strip() for name in names[: cells.extents[header:].max()]]
        if names[-len(_EVENT_VIEWER) :] == _EVENT_VIEWER:
            names.append("Message")
        widths = [len(row) for at, row in rows.items() if at >= header]
        regularity = widths.count(mode(widths)) / len(widths)
        body = int(cells.starts[header + 1])
        quotes_all = bool(len(names) > 1 and _are_all_quoted(cells, header))
        is_fenced = head.startswith(FENCE.encode())
        return cls(
            separator, padded, quotes, names, header, body, regularity, quotes_all, is_fenced
        )


def _are_all_quoted(cells: Cells, header: int) -> np.bool_:
    """Blank lines aside."""
    has_data = np.repeat(cells.extents[header:] > 0, np.diff(cells.firsts[header:]))
    return cells.quoted[cells.firsts[header] : cells.firsts[-1]][has_data].all()


def _is_bare_tsv(head: bytes) -> bool:
    """Whether each line is a row, and has quotes that a writer who quotes would have escaped."""
    lines = head.splitlines()[:-1]
    if not lines or b'"' in lines[0] or len({line.count(b"\t") for line in lines}) > 1:
        return False
    # The lines of a stack trace in quotes may have as many tabs as a row.
    if b"\t" not in lines[0] or any(line.startswith(b"\t") for line in lines):
        return False
    cells = (cell for line in lines if b'"' in line for cell in line.split(b"\t"))
    return any(b'"' in cell and not _QUOTED.fullmatch(cell) for cell in cells)


def _header_row(rows: dict[int, Row]) -> int:
    """The first row about as full as the table's, unless the names in another say otherwise."""
    top = list(rows)[:_MOST_TITLE_ROWS]
    fullness = {at: sum(bool(cell.strip()) for cell in row) for at, row in rows.items()}
    typical = median_low(list(fullness.values())[len(rows) // 2 :])
    header = next((at for at in top if 2 * fullness[at] > typical), top[0])
    for at in top:
        if _usual_names(rows[at]) > _usual_names(rows[header]):
            alone = at == top[0] and len(rows[at]) == 1
            below_details = at > header and at - 1 not in rows and fullness[at] >= typical
            below_groups = at > header and fullness[header] < typical <= fullness[at]
            if alone or below_details or below_groups:
                header = at
    return header


def _usual_names(row: Row) -> int:
    return sum(map(is_usual_name, row))
