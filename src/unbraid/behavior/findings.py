"""What is odd about a session, as facts that a person can check."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from unbraid.behavior.bags import Bags
from unbraid.behavior.habits import Habits
from unbraid.behavior.inventory import Inventory
from unbraid.behavior.sessions import BOUNDARY, marked, run_starts, taken
from unbraid.core.arrays import Bools, Codes, Ints
from unbraid.core.sequences import Sequences

# An event, or the lack of one, is worth a mention if no more than this share of sessions has it.
RARE_SHARE = 0.02
# An event that occurs this many times its high count is worth one too.
MANY_TIMES = 2
_MOST_EXPECTED = 100


class Kind(Enum):
    NEW = auto()
    MISSING = auto()
    REPEATED = auto()
    RARE = auto()
    STEP = auto()


class Finding(NamedTuple):
    """One fact about an event. In a step, `BOUNDARY` is the session's start or end.

    Attributes:
        position: Where in the session to look.
        times: How often the event occurs in it.
        usual: For `REPEATED`, the event's high count. Otherwise the share of known sessions that
            hold it, or for `STEP` the probability of the `expected` event.
    """

    kind: Kind
    event: int
    position: int
    times: int = 0
    usual: float = 0.0
    previous: int = BOUNDARY
    expected: int = BOUNDARY


def findings(habits: Habits, sequences: Sequences, doubtful: Bools) -> list[list[Finding]]:
    """For each session, the most telling first. Of one that is not doubtful, only new events."""
    found: list[list[Finding]] = [[] for _ in range(len(sequences))]
    bags, inventory, chosen_rows = Bags.of(sequences), habits.inventory, np.flatnonzero(doubtful)
    for row, finding in _of_events(inventory, bags, doubtful):
        found[row].append(finding)
    if len(chosen_rows):
        chosen = taken(sequences, chosen_rows)
        for row, finding in (*_missing(inventory, chosen), *_worst_steps(habits, chosen)):
            found[chosen_rows[row]].append(finding)
        for row in chosen_rows.tolist():
            found[row].sort(key=lambda finding: finding.kind.value)
    return found


def _of_events(inventory: Inventory, bags: Bags, doubtful: Bools) -> Iterator[tuple[int, Finding]]:
    rows, places = bags.rows, inventory.places(bags.items)
    shares, highs = (
        inventory.holders[places] / inventory.session_count,
        inventory.high_counts[places],
    )
    for kind, chosen, usual, priority in (
        (Kind.NEW, shares == 0, shares, -bags.counts),
        (
            Kind.REPEATED,
            doubtful[rows] & (bags.counts > MANY_TIMES * highs),
            highs,
            highs / bags.counts,
        ),
        (Kind.RARE, doubtful[rows] & (shares > 0) & (shares <= RARE_SHARE), shares, shares),
    ):
        entries = np.flatnonzero(chosen)
        entries = entries[np.argsort(priority[entries], kind="stable")]
        columns = (rows, bags.items, bags.firsts, bags.counts, usual)
        for row, *facts in zip(*(column[entries].tolist() for column in columns), strict=True):
            yield row, Finding(kind, *facts)


def _missing(inventory: Inventory, sequences: Sequences) -> Iterator[tuple[int, Finding]]:
    shares = inventory.holders / inventory.session_count
    expected = inventory.usual[shares[inventory.usual] >= 1 - RARE_SHARE][:_MOST_EXPECTED]
    columns = np.full(len(shares), len(expected))
    columns[expected] = np.arange(len(expected))
    bags, lacks = Bags.of(sequences), np.ones((len(sequences), len(expected) + 1), np.bool_)
    lacks[bags.rows, columns[inventory.places(bags.items)]] = False
    lacking = [
        Finding(Kind.MISSING, int(inventory.events[place]), 0, usual=float(shares[place]))
        for place in expected
    ]
    rows, lacked = np.nonzero(lacks[:, :-1])
    return zip(rows.tolist(), map(lacking.__getitem__, lacked.tolist()), strict=True)


def _worst_steps(habits: Habits, sequences: Sequences) -> Iterator[tuple[int, Finding]]:
    """Each session's most surprising step, unless it was the likeliest that could be taken."""
    steps, model = marked(sequences), habits.steps
    contexts, ends = model.trie.match(steps)
    bits, starts = model.bits(contexts, ends), steps.offsets[:-1]
    bits[starts] = -1
    rows = np.repeat(np.arange(len(steps)), steps.lengths)
    peaks = np.flatnonzero(bits == np.maximum.reduceat(bits, starts)[rows])
    worst: Ints = peaks[run_starts(rows[peaks])]
    symbols: Codes = np.append(habits.inventory.events, np.int32(BOUNDARY))
    likeliest = {}
    for context in np.unique(contexts[worst]).tolist():
        chances = model.predict(context, symbols)
        likeliest[context] = int(symbols[chances.argmax()]), float(chances.max())
    positions = np.minimum(worst - starts, sequences.lengths) - 1
    columns = (steps.codes[worst], positions, steps.codes[worst - 1], contexts[worst])
    for row, facts in enumerate(zip(*(column.tolist() for column in columns), strict=True)):
        event, position, previous, context = facts
        expected, chance = likeliest[context]
        if event != expected:
            yield row, Finding(Kind.STEP, event, position, 0, chance, previous, expected)
