"""Sessions as they were read, with the way back to their input."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.events.reading import EventInput
from unbraid.api.sessions.rule import SessionRule
from unbraid.api.sessions.symbols import EventNames
from unbraid.core.arrays import Bools, Codes
from unbraid.core.sequences import Sequences

# The options of reading that a model keeps for new data.
REMEMBERED = ("event", "message", "time", "time_format")


@dataclass(frozen=True, slots=True)
class Reading:
    """How an input was read. A model reads new data as it read its training data.

    Attributes:
        columns: Those of the `REMEMBERED` options that were given.
    """

    names: EventNames
    rule: SessionRule = field(default_factory=SessionRule)
    columns: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class SessionTable:
    """Sessions with all that is needed to report on them.

    Attributes:
        rows: The input's row for each of `sequences.codes`.
        lines: For each row of the input, the number that a person would look for.
        unit: What that number counts: a `line`, a `row` or a `position`.
    """

    sequences: Sequences
    ids: pl.Series
    users: pl.Series | None
    reading: Reading
    rows: Codes
    lines: NDArray[np.integer]
    unit: str
    input: EventInput | None = None

    @property
    def names(self) -> EventNames:
        return self.reading.names

    @property
    def first_rows(self) -> Codes:
        return self.rows[self.sequences.offsets[:-1]]

    @property
    def stumps(self) -> Bools:
        """Which are under half a window, because their user has no more events than that."""
        rule = self.reading.rule
        full = 0 if rule.has_ids or rule.gap else rule.length or 0
        return 2 * self.sequences.lengths < full

    def __len__(self) -> int:
        return len(self.sequences)
