"""The table that travels with an index, so that a match can be shown as the user wrote it."""

from __future__ import annotations

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from unbraid.core.arrays import Bytes
from unbraid.core.errors import ModelFileError, UsageError
from unbraid.core.model_files import ModelFile
from unbraid.similarity.coding import Column, is_missing


class Records:
    """Rows kept as they came until someone asks for the table, which a search does not.

    Attributes:
        text_column: The column that holds the items themselves, if one does.
        id_column: The one that names them, if one does.
    """

    def __init__(self, id_column: str | None = None) -> None:
        self.id_column = id_column
        self.text_column: str | None = None
        self._parts: list[Callable[[], pl.DataFrame]] = []

    @property
    def fields(self) -> dict[str, str | None]:
        return {"text_column": self.text_column, "id_column": self.id_column}

    def check(self, count: int, records: pl.DataFrame | None) -> None:
        """Refuse records that do not suit so many items."""
        if records is not None and (not isinstance(records, pl.DataFrame) or len(records) != count):
            raise UsageError(f"records must be a Polars frame of {count:,} rows, one per item.")
        has_id = records is not None and self.id_column in records.columns
        if count and self.id_column is not None and not has_id:
            raise UsageError(
                f"This index names its items by {self.id_column!r}; give records with it."
            )

    def add(self, items: Column, records: pl.DataFrame | None) -> None:
        if not len(items) and records is None:
            return
        if records is None:
            self.text_column = self.text_column or "text"
            own = items.clone() if isinstance(items, pl.Series) else items.copy()
            self._parts.append(partial(_as_table, own, self.text_column))
            return
        if not self._parts and isinstance(items, pl.Series) and items.name in records.columns:
            self.text_column = items.name
        self._parts.append(records.clone().clone)

    def table(self) -> pl.DataFrame:
        frames = [part() for part in self._parts] or [pl.DataFrame(schema={"text": pl.String})]
        table = pl.concat(frames, how="diagonal_relaxed", rechunk=True)
        self._parts = [table.clone] if self._parts else []
        return table

    def to_parquet(self) -> Bytes:
        stream = io.BytesIO()
        self.table().write_parquet(stream, statistics=False)
        return np.frombuffer(stream.getbuffer(), np.uint8)

    @classmethod
    def from_file(cls, file: ModelFile, rows: int) -> Records:
        names = file.fields.get("text_column"), file.fields.get("id_column")
        text_column, id_column = (name if isinstance(name, str) else None for name in names)
        records = cls(id_column)
        records.text_column = text_column
        records._parts.append(partial(_read, file.array("records", np.uint8), rows))
        return records


def _read(parquet: Bytes, rows: int) -> pl.DataFrame:
    try:
        table = pl.read_parquet(parquet.tobytes(), n_rows=rows + 1)
        if len(table) == rows:
            return table
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        pass
    raise ModelFileError("This index has invalid records; save it again.")


def _as_table(items: Column, name: str) -> pl.DataFrame:
    if isinstance(items, pl.Series):
        return items.to_frame(name)
    values: list[Any] = [None if is_missing(item) else item for item in items]
    first = next((value for value in values if value is not None), "")
    if isinstance(first, bytes | bytearray):
        return pl.Series(name, [v and bytes(v) for v in values], pl.Binary).to_frame()
    if not isinstance(first, str):
        tokens = [None if v is None else [_printable(str(token)) for token in v] for v in values]
        return pl.Series(name, tokens, pl.List(pl.String)).to_frame()
    try:
        return pl.Series(name, values, pl.String).to_frame()
    except (UnicodeError, TypeError):
        return pl.Series(name, [v and _printable(v) for v in values], pl.String).to_frame()


def _printable(text: str) -> str:
    """A Python string may hold half of a surrogate pair, which a table cannot."""
    return text.encode(errors="backslashreplace").decode()
