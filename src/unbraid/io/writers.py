"""Write a result table a block at a time, as CSV, TSV, JSON Lines or Parquet."""

from __future__ import annotations

import io
import queue
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars.io.plugins import register_io_source

from unbraid.core.errors import UsageError
from unbraid.core.texts import Texts
from unbraid.io.columns import free_name
from unbraid.io.delimited.formulas import guarded
from unbraid.io.delimited.log_rows import log_rows
from unbraid.io.extensions import table_format
from unbraid.io.json.reader import JsonBlock
from unbraid.io.logs import LOG_COLUMNS, LogBlock
from unbraid.io.output_file import STANDARD, writing
from unbraid.io.table import Block
from unbraid.templates.line_ends import split_lines

_ROW_GROUP_ROWS = 1 << 16


@dataclass(frozen=True, slots=True)
class Rendered:
    """Rows that are ready for their file: as `text`, or for Parquet still as a `frame`."""

    frame: pl.DataFrame
    text: bytes | memoryview = b""


class TableWriter(ABC):
    """Takes frames with the same columns. Give it one at least, if only an empty one.

    To share the work, `render` on any thread and `append` the results in order.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def write(self, frame: pl.DataFrame) -> None:
        self.append(self.render(frame))

    def write_beside(self, block: Block, added: pl.DataFrame) -> None:
        """Write the input's own columns, then ours."""
        self.append(self.render_beside(block, added))

    @abstractmethod
    def render(self, frame: pl.DataFrame) -> Rendered: ...

    def render_beside(self, block: Block, added: pl.DataFrame) -> Rendered:
        return self.render(beside(block.frame(), added))

    def render_log(
        self, block: Block, templates: pl.Series, codes: NDArray[np.integer], added: pl.DataFrame
    ) -> Rendered:
        """A raw log's columns, with `templates[codes]` among them, then ours."""
        return self.render(beside(with_templates(block.frame(), templates, codes), added))

    def append(self, rows: Rendered) -> None:
        # Writing the bytes ourselves keeps a closed pipe or a full disk an ordinary OSError.
        self._stream.write(rows.text)
        self._stream.flush()

    def close(self) -> None:  # noqa: B027
        """Finish the file."""


def beside(theirs: pl.DataFrame, ours: pl.DataFrame) -> pl.DataFrame:
    """Both frames' columns. Where names clash, ours gets the prefix `unbraid_`."""
    renamed = [column.alias(free_name(column.name, theirs.columns)) for column in ours]
    return pl.DataFrame([*theirs, *renamed])


def with_templates(
    log: pl.DataFrame, templates: pl.Series, codes: NDArray[np.integer]
) -> pl.DataFrame:
    """A raw log's frame with each record's template before its text."""
    return log.with_columns(template=templates.gather(codes)).select(LOG_COLUMNS)


def output_format(path: Path) -> str:
    """The format of the table that `-o PATH` asks for. Call it before the work, to fail early."""
    is_stream = path == STANDARD or (path.exists() and not path.is_file())
    format = table_format(path) or ("csv" if is_stream else None)
    if format is None:
        raise UsageError(f"Cannot tell the format of {path}; end it in .csv, .jsonl or .parquet.")
    if format == "xes":
        raise UsageError(f"Only cases writes XES; end {path} in .csv, .jsonl or .parquet.")
    return format


@contextmanager
def table_writer(path: Path, format: str | None = None) -> Iterator[TableWriter]:
    """A table at `path`, which appears only if the `with` block ends without an error."""
    kinds = {"csv": _CsvWriter, "tsv": _TsvWriter, "jsonl": _JsonWriter, "parquet": _ParquetWriter}
    kind = kinds[format or output_format(path)]
    with writing(path) as stream:
        writer: TableWriter = kind(stream)  # type: ignore[abstract]
        try:
            yield writer
        finally:
            writer.close()


def write_table(frame: pl.DataFrame, path: Path) -> None:
    with table_writer(path) as writer:
        writer.write(frame)


class _CsvWriter(TableWriter):
    _separator = ","
    _started = False
    _template_cells: tuple[pl.Series, Texts] | None = None

    def render(self, frame: pl.DataFrame) -> Rendered:
        cells = pl.DataFrame(_as_cells(column.alias("")).alias(column.name) for column in frame)
        return Rendered(frame.clear(), _csv(cells, separator=self._separator))

    def render_log(
        self, block: Block, templates: pl.Series, codes: NDArray[np.integer], added: pl.DataFrame
    ) -> Rendered:
        # Only numbers are sure to take one line each.
        if isinstance(block, LogBlock) and all(kind.is_numeric() for kind in added.dtypes):
            cells = self._cells_of(templates).take(codes.astype(np.int64))
            if rows := log_rows(block, cells, self._lines(added), self._separator):
                return Rendered(beside(pl.DataFrame(schema=LOG_COLUMNS), added.clear()), rows)
        return super().render_log(block, templates, codes, added)

    def _cells_of(self, templates: pl.Series) -> Texts:
        """Each template, which is one line, is guarded and quoted once."""
        if self._template_cells is None or self._template_cells[0] is not templates:
            self._template_cells = templates, self._lines(guarded(templates).to_frame())
        return self._template_cells[1]

    def _lines(self, frame: pl.DataFrame) -> Texts:
        text = bytearray(_csv(frame, separator=self._separator))
        return split_lines(np.frombuffer(text, np.uint8))[0]

    def append(self, rows: Rendered) -> None:
        if not self._started and rows.frame.width:
            names = guarded(pl.Series(rows.frame.columns, dtype=pl.String))
            self._stream.write(_csv(names.to_frame().transpose(), separator=self._separator))
            self._started = True
        super().append(rows)


