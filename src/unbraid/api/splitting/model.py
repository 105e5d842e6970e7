"""A learned split, in the user's own symbols."""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from unbraid.api.events.vocabulary import (
    Vocabulary,
    column_of,
    symbols_of,
    vocabulary_in,
    vocabulary_parts,
)
from unbraid.core.arrays import Floats
from unbraid.core.model_files import ModelFile
from unbraid.separation.model import SourceModel
from unbraid.templates import Templates

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from unbraid.api.splitting.result import SplitResult


@dataclass(frozen=True, repr=False, eq=False)
class SplitModel:
    """The sources that `split` found. Source 0 is the largest.

    For a log, a symbol is the text of a template.

    >>> import unbraid as ub
    >>> model = ub.split(ub.datasets.mixture(2000, symbols=5, seed=1).symbols).model
    >>> model.source_count, model.transitions(0).shape
    (2, (5, 5))
    >>> model.apply([model.alphabet(1)[0], "new"]).labels.tolist()
    [1, -1]
    """

    engine: SourceModel
    vocabulary: Vocabulary

    @property
    def source_count(self) -> int:
        """Sources are numbered from 0 up to this."""
        return self.engine.source_count

    @property
    def shares(self) -> Floats:
        """Each source's share of the events that the model was learned from."""
        return self.engine.shares

    @property
    def alphabets(self) -> list[set[Hashable]]:
        """Each source's symbols."""
        return [set(self.alphabet(source)) for source in range(self.source_count)]

    @cached_property
    def symbols(self) -> Sequence[Hashable]:
        """The symbol that each of the engine's codes stands for."""
        return symbols_of(self.vocabulary)

    def alphabet(self, source: int) -> list[Hashable]:
        """One source's symbols, in the order of its transition matrix."""
        return [self.symbols[code] for code in self.engine.alphabet(source).tolist()]

    def transitions(self, source: int) -> csr_array:
        """A sparse matrix: how likely the source is to follow the row's symbol by the column's."""
        return self.engine.transitions(source)

    def sample(self, length: int, seed: int = 0) -> pl.DataFrame:
        """Make up a stream like the one that was learned, as the columns `event` and `source`."""
        codes, sources = self.engine.sample(length, seed)
        return pl.DataFrame({"event": column_of(self.symbols).gather(codes), "source": sources})

    def apply(self, data: Any, **options: Any) -> SplitResult:
        """Label new data, with this model's numbering. The same as `split(data, model=self)`."""
        from unbraid.api.splitting.split import split

        return split(data, model=self, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` and `unbraid split --model` open."""
        fields, arrays = self.engine.to_arrays()
        more_fields, more_arrays = vocabulary_parts(self.vocabulary)
        ModelFile("split", {**fields, **more_fields}, {**arrays, **more_arrays}).write(Path(path))

    @classmethod
    def from_file(cls, file: ModelFile) -> SplitModel:
        model = cls(SourceModel.from_file(file), vocabulary_in(file))
        file.require(model.engine.symbol_count == len(model.vocabulary), "number of symbols")
        return model

    def describe(self) -> dict[str, Any]:
        noun = "templates" if isinstance(self.vocabulary, Templates) else "symbols"
        sources = [
            {"source": source, "share": float(self.shares[source]), noun: len(alphabet)}
            | {"such_as": alphabet[:3]}
            for source, alphabet in enumerate(map(self.alphabet, range(self.source_count)))
        ]
        return {
            "kind": "split",
            "verdict": self.engine.verdict,
            "evidence": self.engine.evidence,
            noun: len(self.vocabulary),
            "shared": len(self.engine.shared),
            "sources": sources,
        }

    def __repr__(self) -> str:
        return f"SplitModel({self.source_count} sources, {len(self.vocabulary):,} symbols)"
