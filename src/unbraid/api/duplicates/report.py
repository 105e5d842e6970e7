"""The page of `dedup`. It is made while the documents are still at hand, and written last."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from unbraid.api.duplicates.store import DocumentStore
from unbraid.api.duplicates.summary import finding
from unbraid.api.reports import write_page
from unbraid.core.arrays import Floats
from unbraid.report.differences import Piece, differences
from unbraid.similarity.recall import Recall

_GROUPS, _MEMBERS = 40, 3
_BANDS = (1, 0.99, 0.97, 0.95, 0.93, 0.9, 0.85, 0.8, 0.7, 0.5, 0)


class _Member(NamedTuple):
    name: object
    similarity: float
    pieces: list[Piece]


class _Group(NamedTuple):
    name: object
    is_other: bool
    text: str
    duplicates: int
    identical: int
    members: list[_Member]


@dataclass(frozen=True, slots=True)
class DedupReport:
    groups: list[_Group]
    group_count: int
    bands: list[tuple[str, int]]

    @classmethod
    def of(cls, table: pl.DataFrame, names: pl.Series | None, store: DocumentStore) -> DedupReport:
        """In `store`, the other collection's documents are numbered on from the table's."""

        def name(row: int) -> object:
            if row >= len(table):
                return f"#{row - len(table)}"
            return f"#{row}" if names is None or names[row] is None else names[row]

        dropped = table.with_row_index().filter(~pl.col("keep"))
        sizes = dropped.group_by("group").agg(pl.len(), farthest=pl.col("similarity").min())
        ranked = sizes.lazy().sort("len", "farthest", "group", descending=[True, False, False])
        largest, groups = ranked.head(_GROUPS).collect(), []
        inexact = dropped.filter(pl.col("similarity") < 1).join(largest, "group", "semi")
        for group, size, _ in largest.rows():
            near = inexact.filter(group=group)
            shown = near.sort("similarity", "index").head(_MEMBERS).select("index", "similarity")
            kept = store.text(group)
            members = [
                _Member(
                    name(row),
                    math.floor(1000 * near + 1e-9) / 1000,
                    differences(kept, store.text(row)),
                )
                for row, near in shown.rows()
            ]
            is_other, identical = group >= len(table), size - len(near)
            groups.append(_Group(name(group), is_other, kept[:1000], size, identical, members))
        return cls(groups, len(sizes), _bands(dropped["similarity"].to_numpy()))

    def write(
        self,
        path: Path,
        inputs: Sequence[Path],
        summary: Mapping[str, Any],
        recall: Recall | None,
        folded: bool,
    ) -> None:
        write_page(
            path,
            "dedup",
            " ".join(input.absolute().name for input in inputs),
            finding=finding(summary),
            summary=summary,
            recall=recall,
            folded=folded,
            groups=self.groups,
            group_count=self.group_count,
            bands=self.bands,
        )


def _bands(similarities: Floats) -> list[tuple[str, int]]:
    """From exact copies down to the least similar duplicate."""
    bands = [("exact copy", int(np.count_nonzero(similarities == 1)))]
    for high, low in pairwise(_BANDS):
        if similarities.min(initial=1) < high:
            count = np.count_nonzero((low <= similarities) & (similarities < high))
            bands.append((f"{low} to {high}", int(count)))
    return bands
