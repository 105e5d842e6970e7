"""What a way of scoring must do, and the default one."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Ints
from unbraid.core.model_files import ModelFile
from unbraid.spam.features import Features
from unbraid.spam.language import Languages
from unbraid.spam.linear import LinearModel
from unbraid.spam.memory import Memory
from unbraid.spam.rehearsal import Rehearsal

NEIGHBORS = 3
# Beside the linear score, these give each other witness a third to a half of its spread.
NEIGHBOR_WEIGHT, LANGUAGE_WEIGHT = 1.5, 0.5
# After so many messages of one label in a row, each is followed by an earlier ham and spam.
_LONG_RUN = 20


class Method(Protocol):
    @property
    def sure_score(self) -> float:
        """A score that is spam whatever little ham has been learned."""

    def score(self, features: Features) -> tuple[float, Ints]:
        """The score, and the rows of the memory that it found near."""

    def learn(self, features: Features, spam: bool, earlier: int) -> None:
        """Learn a message that is in the memory, and follows so many of its label."""

    def to_arrays(self) -> dict[str, NDArray[Any]]: ...

    def restore(self, file: ModelFile) -> None: ...


class Combined:
    """A weighted sum of three witnesses: a linear model, the nearest messages and the wording."""

    sure_score = 1.0

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._linear, self._languages, self._rehearsal = LinearModel(), Languages(), Rehearsal()
        self._run = 0  # How many spam in a row were learned last; negative for ham.

    def score(self, features: Features) -> tuple[float, Ints]:
        rows, resemblance = self._memory.nearest(features, NEIGHBORS)
        ham, spam = resemblance.sum(axis=(0, 2)).tolist()
        score = self._linear.score(features) + NEIGHBOR_WEIGHT * (spam - ham) / NEIGHBORS
        score += LANGUAGE_WEIGHT * self._languages.score(features.views.excerpt)
        return score, rows[0].ravel()

    def learn(self, features: Features, spam: bool, earlier: int) -> None:
        self._run = max(self._run, 0) + 1 if spam else min(self._run, 0) - 1
        self._linear.learn(features, spam)
        if abs(self._run) > _LONG_RUN:
            for label in (not spam, spam):
                if views := self._rehearsal.draw(label, self._memory.learned):
                    self._linear.learn(Features.of(views), label)
        self._rehearsal.add(features.views, spam, earlier)
        self._languages.learn(features.views.excerpt, spam)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = self._linear.to_arrays() | self._languages.to_arrays()
        return arrays | self._rehearsal.to_arrays() | {"run": np.array([self._run])}

    def restore(self, file: ModelFile) -> None:
        self._linear, self._languages = LinearModel.from_file(file), Languages.from_file(file)
        self._rehearsal = Rehearsal.from_file(file)
        self._run = int(file.array("run", np.int64, (1,))[0])
