"""Scores, verdicts and their evidence, for messages that are already decoded."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbraid.core.arrays import Ints
from unbraid.core.errors import UsageError
from unbraid.core.model_files import ModelFile
from unbraid.spam.features import Features, Views
from unbraid.spam.memory import Memory, Neighbor
from unbraid.spam.message import Message
from unbraid.spam.methods import Combined, Method

METHODS = ("auto", "slides")
HAM_LOSS = 0.002
# The threshold rests on the scores that this many of the latest ham had before they were learned.
RECENT_HAM = 2000
# With too few ham to tell, the threshold is at least this share of a sure score.
_CAUTION = 0.5


@dataclass
class Case:
    """A message under examination. It keeps its score until the classifier learns again."""

    message: Message
    scored_after: int = -1
    score: float = 0.0
    near_rows: Ints | None = None

    @cached_property
    def features(self) -> Features:
        return Features.of(Views.of(self.message))


class Classifier:
    def __init__(self, method: str = "auto") -> None:
        if method not in METHODS:
            raise UsageError(f"Unknown method {method!r}; use {' or '.join(METHODS)}.")
        self.method_name = method
        self.counts = [0, 0]  # Ham, spam.
        self.ham_scores: deque[float] = deque(maxlen=RECENT_HAM)
        self._begin(Memory())

    def score(self, case: Case) -> float:
        if case.scored_after != self.memory.learned:
            case.score, case.near_rows = self._method.score(case.features)
            case.scored_after = self.memory.learned
        return case.score

    def learn(self, case: Case, spam: bool, calibrate: bool = True) -> None:
        """`calibrate` may be False for a ham that `RECENT_HAM` others will follow."""
        if calibrate and not spam and self.counts[True]:
            self.ham_scores.append(self.score(case))
        self.memory.add(case.message, case.features, spam)
        self._method.learn(case.features, spam, self.counts[spam])
        self.counts[spam] += 1

    def threshold(self, ham_loss: float = HAM_LOSS) -> float | None:
        """The score that about this share of new ham exceeds. None until both labels are known."""
        if not 0 < ham_loss < 1:
            raise UsageError(
                f"The ham loss is a share between 0 and 1, such as 0.01; got {ham_loss}."
            )
        if not all(self.counts):
            return None
        # The earlier half met a filter that knew far less than it does now.
        scores = np.sort(np.fromiter(self.ham_scores, float)[-self.counts[False] // 2 :])[::-1]
        if allowed := int(ham_loss * (len(scores) + 1)):
            return max(float(scores[allowed - 1]), 0.0)
        sure = self._method.sure_score
        return min(float(scores.max(initial=sure * _CAUTION)), sure)

    def neighbors(self, case: Case, count: int) -> list[Neighbor]:
        """The most similar by edit distance, among those whose sketches are nearest."""
        from rapidfuzz.distance import Levenshtein

        rows: Iterable[int] = ()
        if case.scored_after == self.memory.learned and case.near_rows is not None:
            rows = case.near_rows.tolist()
        if len([*rows]) < 2 * count:
            rows = [*rows, *self.memory.nearest(case.features, count)[0][0].ravel().tolist()]
        excerpt = case.features.views.excerpt
        ranked = sorted(
            (Levenshtein.normalized_distance(excerpt, self.memory.excerpt(row)), row)
            for row in set(rows) - {-1}
        )
        return [self.memory.neighbor(row, 1 - share) for share, row in ranked[:count]]

    def to_file(self) -> ModelFile:
        fields = {"method": self.method_name, "ham": self.counts[0], "spam": self.counts[1]}
        arrays = self.memory.to_arrays() | self._method.to_arrays()
        arrays["ham_scores"] = np.fromiter(self.ham_scores, float)
        return ModelFile("spam", fields, arrays, mapped=True)

    @classmethod
    def from_file(cls, file: ModelFile) -> Classifier:
        file.require(file.field("method", str) in METHODS, "method")
        classifier = cls(file.field("method", str))
        classifier.counts = [file.field("ham", int), file.field("spam", int)]
        file.require(min(classifier.counts) >= 0, "count")
        classifier.ham_scores += file.array("ham_scores", np.float64, within=(-1e9, 1e9)).tolist()
        classifier._begin(Memory.from_file(file, sum(classifier.counts)))
        classifier._method.restore(file)
        return classifier

    def _begin(self, memory: Memory) -> None:
        self.memory = memory
        if self.method_name == "slides":
            from unbraid.spam.slides import NearSpam

            self._method: Method = NearSpam(memory)
        else:
            self._method = Combined(memory)
