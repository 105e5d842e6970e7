"""What separation says about each event."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Floats
from unbraid.core.kernels import kernel

NO_SOURCE = -1


@dataclass(frozen=True, slots=True)
class Labels:
    """One value per event of a block.

    Attributes:
        sources: The likeliest source, or `NO_SOURCE` for a symbol that the model has never seen.
        workflows: The finer group within that source, or `NO_SOURCE`.
        confidence: The probability that the source is right.
    """

    sources: NDArray[np.int16]
    workflows: NDArray[np.int16]
    confidence: NDArray[np.float32]

    @classmethod
    def table(cls, sources: Codes, workflows: Codes, confidence: Floats) -> Labels:
        """Rows to look up, and a last one for whatever is unknown."""
        return cls(
            np.append(sources, NO_SOURCE).astype(np.int16),
            np.append(workflows, NO_SOURCE).astype(np.int16),
            np.append(confidence, 0).astype(np.float32),
        )

    def __getitem__(self, rows: NDArray[np.integer]) -> Labels:
        return Labels(self.sources[rows], self.workflows[rows], self.confidence[rows])


def look_up(table: Labels, rows: NDArray[np.integer]) -> Labels:
    """`table[rows]` in one pass, with the table's last row for any that is out of its range."""
    size = len(rows)
    found = Labels(np.empty(size, np.int16), np.empty(size, np.int16), np.empty(size, np.float32))
    _gather(
        rows,
        (table.sources, table.workflows, table.confidence),
        (found.sources, found.workflows, found.confidence),
    )
    return found


_Columns = tuple[NDArray[np.int16], NDArray[np.int16], NDArray[np.float32]]


@kernel
def _gather(rows: NDArray[np.integer], table: _Columns, found: _Columns) -> None:
    last = np.uint32(len(table[0]) - 1)
    for event in range(len(rows)):
        row = min(np.uint32(rows[event]), last)
        found[0][event], found[1][event] = table[0][row], table[1][row]
        found[2][event] = table[2][row]
