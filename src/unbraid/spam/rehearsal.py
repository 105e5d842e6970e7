"""Earlier messages to go over again, so that a long run of one label does not erase the other."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.model_files import ModelFile
from unbraid.spam.features import VIEW_BYTES, Views
from unbraid.spam.memory import padded, unpadded

# More would protect better, at 9 KB each in the model's file.
KEPT_PER_LABEL = 400
_NAMES = ("rehearsal_ham", "rehearsal_spam")


class Rehearsal:
    """An even sample of each label's messages. Draws depend only on the numbers given."""

    def __init__(self) -> None:
        self._samples: list[list[Views]] = [[], []]

    def add(self, views: Views, spam: bool, earlier: int) -> None:
        """Offer a message that follows so many of its label."""
        sample = self._samples[spam]
        if len(sample) < KEPT_PER_LABEL:
            sample.append(views)
        elif (place := _scrambled(earlier) % (earlier + 1)) < KEPT_PER_LABEL:
            sample[place] = views

    def draw(self, spam: bool, number: int) -> Views | None:
        sample = self._samples[spam]
        return sample[_scrambled(number) % len(sample)] if sample else None

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            name: padded([view for views in sample for view in views], VIEW_BYTES)
            for name, sample in zip(_NAMES, self._samples, strict=True)
        }

    @classmethod
    def from_file(cls, file: ModelFile) -> Rehearsal:
        rehearsal = cls()
        for name, sample in zip(_NAMES, rehearsal._samples, strict=True):
            rows = file.array(name, np.uint8, (None, VIEW_BYTES))
            file.require(len(rows) % 3 == 0, name)
            sample += [Views(*map(unpadded, views)) for views in rows.reshape(-1, 3, VIEW_BYTES)]
        return rehearsal


def _scrambled(number: int) -> int:
    return number * 0x9E3779B97F4A7C15 % (1 << 64) >> 24
