"""The slides' first method: a prediction suffix tree for each user."""

from __future__ import annotations

import numpy as np

from unbraid.behavior.habits import mean_surprise
from unbraid.behavior.method import Method
from unbraid.behavior.sessions import Sessions, marked
from unbraid.core.arrays import Floats
from unbraid.core.sequences import Sequences
from unbraid.markov.tree import PredictionTree, TreeOptions
from unbraid.markov.trie import ContextTrie


class Trees(Method):
    """A session's score is its mean surprise in bits. Later sessions fade the earlier ones."""

    resolution = 0.05

    def __init__(self, max_order: int, workers: int | None) -> None:
        super().__init__(workers)
        self._max_order = max_order
        self.trees: dict[int, PredictionTree] = {}

    def learn(self, sessions: Sessions) -> None:
        super().learn(sessions)
        for user, _, sequences in sessions.by_user():
            if user in self.trees:
                self.trees[user].adapt(marked(sequences))
            else:
                tree = PredictionTree(ContextTrie(self._max_order), TreeOptions())
                self.trees[user] = tree.learn(marked(sequences))

    def measure(self, sessions: Sessions) -> Floats:
        measures = np.empty((len(sessions), 1))
        for user, rows, sequences in sessions.by_user():
            steps = marked(sequences)
            measures[rows, 0] = mean_surprise(self.trees[user].surprise(steps), steps)
        return measures

    def likeness(self, sequences: Sequences, user_count: int) -> Floats:
        likeness, steps = np.zeros((len(sequences), user_count, 1)), marked(sequences)
        for user, tree in self.trees.items():
            likeness[:, user, 0] = -mean_surprise(tree.surprise(steps), steps)
        return likeness
