"""What a way of scoring must do, and the default one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from unbraid.core.arrays import Floats, Ints
from unbraid.core.model_files import ModelFile
from unbraid.spam.evidence import NEIGHBORS, nearest_texts
from unbraid.spam.features import Features
from unbraid.spam.language import Languages
from unbraid.spam.linear import LinearModel
from unbraid.spam.memory import Memory
from unbraid.spam.rehearsal import Rehearsal

# Beside the linear score, these give each other witness a third to a half of its spread.
NEIGHBOR_WEIGHT, LANGUAGE_WEIGHT = 1.5, 0.5


class Scores(NamedTuple):
    """Each message's score, and the rows of the memory that were found near it (-1 is none)."""

    values: Floats
    near_rows: Ints


class Method(Protocol):
    @property
    def sure_score(self) -> float:
        """A score that is spam whatever little ham has been learned."""

    def score(self, features: Features) -> Scores: ...

    def settle(self) -> None:
        """Until it learns again, let threads score at once."""

    def learn(self, features: Features, labels: Sequence[bool], rows: Ints) -> None:
        """Learn messages that have just taken these rows of the memory."""

    def to_arrays(self) -> dict[str, NDArray[Any]]: ...

    def restore(self, file: ModelFile, counts: list[int]) -> None: ...


class Combined:
    """A weighted sum of three witnesses: a linear model, the nearest messages and the wording."""

    sure_score = 1.0

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._linear, self._languages, self._rehearsal = LinearModel(), Languages(), Rehearsal()

    def score(self, features: Features) -> Scores:
        rows, resemblance = self._memory.nearest(features, NEIGHBORS)
        ham, spam = resemblance.sum(axis=(1, 3)).T
        scores = self._linear.score(features) + NEIGHBOR_WEIGHT * (spam - ham) / NEIGHBORS
        scores += LANGUAGE_WEIGHT * self._languages.score(features.excerpts)
        return Scores(scores, nearest_texts(rows, resemblance))

    def settle(self) -> None:
        self._languages.settle()

    def learn(self, features: Features, labels: Sequence[bool], rows: Ints) -> None:
        self._languages.learn(features.excerpts, labels)
        each = map(self._rehearsal.lessons, features.views, labels)
        views, labels = zip(*(lesson for lessons in each for lesson in lessons), strict=True)
        self._linear.learn(features if len(views) == len(features) else Features.of(views), labels)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return self._linear.to_arrays() | self._languages.to_arrays() | self._rehearsal.to_arrays()

    def restore(self, file: ModelFile, counts: list[int]) -> None:
        self._linear, self._languages = LinearModel.from_file(file), Languages.from_file(file)
        self._rehearsal = Rehearsal.from_file(file, counts)
