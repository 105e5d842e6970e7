"""Split several files, or one on a cluster: a task for each, with the outputs put together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.jobs.workshop import Workshop, deliver, draft_name, own_folder, workshop
from unbraid.api.splitting.file import SplitJob
from unbraid.api.splitting.outputs import is_source_name
from unbraid.core.errors import UsageError
from unbraid.core.progress import silent
from unbraid.io.compression import uncompressed_name
from unbraid.io.extensions import table_format
from unbraid.io.folders import name_under, root_of, shown
from unbraid.io.formats import open_table
from unbraid.io.merging import write_beside, write_chosen
from unbraid.io.output_file import STANDARD, check_outputs
from unbraid.io.shards import Shard, require_files
from unbraid.io.writers import output_format


@dataclass(frozen=True, slots=True)
class _Done:
    """What one file's task wrote, in the scratch folder, and what it had to say."""

    job: SplitJob
    summary: dict[str, Any]
    notes: list[str]
    warnings: list[str]


def split_files(
    job: SplitJob, paths: Sequence[Path], cluster: Any = None, scratch: Path | None = None
) -> list[dict[str, Any]]:
    """Run `job` on each file, and return the summaries. Only a model gives them one numbering."""
    _check(job, paths)
    with workshop(cluster, scratch, job.workers, [*paths, *filter(None, [job.model])]) as shop:
        done: list[_Done] = []
        for outcome in shop.runner.map(
            _task(job, len(paths) > 1, shop), [p.absolute() for p in paths]
        ):
            prefix = f"{paths[len(done)]}: " if len(paths) > 1 else ""
            for note in [] if done else outcome.notes:
                job.note(prefix + shop.as_typed(note))
            for warning in outcome.warnings:
                job.warn(prefix + shop.as_typed(warning))
            done.append(outcome)
            job.progress("Splitting", len(done), len(paths))
        _deliver(job, paths, [outcome.job for outcome in done], shop)
    return [outcome.summary for outcome in done]


def _check(job: SplitJob, paths: Sequence[Path]) -> None:
    require_files(paths)
    if len(paths) > 1 and job.save:
        raise UsageError("--save takes one input; learn from a typical file, then use --model.")
    if len(paths) > 1 and job.selection.groups and not job.model:
        raise UsageError(
            "Each file would number its sources anew; --keep and --drop need a --model."
        )
    for path in paths:
        replace(job, path=path).check()
    if job.out_dir and (job.out_dir == STANDARD or job.out_dir.is_file()):
        raise UsageError(f"{job.out_dir} is not a folder; give --out-dir a folder's name.")
    earlier = [path for folder in _folders(job, paths) for path in _sources_in(folder)]
    check_outputs([*earlier, job.output, job.save], paths)


def _task(job: SplitJob, is_one_of_many: bool, shop: Workshop) -> partial[_Done]:
    """The job with nothing that ties it to this process. Its outputs are names within a folder."""
    output = job.output and Path(draft_name(job.output, is_table=not job.selection.groups))
    if job.output and is_one_of_many and job.selection.groups:
        output = Path(
            uncompressed_name(Path(job.output.name)) if job.output != STANDARD else "part"
        )
    elif job.output and is_one_of_many:
        output = Path("part.jsonl" if output_format(job.output) == "jsonl" else "part.parquet")
    portable = replace(
        job,
        output=output,
        model=job.model and job.model.absolute(),
        progress=silent,
        note=print,
        warn=print,
    )
    return partial(_split_one, portable, shop.scratch)


def _split_one(job: SplitJob, scratch: Path, path: Path, threads: int) -> _Done:
    notes: list[str] = []
    warnings: list[str] = []
    job = replace(
        job,
        path=path,
        output=job.output and own_folder(scratch) / job.output,
        out_dir=job.out_dir and own_folder(scratch),
        save=job.save and own_folder(scratch) / "model",
        workers=threads,
    )
    summary = replace(job, note=notes.append, warn=warnings.append).run()
    return _Done(job, summary, notes, warnings)


def _deliver(
    job: SplitJob, paths: Sequence[Path], drafts: Sequence[SplitJob], shop: Workshop
) -> None:
    parts = [draft.output for draft in drafts if draft.output]
    if job.output and len(paths) == 1:
        deliver(parts[0], job.output)
    elif job.output and job.selection.groups:
        format = job.reading["format"] or table_format(paths[0]) or "lines"
        merge = partial(_merge_records, parts, format, job.reading["encoding"])
        shop.write(merge, job.output, is_table=False)
    elif job.output:
        shop.write(
            partial(_merge_tables, parts, list(map(shown, paths))), job.output, is_table=True
        )
    if job.save and drafts[0].save:
        deliver(drafts[0].save, job.save)
    for folder, draft in zip(_folders(job, paths), drafts, strict=False):
        folder.mkdir(parents=True, exist_ok=True)
        sources = _sources_in(draft.out_dir)
        suffixes = {source.suffix for source in sources}
        stale = {path for path in _sources_in(folder) if path.suffix in suffixes}
        for source in sources:
            deliver(source, folder / source.name)
            stale.discard(folder / source.name)
        for path in stale:
            path.unlink()


def _folders(job: SplitJob, paths: Sequence[Path]) -> list[Path]:
    """Where each input's sources go."""
    if job.out_dir is None or len(paths) == 1:
        return [job.out_dir] if job.out_dir else []
    root = root_of(paths)
    if job.out_dir.resolve() == root.resolve():
        raise UsageError(f"{job.out_dir} holds the inputs; give --out-dir a folder of its own.")
    return [job.out_dir / name_under(root, path) for path in paths]


def _sources_in(folder: Path | None) -> list[Path]:
    return [path for path in folder.glob("*") if is_source_name(path)] if folder else []


def _merge_tables(parts: Sequence[Path], names: Sequence[str], path: Path, threads: int) -> None:
    def file_column(shard: int, rows: slice) -> pl.DataFrame:
        return pl.select(file=pl.repeat(names[shard], rows.stop - rows.start, dtype=pl.String))

    write_beside([Shard(partial(open_table, part)) for part in parts], file_column, path, threads)


def _merge_records(
    parts: Sequence[Path], format: str, encoding: str | None, path: Path, threads: int
) -> None:
    # Read as a log, lines need not be valid text.
    format = "log" if format == "lines" else format
    shards = [Shard(partial(open_table, part, format=format, encoding=encoding)) for part in parts]
    write_chosen(shards, lambda _, rows: np.ones(rows.stop - rows.start, np.bool_), path)
