"""What every way of judging sessions offers, so that alarms and adaptation are written once."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from unbraid.behavior.habits import Habits
from unbraid.behavior.sessions import Sessions, joined
from unbraid.core.arrays import Codes, Floats
from unbraid.core.sequences import Sequences

# At about 200 bytes each.
MOST_KEPT_RUNS = 1 << 21


class Method(ABC):
    """A model of several users. It is asked only about users whom it has learned.

    Attributes:
        resolution: Scores closer than this are not told apart in p-values.
        baseline_count: The width of `baselines`.
        likeness_count: The kinds of evidence in `likeness`.
        kept_runs: Past so many runs of events in all, the oldest habits are dropped, to be built
            again if needed.
    """

    resolution: float
    baseline_count = 0
    likeness_count = 1

    def __init__(self, workers: int | None) -> None:
        self.workers, self.kept_runs = workers, MOST_KEPT_RUNS
        self.history: dict[int, Sequences] = {}
        self._habits: dict[int, Habits] = {}
        self._runs = 0

    def learn(self, sessions: Sessions) -> None:
        """Take in the training sessions, or later ones."""
        for user, _, sequences in sessions.by_user():
            known = self.history.get(user)
            self.history[user] = sequences if known is None else joined([known, sequences])
            if user in self._habits:
                self._keep(user, self._forget(user).grown(self.history[user], sequences))

    def habits(self, user: int) -> Habits:
        """What every method's alarms are explained by. Built when first needed."""
        if user not in self._habits:
            self._keep(user, Habits(self.history[user]))
        return self._habits[user]

    @abstractmethod
    def measure(self, sessions: Sessions) -> Floats:
        """A row of measures per session, each higher for a stranger one."""

    @abstractmethod
    def likeness(self, sequences: Sequences, user_count: int) -> Floats:
        """By session, user and kind of evidence: how much the session speaks for that user."""

    def baselines(self, measures: Floats, users: Codes, user_count: int) -> Floats:
        """For each user, what `scores` needs to know about the measures of normal sessions."""
        return np.zeros((user_count, 0))

    def scores(self, measures: Floats, baselines: Floats) -> Floats:
        """One number per session, from its measures and its user's baseline."""
        return measures[:, 0]

    def _keep(self, user: int, habits: Habits) -> None:
        while self._runs > self.kept_runs:
            self._forget(next(iter(self._habits)))
        self._habits[user] = habits
        self._runs += len(habits.steps.trie)

    def _forget(self, user: int) -> Habits:
        habits = self._habits.pop(user)
        self._runs -= len(habits.steps.trie)
        return habits
