"""One profile: four measures of how a session differs from those it was learned from."""

from __future__ import annotations

import numpy as np

from unbraid.behavior.bags import Bags
from unbraid.behavior.inventory import Inventory
from unbraid.behavior.neighbors import Neighbors
from unbraid.behavior.sessions import marked, taken
from unbraid.core.arrays import Floats
from unbraid.core.sequences import Sequences
from unbraid.markov.context import ContextModel
from unbraid.markov.trie import ContextTrie

ORDER = 5
# Once the model of steps holds this many runs, the even sample that it has learned stands for the
# rest. That bounds memory and time where sessions are so varied that more would teach little.
MOST_RUNS, _PORTION = 1 << 20, 1 << 17


class Habits:
    """Built once from one session or more, and safe to share between threads."""

    def __init__(self, sequences: Sequences, steps: ContextModel | None = None) -> None:
        bags = Bags.of(sequences)
        self.steps = (steps or _model_of(marked(sequences))).estimate()
        self.inventory = Inventory(bags)
        self._neighbors = Neighbors(bags)

    def grown(self, sequences: Sequences, added: Sequences) -> Habits:
        """`Habits(sequences)`, of which all but the `added` are known here. These are used up."""
        steps = marked(added)
        has_room = len(self.steps.trie) + (ORDER + 1) * len(steps.codes) < MOST_RUNS
        is_uncut = sequences.lengths.max() + 2 <= _PORTION
        return Habits(sequences, self.steps.learn(steps) if has_room and is_uncut else None)

    def measure(self, sequences: Sequences) -> Floats:
        """A row per session: mean surprise in bits, distance to the nearest, rarity, excess."""
        bags, steps = Bags.of(sequences), marked(sequences)
        surprise = mean_surprise(self.steps.surprise(steps), steps)
        distances, (rarity, _) = self._neighbors.distances(bags), self.inventory.rarest(bags)
        return np.column_stack([surprise, distances, rarity, self.inventory.excess(bags)])


def _model_of(steps: Sequences) -> ContextModel:
    model, count = ContextModel(ContextTrie(ORDER)), len(steps.codes) // _PORTION + 1
    if steps.lengths.max() > _PORTION:
        cuts = np.arange(0, len(steps.codes), _PORTION // 8)
        steps = Sequences(steps.codes, np.union1d(steps.offsets, cuts))
    for first in range(count):
        if len(model.trie) < MOST_RUNS:
            model.learn(taken(steps, np.arange(first, len(steps), count)) if count > 1 else steps)
    return model


def mean_surprise(bits: Floats, steps: Sequences) -> Floats:
    """The mean over each marked sequence, without its opening mark."""
    starts = steps.offsets[:-1]
    return (np.add.reduceat(bits, starts) - bits[starts]) / (steps.lengths - 1)
