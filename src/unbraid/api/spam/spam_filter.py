"""`SpamFilter`: learn from labeled mail, and score new mail with evidence."""

from __future__ import annotations

import heapq
import os
import threading
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.spam.reading import Mail, RawMessage, Source, decoded
from unbraid.core.errors import UsageError
from unbraid.core.model_files import ModelFile
from unbraid.core.progress import Progress, silent
from unbraid.spam.classifier import HAM_LOSS, RECENT_HAM, Case, Classifier
from unbraid.spam.features import EXCERPT_BYTES, folded_text
from unbraid.spam.message import Message
from unbraid.spam.methods import NEIGHBORS

_NAMES = {"subject": pl.String, "sender": pl.String, "message_id": pl.String}
_NEIGHBOR = pl.Schema({"number": pl.Int64, "spam": pl.Boolean, "similarity": pl.Float64, **_NAMES})
_MESSAGE = pl.Schema({"message": pl.String, **_NAMES})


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
        self._latest: tuple[bytes, Case] | None = None
        self._lock = threading.RLock()

    def score(self, message: RawMessage) -> float:
        """Higher is more like spam: typically 2 for spam and -2 for ham, and 0 when untrained."""
        with self._lock:
            return self._classifier.score(self._case(message))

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
            count = min(count, len(self._classifier.memory) + 1)
            neighbors = self._classifier.neighbors(self._case(message), count)
        return pl.DataFrame([*map(astuple, neighbors)], _NEIGHBOR, orient="row")

    def learn(self, message: RawMessage, spam: bool) -> None:
        if not isinstance(spam, int | np.integer | np.bool_) or spam not in (0, 1):
            raise UsageError(f"spam must be True or False, not {spam!r}.")
        with self._lock:
            self._classifier.learn(self._case(message), bool(spam))

    def learn_all(
        self, *, spam: Source = (), ham: Source = (), progress: Progress = silent
    ) -> SpamFilter:
        """Learn paths or lists of messages. Each keeps its order, and the two are mixed evenly."""
        mail = Mail.of(ham), Mail.of(spam)
        hams_left, total = mail[0].size, mail[0].size + mail[1].size
        mixed = heapq.merge(_paced(mail[0], False), _paced(mail[1], True), key=lambda t: t[0])
        for done, (_, message, label) in enumerate(mixed):
            hams_left -= not label
            with self._lock:
                self._classifier.learn(Case(message), label, calibrate=hams_left < RECENT_HAM)
            progress("Learning", done, total)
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
        threshold = self.threshold(ham_loss)
        rows, scores, nearest, excerpts = [], [], [], list[bytes]()
        for place, message in Mail.of(messages):
            case = Case(message)
            with self._lock:
                scores.append(self._classifier.score(case))
                neighbors = self._classifier.neighbors(case, NEIGHBORS)
            rows.append((place, message.subject, message.sender, message.message_id))
            nearest += [(len(excerpts), *map(n.__getattribute__, _NEIGHBOR)) for n in neighbors]
            excerpts.append(case.features.views.excerpt)
            progress("Scoring", len(rows), None)
        evidence = pl.DataFrame(nearest, {"row": pl.UInt32, **_NEIGHBOR}, orient="row")
        lists = evidence.group_by("row").agg(nearest=pl.struct(*_NEIGHBOR))
        score = pl.Series("score", scores, pl.Float64)
        return (
            pl.DataFrame(rows, _MESSAGE, orient="row")
            .with_columns(score, spam=score > (np.inf if threshold is None else threshold))
            .with_columns(_campaigns(excerpts, None, workers, progress))
            .with_row_index("row")
            .join(lists, "row", "left", maintain_order="left")
            .with_columns(pl.col("nearest").fill_null([]))
            .drop("row")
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
        ham, spam = self._classifier.counts
        facts = {"method": self._classifier.method_name, "spam": spam, "ham": ham}
        return {"kind": "spam", **facts, "threshold": self.threshold()}

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_file, (self._classifier.to_file(),)

    def __repr__(self) -> str:
        return "SpamFilter({method!r}, {spam:,} spam, {ham:,} ham)".format(**self.describe())

    def _case(self, raw: RawMessage) -> Case:
        """Scoring a message and then learning it decodes and scores it once."""
        if not isinstance(raw, bytes):
            return Case(decoded(raw))
        if self._latest is None or self._latest[0] != raw:
            self._latest = raw, Case(decoded(raw))
        return self._latest[1]


def campaigns(
    messages: Source,
    *,
    min_similarity: float | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> pl.DataFrame:
    """Group the near-equal messages of a path or a list. It needs no training.

    Args:
        min_similarity: To a campaign's first message, over the folded text's start; 0.85 if unset.

    Returns:
        `message`, `subject`, `sender`, `message_id` and `campaign`: 0 for the largest, and null
        for a message with no near-equal other.

    >>> offer = b"Subject: Prize\\n\\nYou have won a cruise for two; reply with %d to claim it."
    >>> campaigns([offer % 17, b"Subject: Lunch\\n\\nNoon?", offer % 42])["campaign"].to_list()
    [0, None, 0]
    """
    rows, excerpts = [], []
    for place, message in Mail.of(messages):
        rows.append((place, message.subject, message.sender, message.message_id))
        excerpts.append(folded_text(message)[:EXCERPT_BYTES])
        progress("Reading", len(rows), None)
    numbers = _campaigns(excerpts, min_similarity, workers, progress)
    return pl.DataFrame(rows, _MESSAGE, orient="row").with_columns(numbers)


def bulk_summary(table: pl.DataFrame, largest: int = 10) -> dict[str, Any]:
    """How much of a table of messages is bulk, and its largest campaigns."""
    bulk = table.drop_nulls("campaign")
    groups = bulk.group_by("campaign").agg(messages=pl.len(), subject=pl.first("subject"))
    return {
        "messages": len(table),
        "bulk": len(bulk),
        "bulk_share": len(bulk) / max(len(table), 1),
        "campaigns": len(groups),
        "largest_campaigns": groups.sort("campaign").head(largest).to_dicts(),
    }


def _campaigns(
    excerpts: list[bytes], min_similarity: float | None, workers: int | None, progress: Progress
) -> pl.Series:
    numbers = np.full(len(excerpts), -1)
    if len(excerpts) > 1:  # One message, as a mail server sends it, need not load the search.
        from unbraid.spam.campaigns import MIN_SIMILARITY, campaign_numbers, leaders

        least = MIN_SIMILARITY if min_similarity is None else min_similarity
        progress("Finding campaigns", 0, None)
        numbers = campaign_numbers(leaders(excerpts, least, workers))
    return pl.Series("campaign", numbers).replace(-1, None)


def _paced(mail: Mail, label: bool) -> Iterator[tuple[float, Message, bool]]:
    for number, (_, message) in enumerate(mail):
        yield (number + 0.5) / max(mail.size, 1), message, label
