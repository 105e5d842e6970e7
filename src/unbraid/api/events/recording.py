"""The codes and times of a whole stream, kept so that its text need not be read again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.api.events.vocabulary import Vocabulary
from unbraid.core.alphabet import UNKNOWN, Alphabet
from unbraid.core.arrays import Codes
from unbraid.core.events import Events, Wording
from unbraid.core.workers import chunks
from unbraid.io.tape import Tape

# Blocks are the same whatever the input's format, so that the result is too.
BLOCK_EVENTS = 1 << 18


@dataclass(frozen=True, slots=True)
class Recording:
    """Events in blocks, as often as they are iterated.

    Attributes:
        codes: As the first pass wrote them. `UNKNOWN` marks a row that has no event.
        final_codes: If not None, what each of those turned out to be.
        wording: What the templates say, when the events are messages.
        own_symbols: What `codes` stand for, when a sequence was coded under a saved vocabulary.
    """

    vocabulary: Vocabulary
    codes: Tape[np.int32] | NDArray[Any]
    times: Tape[np.int64] | None = None
    final_codes: Codes | None = None
    wording: Wording | None = None
    own_symbols: Alphabet | None = None
    has_holes: bool = False
    skips_holes: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Events]:
        for rows in chunks(len(self), BLOCK_EVENTS):
            codes = (
                self.codes[rows] if self.final_codes is None else self.final_codes[self.codes[rows]]
            )
            events = Events(codes, None if self.times is None else self.times[rows])
            yield events[np.flatnonzero(codes != UNKNOWN)] if self.skips_holes else events

    def without_holes(self) -> Recording:
        """The stream to learn from: only the rows that have an event."""
        return replace(self, skips_holes=self.has_holes)
