"""A method together with what held-out training sessions showed about its scores."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.behavior.calibration import p_values
from unbraid.behavior.held_out import HeldOut
from unbraid.behavior.identification import probabilities
from unbraid.behavior.method import Method
from unbraid.behavior.sessions import Sessions, taken
from unbraid.core.arrays import Codes, Floats
from unbraid.core.model_files import ModelFile
from unbraid.core.sequences import Sequences
from unbraid.core.workers import chunks

# Pairs of a session and a user that are weighed at once.
MOST_PAIRS = 1 << 17
# The share of its user's own new sessions that a profile refuses to learn, which sets `calm`. More
# follows change too slowly; less lets an intruder in.
DOUBTED = 0.075
_FINITE = (-1e12, 1e12)


@dataclass(frozen=True, eq=False)
class Panel:
    """Its method must be taught the training sessions before it is asked anything.

    Attributes:
        baselines: A row per user.
        normal: The held-out scores, sorted.
        weights: Of the kinds of evidence for who wrote a session.
        calm: The p-value from which a new session is normal enough to learn from.
    """

    method: Method
    baselines: Floats
    normal: Floats
    weights: Floats
    calm: float = DOUBTED

    @classmethod
    def of(cls, method: Method, held: HeldOut, user_count: int) -> Panel:
        baselines = method.baselines(held.measures, held.users, user_count)
        blank = cls(method, baselines, np.empty(0), np.ones(method.likeness_count))
        return replace(blank, normal=np.sort(blank.scores_of(held)))

    def scores_of(self, held: HeldOut) -> Floats:
        if not len(held.rows):
            return np.empty(0)
        return self.method.scores(held.measures, self.baselines[held.users])

    def scores(self, sessions: Sessions) -> Floats:
        return self.method.scores(self.method.measure(sessions), self.baselines[sessions.users])

    def p_values(self, scores: Floats) -> Floats:
        return p_values(scores, self.normal, self.method.resolution)

    def identify(self, sequences: Sequences) -> tuple[Codes, Floats]:
        """Each session's likeliest user among those learned, and the probability of that."""
        known, user_count = np.array(sorted(self.method.history)), len(self.baselines)
        users, confidence = np.empty(len(sequences), np.int32), np.empty(len(sequences))
        for part in chunks(len(sequences), MOST_PAIRS // user_count + 1):
            batch = taken(sequences, np.arange(part.start, part.stop))
            chances = probabilities(self.method.likeness(batch, user_count)[:, known], self.weights)
            users[part], confidence[part] = known[chances.argmax(1)], chances.max(1)
        return users, confidence

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        names = ("baselines", "normal", "weights", "calm")
        return {f"{prefix}.{name}": np.atleast_1d(getattr(self, name)) for name in names}

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str, method: Method, user_count: int) -> Panel:
        def array(name: str, *shape: int | None) -> Floats:
            return file.array(f"{prefix}.{name}", np.float64, shape, _FINITE)

        baselines = array("baselines", user_count, method.baseline_count)
        weights = array("weights", method.likeness_count)
        return cls(method, baselines, np.sort(array("normal", None)), weights, array("calm", 1)[0])
