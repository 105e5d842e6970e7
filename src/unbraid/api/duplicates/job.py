"""One run of `dedup`: read, group and write, for Python and the command line alike."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from unbraid.api.duplicates.outputs import check_files, write_groups, write_unique
from unbraid.api.duplicates.reading import Collection, Reading, paths_in
from unbraid.api.duplicates.report import DedupReport
from unbraid.api.duplicates.result import Deduplicated, group_table
from unbraid.api.duplicates.store import MISSING, DocumentStore
from unbraid.api.jobs.workshop import Workshop, workshop
from unbraid.api.listener import Listener
from unbraid.api.matching.shared import MethodChoice, choose_method
from unbraid.api.reports import check_report
from unbraid.core.errors import UsageError
from unbraid.io.writers import write_table
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.documents.forecast import forecast
from unbraid.similarity.documents.grouping import Grouper, Rows
from unbraid.similarity.documents.links import bands_for
from unbraid.similarity.documents.piles import group_piles, measure_recall
from unbraid.similarity.methods import Approximate, Exact
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.recall import Recall

Preference: TypeAlias = Literal["first", "last", "longest", "shortest"]

MIN_SIMILARITY = 0.9


def cutoff_of(max_edits: int | None, min_similarity: float | None) -> Cutoff:
    is_unset = max_edits is None and min_similarity is None
    return Cutoff.of(max_edits, MIN_SIMILARITY if is_unset else min_similarity)


@dataclass(frozen=True, kw_only=True)
class DedupJob:
    """One run of `dedup`, which describes most of these.

    Attributes:
        output: Where the table goes: the input's columns and ours, or with `groups_only` ours.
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
    listener: Listener
    output: Path | None = None
    report: Path | None = None
    groups_only: bool = False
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
            collection = Collection.read(source, self.reading, shop, self.listener)
            result = self._group(collection, shop)
            if self.unique:
                keep = result.groups["keep"].to_numpy()
                write_unique(collection, keep, inputs, self.unique, shop, self.listener.progress)
            if self.output and (self.groups_only or collection.is_documents):
                write_table(result.named, self.output)
            elif self.output:
                write_groups(collection, result.groups, self.output, shop, self.listener.progress)
        if self.report and result.page:
            summary = {"cutoff": str(self.cutoff)} | result.summary()
            result.page.write(self.report, inputs, summary, result.recall, self.reading.ignore_case)
        return result

    def _group(self, collection: Collection, shop: Workshop) -> Deduplicated:
        """The other collection's documents are numbered on from the input's."""
        parts, lengths, count = collection.parts, collection.lengths, len(collection)
        if self.against is not None:
            reading = replace(self.reading, text=self.against_text or self.reading.text, id=None)
            others = Collection.read(self.against, reading, shop, self.listener)
            parts, lengths = parts + others.parts, np.append(lengths, others.lengths)
        documents = DocumentStore.of(parts, shop.scratch)
        present = Rows(np.arange(len(lengths), dtype=np.int32), lengths)[lengths != MISSING]
        rows = _by_precedence(present[present.positions < count], self.prefer)
        found, recall = self._search(documents, present[present.positions >= count], rows, shop)
        groups = group_table(collection, found, lengths, has_against=self.against is not None)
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
            if method.is_exact and (outlook := forecast(grouper, references, rows, runner)):
                self.listener.note(str(outlook))
            found = grouper.group(references, rows, runner, self.listener.progress)
        elif bands := bands_for(exact, references + rows, self.seed):
            found = group_piles(exact, references, rows, bands, runner, self.listener.progress)
        else:
            self.listener.note("No approximation would help here, so the search is exact.")
            return replace(self, approximate=False)._search(documents, references, rows, shop)
        if method.is_exact or not len(rows):
            return found, None
        self.listener.progress("Measuring recall", 0, None)
        return found, measure_recall(exact, references, rows, found, runner, self.seed)


def _by_precedence(rows: Rows, prefer: Preference) -> Rows:
    if prefer in ("first", "last"):
        return rows if prefer == "first" else rows[::-1]
    return rows[np.argsort(rows.lengths if prefer == "shortest" else -rows.lengths, kind="stable")]
