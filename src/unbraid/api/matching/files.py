"""The file side of `index`, `search` and `join`: reading items, and writing matches beside them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from unbraid.api.load import is_model
from unbraid.core.errors import InputError, UsageError
from unbraid.io.columns import pick_column, require_column
from unbraid.io.dna.reads import read_blocks, reads_format
from unbraid.io.formats import apparent_format, stated_format, table_of
from unbraid.io.input_file import InputFile
from unbraid.io.json.reader import JsonLines
from unbraid.io.output_file import STANDARD, check_outputs
from unbraid.io.writers import output_format, table_writer
from unbraid.similarity.alignment import show_edits

PREVIEW_ROWS = 15

# Matches are written in slices of about this size, however long their texts are.
_SLICE_BYTES = 16 << 20


@dataclass(frozen=True)
class Side:
    """One input of a match.

    Attributes:
        records: The columns that are carried into the result.
        text_column: The one that is compared; None for an index that does not know.
        id_column: The one that stands in for positions, if any.
        choice: A note on which column was chosen, if there was a choice.
    """

    records: pl.DataFrame
    text_column: str | None
    id_column: str | None = None
    choice: str | None = None

    @classmethod
    def read(
        cls, path: Path, text: str | None = None, id: str | None = None, **options: Any
    ) -> Side:
        """All of `blocks` in one."""
        sides = list(cls.blocks(path, text, id, **options))
        return replace(sides[0], records=pl.concat([side.records for side in sides], rechunk=True))

    @classmethod
    def blocks(
        cls,
        path: Path,
        text: str | None = None,
        id: str | None = None,
        *,
        is_alone: bool = True,
        format: str | None = None,
        encoding: str | None = None,
    ) -> Iterator[Side]:
        """One or more. Beside another input, lines or reads leave `text` to the table."""
        if is_model(path):
            raise InputError(f"{path} is a saved model or index; name a file of items here.")
        file = InputFile(path, encoding)
        if reads := reads_format(file, format):
            table, frames = None, read_blocks(file, reads)
            first = next(frames)
        else:
            format = stated_format(file, format) or apparent_format(file, text) or "lines"
            table = table_of(file, format)
            frames = (block.frame() for block in table.blocks())
            first = next(frames, table.empty())
        if not first.columns:
            yield cls(pl.DataFrame(schema={"text": pl.String}), "text")
            return
        has_names = table is not None and table.format not in ("lines", "log")
        name = require_column(first.columns, "text", text if has_names or is_alone else None)
        was_chosen = has_names and text is None and first.width > 1
        choice = f"Comparing the column {name!r} of {file.name}." if was_chosen else None
        holds_arrays = isinstance(table, JsonLines) and table.holds_arrays(name)
        for records in chain([first], frames):
            if holds_arrays:
                records = records.with_columns(_with_arrays_parsed(file.name, records[name]))
            yield cls(records, name, pick_column(first.columns, "id", id), choice)

    @cached_property
    def row_bytes(self) -> int:
        return int(self.records.estimated_size()) // max(len(self.records), 1)

    def as_bytes(self) -> pl.Series:
        return self.items.cast(pl.Binary) if self.items.dtype == pl.String else self.items

    @cached_property
    def items(self) -> pl.Series:
        """The compared column. Numbers and dates are compared as they are written."""
        column = self.records.get_column(self.text_column or "")
        if isinstance(column.dtype, pl.Struct):
            raise InputError(f"The column {column.name!r} holds objects; pick another with --text.")
        is_sequence = isinstance(column.dtype, pl.List | pl.Array | pl.Binary)
        return column if is_sequence else column.cast(pl.String)


def _with_arrays_parsed(file: str, column: pl.Series) -> pl.Series:
    """The reader gives a JSON array as its text, but here it is a sequence of tokens."""
    try:
        return column.str.json_decode(pl.List(pl.String))
    except pl.exceptions.PolarsError:
        raise InputError(
            f"{column.name!r} in {file} mixes arrays with other values; keep to one kind."
        ) from None


def check_files(output: Path | None, inputs: list[Path | None]) -> None:
    """Refuse before any work what would fail after it."""
    if inputs.count(STANDARD) > 1:
        raise UsageError("Only one input can be standard input; name a file for the other.")
    check_outputs([output], inputs)
    if output:
        output_format(output)


@dataclass
class MatchWriter:
    """Sends tables of matches on to a file, with both sides' columns, and sums them up.

    Attributes:
        sides: Each input under the name of the column that holds its positions.
        comparison: If set, a column `edits` is added, from `show_edits` with these options.
        pairs_only: Leave out the inputs' own columns.
        matched: How many items of the first side were in a pair.
    """

    sides: dict[str, Side]
    comparison: dict[str, bool] | None = None
    pairs_only: bool = False
    by_distance: Counter[int] = field(default_factory=Counter)
    matched: int = 0
    preview: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.comparison is not None and not all(map(_has_texts, self.sides.values())):
            raise UsageError("This index was saved without its texts, so --edits cannot be shown.")

    def write(self, tables: Iterable[pl.DataFrame], output: Path | None) -> None:
        with table_writer(output) if output else nullcontext() as writer:
            for table in tables:
                self.by_distance.update(dict(table["distance"].value_counts().iter_rows()))
                self.matched += table.to_series().n_unique()
                if not output and len(self.preview) < PREVIEW_ROWS:
                    self.preview += self._previewed(table.head(PREVIEW_ROWS - len(self.preview)))
                if writer:
                    for rows in self._slices(table):
                        writer.write(self._widened(rows))

    def summary(self) -> dict[str, Any]:
        distances = {str(distance): count for distance, count in sorted(self.by_distance.items())}
        return {"pairs": self.by_distance.total(), "by_distance": distances}

    def _slices(self, table: pl.DataFrame) -> Iterator[pl.DataFrame]:
        row_bytes = 64 + sum(side.row_bytes for side in self.sides.values())
        return table.iter_slices(_SLICE_BYTES // row_bytes + 1) if len(table) else iter([table])

    def _widened(self, table: pl.DataFrame) -> pl.DataFrame:
        columns = {column.name: column for column in table}
        if self.comparison is not None:
            columns["edits"] = self._edits(table)
        for role, side in self.sides.items():
            for column in side.records:
                if column.name == side.id_column:
                    columns[role] = column.gather(table[role])
                is_named = column.name == side.id_column != side.text_column
                if not (self.pairs_only or is_named):
                    columns[f"{role}_{column.name}"] = column.gather(table[role])
        return pl.DataFrame(columns)

    def _texts(self, table: pl.DataFrame) -> list[list[Any]]:
        return [
            side.items.gather(table[role]).to_list() if _has_texts(side) else [""] * len(table)
            for role, side in self.sides.items()
        ]

    def _edits(self, table: pl.DataFrame) -> pl.Series:
        pairs = zip(*self._texts(table), strict=True)
        return pl.Series(
            [show_edits(*pair, **self.comparison or {}) for pair in pairs], dtype=pl.String
        )

    def _previewed(self, table: pl.DataFrame) -> list[dict[str, Any]]:
        shown = self._widened(table).select(
            *table.columns, *["edits"] * (self.comparison is not None)
        )
        rows = shown.to_dicts()
        for role, texts in zip(self.sides, self._texts(table), strict=True):
            for row, text in zip(rows, texts, strict=True):
                row[f"{role} text"] = " ".join(map(str, text)) if isinstance(text, list) else text
        return rows


def _has_texts(side: Side) -> bool:
    return side.text_column in side.records.columns