def _csv(frame: pl.DataFrame, **options: Any) -> bytes:
    text = io.BytesIO()
    frame.write_csv(text, include_header=False, **options)
    return text.getvalue()


class _TsvWriter(_CsvWriter):
    _separator = "\t"


def _as_cells(column: pl.Series) -> pl.Series:
    is_stamp = column.dtype == pl.Datetime
    column = as_text(column)
    is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum) and not is_stamp
    return guarded(column.cast(pl.String)) if is_text else column


def as_text(column: pl.Series) -> pl.Series:
    """Spell out the values that a format of text has no type for. Others stay as they are."""
    column = _without_binary(column)
    if column.dtype.is_nested():
        members = column.to_frame("").to_struct().struct.json_encode()
        texts = members.str.strip_prefix('{"":').str.strip_suffix("}")
        column = texts.replace("null", None).alias(column.name)
    elif column.dtype == pl.Datetime("us", "UTC"):
        return column.dt.replace_time_zone(None).dt.to_string("%Y-%m-%dT%H:%M:%S%.6fZ")
    elif column.dtype == pl.Duration:
        column = column.dt.to_string("iso")
    return column


def _without_binary(column: pl.Series) -> pl.Series:
    """Bytes in hexadecimal, at any depth."""
    if "Binary" not in str(column.dtype):
        return column
    return column.to_frame("").select(_as_hex(pl.first(), column.dtype).alias(column.name))[:, 0]


def _as_hex(values: pl.Expr, dtype: Any) -> pl.Expr:
    if isinstance(dtype, pl.Array):
        values, dtype = values.arr.to_list(), pl.List(dtype.inner)
    if isinstance(dtype, pl.List):
        return values.list.eval(_as_hex(pl.element(), dtype.inner))
    if isinstance(dtype, pl.Struct):
        fields = [_as_hex(values.struct.field(name), inner).alias(name) for name, inner in dtype]
        return pl.when(values.is_not_null()).then(pl.struct(fields))
    return values.bin.encode("hex") if dtype == pl.Binary else values


class _JsonWriter(TableWriter):
    def render(self, frame: pl.DataFrame) -> Rendered:
        text = io.BytesIO()
        pl.DataFrame(map(_without_binary, frame)).write_ndjson(text)
        return Rendered(frame.clear(), text.getvalue())

    def render_beside(self, block: Block, added: pl.DataFrame) -> Rendered:
        if not isinstance(block, JsonBlock):
            return super().render_beside(block, added)
        # Our fields go into the record's own text, so that nothing of it is spelled anew.
        taken = block.table.outer_keys()
        ours = added.rename(lambda name: free_name(name, taken)).to_struct().struct.json_encode()
        opened = block.objects().str.strip_chars().str.strip_suffix("}").str.strip_chars_end()
        records = (opened + ",").replace("{,", "{") + ours.str.slice(1)
        return Rendered(added.clear(), _csv(records.to_frame(), quote_style="never"))


class _ParquetWriter(TableWriter):
    """Polars streams Parquet only by pulling frames, so it pulls on a thread from a queue."""

    _sink: Future[None] | None = None

    def render(self, frame: pl.DataFrame) -> Rendered:
        return Rendered(frame)

    def append(self, rows: Rendered) -> None:
        if self._sink is None:
            self._frames: queue.Queue[pl.DataFrame | None] = queue.Queue(1)
            thread = ThreadPoolExecutor(1)
            self._sink = thread.submit(self._drain, rows.frame.schema)
            thread.shutdown(wait=False)
        self._offer(self._sink, rows.frame)

    def close(self) -> None:
        if self._sink is not None:
            self._offer(self._sink, None)
            self._sink.result()

    def _offer(self, sink: Future[None], frame: pl.DataFrame | None) -> None:
        while not sink.done():
            with suppress(queue.Full):
                return self._frames.put(frame, timeout=0.1)
        return sink.result()

    def _drain(self, schema: pl.Schema) -> None:
        def pull(*_: object) -> Iterator[pl.DataFrame]:
            while (frame := self._frames.get()) is not None:
                yield frame

        frames, stream = register_io_source(pull, schema=schema), _Watched(self._stream)
        try:
            frames.sink_parquet(stream, compression_level=1, row_group_size=_ROW_GROUP_ROWS)
        except (pl.exceptions.PolarsError, OSError) as error:
            raise stream.failure or error from None


class _Watched(io.BytesIO):
    """Passes bytes on, and keeps the error, such as a full disk, that Polars would reword."""

    failure: OSError | None = None

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def write(self, data: Any) -> int:
        try:
            return self._stream.write(data)
        except OSError as error:
            self.failure = error
            raise
