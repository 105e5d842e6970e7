"""A join of files on a cluster, in which no process holds more than two blocks of them.

Workers copy each input to the scratch folder in blocks, join the grid of those, and then put the
pairs of each left block in order, beside their records.
"""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.jobs.cluster import connected
from unbraid.api.jobs.workshop import own_folder, workshop
from unbraid.api.matching.files import PREVIEW_ROWS, MatchWriter, Side
from unbraid.api.matching.shards import Block, Grid, forget
from unbraid.api.matching.shared import JoinSettings
from unbraid.core.arrays import offsets_of
from unbraid.core.progress import Progress
from unbraid.io.formats import open_table
from unbraid.io.merging import write_beside
from unbraid.io.shards import Shard
from unbraid.similarity.recall import Recall

# Larger blocks mean fewer indexes to build, and more memory for each thread.
BLOCK_BYTES = 1 << 27
# What a record, or a pair, costs besides its own values.
_ROW_BYTES = 64
_POSITION = "\0position"


@dataclass(frozen=True)
class _Stored:
    """An input in the scratch folder. `blank` is its `Side` with no records."""

    blank: Side
    files: list[Path]
    firsts: list[int]
    row_bytes: int

    @classmethod
    def of(
        cls, scratch: Path, most: int, read: Callable[[], Iterator[Side]], threads: int
    ) -> _Stored:
        sides, folder = read(), own_folder(scratch)
        first, counts, size = next(sides), [], 0
        files: list[Path] = []
        for records in _batches((side.records for side in chain([first], sides)), _size, most):
            files.append(folder / f"{len(files)}.arrow")
            records.write_ipc(files[-1])
            counts.append(len(records))
            size += _size(records)
        firsts = offsets_of(np.array(counts)).tolist()
        blank = replace(first, records=first.records.clear())
        return cls(blank, files, firsts, size // max(firsts[-1], 1))

    def __len__(self) -> int:
        return self.firsts[-1]

    def blocks(self) -> list[Block]:
        places = zip(self.firsts, self.files, strict=False)
        return [Block(first, partial(_items, self.blank, file)) for first, file in places]

    def take(self, positions: pl.Series) -> tuple[Side, pl.Series]:
        """Just these records, named by their positions if they have no ids, and the row of each."""
        wanted, rows = np.unique(positions.to_numpy(), return_inverse=True)
        cuts, parts = np.searchsorted(wanted, self.firsts), [self.blank.records]
        for block in np.flatnonzero(np.diff(cuts)):
            own = wanted[cuts[block] : cuts[block + 1]] - self.firsts[block]
            parts.append(pl.read_ipc(self.files[block])[own])
        side = replace(self.blank, records=pl.concat(parts, rechunk=True))
        if side.id_column is None:
            records = side.records.with_columns(pl.Series(_POSITION, wanted))
            side = replace(side, records=records, id_column=_POSITION)
        return side, pl.Series(positions.name, rows)


def join_files(
    inputs: Sequence[tuple[Path, Callable[[Path], Iterator[Side]]]],
    settings: JoinSettings,
    writer: MatchWriter,
    output: Path | None,
    cluster: Any,
    scratch: Path | None,
    progress: Progress,
    note: Callable[[str], None],
) -> tuple[Recall | None, list[int]]:
    """Fill `writer`, which has no sides, and `output`. Returns the recall and the inputs' sizes.

    Args:
        inputs: One or two files, each with the function that reads it.
    """
    # What an inexact method misses depends on all the items that it has indexed.
    most = BLOCK_BYTES if settings.method.is_exact else sys.maxsize
    with (
        connected(cluster) as runner,
        runner.finally_running(forget),
        workshop(runner.client, scratch, None, [path for path, _ in inputs]) as shop,
    ):
        progress("Reading", 0, None)
        readers = [partial(read, path.absolute()) for path, read in inputs]
        stored = list(runner.map(partial(_Stored.of, shop.scratch, most), readers))
        for choice in filter(None, (input.blank.choice for input in stored)):
            note(shop.as_typed(choice))
        grid = Grid(settings, stored[0].blocks(), stored[1].blocks() if stored[1:] else None)
        recall = grid.recall(runner)
        found: list[dict[int, list[Path]]] = [defaultdict(list) for _ in grid.left]
        for task, file in grid.run(partial(_save, shop.scratch), runner, progress):
            found[task.left][task.stripe].append(file)
        finish = partial(_write_parts, replace(writer), stored, most, output and shop.scratch)
        parts = []
        for own, part in chain.from_iterable(runner.map(finish, found)):
            writer.by_distance = writer.by_distance + own.by_distance
            writer.preview = (writer.preview + own.preview)[:PREVIEW_ROWS]
            parts += [Shard(partial(open_table, part))] if part else []
        if output:
            progress("Writing", 0, None)
            shop.write(partial(_merge, parts), output, is_table=True)
    return recall, list(map(len, stored))


def _size(frame: pl.DataFrame) -> int:
    return int(frame.estimated_size()) + _ROW_BYTES * len(frame)


def _batches(
    frames: Iterable[pl.DataFrame], size_of: Callable[[pl.DataFrame], int], most: int
) -> Iterator[pl.DataFrame]:
    """The rows of one or more frames, in one or more frames whose size is about `most`."""
    waiting: list[pl.DataFrame] = []
    size = 0
    for frame in frames:
        rows = min(len(frame) * most // (size_of(frame) + 1), len(frame)) + 1
        for piece in frame.iter_slices(rows) if len(frame) else [frame]:
            if size and size + size_of(piece) > most:
                yield pl.concat(waiting)
                waiting, size = [], 0
            waiting.append(piece)
            size += size_of(piece)
    yield pl.concat(waiting)


def _items(blank: Side, file: Path) -> pl.Series:
    return replace(blank, records=pl.read_ipc(file, columns=[blank.text_column or ""])).items


def _save(scratch: Path, pairs: pl.DataFrame) -> Path:
    file = own_folder(scratch) / "pairs.arrow"
    pairs.write_ipc(file)
    return file


def _write_parts(
    blank: MatchWriter,
    stored: Sequence[_Stored],
    most: int,
    scratch: Path | None,
    stripes: dict[int, list[Path]],
    threads: int,
) -> list[tuple[MatchWriter, Path | None]]:
    """The pairs of one left block. A stripe's files ascend by right block, so one sort does."""
    left, right, parts = stored[0], stored[-1], []
    found = (
        pl.concat(map(pl.read_ipc, files)).sort("left", maintain_order=True)
        for files in stripes.values()
    )
    row_bytes = left.row_bytes + right.row_bytes
    for pairs in _batches(found, lambda pairs: len(pairs) * row_bytes, most):
        (lefts, left_rows), (rights, right_rows) = (
            left.take(pairs["left"]),
            right.take(pairs["right"]),
        )
        sides = {"left": lefts, "right": rights}
        writer = replace(blank, sides=sides, by_distance=Counter(), preview=[])
        part = scratch and own_folder(scratch) / "part.parquet"
        writer.write([pairs.with_columns(left_rows, right_rows)], part)
        parts.append((replace(writer, sides={}), part))
    return parts


def _merge(parts: Sequence[Shard], path: Path, threads: int) -> None:
    write_beside(parts, lambda *_: pl.DataFrame(), path, threads)
