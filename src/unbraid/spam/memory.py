"""The messages learned, in brief: enough to find the nearest and to name them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Floats, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.core.model_files import ModelFile
from unbraid.spam.features import EXCERPT_BYTES, SKETCH_BYTES, Features
from unbraid.spam.message import Message

# Past this many, each new message takes the place of the oldest. It bounds time and size.
MAX_REMEMBERED = 100_000
_NAME_BYTES = 120
_ROW_SHAPES = {
    "spam": (),
    "sketches": (2, SKETCH_BYTES),
    "excerpts": (EXCERPT_BYTES,),
    "names": (3, _NAME_BYTES),
}


@dataclass(frozen=True, slots=True)
class Neighbor:
    """A known message.

    Attributes:
        number: Its place in the order of learning, from 0.
        similarity: `1 - edit distance / longer length`, on the start of the folded texts.
    """

    number: int
    spam: bool
    similarity: float
    subject: str
    sender: str
    message_id: str


class Memory:
    def __init__(self) -> None:
        self.learned = 0
        self._columns = {name: np.zeros((0, *row), np.uint8) for name, row in _ROW_SHAPES.items()}

    def __len__(self) -> int:
        return min(self.learned, MAX_REMEMBERED)

    def add(self, message: Message, features: Features, spam: bool) -> None:
        row, columns = self.learned % MAX_REMEMBERED, self._columns
        if row == len(columns["spam"]):
            more = min(row // 2 + 64, MAX_REMEMBERED - row)
            for name, shape in _ROW_SHAPES.items():
                columns[name] = np.concatenate([columns[name], np.zeros((more, *shape), np.uint8)])
        columns["spam"][row], columns["sketches"][row] = spam, features.sketches
        columns["excerpts"][row] = padded([features.views.excerpt], EXCERPT_BYTES)
        names = message.subject, message.sender, message.message_id
        columns["names"][row] = padded([name.encode() for name in names], _NAME_BYTES)
        self.learned += 1

    def nearest(self, features: Features, count: int) -> tuple[Ints, Floats]:
        """Rows and their resemblance, by view, label and rank. A row of -1 is none."""
        rows, resemblance = np.full((2, 2, count), -1), np.zeros((2, 2, count))
        sketches, spam = self._columns["sketches"][: len(self)], self._columns["spam"]
        _nearest(sketches, spam, features.sketches, rows, resemblance)
        return rows, resemblance

    def excerpt(self, row: int) -> bytes:
        return unpadded(self._columns["excerpts"][row])

    def spam_rows(self) -> Ints:
        return np.flatnonzero(self._columns["spam"][: len(self)])

    def neighbor(self, row: int, similarity: float) -> Neighbor:
        number = row + (self.learned - 1 - row) // MAX_REMEMBERED * MAX_REMEMBERED
        names = (unpadded(name).decode(errors="ignore") for name in self._columns["names"][row])
        return Neighbor(number, bool(self._columns["spam"][row]), similarity, *names)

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


def padded(texts: list[bytes], width: int) -> Bytes:
    """One row for each text, cut or filled with zeros to the width."""
    return np.array(texts, f"S{width}").view(np.uint8).reshape(len(texts), width)


def unpadded(row: Bytes) -> bytes:
    return row.tobytes().rstrip(b"\0")


@inlined
def _resemblance(sketches: Bytes, row: int, query: Bytes, view: int) -> float:
    # Counting in single bytes lets one instruction compare a whole vector of bins.
    equal, empty = np.uint8(0), np.uint8(0)
    for bin in range(SKETCH_BYTES):
        known, asked = sketches[row, view, bin], query[view, bin]
        equal = np.uint8(equal + np.uint8(known == asked))
        empty = np.uint8(empty + np.uint8((known | asked) == 0))
    return (int(equal) - int(empty)) / max(SKETCH_BYTES - int(empty), 1)


@kernel
def _nearest(sketches: Bytes, spam: Bytes, query: Bytes, rows: Ints, best: Floats) -> None:
    last = best.shape[2] - 1
    for row in range(len(sketches)):
        label = spam[row]
        for view in range(2):
            resemblance, rank = _resemblance(sketches, row, query, view), last
            if resemblance > best[view, label, last]:
                while rank and resemblance > best[view, label, rank - 1]:
                    best[view, label, rank] = best[view, label, rank - 1]
                    rows[view, label, rank] = rows[view, label, rank - 1]
                    rank -= 1
                best[view, label, rank], rows[view, label, rank] = resemblance, row
