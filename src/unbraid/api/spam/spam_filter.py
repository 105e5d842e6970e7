"""`SpamFilter`: learn from labeled mail, and score new mail with evidence."""

from __future__ import annotations

import heapq
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.spam.bulk import campaign_column
from unbraid.api.spam.reading import BATCH_SIZE, Mail, RawMessage, Source, batched, digest, listed
from unbraid.core.errors import UsageError
from unbraid.core.model_files import ModelFile
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import ordered_map, worker_count
from unbraid.spam.classifier import HAM_LOSS, Batch, Classifier
from unbraid.spam.evidence import NEIGHBORS
from unbraid.spam.message import Digest

# The ham of a batch is scored before any of it is learned, so a batch is a small share of all.
_FEWEST_BATCHES = 32


class SpamFilter:
    r"""A spam filter that learns one message at a time. Threads may share it.

    A message is its raw bytes, with or without headers; or a string, or an `email` message.

    Args:
        method: `auto`, or `slides` for edit similarity to earlier spam alone.

    >>> mail = SpamFilter()
    >>> mail.learn(b"Subject: Cheap mortgage\n\nBuy viagra now, lowest prices", spam=True)
    >>> mail.learn(b"Subject: Lunch\n\nShall we meet at noon on Friday?", spam=False)
    >>> mail.is_spam(b"Subject: Che@p m0rtg@ge\n\n6uy v1agra now, l0west prices")
    True
    >>> mail.explain(b"Subject: Lunch\n\nShall we meet at one?")["subject"][0]
    'Lunch'
    """

    def __init__(self, method: str = "auto") -> None:
        self._classifier = Classifier(method)
        self._latest: tuple[bytes, Batch] | None = None
        self._lock = threading.RLock()

    def score(self, message: RawMessage) -> float:
        """Higher is more like spam: typically 2 for spam and -2 for ham, and 0 when untrained."""
        with self._lock:
            return float(self._classifier.score(self._batch(message)).values[0])

    def is_spam(self, message: RawMessage, *, ham_loss: float = HAM_LOSS) -> bool:
        """Whether its score is above `threshold`."""
        threshold = self.threshold(ham_loss)
        return threshold is not None and self.score(message) > threshold

    def threshold(self, ham_loss: float = HAM_LOSS) -> float | None:
        """The score that about this share of ham exceeds. None until both labels are learned."""
        with self._lock:
            return self._classifier.threshold(ham_loss)

    def explain(self, message: RawMessage, count: int = NEIGHBORS) -> pl.DataFrame:
        """The nearest known messages, nearest first.

        The columns are `number` (in the order of learning), `spam`, `similarity`, `subject`,
        `sender` and `message_id`.
        """
        if count < 1:
            raise UsageError(f"count must be 1 or more, not {count}.")
        with self._lock:
            nearest = self._classifier.evidence(self._batch(message), count)
        return nearest.explode(empty_as_null=False).struct.unnest()

    def learn(self, message: RawMessage, spam: bool) -> None:
        """Learn one message, as spam or as wanted mail."""
        if not isinstance(spam, int | np.integer | np.bool_) or spam not in (0, 1):
            raise UsageError(f"spam must be True or False, not {spam!r}.")
        with self._lock:
            self._classifier.learn(self._batch(message), [bool(spam)])

    def learn_all(
        self,
        *,
        spam: Source = (),
        ham: Source = (),
        workers: int | None = None,
        progress: Progress = silent,
    ) -> SpamFilter:
        """Learn paths or lists of messages. Each keeps its order, and the two are mixed evenly."""
        hams, spams = Mail.of(ham), Mail.of(spam)
        hams_to_come, total, done = hams.size, hams.size + spams.size, 0
        size = min((sum(self._classifier.counts) + total) // _FEWEST_BATCHES + 1, BATCH_SIZE)
        mixed = heapq.merge(_paced(hams, False), _paced(spams, True))
        # One thread learns a batch while this one decodes the next.
        with self._lock, ThreadPoolExecutor(1) as learner:
            lesson, overlap = learner.submit(lambda: None), worker_count(workers) > 1
            for batch in batched(mixed, size):
                _, labels, digests = zip(*batch, strict=True)
                hams_to_come, done = hams_to_come - labels.count(False), done + len(batch)
                lesson.result()
                lesson = learner.submit(
                    self._classifier.learn, Batch(digests), labels, hams_to_come
                )
                if not overlap:
                    lesson.result()
                progress("Learning", done, total)
            lesson.result()
        return self

    def score_all(
        self,
        messages: Source,
        *,
        ham_loss: float = HAM_LOSS,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> pl.DataFrame:
        """One row for each message of a path or a list.

        The columns are `message` (its place), `subject`, `sender`, `message_id`, `score`, `spam`,
        `campaign` (null unless it has near-equal others here) and `nearest`, a list of what
        `explain` gives.
        """

        def judge(placed: list[tuple[str, Digest]]) -> tuple[pl.DataFrame, list[bytes]]:
            batch = Batch([each for _, each in placed])
            scores, nearest = self._classifier.score(batch).values, self._classifier.evidence(batch)
            return listed(placed).with_columns(nearest, score=scores), batch.features.excerpts

        tables, excerpts = [], list[bytes]()
        with self._lock:
            threshold = self.threshold(ham_loss)
            self._classifier.settle()
            for table, more in ordered_map(judge, batched(Mail.of(messages)), workers):
                tables.append(table)
                excerpts += more
                progress("Scoring", len(excerpts), None)
            table = pl.concat(tables or [judge([])[0]])
        return table.select(
            pl.exclude("nearest"),
            (pl.col("score") > (np.inf if threshold is None else threshold)).alias("spam"),
            campaign_column(excerpts, None, workers, progress),
            "nearest",
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` opens, to score or to go on. It quotes the mail learned."""
        with self._lock:
            self._classifier.to_file().write(Path(path))

    @classmethod
    def from_file(cls, file: ModelFile) -> SpamFilter:
        filter = cls()
        filter._classifier = Classifier.from_file(file)
        return filter

    def describe(self) -> dict[str, Any]:
        """What `unbraid inspect` prints."""
        ham, spam = self._classifier.counts
        facts = {"method": self._classifier.method_name, "spam": spam, "ham": ham}
        return {"kind": "spam", **facts, "threshold": self.threshold()}

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_file, (self._classifier.to_file(),)

    def __repr__(self) -> str:
        return "SpamFilter({method!r}, {spam:,} spam, {ham:,} ham)".format(**self.describe())

    def _batch(self, raw: RawMessage) -> Batch:
        """Scoring a message and then learning it decodes and scores it once."""
        if not isinstance(raw, bytes):
            return Batch([digest(raw)])
        if self._latest is None or self._latest[0] != raw:
            self._latest = raw, Batch([digest(raw)])
        return self._latest[1]


def _paced(mail: Mail, label: bool) -> Iterator[tuple[float, bool, Digest]]:
    for number, (_, message) in enumerate(mail):
        yield (number + 0.5) / max(mail.size, 1), label, message
