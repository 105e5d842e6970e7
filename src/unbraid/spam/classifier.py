"""Scores, verdicts and their evidence, for messages that are already decoded."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl

from unbraid.core.errors import UsageError
from unbraid.core.model_files import ModelFile
from unbraid.spam.evidence import NEIGHBORS, evidence, nearest_texts
from unbraid.spam.features import Features
from unbraid.spam.memory import Memory
from unbraid.spam.message import Digest
from unbraid.spam.methods import Combined, Method, Scores

METHODS = ("auto", "slides")
HAM_LOSS = 0.002
# The threshold rests on the scores that this many of the latest ham had before they were learned.
RECENT_HAM = 2000
# With too few ham to tell, the threshold is at least this share of a sure score.
_CAUTION = 0.5


@dataclass
class Batch:
    """Messages that are worked on together. They keep their scores until the classifier learns."""

    digests: Sequence[Digest]
    scores: Scores | None = None
    scored_after: int = -1

    @cached_property
    def features(self) -> Features:
        return Features.of([digest.views for digest in self.digests])


class Classifier:
    def __init__(self, method: str = "auto") -> None:
        if method not in METHODS:
            raise UsageError(f"Unknown method {method!r}; use {' or '.join(METHODS)}.")
        self.method_name = method
        self.counts = [0, 0]  # Ham, spam.
        self.ham_scores: deque[float] = deque(maxlen=RECENT_HAM)
        self._begin(Memory())

    def score(self, batch: Batch) -> Scores:
        if batch.scores is None or batch.scored_after != self.memory.learned:
            batch.scores = self._method.score(batch.features)
            batch.scored_after = self.memory.learned
        return batch.scores

    def settle(self) -> None:
        """Until it learns again, let threads score at once."""
        self._method.settle()

    def learn(self, batch: Batch, labels: Sequence[bool], hams_to_come: int = 0) -> None:
        """Learn one or more messages. `hams_to_come` spares scoring ham that will not count."""
        ham = [*compress(batch.digests, (not label for label in labels))]
        all_ham = self.counts[False] + len(ham) + hams_to_come
        if ham and self.counts[True] and hams_to_come < min(RECENT_HAM, all_ham / 2):
            scores = self.score(batch if len(ham) == len(labels) else Batch(ham))
            self.ham_scores += scores.values.tolist()
        rows = self.memory.add(batch.features, [each.names for each in batch.digests], labels)
        self._method.learn(batch.features, labels, rows)
        self.counts[False] += len(ham)
        self.counts[True] += len(labels) - len(ham)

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

    def evidence(self, batch: Batch, count: int = NEIGHBORS) -> pl.Series:
        """For each message a list of the known ones nearest to it, with `evidence.COLUMNS`."""
        rows = self.score(batch).near_rows
        if count > NEIGHBORS:
            more = self.memory.nearest(batch.features, min(count, len(self.memory) + 1))
            rows = np.column_stack([rows, nearest_texts(*more)])
        return evidence(self.memory, batch.features.excerpts, rows, min(count, rows.shape[1]))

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
        file.require(all(0 <= count < 1 << 53 for count in classifier.counts), "count")
        classifier.ham_scores += file.array("ham_scores", np.float64, within=(-1e9, 1e9)).tolist()
        classifier._begin(Memory.from_file(file, sum(classifier.counts)))
        classifier._method.restore(file, classifier.counts)
        return classifier

    def _begin(self, memory: Memory) -> None:
        self.memory = memory
        if self.method_name == "slides":
            from unbraid.spam.slides import NearSpam

            self._method: Method = NearSpam(memory)
        else:
            self._method = Combined(memory)
