"""The default method: each user's own habits, and what sets the user apart from the others."""

from __future__ import annotations

import numpy as np

from unbraid.behavior.habits import Habits
from unbraid.behavior.method import Method
from unbraid.behavior.population import Population
from unbraid.behavior.sessions import Sessions, batches, groups, taken
from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.sequences import Sequences
from unbraid.core.workers import ordered_map

SURPRISE, DISTANCE, RARITY, EXCESS, FOREIGNNESS = range(5)

# The least spread of surprise and of distance, so that a rigid routine tolerates some jitter.
LEAST_SPREADS = np.array([0.1, 0.05])
# A user's own baseline counts as much as everyone's once it rests on this many sessions.
POOLED_SESSIONS = 50
# Rarity and excess count only where they are exceptional: this many times beyond what almost all
# normal sessions reach. Each e-fold further weighs as much as three spreads.
RARITY_RATIO, EXCESS_RATIO, EXCEPTION_WEIGHT = 4, 2, 3.0
# Where users differ, who else behaves like this tells far more than how unusual it is.
FOREIGNNESS_WEIGHT = 15.0

_BATCH_EVENTS = 1 << 17


class Combined(Method):
    resolution, baseline_count, likeness_count = 0.1, 6, 2

    _population: Population | None = None

    def learn(self, sessions: Sessions) -> None:
        super().learn(sessions)
        if self._population is None and len(self.history) > 1:
            self._population = Population()
        if self._population is not None:
            self._population.learn(sessions)

    def measure(self, sessions: Sessions) -> Floats:
        measures = np.zeros((len(sessions), FOREIGNNESS + 1))

        def own(task: tuple[Habits, Ints]) -> None:
            habits, rows = task
            measures[rows, :FOREIGNNESS] = habits.measure(taken(sessions.sequences, rows))

        def foreign(rows: Ints) -> None:
            assert self._population is not None
            measures[rows, FOREIGNNESS] = self._population.foreignness(sessions.take(rows))

        workers = self.workers if len(sessions.sequences.codes) > _BATCH_EVENTS else 1
        tasks = (
            (self.habits(user), rows[batch])
            for user, rows, sequences in sessions.by_user()
            for batch in batches(sequences.lengths, _BATCH_EVENTS)
        )
        list(ordered_map(own, tasks, workers))
        if self._population is None:
            measures[:, FOREIGNNESS] = -np.inf
        else:
            list(ordered_map(foreign, batches(sessions.sequences.lengths, _BATCH_EVENTS), workers))
        return measures

    def likeness(self, sequences: Sequences, user_count: int) -> Floats:
        assert self._population is not None
        return self._population.likeness(sequences, user_count)

    def baselines(self, measures: Floats, users: Codes, user_count: int) -> Floats:
        """The medians and spreads of surprise and distance; where rarity and excess begin."""

        def bulk(rows: Floats) -> Floats:
            median, high = np.quantile(rows[:, :RARITY], (0.5, 0.9), axis=0)
            return np.append(median, np.maximum(high - median, LEAST_SPREADS))

        def exceptional(rows: Floats) -> Floats:
            rarity = np.quantile(rows[:, RARITY], 0.98) + np.log(RARITY_RATIO)
            # Bursts are not screened out, so their limit comes from lower quantiles.
            high, higher = np.quantile(rows[:, EXCESS], (0.8, 0.95))
            return np.array([rarity, higher + max(np.log(EXCESS_RATIO), 2 * (higher - high))])

        everyone = measures if len(measures) else np.zeros((1, FOREIGNNESS))
        pooled = bulk(everyone)
        baselines = np.tile(np.append(pooled, exceptional(everyone)), (user_count, 1))
        for user, rows in groups(users):
            trust = len(rows) / (len(rows) + POOLED_SESSIONS)
            own = trust * bulk(measures[rows]) + (1 - trust) * pooled
            # How rare anything can be depends on the number of sessions, so that is not pooled.
            baselines[user] = np.append(own, exceptional(measures[rows]))
        return baselines

    def scores(self, measures: Floats, baselines: Floats) -> Floats:
        medians, spreads, exceptional = baselines[:, :2], baselines[:, 2:4], baselines[:, 4:]
        departures = (measures[:, :RARITY] - medians) / spreads
        exceptions = np.maximum(measures[:, RARITY:FOREIGNNESS] - exceptional, 0)
        # However plainly a session is its owner's, that must not excuse what it does.
        foreignness = np.logaddexp(0, measures[:, FOREIGNNESS])
        scores: Floats = departures.sum(1) + EXCEPTION_WEIGHT * exceptions.sum(1)
        return scores + FOREIGNNESS_WEIGHT * foreignness
