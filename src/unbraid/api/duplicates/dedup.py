"""Find the near-duplicates in a collection of documents, and which one of each group to keep."""

from __future__ import annotations

import logging
import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from unbraid.api.duplicates.job import DedupJob, Preference, cutoff_of
from unbraid.api.duplicates.reading import Reading
from unbraid.api.listener import PYTHON_WARNINGS
from unbraid.api.matching.shared import MethodChoice
from unbraid.core.progress import Progress, silent
from unbraid.io.frames import is_frame
from unbraid.io.writers import beside

_log = logging.getLogger("unbraid")


def dedup(
    documents: Any,
    *,
    min_similarity: float | None = None,
    max_edits: int | None = None,
    prefer: Preference = "first",
    against: Any = None,
    within: bool = True,
    ignore_case: bool = False,
    approximate: bool = False,
    method: MethodChoice = "auto",
    text: str | None = None,
    id: str | None = None,
    against_text: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    unique: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    cluster: Any = None,
    scratch: str | os.PathLike[str] | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress = silent,
) -> pl.DataFrame:
    """For each document its `group`, whether to `keep` it, and its `similarity` to the kept one.

    A group is named by the position of its kept document. Every other member is within the cutoff
    of that one, and no two kept documents are within it of each other.

    Args:
        documents: Strings, a frame, a file or folder, or a list of `Path`s. A frame comes back
            with its own columns too. A missing text matches nothing, and is kept.
        min_similarity, max_edits: The cutoff; by default a similarity of 0.9.
        prefer: Which documents take precedence: the `first`, `last`, `longest` or `shortest`.
        against: Another collection, such as a test set. What is near any of it is dropped.
        within: False to compare the documents only with `against`, and not with each other.
        approximate: In time nearly linear. It can keep a duplicate, but drops nothing wrongly.
        method: As for `join`.
        text, against_text: The columns to compare, where they have no usual name.
        id: A column of names; `duplicate_of` then names the document kept for each dropped one.
        unique: Write the kept documents here, unchanged.
        report: Write this HTML page, which shows the largest groups with their differences.
        cluster: A Dask client, or a scheduler's address.
        scratch: The folder for temporary files. A cluster's machines must all see it.

    >>> dedup(["the quick brown fox", "something else", "the quick brown fix"])["group"].to_list()
    [0, 1, 0]
    """
    job = DedupJob(
        cutoff=cutoff_of(max_edits, min_similarity),
        prefer=prefer,
        against=against,
        within=within,
        approximate=approximate,
        method=method,
        reading=Reading(
            text=text, id=id, ignore_case=ignore_case, format=format, encoding=encoding
        ),
        against_text=against_text,
        unique=None if unique is None else Path(unique),
        report=None if report is None else Path(report),
        cluster=cluster,
        scratch=scratch,
        seed=seed,
        workers=workers,
        listener=replace(PYTHON_WARNINGS, progress=progress, note=_log.info),
    )
    result = job.run(documents)
    if result.recall:
        _log.info("%s", result.recall)
        if result.recall.is_poor:
            warnings.warn(f"{result.recall} The exact search finds them all.", stacklevel=2)
    if is_frame(documents):
        return beside(result.collection.shards[0].open().read(), result.groups)
    return result.named
