"""What is odd about a session, as facts that a person can check."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum, auto
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from unbraid.behavior.bags import Bags
from unbraid.behavior.habits import Habits
from unbraid.behavior.inventory import Inventory
from unbraid.behavior.sessions import BOUNDARY, marked, run_starts, taken
from unbraid.core.arrays import Bools, Ints
from unbraid.core.sequences import Sequences

# An event, or the lack of one, is worth a mention if no more than this share of sessions has it.
RARE_SHARE = 0.02
# An event that occurs this many times its high count is worth one too.
MANY_TIMES = 2
_MOST_EXPECTED = 100


class Kind(IntEnum):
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


# A session's number, then the fields of a `Finding`.
Records: TypeAlias = NDArray[np.void]
_RECORD = np.dtype(
    [(name, "f8" if name == "usual" else "i4") for name in ("session", *Finding._fields)]
)


class Findings:
    """Those of many sessions, in one table. `findings[session]` lists one session's."""

    def __init__(self) -> None:
        self._parts = [np.empty(0, _RECORD)]

    @property
    def records(self) -> Records:
        """By session, the most telling first."""
        if len(self._parts) > 1:
            records = np.concatenate(self._parts, dtype=_RECORD)
            self._parts = [records[np.lexsort((records["kind"], records["session"]))]]
        return self._parts[0]

    def __getitem__(self, session: int) -> list[Finding]:
        start, stop = np.searchsorted(self.records["session"], (session, session + 1))
        return [Finding(Kind(kind), *rest) for _, kind, *rest in self.records[start:stop].tolist()]

    def add(self, habits: Habits, sequences: Sequences, numbers: Ints, doubtful: Bools) -> None:
        """Examine the sessions that have these numbers. Of one not in doubt, only new events."""
        found = list(_of_events(habits.inventory, Bags.of(sequences), numbers, doubtful))
        if doubtful.any():
            chosen, numbers = taken(sequences, np.flatnonzero(doubtful)), numbers[doubtful]
            found += _missing(habits.inventory, chosen, numbers), _steps(habits, chosen, numbers)
        self._parts += filter(len, found)


def _records(kind: Kind, sessions: Ints, **fields: Any) -> Records:
    records = np.zeros(len(sessions), _RECORD)
    for name, values in (Finding._field_defaults | fields).items():
        records[name] = values
    records["session"], records["kind"] = sessions, kind
    return records


def _of_events(
    inventory: Inventory, bags: Bags, numbers: Ints, doubtful: Bools
) -> Iterator[Records]:
    rows, places = bags.rows, inventory.places(bags.items)
    shares = inventory.holders[places] / inventory.session_count
    highs, in_doubt = inventory.high_counts[places], doubtful[rows]
    for kind, chosen, usual, priority in (
        (Kind.NEW, shares == 0, shares, -bags.counts),
        (Kind.REPEATED, in_doubt & (bags.counts > MANY_TIMES * highs), highs, highs / bags.counts),
        (Kind.RARE, in_doubt & (shares > 0) & (shares <= RARE_SHARE), shares, shares),
    ):
        if len(at := np.flatnonzero(chosen)):
            at = at[np.argsort(priority[at], kind="stable")]
            yield _records(
                kind, numbers[rows[at]],
                event=bags.items[at], position=bags.firsts[at], times=bags.counts[at],
                usual=usual[at],
            )  # fmt: skip


def _missing(inventory: Inventory, sequences: Sequences, numbers: Ints) -> Records:
    shares = inventory.holders / inventory.session_count
    expected = inventory.usual[shares[inventory.usual] >= 1 - RARE_SHARE][:_MOST_EXPECTED]
    columns = np.full(len(shares), len(expected))
    columns[expected] = np.arange(len(expected))
    bags, lacks = Bags.of(sequences), np.ones((len(sequences), len(expected) + 1), np.bool_)
    lacks[bags.rows, columns[inventory.places(bags.items)]] = False
    rows, lacked = np.nonzero(lacks[:, :-1])
    places = expected[lacked]
    return _records(
        Kind.MISSING, numbers[rows], event=inventory.events[places], usual=shares[places]
    )


def _steps(habits: Habits, sequences: Sequences, numbers: Ints) -> Records:
    """Each session's most surprising step, unless it was the likeliest that could be taken."""
    steps, model = marked(sequences), habits.steps
    contexts, ends = model.trie.match(steps)
    bits, starts = model.bits(contexts, ends), steps.offsets[:-1]
    bits[starts] = -1
    rows = np.repeat(np.arange(len(steps)), steps.lengths)
    peaks = np.flatnonzero(bits == np.maximum.reduceat(bits, starts)[rows])
    worst: Ints = peaks[run_starts(rows[peaks])]
    expected, chances = model.likeliest(contexts[worst])
    records = _records(
        Kind.STEP, numbers,
        event=steps.codes[worst], position=np.minimum(worst - starts, sequences.lengths) - 1,
        usual=chances, previous=steps.codes[worst - 1], expected=expected,
    )  # fmt: skip
    return records.compress(steps.codes[worst] != expected)
