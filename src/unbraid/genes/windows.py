"""Cut sequences of any length into overlapping windows, which bounds the memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bytes

# Evidence from farther than a margin hardly moves an exon's probability.
CORE, MARGIN = 250_000, 20_000


@dataclass(frozen=True, slots=True)
class Window:
    """`dna` starts at `offset` in its sequence. The `core` ranges within windows tile it."""

    name: str
    dna: Bytes
    offset: int
    core: range

    @property
    def is_last(self) -> bool:
        return self.core.stop == len(self.dna)


def windows(name: str, pieces: Iterable[Bytes]) -> Iterator[Window]:
    """One at least. How the sequence is cut into pieces makes no difference."""
    held, offset, lead = np.empty(0, np.uint8), 0, 0
    for piece in pieces:
        held = np.concatenate([held, piece])
        while len(held) > lead + CORE + MARGIN:
            yield Window(name, held[: lead + CORE + MARGIN], offset, range(lead, lead + CORE))
            done = lead + CORE - MARGIN
            held, offset, lead = held[done:], offset + done, MARGIN
    yield Window(name, held, offset, range(lead, len(held)))
