"""An input's events as a table."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.events.coding import record
from unbraid.api.events.reading import EventInput, table_in
from unbraid.api.events.vocabulary import Vocabulary
from unbraid.core.errors import InputError
from unbraid.io.input_file import InputFile
from unbraid.io.logs import Log
from unbraid.io.table import Block
from unbraid.io.writers import Rendered, TableWriter, with_templates
from unbraid.templates import Templates

Columns = tuple[NDArray[Any], ...]


def read_events(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    workers: int | None = None,
) -> pl.DataFrame:
    """Read a log, a file of symbols or a table into a Polars frame, one row per event.

    A raw log gives `line`, `time` (UTC), `template` and `text`; a file with one symbol to a line
    gives `line` and `event`; a table gives its own columns, a CSV file's all as text.

    Args:
        path: A file, compressed or not, or `-` for standard input.
        format: `log`, `lines`, `csv`, `tsv`, `jsonl`, `parquet` or `xes`; by default by extension.
        encoding: Such as `cp1252`; by default UTF-8.
        workers: Threads to use; by default one per core.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     log = pathlib.Path(folder, "app.log")
    ...     _ = log.write_text("2026-03-02 09:00:00 job 7 done")
    ...     read_events(log).select("line", "template").rows()
    [(1, 'job <*> done')]
    """
    table = table_in(InputFile(path, encoding), format, workers)
    if not isinstance(table, Log):
        return table.read(workers=workers)
    table.expect_second_pass(all_columns=True)
    input = EventInput(table, "log", "text", "time")
    recording = record(input, workers)
    rows = Rows(input, recording.vocabulary)
    blocks = alongside(table.blocks(), ((events.codes,) for events in recording))
    return pl.concat([rows.empty(), *(rows.of(block, codes) for block, (codes,) in blocks)])


class Rows:
    """An input's own columns in a result table. A raw log's include each record's template."""

    def __init__(self, input: EventInput, vocabulary: Vocabulary) -> None:
        self._table = input.table
        self._templates = None
        if isinstance(input.table, Log) and isinstance(vocabulary, Templates):
            self._templates = pl.Series("template", [*vocabulary.texts, None], pl.String)

    def of(self, block: Block, codes: NDArray[np.integer]) -> pl.DataFrame:
        return self._with_templates(block.frame(), codes)

    def empty(self) -> pl.DataFrame:
        return self._with_templates(self._table.empty(), np.empty(0, np.int32))

    def render(
        self, writer: TableWriter, block: Block, codes: NDArray[np.integer], added: pl.DataFrame
    ) -> Rendered:
        """A block's rows with the `added` columns after them, for `writer.append`."""
        if self._templates is None:
            return writer.render_beside(block, added)
        return writer.render_log(block, self._templates, codes, added)

    def _with_templates(self, frame: pl.DataFrame, codes: NDArray[np.integer]) -> pl.DataFrame:
        if self._templates is None:
            return frame
        return with_templates(frame, self._templates, codes)


def alongside(blocks: Iterable[Block], parts: Iterable[Columns]) -> Iterator[tuple[Block, Columns]]:
    """Each block with its own rows of `parts`, which cover the same rows in other sizes."""
    parts = iter(parts)
    held: Columns = ()
    for block in blocks:
        while not held or len(held[0]) < len(block):
            part = next(parts, None)
            if part is None:
                raise InputError("The input changed while it was being read; work on a copy.")
            held = tuple(map(np.concatenate, zip(held, part, strict=True))) if held else part
        yield block, tuple(column[: len(block)] for column in held)
        held = tuple(column[len(block) :] for column in held)
