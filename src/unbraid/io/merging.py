"""Write the rows of several tables as one file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import polars as pl

from unbraid.core.arrays import Bools
from unbraid.core.errors import InputError, UsageError
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import ordered_map
from unbraid.io.extensions import table_format
from unbraid.io.shards import Shard
from unbraid.io.table import Block, Table, threads_for
from unbraid.io.text_table import TextTable
from unbraid.io.writers import Rendered, TableWriter, beside, output_format, table_writer

# Our columns for some rows of a shard, given the shard's number and the rows.
Added = Callable[[int, slice], pl.DataFrame]
# Which of those rows to copy.
Chosen = Callable[[int, slice], Bools]


def write_beside(
    shards: Sequence[Shard], added: Added, path: Path, workers: int = 1, progress: Progress = silent
) -> None:
    """Every row with its own columns, then ours. A column that a shard lacks is left empty."""
    format, (formats, empty) = output_format(path), _survey(shards)
    is_as_read = len(shards) == 1 or formats == {format} == {"jsonl"}

    def render(writer: TableWriter, number: int, part: tuple[Block, slice]) -> Rendered:
        block, ours = part[0], added(number, part[1])
        if is_as_read:
            return writer.render_beside(block, ours)
        return writer.render(beside(_widened(block.frame(), empty), ours))

    with table_writer(path) as writer:
        writer.write(beside(empty, added(0, slice(0, 0))))
        for number, shard in enumerate(shards):
            table = shard.open()
            for rendered in ordered_map(
                lambda part, number=number: render(writer, number, part),  # type: ignore[misc]
                numbered(table, progress),
                threads_for(table, workers),
            ):
                writer.append(rendered)


def write_chosen(
    shards: Sequence[Shard], chosen: Chosen, path: Path, progress: Progress = silent
) -> None:
    """The chosen rows: byte for byte, if the shards are text of one layout, in `path`'s format."""
    first = shards[0].open()
    layouts = {_layout(first), *(_layout(shard.open()) for shard in shards[1:])}
    parts = (
        (block, chosen(number, rows))
        for number, shard in enumerate(shards)
        for block, rows in numbered(shard.open() if number else first, progress)
    )
    named = table_format(path)
    if isinstance(first, TextTable) and len(layouts) == 1 and named in (None, first.format):
        with first.copier(path) as copy:
            for block, rows in parts:
                copy(block, rows)
        return
    if named is None and {layout[0] for layout in layouts} != {"parquet"}:
        raise UsageError(
            f"The inputs differ in layout; end {path.name} in .jsonl, .csv or .parquet."
        )
    _, empty = _survey(shards)
    with table_writer(path, named or "parquet") as writer:
        writer.write(empty)
        for block, rows in parts:
            writer.write(_widened(block.frame().filter(rows), empty))


def numbered(table: Table, progress: Progress = silent) -> Iterator[tuple[Block, slice]]:
    """Each block with the numbers of its rows."""
    start = 0
    for block in table.blocks(progress, "Writing"):
        yield block, slice(start, start + len(block))
        start += len(block)


def _layout(table: Table) -> tuple[object, ...]:
    if not isinstance(table, TextTable):
        return (table.format,)
    return table.format, table.file.encoding, table.preamble.removeprefix(b"\xef\xbb\xbf").strip()


def _survey(shards: Sequence[Shard]) -> tuple[set[str], pl.DataFrame]:
    """Their formats, and all their columns with no rows."""
    formats, empties = set(), []
    for shard in shards:
        table = shard.open()
        formats.add(table.format)
        empties.append(table.empty())
    try:
        return formats, pl.concat(empties, how="diagonal_relaxed")
    except pl.exceptions.PolarsError:
        raise InputError(
            "The inputs have columns of one name and clashing types; make them agree."
        ) from None


def _widened(frame: pl.DataFrame, empty: pl.DataFrame) -> pl.DataFrame:
    return (
        frame if frame.schema == empty.schema else pl.concat([empty, frame], how="diagonal_relaxed")
    )
