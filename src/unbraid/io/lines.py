"""Plain text, one item to a line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.core.arrays import Bools, Bytes, Ints
from unbraid.core.texts import Texts
from unbraid.io.extensions import is_log_name
from unbraid.io.input_file import InputFile
from unbraid.io.spans import as_column, is_blank
from unbraid.io.text_table import CutTable, TextBlock
from unbraid.templates.line_ends import split_lines


@dataclass(frozen=True)
class LineBlock(TextBlock):
    """Records that are one text each. `ends` is where each stops, short of its line end."""

    ends: Ints
    text_column: str

    @property
    def contents(self) -> Texts:
        return Texts(self.data, self.starts, self.ends)

    def frame(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return pl.DataFrame([self.column(name) for name in columns or ("line", self.text_column)])

    def column(self, name: str) -> pl.Series:
        return pl.Series(name, self.lines) if name == "line" else as_column(self.contents, name)

    def texts(self, name: str) -> Texts:
        return super().texts(name) if name == "line" else self.contents


def group_lines(
    table: CutTable, lines: Texts, opens: Bools, first_line: int, last: bool, column: str = "text"
) -> tuple[LineBlock, int]:
    """`CutTable.cut` for records that are the lines marked in `opens`."""
    rows = np.flatnonzero(opens)
    data, count = lines.data, len(lines)
    if not last and len(rows):
        rows, count = rows[:-1], int(rows[-1])
        data = data[: lines.starts[count]]
    starts, ends = lines.starts[rows], lines.ends[rows]
    block = LineBlock(table.name, data, starts, rows + first_line, ends, column)
    if block and not (table.file.path and table.format == "lines" and is_log_name(table.file.path)):
        block.require_utf8()  # A stray byte must not stop a log.
    return block, first_line + count


class Lines(CutTable):
    """The columns are `line` and `column`.

    A blank line is an empty text, unless `skip_blank` is set or only blank lines follow.
    """

    format = "lines"

    def __init__(self, file: InputFile, column: str = "text", *, skip_blank: bool = False) -> None:
        super().__init__(file)
        self.columns = ["line", column]
        self._skip_blank = skip_blank

    def cut(self, data: Bytes, first_line: int, *, last: bool) -> tuple[LineBlock, int]:
        lines = split_lines(data)[0]
        opens = ~is_blank(lines)
        if not self._skip_blank:
            opens = np.logical_or.accumulate(opens[::-1])[::-1]
        return group_lines(self, lines, opens, first_line, last, self.columns[1])

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema={"line": pl.Int64, self.columns[1]: pl.String})
