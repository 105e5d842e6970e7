"""A set of symbols, with the positions of its events in a sample."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes
from unbraid.core.kernels import kernel
from unbraid.separation.sample import Sample


@dataclass(frozen=True, slots=True)
class Group:
    """Two groups are equal when their symbols are."""

    symbols: frozenset[int]
    positions: Codes = field(compare=False, repr=False)

    @classmethod
    def of(cls, sample: Sample, symbols: Iterable[int]) -> Group:
        members = frozenset(map(int, symbols))
        return cls(members, np.sort(np.concatenate([sample.positions(s) for s in members])))

    @classmethod
    def union(cls, groups: Iterable[Group]) -> Group:
        parts = list(groups)
        symbols = frozenset[int]().union(*(part.symbols for part in parts))
        return cls(symbols, np.sort(np.concatenate([part.positions for part in parts])))

    @property
    def events(self) -> int:
        return len(self.positions)

    def runs_within(self, other: Group) -> int:
        """The number of runs that this group's events form among those of both."""
        return 1 + int(np.count_nonzero(np.diff(np.searchsorted(other.positions, self.positions))))

    def __or__(self, other: Group) -> Group:
        positions = np.empty(self.events + other.events, np.int32)
        _merge(self.positions, other.positions, positions)
        return Group(self.symbols | other.symbols, positions)

    def __sub__(self, part: Group) -> Group:
        rows = np.searchsorted(self.positions, part.positions)
        return Group(self.symbols - part.symbols, np.delete(self.positions, rows))


def groups_of(
    sample: Sample,
    labels: NDArray[np.integer],
    symbols: NDArray[np.integer],
    most: int | None = None,
) -> list[Group]:
    """Gather `symbols` by their `labels`. Past `most` groups, the smallest are pooled."""
    order = np.argsort(labels, kind="stable")
    cuts = np.flatnonzero(np.diff(labels[order])) + 1
    parts = sorted(np.split(symbols[order], cuts), key=len, reverse=True)
    if most and len(parts) > most:
        parts[most - 1 :] = [np.concatenate(parts[most - 1 :])]
    return [Group.of(sample, part.tolist()) for part in parts]


def labels_of(sample: Sample, groups: list[Group]) -> Codes:
    """For each symbol, the index of its group, or -1."""
    labels = np.full(len(sample.symbols), -1, np.int32)
    for index, group in enumerate(groups):
        labels[list(group.symbols)] = index
    return labels


@kernel
def _merge(left: Codes, right: Codes, merged: Codes) -> None:
    taken_left = taken_right = 0
    while taken_left < len(left) and taken_right < len(right):
        from_left = left[taken_left] < right[taken_right]
        merged[taken_left + taken_right] = min(left[taken_left], right[taken_right])
        taken_left += from_left
        taken_right += not from_left
    for index in range(taken_left, len(left)):
        merged[index + len(right)] = left[index]
    for index in range(taken_right, len(right)):
        merged[index + len(left)] = right[index]
