"""JSON Lines: one object to a line, whose keys are the columns."""

from __future__ import annotations

import json
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from unbraid.core.arrays import Bytes
from unbraid.core.errors import InputError, LimitError
from unbraid.core.progress import Progress, silent
from unbraid.core.texts import Texts
from unbraid.io.input_file import InputFile
from unbraid.io.lines import LineBlock, group_lines
from unbraid.io.spans import as_column, is_blank, lines_of
from unbraid.io.table import Block
from unbraid.io.text_table import CutTable, TextBlock

MAX_KEYS = 10_000

Schema = dict[str, pl.DataType]


@dataclass(frozen=True)
class JsonBlock(LineBlock):
    """Chosen columns come as text, like a CSV file's. All columns come with their types."""

    table: JsonLines
    _parsed: dict[str, pl.Series] = field(default_factory=dict)

    def frame(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        schema: Schema = dict.fromkeys(columns, pl.String()) if columns else self.table.schema()
        try:
            return pl.read_ndjson(self._text(), schema=schema)
        except pl.exceptions.PolarsError:
            return self._frame_by_python(schema)

    def parse_together(self, columns: Sequence[str]) -> None:
        self._parsed.update(self.frame(columns).to_dict())

    def column(self, name: str) -> pl.Series:
        return self._parsed[name] if name in self._parsed else self.frame([name]).to_series()

    def texts(self, name: str) -> Texts:
        return Texts.of(self.column(name))

    def objects(self) -> pl.Series:
        """Each record's own text."""
        return as_column(self.contents)

    def schema(self) -> Schema:
        try:
            return dict(pl.scan_ndjson(self._text(), infer_schema_length=None).collect_schema())
        except pl.exceptions.PolarsError:
            return {key: pl.String() for row in range(len(self)) for key in self._object(row)}

    def _text(self) -> bytes:
        return b"\n" + self.data.tobytes()  # So that Polars never takes it for compressed data.

    def _frame_by_python(self, schema: Schema) -> pl.DataFrame:
        """For what Polars refuses: NaN as Python writes it, half an emoji, or a real error."""
        rows = [self._object(row) for row in range(len(self))]
        texts = {key: [_as_text(row.get(key)) for row in rows] for key in schema}
        frame = pl.DataFrame(texts, dict.fromkeys(schema, pl.String))
        return pl.DataFrame(
            column == "true" if dtype == pl.Boolean else column.cast(dtype, strict=False)
            for column, dtype in zip(frame, schema.values(), strict=True)
        )

    def _object(self, row: int) -> dict[str, object]:
        try:
            value = json.loads(self.contents[row])
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            raise InputError(
                f"{self.place(row)} is not a JSON object; write one object to a line,"
                " or pass --format log."
            )
        return value


class JsonLines(CutTable):
    """`columns` holds the keys of the first block; `schema` finds those of the whole file."""

    format = "jsonl"

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self._wants_schema = False
        self._lock = threading.Lock()
        seen: dict[str, set[pl.DataType]] = {}
        if first := self.first_block():
            self._note(first, seen)
        self.columns = list(seen)
        # A live stream cannot be read ahead, nor its types trusted to last.
        self._schema: Schema | None = dict.fromkeys(seen, pl.String()) if self.live else None

    def cut(self, data: Bytes, first_line: int, *, last: bool) -> tuple[JsonBlock, int]:
        lines = lines_of(data)
        block, after = group_lines(self, lines, ~is_blank(lines), first_line, last)
        return JsonBlock(**vars(block), table=self), after

    def expect_second_pass(self, *, all_columns: bool) -> None:
        self._wants_schema = all_columns

    def blocks(self, progress: Progress = silent, stage: str = "Reading") -> Iterator[TextBlock]:
        blocks = super().blocks(progress, stage)
        return self._noting_keys(blocks) if self._wants_schema and not self._schema else blocks

    def schema(self) -> Schema:
        """Every key, with its type if all its values are of one simple type, or else as text."""
        with self._lock:
            if self._schema is None:
                deque(self._noting_keys(super().blocks()), maxlen=0)
            return self._schema or {}

    def _noting_keys(self, blocks: Iterable[TextBlock]) -> Iterator[TextBlock]:
        seen: dict[str, set[pl.DataType]] = {}
        for block in blocks:
            self._note(block, seen)
            yield block
        self._schema = _settled(seen)

    def _note(self, block: Block, seen: dict[str, set[pl.DataType]]) -> None:
        assert isinstance(block, JsonBlock)
        for key, dtype in block.schema().items():
            seen.setdefault(key, set()).add(dtype)
        if len(seen) > MAX_KEYS:
            raise LimitError(f"{self.name} has over {MAX_KEYS:,} keys; try --format log.")

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema())


def _settled(seen: Mapping[str, set[pl.DataType]]) -> Schema:
    return {key: _common_type(dtypes - {pl.Null()}) for key, dtypes in seen.items()}


def _common_type(dtypes: set[pl.DataType]) -> pl.DataType:
    if dtypes in ({pl.Int64()}, {pl.Boolean()}):
        return dtypes.pop()
    return pl.Float64() if dtypes and dtypes <= {pl.Int64(), pl.Float64()} else pl.String()


def _as_text(value: object) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()
