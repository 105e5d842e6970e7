"""Tables with typed columns: a Parquet file, or a frame that is already in memory."""

from __future__ import annotations

import sys
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from unbraid.core.errors import InputError
from unbraid.core.progress import Progress, silent
from unbraid.io.columns import distinct_names
from unbraid.io.input_file import InputFile
from unbraid.io.table import Block, Copier, Table
from unbraid.io.writers import table_writer

BLOCK_ROWS = 1 << 15


@dataclass(frozen=True)
class FrameBlock(Block):
    name: str
    first_row: int
    rows: pl.DataFrame

    def __len__(self) -> int:
        return len(self.rows)

    def frame(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return pl.DataFrame([self.rows[name] for name in columns]) if columns else self.rows

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.first_row + row + 1}"


class _TypedTable(Table):
    _length: int

    @abstractmethod
    def _frames(self) -> Iterator[pl.DataFrame]: ...

    def blocks(self, progress: Progress = silent, stage: str = "Reading") -> Iterator[Block]:
        done = 0
        for frame in self._frames():
            for rows in frame.iter_slices(BLOCK_ROWS):
                yield FrameBlock(self.name, done, rows)
                done += len(rows)
                progress(stage, done, self._length)

    @contextmanager
    def copier(self, path: Path) -> Iterator[Copier]:
        with table_writer(path, "parquet") as writer:
            writer.write(self.empty())
            yield lambda block, chosen: writer.write(block.frame().filter(chosen))


class Frame(_TypedTable):
    """A Polars or pandas frame."""

    format = "frame"

    def __init__(self, frame: Any) -> None:
        self._frame = _as_polars(frame)
        self.name, self.columns, self.details = "the frame", self._frame.columns, {}
        self._length = len(self._frame)

    def _frames(self) -> Iterator[pl.DataFrame]:
        yield self._frame

    def empty(self) -> pl.DataFrame:
        return self._frame.clear()


class Parquet(_TypedTable):
    format = "parquet"

    def __init__(self, file: InputFile) -> None:
        self.file, self.name = file, file.name
        if not file.head.startswith(b"PAR1"):  # Before it is unpacked, whatever its size.
            raise self._damage()
        self._bytes = file.seekable()
        with self._naming_damage():
            self._scan = pl.scan_parquet(self._bytes)
            self.columns = self._scan.collect_schema().names()
            self._length = self._scan.select(pl.len()).collect().item()
        self.details = {"rows": self._length}

    def _frames(self) -> Iterator[pl.DataFrame]:
        with self._naming_damage():
            yield from self._scan.collect_batches(chunk_size=BLOCK_ROWS, lazy=True)

    def first_block(self) -> Block | None:
        with self._naming_damage():
            return FrameBlock(self.name, 0, self._scan.head(BLOCK_ROWS).collect()) or None

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self._scan.collect_schema())

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            raise self._damage() from None

    def _damage(self) -> InputError:
        return InputError(
            f"{self.name} is not Parquet, or is damaged; copy it again or pass --format."
        )


def is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or bool(
        pandas and isinstance(value, pandas.DataFrame)
    )


def _as_polars(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    names = distinct_names(map(str, frame.columns))
    return pl.DataFrame(
        _from_pandas(frame.iloc[:, at]).alias(name) for at, name in enumerate(names)
    )


def _from_pandas(column: Any) -> pl.Series:
    """Polars' own conversion needs pyarrow for all but plain numbers."""
    if zone := getattr(column.dtype, "tz", None):
        instants = pl.Series(column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
        return instants.dt.convert_time_zone(getattr(zone, "key", "UTC"))
    values = column.to_numpy()
    if values.dtype.kind == "M":
        return pl.Series(values.astype("datetime64[us]"))
    if values.dtype == column.dtype and values.dtype.kind in "biuf":
        return pl.Series(values, nan_to_null=True)
    return pl.Series(column.to_numpy(object, na_value=None).tolist(), strict=False)
