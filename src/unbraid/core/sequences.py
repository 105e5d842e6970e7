"""Many sequences of codes in one flat array."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from unbraid.core.arrays import Codes, Ints, offsets_of


@dataclass(frozen=True, slots=True)
class Sequences:
    """Sequence `i` is `codes[offsets[i]:offsets[i + 1]]`."""

    codes: Codes
    offsets: Ints

    @classmethod
    def of(cls, sequences: Iterable[Codes]) -> Sequences:
        parts = list(sequences)
        lengths = np.array([len(part) for part in parts], np.int64)
        return cls(np.concatenate([np.empty(0, np.int32), *parts]), offsets_of(lengths))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Codes:
        return self.codes[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[Codes]:
        return (self.codes[start:end] for start, end in pairwise(self.offsets))
