"""Weigh links by their facts, and learn the facts' weights from known links.

Learning climbs the likelihood of the true matching: a link's facts gain what its probability
falls short of the truth, in steps that shrink with experience (AdaGrad). So facts are credited
only for what competition between links does not already explain.
"""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Ints
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.workers import chunks, ordered_map, worker_count
from unbraid.linking.beliefs import Beliefs, update
from unbraid.linking.candidates import Pairs
from unbraid.linking.facts import TABLE_BITS
from unbraid.linking.features import MAX_FACTS, describe
from unbraid.linking.scene import Scene
from unbraid.linking.value_facts import Scratch, mark, scratch_for

# A row per fact: its weight, and the sum of its squared gradients.
Table: TypeAlias = NDArray[np.float32]

# The true predecessor of an event whose case is unknown. It still follows no known event.
UNTOLD = -2

# Keeps sums of weights exact enough to subtract from.
_LARGEST_SCORE = 24.0
# A link that is this close to the truth teaches nothing worth the time.
_SETTLED = 1e-3
# A false link that was this unlikely at the last visit is not even weighed again.
_HOPELESS = 1e-4
# The first step that a weight takes. Larger ones fit rare facts sooner, and their noise too.
_RATE = 0.1
# A call has a scratch entry for every value of the log, so it takes no fewer events than needed.
_FEWEST_EVENTS, _MOST_EVENTS = 1 << 12, 1 << 17


def blank_table() -> Table:
    return np.zeros((1 << TABLE_BITS, 2), np.float32)


def weigh(scene: Scene, pairs: Pairs, beliefs: Beliefs, table: Table, workers: int | None) -> None:
    """Set the weight of every pair."""

    def weigh_part(part: slice) -> None:
        events = np.arange(part.start, part.stop)
        visit(scene, pairs, beliefs, table, events, np.empty(0, np.int32))

    size = min(max(len(scene.types) // (4 * worker_count(workers)), _FEWEST_EVENTS), _MOST_EVENTS)
    list(ordered_map(weigh_part, chunks(len(scene.types), size), workers))


def visit(
    scene: Scene, pairs: Pairs, beliefs: Beliefs, table: Table, events: Ints, truth: Codes
) -> None:
    """Weigh the links into `events` in turn, and move the table toward `truth`, if any."""
    most = int((pairs.offsets[events + 1] - pairs.offsets[events]).max(initial=0))
    facts, ends = np.empty(most * MAX_FACTS, np.int32), np.zeros(most + 1, np.int64)
    _visit(scene, scratch_for(scene), pairs, beliefs, table, events, truth, facts, ends)


@kernel
def _visit(
    scene: Scene,
    scratch: Scratch,
    pairs: Pairs,
    beliefs: Beliefs,
    table: Table,
    events: Ints,
    truth: Codes,
    facts: Codes,
    ends: Ints,
) -> None:
    """With no `truth`, this only weighs. `facts` and `ends` are room for one event's links."""
    learns = len(truth) > 0
    for event in events:
        first, count = pairs.offsets[event], pairs.offsets[event + 1] - pairs.offsets[event]
        mark(scene, scratch, event, True)
        for place in range(count):
            earlier = pairs.earlier[first + place]
            if learns and beliefs.chances[first + place] < _HOPELESS and earlier != truth[event]:
                ends[place + 1] = ends[place]
                continue
            ends[place + 1] = describe(
                scene, scratch, first + place, earlier, event, facts, ends[place]
            )
            score = np.float32(0)
            for fact in range(unsigned(ends[place]), unsigned(ends[place + 1])):
                score += table[unsigned(facts[fact]), 0]
            beliefs.weights[first + place] = math.exp(min(float(score), _LARGEST_SCORE))
        mark(scene, scratch, event, False)
        if not learns:
            continue
        update(pairs, beliefs, event)
        for place in range(count):
            error = (pairs.earlier[first + place] == truth[event]) - beliefs.chances[first + place]
            is_told = truth[event] != UNTOLD or truth[pairs.earlier[first + place]] != UNTOLD
            if is_told and abs(error) > _SETTLED:
                step, square = np.float32(_RATE * error), np.float32(error * error)
                for fact in range(unsigned(ends[place]), unsigned(ends[place + 1])):
                    row = unsigned(facts[fact])
                    table[row, 1] += square
                    table[row, 0] += step / np.sqrt(table[row, 1] + np.float32(1))
