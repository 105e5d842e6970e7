"""Training sessions, each measured by a method that has learned only others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unbraid.behavior.method import Method
from unbraid.behavior.sessions import Sessions, groups
from unbraid.core.arrays import Bools, Codes, Floats, Ints

FOLDS = 5


class Fold(NamedTuple):
    """Rows to learn from, and rows to hold out."""

    kept: Ints
    held: Ints


class HeldOut(NamedTuple):
    """Rows of the training sessions, with the user and the measures of each."""

    rows: Ints
    users: Codes
    measures: Floats

    @classmethod
    def of(cls, method: Method, sessions: Sessions, fold: Fold, judged: Bools) -> HeldOut:
        """Teach a new method, and measure the held-out sessions of those users who are `judged`."""
        method.kept_runs = 0  # Each user comes up once.
        method.learn(sessions.take(fold.kept))
        rows = fold.held[judged[sessions.users[fold.held]]]
        measures = method.measure(sessions.take(rows)) if len(rows) else np.empty((0, 0))
        return cls(rows, sessions.users[rows], measures)

    @classmethod
    def join(cls, parts: Sequence[HeldOut]) -> HeldOut:
        if not (filled := [part for part in parts if len(part.rows)]):
            return cls(np.empty(0, np.int64), np.empty(0, np.int32), np.empty((0, 0)))
        return cls(*map(np.concatenate, zip(*filled, strict=True)))

    def among(self, kept: Bools) -> HeldOut:
        """For the same sessions without those that are not kept."""
        own = kept[self.rows]
        return HeldOut(np.cumsum(kept)[self.rows[own]] - 1, self.users[own], self.measures[own])


def folds(users: Codes, seed: int | None) -> list[Fold]:
    """Each holds out a fifth of every user's sessions.

    The fifths are random, or with no seed consecutive. A user's only session is never held out.
    """
    numbers, random = np.full(len(users), -1), np.random.default_rng(seed or 0)
    for _, rows in groups(users):
        if len(rows) > 1:
            order = rows if seed is None else random.permutation(rows)
            numbers[order] = (np.arange(1, len(rows) + 1) * FOLDS - 1) // len(rows)
    held = (numbers == fold for fold in range(FOLDS))
    return [Fold(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held if rows.any()]
