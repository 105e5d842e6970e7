"""Find the near-duplicates in a collection of documents, and which one of each group to keep."""

from __future__ import annotations

import logging
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import polars as pl

from unbraid.api.duplicates.outputs import check_files, write_groups, write_unique
from unbraid.api.duplicates.reading import Collection, Reading, paths_in
from unbraid.api.duplicates.report import DedupReport
from unbraid.api.duplicates.store import MISSING, DocumentStore
from unbraid.api.jobs.workshop import Workshop, workshop
from unbraid.api.matching.shared import MethodChoice, choose_method
from unbraid.api.reports import check_report
from unbraid.core.arrays import Codes
from unbraid.core.errors import UsageError
from unbraid.core.progress import Progress, silent
from unbraid.io.frames import is_frame
from unbraid.io.writers import beside, write_table
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.documents.forecast import forecast
from unbraid.similarity.documents.grouping import Grouper, Rows
from unbraid.similarity.documents.piles import group_piles, measure_recall, scheme_for
from unbraid.similarity.methods import Approximate, Exact
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.recall import Recall

Preference: TypeAlias = Literal["first", "last", "longest", "shortest"]

MIN_SIMILARITY = 0.9

# A forecast is worth telling from here on.
_LONG_SECONDS = 10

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
        progress=progress,
    )
    result = job.run(documents)
    if result.recall:
        _log.info("%s", result.recall)
        if result.recall.is_poor:
            warnings.warn(f"{result.recall} The exact search finds them all.", stacklevel=2)
    if is_frame(documents):
        return beside(result.collection.shards[0].open().read(), result.groups)
    return result.named


def cutoff_of(max_edits: int | None, min_similarity: float | None) -> Cutoff:
    is_unset = max_edits is None and min_similarity is None
    return Cutoff.of(max_edits, MIN_SIMILARITY if is_unset else min_similarity)


@dataclass(frozen=True)
class Deduplicated:
    """`groups` has our columns, and `excerpts` the start of the largest groups' kept documents."""

    collection: Collection
    groups: pl.DataFrame
    recall: Recall | None
    excerpts: dict[int, str]
    page: DedupReport | None = None

    @property
    def named(self) -> pl.DataFrame:
        """The groups, after the documents' ids or paths if they have any."""
        names = self.collection.names
        return self.groups if names is None else beside(names.to_frame(), self.groups)

    def summary(self) -> dict[str, Any]:
        count, names = len(self.collection), self.collection.names
        sizes = np.bincount(self.groups["group"].to_numpy(), minlength=count)
        kept = int(self.groups["keep"].sum())
        largest = [
            {"group": group, "records": int(sizes[group]), "text": text}
            | ({} if names is None else {"name": names[group]})
            for group, text in self.excerpts.items()
        ]
        return {
            "records": count,
            "kept": kept,
            "dropped": count - kept,
            "dropped_against": int(sizes[count:].sum()),
            "identical": self.groups.filter(keep=False, similarity=1.0).height,
            "groups": int(np.count_nonzero(sizes[:count] > 1)),
            "missing": int(np.count_nonzero(self.collection.lengths == MISSING)),
            "largest": largest,
        }


