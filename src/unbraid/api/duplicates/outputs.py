"""What `dedup` writes: every record with its group, and the records that are kept."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from unbraid.api.duplicates.reading import Collection
from unbraid.api.jobs.workshop import Workshop, own_folder
from unbraid.core.arrays import Bools, Ints
from unbraid.core.errors import InputError, UsageError
from unbraid.core.files import scratch_folder
from unbraid.core.progress import Progress, silent
from unbraid.io.extensions import table_format
from unbraid.io.folders import place_for, root_of
from unbraid.io.merging import numbered, write_beside, write_chosen
from unbraid.io.output_file import STANDARD, check_outputs
from unbraid.io.shards import Shard
from unbraid.io.writers import output_format


def check_files(output: Path | None, unique: Path | None, inputs: Sequence[Path]) -> None:
    """Refuse before any work what would fail after it, or would be read as input next time."""
    if inputs.count(STANDARD) > 1:
        raise UsageError("Only one input can be standard input; name a file for the other.")
    if output == unique == STANDARD:
        raise UsageError("-o - and --unique - both want stdout; give one of them a file.")
    is_folder = bool(unique and unique != STANDARD and unique.is_dir())
    check_outputs([output, None if is_folder else unique], inputs)
    if output:
        output_format(output)
    if unique and is_folder and any(unique.iterdir()):
        raise UsageError(f"{unique} is not empty; give --unique a new folder, or a file.")
    for path in (output, unique):
        is_ours = path and path != STANDARD and (path.exists() or path == unique)
        for folder in inputs:
            if (
                path
                and is_ours
                and folder.is_dir()
                and path.resolve().is_relative_to(folder.resolve())
            ):
                raise UsageError(f"{path} is inside the input {folder}; write somewhere else.")


def write_groups(
    collection: Collection, groups: pl.DataFrame, output: Path, shop: Workshop, progress: Progress
) -> None:
    """The input's own columns, then `groups`."""
    watcher = silent if shop.is_cluster else progress
    make = partial(_write_groups, collection.shards, collection.firsts, groups, watcher)
    shop.write(make, output, is_table=True)


def write_unique(
    collection: Collection,
    keep: Bools,
    inputs: Sequence[Path],
    unique: Path,
    shop: Workshop,
    progress: Progress,
) -> None:
    """One file, or a folder with a counterpart of each input file."""
    shards, firsts = collection.shards, collection.firsts
    is_many = collection.is_documents or (len(shards) > 1 and not unique.suffix)
    is_new_folder = is_many and not table_format(unique) and not unique.exists()
    if unique != STANDARD and (unique.is_dir() or is_new_folder):
        if not inputs:
            raise UsageError(f"{unique} is a folder; name a file.")
        tasks = [(shard, keep[firsts[at] : firsts[at + 1]]) for at, shard in enumerate(shards)]
        drafts = shop.runner.map(partial(_copy_shard, root_of(inputs), shop.scratch), tasks)
        _gather(list(drafts), unique)
    elif collection.is_documents and not table_format(unique):
        raise UsageError("Give --unique a new folder, or a .jsonl, .csv or .parquet file.")
    elif inputs:
        make = partial(_write_kept, shards, firsts, keep, silent if shop.is_cluster else progress)
        shop.write(make, unique, is_table=False)
    else:
        _write_kept(shards, firsts, keep, progress, unique, 1)


def _rows_of(firsts: Ints, shard: int, rows: slice) -> slice:
    if firsts[shard] + rows.stop > firsts[shard + 1]:
        raise InputError("An input grew while it was being read; work on a copy.")
    return slice(int(firsts[shard] + rows.start), int(firsts[shard] + rows.stop))


def _write_groups(
    shards: Sequence[Shard],
    firsts: Ints,
    groups: pl.DataFrame,
    progress: Progress,
    path: Path,
    threads: int,
) -> None:
    write_beside(shards, lambda *place: groups[_rows_of(firsts, *place)], path, threads, progress)


def _write_kept(
    shards: Sequence[Shard], firsts: Ints, keep: Bools, progress: Progress, path: Path, threads: int
) -> None:
    write_chosen(shards, lambda *place: keep[_rows_of(firsts, *place)], path, progress)


def _copy_shard(root: Path, scratch: Path, task: tuple[Shard, Bools], threads: int) -> Path:
    (shard, keep), folder = task, own_folder(scratch)
    table, firsts = shard.open(), np.array([0, len(keep)])
    if shard.name and not shard.path:
        raise UsageError("A pipe has no name to keep in a folder; give --unique a file.")
    with table.copier(place_for(shard.path, root, folder) if shard.path else folder) as copy:
        for block, rows in numbered(table):
            copy(block, keep[_rows_of(firsts, 0, rows)])
    return folder


def _gather(drafts: Sequence[Path], folder: Path) -> None:
    """Move the drafts' files into a folder, which appears only when it is complete."""
    folder = folder.resolve()
    with scratch_folder(folder.parent) as beside:
        whole = Path(beside, "whole")
        whole.mkdir()
        for draft in drafts:
            for file in [path for path in draft.rglob("*") if path.is_file()]:
                shutil.move(file, place_for(file, draft, whole))
        if folder.exists():
            shutil.copymode(folder, whole)
        whole.replace(folder)
