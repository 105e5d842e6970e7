"""Score several files, or one on a cluster, with a task for each file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from unbraid.api.behavior import unlabeled
from unbraid.api.jobs.workshop import workshop
from unbraid.api.listener import Listener
from unbraid.api.load import load
from unbraid.io.folders import shown
from unbraid.io.shards import require_files
from unbraid.io.writers import beside


def score_files(
    paths: Sequence[Path],
    model: Path | None,
    *,
    cluster: Any = None,
    scratch: Path | None = None,
    workers: int | None = None,
    listener: Listener,
    **options: Any,
) -> pl.DataFrame:
    """The files' tables in turn, with a last column `file` if there are several.

    No session spans two files. Without a model, each is compared with those of its own file.
    """
    require_files(paths)
    work = partial(_score_one, model and model.absolute(), options)
    tables, said = [], set()
    with workshop(cluster, scratch, workers, [*paths, *filter(None, [model])]) as shop:
        outcomes = shop.runner.map(work, [path.absolute() for path in paths])
        for path, (table, notes, warnings) in zip(paths, outcomes, strict=True):
            prefix = f"{path}: " if len(paths) > 1 else ""
            for note in notes:
                if note not in said:
                    listener.note(prefix + shop.as_typed(note))
                    said.add(note)
            for warning in warnings:
                listener.warn(prefix + shop.as_typed(warning))
            tables.append(table)
            listener.progress("Scoring", len(tables), len(paths))
    if len(paths) == 1:
        return tables[0]
    files = [
        shown(path) for path, table in zip(paths, tables, strict=True) for _ in range(len(table))
    ]
    tables.sort(key=pl.DataFrame.is_empty)  # An empty file says nothing of the columns.
    merged = pl.concat(tables, how="diagonal_relaxed")
    return beside(merged, pl.DataFrame({"file": files}, {"file": pl.String}))


def _score_one(
    model: Path | None, options: Mapping[str, Any], path: Path, threads: int
) -> tuple[pl.DataFrame, list[str], list[str]]:
    notes: list[str] = []
    warnings: list[str] = []
    score = load(model, kind="profiles").score if model else unlabeled.score
    listener = Listener(note=notes.append, warn=warnings.append)
    return score(path, workers=threads, listener=listener, **options), notes, warnings