@dataclass(frozen=True, kw_only=True)
class DedupJob:
    """One run of `dedup`, which describes most of these.

    Attributes:
        output: Where the table goes: the input's columns and ours, or with `groups_only` ours.
        note: Told what was chosen, and how long a long search will take.
        shown: For how many of the largest groups to fetch an excerpt.
    """

    cutoff: Cutoff
    prefer: Preference
    against: Any
    within: bool
    approximate: bool
    method: MethodChoice
    reading: Reading
    against_text: str | None
    unique: Path | None
    cluster: Any
    scratch: str | os.PathLike[str] | None
    seed: int
    workers: int | None
    progress: Progress
    output: Path | None = None
    report: Path | None = None
    groups_only: bool = False
    note: Callable[[str], None] = _log.info
    shown: int = 0

    def run(self, source: Any) -> Deduplicated:
        if self.prefer not in get_args(Preference):
            raise UsageError(
                f"prefer is one of {', '.join(get_args(Preference))}; got {self.prefer!r}."
            )
        if self.against is None and (self.against_text or not self.within):
            raise UsageError("Name the other collection with --against.")
        choose_method(self.method, self.approximate, self.seed)
        inputs = paths_in(source)
        every_input = [*inputs, *paths_in(self.against)]
        check_files(self.output, self.unique, every_input)
        check_report(self.report, [self.output], every_input)
        if self.report and self.unique and self.report.resolve() == self.unique.resolve():
            raise UsageError(f"{self.report} is named for two outputs; give each its own file.")
        with workshop(self.cluster, self.scratch, self.workers, every_input) as shop:
            collection = Collection.read(source, self.reading, shop, self.progress, self.note)
            result = self._group(collection, shop)
            if self.unique:
                keep = result.groups["keep"].to_numpy()
                write_unique(collection, keep, inputs, self.unique, shop, self.progress)
            if self.output and (self.groups_only or collection.is_documents):
                write_table(result.named, self.output)
            elif self.output:
                write_groups(collection, result.groups, self.output, shop, self.progress)
        if self.report and result.page:
            summary = {"cutoff": str(self.cutoff)} | result.summary()
            result.page.write(self.report, inputs, summary, result.recall, self.reading.ignore_case)
        return result

    def _group(self, collection: Collection, shop: Workshop) -> Deduplicated:
        """The other collection's documents are numbered on from the input's."""
        parts, lengths, count = collection.parts, collection.lengths, len(collection)
        if self.against is not None:
            reading = replace(self.reading, text=self.against_text or self.reading.text, id=None)
            others = Collection.read(self.against, reading, shop, self.progress, self.note)
            parts, lengths = parts + others.parts, np.append(lengths, others.lengths)
        documents = DocumentStore.of(parts, shop.scratch)
        present = Rows(np.arange(len(lengths), dtype=np.int32), lengths)[lengths != MISSING]
        rows = _by_precedence(present[present.positions < count], self.prefer)
        found, recall = self._search(documents, present[present.positions >= count], rows, shop)
        groups = _table(collection, found, lengths, has_against=self.against is not None)
        sizes = np.bincount(found.left[found.left < count])
        largest = np.argsort(-sizes, kind="stable")[: min(self.shown, np.count_nonzero(sizes))]
        excerpts = {group: documents.excerpt(group) for group in largest.tolist()}
        page = DedupReport.of(groups, collection.names, documents) if self.report else None
        return Deduplicated(collection, groups, recall, excerpts, page)

    def _search(
        self, documents: DocumentStore, references: Rows, rows: Rows, shop: Workshop
    ) -> tuple[Pairs, Recall | None]:
        method, runner = choose_method(self.method, self.approximate, self.seed), shop.runner
        exact = Grouper(documents, self.cutoff, Exact(), self.within)
        if not isinstance(method, Approximate):
            grouper = replace(exact, method=method)
            outlook = forecast(grouper, references, rows, runner) if method.is_exact else None
            if outlook and outlook.exact >= _LONG_SECONDS:
                self.note(str(outlook))
            found = grouper.group(references, rows, runner, self.progress)
        elif scheme := scheme_for(exact, references + rows, self.seed):
            found = group_piles(exact, references, rows, scheme, runner, self.progress)
        else:
            self.note("No approximation would help here, so the search is exact.")
            return replace(self, approximate=False)._search(documents, references, rows, shop)
        if method.is_exact or not len(rows):
            return found, None
        self.progress("Measuring recall", 0, None)
        return found, measure_recall(exact, references, rows, found, runner, self.seed)


def _by_precedence(rows: Rows, prefer: Preference) -> Rows:
    if prefer in ("first", "last"):
        return rows if prefer == "first" else rows[::-1]
    return rows[np.argsort(rows.lengths if prefer == "shortest" else -rows.lengths, kind="stable")]


def _table(collection: Collection, found: Pairs, lengths: Codes, has_against: bool) -> pl.DataFrame:
    count = len(collection)
    positions, similarity = np.arange(count), np.ones(count)
    leaders = positions.copy()
    leaders[found.right] = found.left
    longer = np.maximum(lengths[found.left], lengths[found.right]).clip(1)
    similarity[found.right] = (longer - found.distance) / longer
    table = pl.DataFrame({"group": leaders, "keep": leaders == positions, "similarity": similarity})
    group, is_ours = pl.col("group"), pl.col("group") < count
    if collection.names is not None:
        kept = table.select(pl.when(is_ours & ~pl.col("keep")).then(group)).to_series()
        table = table.with_columns(duplicate_of=collection.names.gather(kept))
    if has_against:
        table = table.with_columns(against=pl.when(~is_ours).then(group - count))
    if len(collection.shards) > 1 and not collection.is_documents:
        files = pl.Series([shard.name for shard in collection.shards])
        shards = np.repeat(np.arange(len(files)), np.diff(collection.firsts))
        table = table.with_columns(file=files.gather(shards))
    return table
