"""CSV and TSV. Every cell is text, so that `007`, `7` and `NA` stay three values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.core.arrays import Bools, Bytes, Ints
from unbraid.core.errors import InputError, LimitError
from unbraid.core.texts import Texts
from unbraid.io.columns import MAX_COLUMNS, distinct_names
from unbraid.io.delimited.cells import Cells
from unbraid.io.delimited.dialect import FENCE, Dialect
from unbraid.io.delimited.formulas import unguarded
from unbraid.io.input_file import InputFile
from unbraid.io.spans import as_column
from unbraid.io.text_table import CutTable, TextBlock, wrong_encoding


@dataclass(frozen=True)
class DelimitedBlock(TextBlock):
    columns: list[str]
    cells: Cells
    rows: Ints
    quotes_all: bool

    def frame(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return pl.DataFrame([self.column(name) for name in columns or self.columns])

    def column(self, name: str) -> pl.Series:
        values, missing = self._values(name)
        column = unguarded(as_column(values))  # Named last: Polars takes `^a$` for a pattern.
        if missing.any():
            column.scatter(np.flatnonzero(missing), None)
        return column.alias(name)

    def texts(self, name: str) -> Texts:
        values = self._values(name)[0]
        guards = values.data[values.starts[values.ends > values.starts]] == ord("'")
        return super().texts(name) if guards.any() else values

    def _values(self, name: str) -> tuple[Texts, Bools]:
        """A column's cells, and which are missing: absent, or empty with no quotes to say so."""
        cells = self.cells.firsts[self.rows] + self.columns.index(name)
        absent = cells >= self.cells.firsts[self.rows + 1]
        cells[absent] = 0
        values = self.cells.values.take(cells)
        values.ends[absent] = values.starts[absent]
        is_bare = self.quotes_all | ~self.cells.quoted[cells]
        return values, absent | ((values.starts == values.ends) & is_bare)


class Delimited(CutTable):
    def __init__(self, file: InputFile, format: str) -> None:
        super().__init__(file)
        self.format = format
        head = self.head()
        self.dialect = dialect = Dialect.of(head, "\t" if format == "tsv" else ",")
        self.preamble += head[: dialect.body]
        if head.strip(b" \r\n\t,;") and not dialect.names:
            raise InputError(f"{self.name} has no header row; check for an open quote.")
        if len(dialect.names) > MAX_COLUMNS:
            raise LimitError(f"{self.name} has over {MAX_COLUMNS:,} columns; check its line ends.")
        if any("\ufffd" in name or "\0" in name for name in dialect.names):
            raise wrong_encoding(f"{self.name}, line {dialect.title_rows + 1}")
        self.columns = distinct_names(unguarded(pl.Series(dialect.names, dtype=pl.String)))
        self.details |= {"separator": dialect.separator, "header_line": dialect.title_rows + 1}

    def cut(self, data: Bytes, first_line: int, *, last: bool) -> tuple[DelimitedBlock, int]:
        dialect = self.dialect
        cells = Cells.of(data, dialect.separator, padded=dialect.padded, quotes=dialect.quotes)
        end = len(cells)
        # With one column, an empty line is how a missing value is written.
        rows = np.arange(end) if len(self.columns) == 1 else self._rows_with_data(cells)
        if dialect.is_fenced and len(rows) and cells.row(rows[-1]) == [FENCE]:
            rows = rows[:-1]
        if not last and len(rows):
            rows, end = rows[:-1], rows[-1]
        starts, lines = cells.starts[rows], cells.lines[rows] + first_line
        data = data[: cells.starts[end]]
        block = DelimitedBlock(
            self.name, data, starts, lines, self.columns, cells, rows, dialect.quotes_all
        )
        if block:
            block.require_utf8()
            self._require_width(block, cells.extents[rows])
        return block, first_line + int(cells.lines[end])

    def _rows_with_data(self, cells: Cells) -> Ints:
        """Not the blank ones, nor the headers of files that were joined end to end."""
        rows, names = np.flatnonzero(cells.extents), self.dialect.names
        if not names:
            return rows
        alike = rows[cells.extents[rows] == len(names)]
        # The first cell may start with a byte-order mark.
        for column, name in enumerate(names[1:], 1):
            values, spelling = cells.values.take(cells.firsts[alike] + column), name.encode()
            fits = values.ends - values.starts == len(spelling)
            alike, starts = alike[fits], values.starts[fits]
            letters = values.data[starts[:, None] + np.arange(len(spelling))]
            alike = alike[(letters == np.frombuffer(spelling, np.uint8)).all(axis=1)]
            if not len(alike):
                return rows
        firsts = as_column(cells.values.take(cells.firsts[alike]))
        headers = alike[(firsts.str.strip_chars('\ufeff"') == names[0]).to_numpy()]
        return np.setdiff1d(rows, headers, assume_unique=True)

    def _require_width(self, block: TextBlock, extents: Ints) -> None:
        row = int(np.argmax(extents > len(self.columns)))
        if extents[row] > len(self.columns):
            raise InputError(
                f"{block.place(row)} has {extents[row]} cells under a header of"
                f" {len(self.columns)}; put quotes around text that holds"
                f" {self.dialect.separator!r}."
            )
