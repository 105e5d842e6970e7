"""JSON Lines: one object to a line, whose keys are the columns."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from unbraid.core.arrays import Bytes, Ints
from unbraid.core.errors import InputError, LimitError
from unbraid.core.progress import Progress, silent
from unbraid.core.texts import Texts
from unbraid.io.columns import MAX_COLUMNS
from unbraid.io.input_file import InputFile
from unbraid.io.json.escapes import unescaped
from unbraid.io.json.keys import Keys, Schema
from unbraid.io.json.members import (
    ARRAY,
    ESCAPED,
    MAX_DEPTH,
    NULL,
    MalformedError,
    Members,
)
from unbraid.io.lines import LineBlock, group_lines
from unbraid.io.spans import as_column, is_blank
from unbraid.io.table import Block
from unbraid.io.text_table import CutTable, TextBlock
from unbraid.templates.line_ends import split_lines


@dataclass(frozen=True)
class JsonBlock(LineBlock):
    """Chosen columns come as text, like a CSV file's. All columns come with their types."""

    table: JsonLines
    # A cached property would make all threads wait for one another, in Python 3.11.
    _scanned: list[tuple[Members, dict[str, list[int]]]] = field(default_factory=list)

    def place(self, row: int) -> str:
        return self.table.place(self.lines[row])

    def frame(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        if columns:
            return pl.DataFrame([self.column(name) for name in columns])
        schema = self.table.schema()
        return pl.DataFrame([_typed(self.column(name), schema[name]) for name in schema])

    def column(self, name: str) -> pl.Series:
        values, kinds = self._values(name)
        column = as_column(values)
        if len(rows := np.flatnonzero(kinds == NULL)):
            column.scatter(rows, None)
        return column.alias(name)

    def texts(self, name: str) -> Texts:
        return self._values(name)[0]

    def objects(self) -> pl.Series:
        """Each record's own text."""
        return as_column(self.contents)

    def members(self) -> tuple[Members, dict[str, list[int]]]:
        """All members, and by a column's name, the numbers of the paths that lead to it."""
        if not self._scanned:
            try:
                members = Members.of(self.contents)
            except MalformedError as error:
                raise self._refusal(error) from None
            numbers: dict[str, list[int]] = {}
            for number, path in enumerate(members.paths):
                numbers.setdefault(".".join(path), []).append(number)
            self._scanned.append((members, numbers))
        return self._scanned[0]

    def _values(self, name: str) -> tuple[Texts, Ints]:
        """Each row's value as text, and its kind. An absent value is null."""
        members, numbers = self.members()
        starts, ends = np.zeros((2, len(self)), np.int64)
        kinds = np.full(len(self), NULL)
        for number in numbers.get(name, ()):
            found = np.flatnonzero(members.path_numbers == number)
            found = found[members.kinds[found] != NULL]
            rows, values = members.rows[found], members.values.take(found)
            starts[rows], ends[rows], kinds[rows] = values.starts, values.ends, members.kinds[found]
        values, is_escaped = Texts(self.data, starts, ends), kinds == ESCAPED
        if is_escaped.any():
            values, invalid = unescaped(values, is_escaped)
            if invalid is not None:
                raise self._refusal(MalformedError(invalid))
        return values, kinds

    def _refusal(self, error: MalformedError) -> InputError:
        place = self.place(error.row)
        if error.is_too_deep:
            return LimitError(f"{place} is nested over {MAX_DEPTH} deep; pass --format log.")
        return InputError(
            f"{place} is not a JSON object; repair or remove it, or pass --format log."
        )


def _typed(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    return texts == "true" if dtype == pl.Boolean else texts.cast(dtype, strict=False)


class JsonLines(CutTable):
    """`columns` holds the keys of the first block; `schema` finds those of the whole file."""

    format = "jsonl"

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self._wants_schema = False
        self._lock = threading.Lock()
        self._keys = Keys()
        if first := self.first_block():
            self._note(first, self._keys)
        self._first_kinds = self._keys.columns()
        self.columns = list(self._first_kinds)
        # A live stream cannot be read ahead, nor its types trusted to last.
        self._schema = self._as_text() if self.live else None

    def cut(self, data: Bytes, first_line: int, *, last: bool) -> tuple[JsonBlock, int]:
        lines = split_lines(data)[0]
        block, after = group_lines(self, lines, ~is_blank(lines), first_line, last)
        return JsonBlock(**vars(block), table=self), after

    def expect_second_pass(self, *, all_columns: bool) -> None:
        self._wants_schema = all_columns

    def blocks(self, progress: Progress = silent, stage: str = "Reading") -> Iterator[TextBlock]:
        blocks = super().blocks(progress, stage)
        return self._noting_keys(blocks) if self._wants_schema and not self._schema else blocks

    def holds_arrays(self, name: str) -> bool:
        """Whether the first values of a column are arrays, which it gives as their text."""
        return self._first_kinds.get(name) == ARRAY

    def schema(self) -> Schema:
        with self._lock:
            if self._schema is None:
                deque(self._noting_keys(super().blocks()), maxlen=0)
            return self._schema or {}

    def outer_keys(self) -> list[str]:
        """The keys of the records themselves, anywhere in the file."""
        self.schema()
        return list(self._keys.within)

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema())

    def _noting_keys(self, blocks: Iterable[TextBlock]) -> Iterator[TextBlock]:
        keys = Keys()
        for block in blocks:
            self._note(block, keys)
            yield block
        self._keys, self._schema = keys, self._as_text() | keys.schema()

    def _note(self, block: Block, keys: Keys) -> None:
        assert isinstance(block, JsonBlock)
        keys.note(block.members()[0].kinds_by_path())
        if len(keys.columns()) > MAX_COLUMNS:
            raise LimitError(f"{self.name} has over {MAX_COLUMNS:,} keys; try --format log.")

    def _as_text(self) -> Schema:
        return dict.fromkeys(self.columns, pl.String())
