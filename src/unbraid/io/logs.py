"""Raw logs: records of one line or several, each with the time in its header."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.core.arrays import Ints
from unbraid.core.progress import Progress, silent
from unbraid.io.input_file import InputFile
from unbraid.io.spans import as_column
from unbraid.io.table import threads_for
from unbraid.io.tape import Tape
from unbraid.io.text_table import TextBlock, TextTable
from unbraid.templates import Dialect, Records, read_log

# A log in a result table. Its templates are known only once it has been read.
LOG_COLUMNS = ("line", "time", "template", "text")

_SCHEMA = pl.Schema({"line": pl.Int64(), "time": pl.Datetime("us", "UTC"), "text": pl.String()})


@dataclass(frozen=True)
class LogBlock(TextBlock):
    """`parsed` is None when the block was cut from memory of an earlier pass."""

    times: Ints | None
    parsed: Records | None = None

    def frame(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return pl.DataFrame([self.column(name) for name in columns or _SCHEMA])

    def column(self, name: str) -> pl.Series:
        if name == "text":
            return as_column(self.records(), name).str.strip_chars("\ufeff\r\n")
        values = self.lines if name == "line" else self.times
        column = pl.Series(name, values, pl.Int64).cast(_SCHEMA[name])
        return column.clear(len(self)) if values is None else column


class Log(TextTable):
    """The columns are `line`, `time` and `text`, which is the whole record."""

    format = "log"

    def __init__(self, file: InputFile, workers: int | None, dialect: Dialect | None) -> None:
        super().__init__(file)
        self.columns = _SCHEMA.names()
        if file.encoding.name == "utf-8":
            self.preamble = b""  # Each byte is copied once; other encodings need their mark.
        study = dialect.dated if dialect else Dialect.of_log
        self.dialect = study(self.head(), file.modified, file.glimpses())
        self._workers = threads_for(self, workers)
        self._outline: _Outline | None = None
        self._wants_outline = False

    def expect_second_pass(self, *, all_columns: bool) -> None:
        self._wants_outline = True

    def blocks(self, progress: Progress = silent, stage: str = "Reading") -> Iterator[LogBlock]:
        for block in self._recut(self._outline) if self._outline else self._parse():
            yield block
            progress(stage, self.file.position, self.file.size)

    def empty(self) -> pl.DataFrame:
        return _SCHEMA.to_frame()

    def _parse(self) -> Iterator[LogBlock]:
        outline = _Outline() if self._wants_outline else None
        for records in read_log(self.body(), self.dialect, self._workers):
            data, starts = records.texts.data, records.texts.starts
            if len(records) == 1 and not data.tobytes().removeprefix(BOM_UTF8).strip():
                continue
            block = LogBlock(self.name, data, starts, records.lines, records.times, records)
            if outline:
                outline.add(block)
            yield block
        self._outline = outline

    def _recut(self, outline: _Outline) -> Iterator[LogBlock]:
        chunks, pending = self.body(), bytearray()
        for size, rows in outline.blocks:
            while len(pending) < size:
                pending += next(chunks)
            data, pending = np.frombuffer(pending, np.uint8, size), pending[size:]
            times = outline.times[rows] if len(outline.times) else None
            starts = outline.starts[rows].astype(np.int64)
            yield LogBlock(self.name, data, starts, outline.lines[rows], times)


class _Outline:
    """Where the first pass found records, so that the second parses nothing."""

    def __init__(self) -> None:
        self.blocks: list[tuple[int, slice]] = []
        self.starts, self.lines, self.times = Tape(np.uint32), Tape(np.int64), Tape(np.int64)

    def add(self, block: LogBlock) -> None:
        first = len(self.starts)
        self.blocks.append((len(block.data), slice(first, first + len(block))))
        self.starts.append(block.starts)
        self.lines.append(block.lines)
        if block.times is not None:
            self.times.append(block.times)
