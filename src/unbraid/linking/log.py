"""A log as the linker sees it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unbraid.core.arrays import Bools, Codes, Ints

NONE = -1


@dataclass(frozen=True)
class Values:
    """What events carry besides their type: cells of other columns, and parts of messages.

    Attributes:
        numbers: A row per event and a slot per value, `NONE` where it is empty. Equal values of
            one field have one number.
        fields: For each number, its column or the kind of message part that it is.
        names: For each number, a checksum of its text that is the same in every log, or 0.
        labels: What to call each field.
        columns: How many of the first slots, and of the first fields, are columns.
    """

    numbers: Codes
    fields: Codes
    names: Codes
    labels: Sequence[str]
    columns: int

    def by_field(self) -> Iterator[tuple[str, Codes]]:
        """The label of each field in use, and each event's first value of that field."""
        fields = np.append(self.fields, NONE)[self.numbers]
        for field in np.unique(self.fields).tolist():
            is_of_field = fields == field
            firsts = self.numbers[np.arange(len(fields)), is_of_field.argmax(axis=1)]
            yield self.labels[field], np.where(is_of_field.any(axis=1), firsts, np.int32(NONE))


@dataclass(frozen=True)
class CaseLog:
    """Events in the order in which they happened.

    Attributes:
        codes: Each event's symbol, or `NONE`.
        symbols: What each code stands for.
        are_templates: Whether those are templates of messages, which may be nearly equal.
        times: Microseconds that never step back; all 0 if there are none.
        cases: The number of each event's case, or `NONE` where it is unknown.
        opens: Events that the user says always start a case.
        closes: Events that the user says always end one.
        keys: A column for each value that must agree within a case; `NONE` agrees with all.
    """

    codes: Codes
    symbols: Sequence[str]
    are_templates: bool
    times: Ints
    values: Values
    cases: Codes
    opens: Bools
    closes: Bools
    keys: Codes

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints) -> CaseLog:
        values = replace(self.values, numbers=self.values.numbers[rows])
        per_event = ("codes", "times", "cases", "opens", "closes", "keys")
        parts = {name: getattr(self, name)[rows] for name in per_event}
        return replace(self, values=values, **parts)

    def with_cases(self, cases: Codes) -> CaseLog:
        return replace(self, cases=cases)

    def without_cases(self) -> CaseLog:
        return self.with_cases(np.full(len(self), NONE, np.int32))

    @cached_property
    def known(self) -> Bools:
        return np.asarray(self.cases != NONE)

    @property
    def has_hints(self) -> bool:
        return bool(self.opens.any() or self.closes.any() or self.keys.size)
