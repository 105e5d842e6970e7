"""The groups that `dedup` found, as a table and as a summary."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.duplicates.reading import Collection
from unbraid.api.duplicates.report import DedupReport
from unbraid.api.duplicates.store import MISSING
from unbraid.core.arrays import Codes
from unbraid.io.writers import beside
from unbraid.similarity.pairs import Pairs
from unbraid.similarity.recall import Recall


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
            "unread": len(self.collection.unread),
            "largest": largest,
        }


def group_table(
    collection: Collection, found: Pairs, lengths: Codes, has_against: bool
) -> pl.DataFrame:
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
