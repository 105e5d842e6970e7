"""Earlier messages to go over again, so that a long run of one label does not erase the other."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.model_files import ModelFile
from unbraid.spam.memory import padded, unpadded
from unbraid.spam.message import VIEW_BYTES, Views

# More would protect better, at 9 KB each in the model's file.
KEPT_PER_LABEL = 400
# After so many messages of one label in a row, each is followed by an earlier ham and spam.
_LONG_RUN = 20
_NAMES = ("rehearsal_ham", "rehearsal_spam")


class Rehearsal:
    """An even sample of each label's messages. Draws depend only on how many came before."""

    def __init__(self) -> None:
        self._samples: list[list[Views]] = [[], []]
        self._counts = [0, 0]
        self._run = 0  # How many spam in a row came last; negative for ham.

    def lessons(self, views: Views, spam: bool) -> Iterator[tuple[Views, bool]]:
        """A new message, then any earlier ones that should follow it."""
        yield views, spam
        self._run = max(self._run, 0) + 1 if spam else min(self._run, 0) - 1
        if abs(self._run) > _LONG_RUN:
            for label in (not spam, spam):
                if sample := self._samples[label]:
                    yield sample[_scrambled(sum(self._counts) + 1) % len(sample)], label
        sample, earlier = self._samples[spam], self._counts[spam]
        if len(sample) < KEPT_PER_LABEL:
            sample.append(views)
        elif (place := _scrambled(earlier) % (earlier + 1)) < KEPT_PER_LABEL:
            sample[place] = views
        self._counts[spam] += 1

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            name: padded([view for views in sample for view in views], VIEW_BYTES)
            for name, sample in zip(_NAMES, self._samples, strict=True)
        } | {"run": np.array([self._run])}

    @classmethod
    def from_file(cls, file: ModelFile, counts: list[int]) -> Rehearsal:
        rehearsal = cls()
        rehearsal._counts = list(counts)
        rehearsal._run = int(file.array("run", np.int64, (1,), (-counts[0], counts[1]))[0])
        for name, sample in zip(_NAMES, rehearsal._samples, strict=True):
            rows = file.array(name, np.uint8, (None, VIEW_BYTES))
            file.require(len(rows) % 3 == 0, name)
            sample += [Views(*unpadded(views)) for views in rows.reshape(-1, 3, VIEW_BYTES)]
        return rehearsal


def _scrambled(number: int) -> int:
    return number * 0x9E3779B97F4A7C15 % (1 << 64) >> 24
