"""The messages learned, in brief: enough to find the nearest and to name them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Floats, Ints
from unbraid.core.model_files import ModelFile
from unbraid.spam.features import SKETCH_BYTES, Features
from unbraid.spam.message import EXCERPT_BYTES
from unbraid.spam.resemblance import most_alike

NAMES = ("subject", "sender", "message_id")
# Past this many, each new message takes the place of the oldest. It bounds time and size.
MAX_REMEMBERED = 100_000
_NAME_BYTES = 120
_ROW_SHAPES = {
    "spam": (),
    "sketches": (2, SKETCH_BYTES),
    "excerpts": (EXCERPT_BYTES,),
    "names": (len(NAMES), _NAME_BYTES),
}


class Memory:
    def __init__(self) -> None:
        self.learned = 0
        self._columns = {name: np.zeros((0, *row), np.uint8) for name, row in _ROW_SHAPES.items()}

    def __len__(self) -> int:
        return min(self.learned, MAX_REMEMBERED)

    def add(
        self, features: Features, names: Sequence[Sequence[str]], labels: Sequence[bool]
    ) -> Ints:
        """Returns the rows that they took."""
        rows, columns = (self.learned + np.arange(len(labels))) % MAX_REMEMBERED, self._columns
        self.learned += len(labels)
        if len(self) > (held := len(columns["spam"])):
            for name, shape in _ROW_SHAPES.items():
                grown = np.zeros((min(3 * len(self), MAX_REMEMBERED), *shape), np.uint8)
                grown[:held], columns[name] = columns[name], grown
        columns["spam"][rows], columns["sketches"][rows] = labels, features.sketches
        columns["excerpts"][rows] = padded(features.excerpts, EXCERPT_BYTES)
        spelled = padded([name.encode() for each in names for name in each], _NAME_BYTES)
        columns["names"][rows] = spelled.reshape(-1, *_ROW_SHAPES["names"])
        return rows

    def nearest(self, features: Features, count: int) -> tuple[Ints, Floats]:
        """Rows and their resemblance, by message, view, label and rank. A row of -1 is none."""
        sketches, spam = self._columns["sketches"][: len(self)], self._columns["spam"]
        return most_alike(sketches, spam, features.sketches, count)

    def excerpts(self, rows: Ints) -> list[bytes]:
        return unpadded(self._columns["excerpts"][rows])

    def spam_rows(self) -> Ints:
        return np.flatnonzero(self._columns["spam"][: len(self)])

    def describe(self, rows: Ints) -> pl.DataFrame:
        """Each one's `number` in the order of learning, its label `spam`, and its `NAMES`."""
        numbers = rows + (self.learned - 1 - rows) // MAX_REMEMBERED * MAX_REMEMBERED
        columns = [pl.Series("number", numbers), pl.Series("spam", self._columns["spam"][rows] > 0)]
        for place, name in enumerate(NAMES):
            spelled = unpadded(self._columns["names"][rows, place])
            texts = [each.decode(errors="ignore") for each in spelled]
            columns.append(pl.Series(name, texts, pl.String))
        return pl.DataFrame(columns)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {f"memory_{name}": column[: len(self)] for name, column in self._columns.items()}

    @classmethod
    def from_file(cls, file: ModelFile, learned: int) -> Memory:
        memory = cls()
        memory.learned = learned
        for name, row in _ROW_SHAPES.items():
            within = (0, 1) if name == "spam" else None
            shape = (len(memory), *row)
            memory._columns[name] = file.array(f"memory_{name}", np.uint8, shape, within)
        return memory


def padded(texts: Sequence[bytes], width: int) -> Bytes:
    """One row for each text, cut or filled with zeros to the width."""
    return np.array(texts, f"S{width}").view(np.uint8).reshape(len(texts), width)


def unpadded(rows: Bytes) -> list[bytes]:
    return list(rows.view(f"S{rows.shape[1]}").ravel().tolist())
