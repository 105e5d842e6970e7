"""The slides' method: each known exon votes for the window of a sequence that is nearest to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Floats, Ints, offsets_of
from unbraid.core.model_files import ModelFile
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import chunks, ordered_map
from unbraid.genes.dna import UNKNOWN, reverse_complement
from unbraid.genes.structure import Example, Exon, Gene
from unbraid.genes.windows import Window
from unbraid.metrics.coding import coding_accuracy
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import ANY_DISTANCE
from unbraid.similarity.items import Items
from unbraid.similarity.nearest import nearest
from unbraid.similarity.search import Search
from unbraid.similarity.slides.tables import HashSearch

# An exon is cut to the longest of these that it fills, so that many share one index of windows.
SIZES = (32, 64, 128)
SEARCH = HashSearch(hashes=4, tables=8)
# Every exon votes once in each stretch of this length.
STRETCH = 10_000
_HELD_OUT_GENES = 40


@dataclass(frozen=True)
class Vote:
    """A base is coding if it has `threshold` times the votes of the average base in its stretch.

    Attributes:
        exons: For each of `SIZES`, one row per exon.
    """

    exons: list[Bytes]
    threshold: float

    @classmethod
    def learn(
        cls, examples: Sequence[Example], workers: int | None = None, progress: Progress = silent
    ) -> Vote:
        """The threshold is the best for some genes that are held out of the vote."""
        count = min(len(examples) // 4, _HELD_OUT_GENES)
        held_out, voters = examples[:count], cls(_cut_exons(examples[count:]), 1.0)
        parts = []
        for part in ordered_map(lambda example: voters.votes(example.dna), held_out, workers):
            parts.append(part)
            progress("Choosing the threshold", len(parts), count)
        votes, truth = np.concatenate(parts), np.concatenate([e.is_coding for e in held_out])
        choices = np.quantile(votes, np.linspace(0.5, 0.995, 100))
        best = max(choices, key=lambda least: coding_accuracy(truth, votes > least).mcc)
        return cls(_cut_exons(examples), float(best))

    def votes(self, dna: Bytes) -> Floats:
        size = -(-len(dna) // max(round(len(dna) / STRETCH), 1)) or 1
        return np.concatenate([np.empty(0), *(self._votes(dna[p]) for p in chunks(len(dna), size))])

    def search(self, window: Window, both_strands: bool) -> Ints:
        """Rows of start, end and strand, for the runs of coding bases in the core."""
        dna = window.dna[window.core.start : window.core.stop]
        forward = self.votes(dna)
        reverse = self.votes(reverse_complement(dna))[::-1] if both_strands else np.zeros(len(dna))
        is_coding = (np.maximum(forward, reverse) > self.threshold) & (dna != UNKNOWN)
        starts, ends = (
            np.flatnonzero(np.diff(is_coding, prepend=False, append=False)).reshape(-1, 2).T
        )
        lead = np.append(0, np.cumsum(reverse - forward))
        first = window.offset + window.core.start
        return np.column_stack([starts + first, ends + first, lead[ends] > lead[starts]])

    def conclude(self, runs: Sequence[Ints]) -> list[Gene]:
        """The vote knows no frames or genes, so each run stands alone with phase 0."""
        genes: list[Gene] = []
        for start, end, is_reverse in np.concatenate(runs).tolist():
            if genes and genes[-1].exons[0].end == start:
                genes[-1] = replace(genes[-1], exons=(replace(genes[-1].exons[0], end=end),))
            else:
                genes.append(Gene(bool(is_reverse), (Exon(start, end, 0, None),), False))
        return genes

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        exons = {f"exons_{rows.shape[1]}": rows for rows in self.exons}
        return {**exons, "threshold": np.array([self.threshold])}

    @classmethod
    def from_file(cls, file: ModelFile) -> Vote:
        exons = [file.array(f"exons_{n}", np.uint8, (None, n), (0, UNKNOWN)) for n in SIZES]
        return cls(exons, float(file.array("threshold", np.float64, (1,))[0]))

    @cached_property
    def _queries(self) -> list[Items]:
        return [*map(_items, self.exons)]

    def _votes(self, dna: Bytes) -> Floats:
        changes = np.zeros(len(dna) + 1)
        for size, queries in zip(SIZES, self._queries, strict=True):
            if size <= len(dna) and len(queries):
                corpus = Corpus(_items(sliding_window_view(dna, size)))
                for pairs in nearest(Search(corpus, queries, ANY_DISTANCE, SEARCH), 1, workers=1):
                    np.add.at(changes, pairs.right, 1)
                    np.add.at(changes, pairs.right + size, -1)
        votes = np.cumsum(changes[:-1])
        return votes / max(float(votes.mean()), 1e-9)


def _cut_exons(examples: Sequence[Example]) -> list[Bytes]:
    rows: dict[int, list[Bytes]] = {size: [] for size in SIZES}
    for example in examples:
        for start, end in zip(example.starts, example.ends, strict=True):
            if size := max((size for size in SIZES if size <= end - start), default=0):
                rows[size].append(example.dna[(start + end - size) // 2 :][:size])
    return [np.array(rows[size], np.uint8).reshape(-1, size) for size in SIZES]


def _items(rows: Bytes) -> Items:
    offsets = offsets_of(np.full(len(rows), rows.shape[1]))
    return Items.of_codes(rows.astype(np.int32).ravel(), offsets)
