"""A searchable collection that can grow and be saved."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import polars as pl

from unbraid.api.matching.records import Records
from unbraid.api.matching.shared import (
    MAX_PAIRS,
    MethodChoice,
    checked_limit,
    choose_method,
    gathered,
    limited,
    method_from_json,
    method_to_json,
)
from unbraid.core.checks import whole_number
from unbraid.core.errors import UsageError
from unbraid.core.model_files import ModelFile
from unbraid.core.phrases import counted
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import worker_count
from unbraid.similarity import storage
from unbraid.similarity.coding import Coder, as_column
from unbraid.similarity.collection import Collection
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import ANY_DISTANCE, Cutoff
from unbraid.similarity.items import MAX_ITEMS, Items
from unbraid.similarity.planner import Plan
from unbraid.similarity.recall import Recall, measure_recall
from unbraid.similarity.search import Search

KIND = "edit-index"

# What an index with no cutoff is laid out for. It answers any other too.
_USUAL_CUTOFF = Cutoff(2)


class EditIndex:
    """Texts, bytes or sequences of tokens, indexed for search under edit distance.

    A search returns a table of `query` and `match` (positions), `distance` and `similarity`. It
    uses the index's cutoff unless it is given another, which may be wider.

    Args:
        items: A missing item keeps its position and matches nothing.
        max_edits, min_similarity: The cutoff that the index is laid out for; give at most one.
        ignore_case, words, approximate, method, seed: As in `join`.
        records: A table with one row per item, to be saved with the index.
        id: The column of `records` that `unbraid search` writes in place of positions.

    >>> index = EditIndex(["kitten", "sitting", "mitten"], max_edits=2)
    >>> index.within(["bitten"]).select("match", "distance").rows()
    [(0, 1), (2, 1)]
    >>> index.nearest("sittin", count=1)["match"].to_list()
    [1]
    """

    def __init__(
        self,
        items: Iterable[Any] = (),
        *,
        max_edits: int | None = None,
        min_similarity: float | None = None,
        ignore_case: bool = False,
        words: bool = False,
        approximate: bool = False,
        method: MethodChoice = "auto",
        records: pl.DataFrame | None = None,
        id: str | None = None,
        seed: int = 0,
        workers: int | None = None,
    ) -> None:
        self._cutoff = _optional_cutoff(max_edits, min_similarity)
        self._method = choose_method(method, approximate, seed)
        self._workers = workers
        self._coder, self._records = Coder(bool(ignore_case), bool(words)), Records(id)
        self._collection = Collection(Corpus(self._admit(items, records), workers=workers))
        self._prepare()

    def add(self, items: Iterable[Any], *, records: pl.DataFrame | None = None) -> None:
        """Append items. They take the next positions, and the next search sees them."""
        self._collection.add(self._admit(_one_or_many(items), records))

    def within(
        self,
        queries: Iterable[Any],
        *,
        max_edits: int | None = None,
        min_similarity: float | None = None,
        max_pairs: int | None = MAX_PAIRS,
        workers: int | None = None,
    ) -> pl.DataFrame:
        """Every match within the cutoff, by query and then position. One string is one query."""
        cutoffs: dict[str, Any] = {"max_edits": max_edits, "min_similarity": min_similarity}
        return gathered(self.blocks(queries, **cutoffs, max_pairs=max_pairs, workers=workers))

    def nearest(
        self,
        queries: Iterable[Any],
        count: int = 1,
        *,
        max_edits: int | None = None,
        min_similarity: float | None = None,
        max_pairs: int | None = MAX_PAIRS,
        workers: int | None = None,
    ) -> pl.DataFrame:
        """Each query's `count` best matches within the cutoff, best first, earliest on a tie.

        Under a similarity the best is the most similar, and otherwise the fewest edits away. An
        index with no cutoff looks as far as it must, and so does `max_edits=math.inf`.
        """
        count = whole_number("The count", count, 1)  # `blocks` would take None for no limit.
        cutoffs: dict[str, Any] = {"max_edits": max_edits, "min_similarity": min_similarity}
        return gathered(
            self.blocks(queries, count=count, **cutoffs, max_pairs=max_pairs, workers=workers)
        )

    def blocks(
        self,
        queries: Iterable[Any],
        *,
        count: int | None = None,
        max_edits: int | None = None,
        min_similarity: float | None = None,
        max_pairs: int | None = None,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> Iterator[pl.DataFrame]:
        """The rows of `within`, or with `count` those of `nearest`, as they are found."""
        if count is not None:
            count = min(whole_number("The count", count, 1), MAX_ITEMS)
        cutoff = self._cutoff_for(max_edits, min_similarity, is_needed=count is None)
        threads = worker_count(self._workers if workers is None else workers)
        items = self._coder.encode(_one_or_many(queries), threads)
        tables = self._collection.matches(items, cutoff, self._method, count, threads, progress)
        return limited(tables, checked_limit(max_pairs))

    def recall(
        self,
        queries: Iterable[Any],
        *,
        max_edits: int | None = None,
        min_similarity: float | None = None,
        sample: int | None = None,
        seed: int = 0,
        workers: int | None = None,
    ) -> Recall | None:
        """How much of the exact answer `within` finds for a sample; None if it is exact."""
        if self._method.is_exact:
            return None
        cutoff = self._cutoff_for(max_edits, min_similarity, is_needed=True)
        items = self._coder.encode(_one_or_many(queries))
        search = Search(self._collection.whole(), items, cutoff, self._method)
        sample = None if sample is None else whole_number("The sample", sample, 1)
        return measure_recall(search, sample, seed, self._workers if workers is None else workers)

    @property
    def records(self) -> pl.DataFrame:
        """One row per item: the table that was given, or else the items as the column `text`."""
        return self._records.table()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which `load` maps into memory."""
        self._to_file().write(Path(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_file, (self._to_file(),)

    def _to_file(self) -> ModelFile:
        strategies = [plan.strategy for plan in self._prepare()]
        corpus, cutoff = self._collection.whole(), self._cutoff or _USUAL_CUTOFF
        fields, arrays = storage.to_parts(self._coder, corpus, cutoff, strategies)
        fields |= {
            "cutoff": self._cutoff and list(self._cutoff),
            "search": method_to_json(self._method),
            **self._records.fields,
        }
        arrays["records"] = self._records.to_parquet()
        return ModelFile(KIND, fields, arrays, mapped=True)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        index = cls.__new__(cls)
        index._cutoff, index._workers = storage.cutoff_from(file), None
        try:
            index._method = method_from_json(file.field("search", dict))
        except (KeyError, TypeError, ValueError):
            file.require(False, "method")
        index._coder = storage.coder_from(file)
        corpus = storage.corpus_from(file, index._cutoff or _USUAL_CUTOFF, index._method)
        index._collection = Collection(corpus)
        index._records = Records.from_file(file, len(corpus.items))
        return index

    def describe(self) -> dict[str, Any]:
        corpus, method = self._collection.whole(), method_to_json(self._method)
        return {
            "kind": KIND,
            "items": len(self),
            "distinct_items": len(corpus.copies.distinct),
            "missing_items": len(self) - len(corpus.items.present_rows),
            "item_kind": self._coder.kind,
            "longest": corpus.items.longest,
            "symbols": len(self._coder.alphabet),
            "cutoff": self._cutoff and str(self._cutoff),
            "ignore_case": self._coder.ignore_case,
            "words": self._coder.words,
            "method": "slides" if isinstance(method["method"], dict) else method["method"],
            "approximate": method["approximate"],
            **self._records.fields,
        }

    def __len__(self) -> int:
        return len(self._collection)

    def __repr__(self) -> str:
        return f"EditIndex of {counted(len(self), 'item')}, {self._cutoff or 'no cutoff'}"

    def _admit(self, items: Iterable[Any], records: pl.DataFrame | None) -> Items:
        column = as_column(items)
        self._records.check(len(column), records)
        coded = self._coder.learn(column, self._workers)
        self._records.add(column, records)
        return coded

    def _prepare(self) -> list[Plan]:
        """Build whatever many queries would need."""
        threads = worker_count(self._workers)
        if not (self._cutoff or self._method.is_exact):
            return []
        corpus = self._collection.whole(threads)
        return self._method.plans(corpus, self._cutoff or _USUAL_CUTOFF, len(self), threads)

    def _cutoff_for(
        self, max_edits: int | None, min_similarity: float | None, is_needed: bool
    ) -> Cutoff:
        cutoff = _optional_cutoff(max_edits, min_similarity) or self._cutoff
        if cutoff is None and is_needed:
            raise UsageError("This index has no cutoff; give a number of edits or a similarity.")
        return cutoff or ANY_DISTANCE


def _optional_cutoff(max_edits: int | None, min_similarity: float | None) -> Cutoff | None:
    if max_edits is None and min_similarity is None:
        return None
    return Cutoff.of(max_edits, min_similarity)


def _one_or_many(items: Iterable[Any]) -> Iterable[Any]:
    return [items] if isinstance(items, str | bytes) else items
