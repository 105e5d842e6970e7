"""A stream of events as the engines see it, whatever file it came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Ints
from unbraid.core.texts import Texts


@dataclass(frozen=True, slots=True)
class Events:
    """Consecutive events: a whole stream, or one block of it.

    Attributes:
        codes: Each event's symbol, as int32, or as uint8 when a user's bytes need no copy.
        times: Microseconds on any one clock, or None. None is missing, but they may step back.
    """

    codes: NDArray[np.integer]
    times: Ints | None = None

    @classmethod
    def join(cls, parts: Sequence[Events]) -> Events:
        """One or more blocks, end to end."""
        times = [part.times for part in parts if part.times is not None]
        codes = np.concatenate([part.codes for part in parts], dtype=np.int32)
        return cls(codes, np.concatenate(times) if len(times) == len(parts) else None)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Ints) -> Events:
        return Events(self.codes[rows], None if self.times is None else self.times[rows])


@dataclass(frozen=True, slots=True)
class Wording:
    """What the symbols of a log say. The first three fields hold one entry per code.

    Attributes:
        templates: The message, with `<*>` for each variable part.
        layouts: The shape of the header, the same for all lines of one logging format.
        tags: The program, logger or container that the header names, or "".
        examples: A bounded sample of messages without their headers, at least one per code.
        example_codes: The code of each example.
    """

    templates: Sequence[str]
    layouts: Sequence[str]
    tags: Sequence[str]
    examples: Texts
    example_codes: Codes
