"""Weigh the kinds of evidence for who wrote a session, by how well each named held-out ones."""

from __future__ import annotations

import numpy as np

from unbraid.core.arrays import Floats, Ints

# The proportions of a second kind of evidence that are tried, and the sharpnesses of the result.
_PROPORTIONS = (0, 0.03, 0.1, 0.25, 0.5, 1)
_SHARPNESSES = np.geomspace(0.1, 100, 19)


def probabilities(likeness: Floats, weights: Floats) -> Floats:
    """By session and user; each row sums to 1."""
    odds = likeness @ weights
    odds = np.exp(odds - odds.max(1, keepdims=True))
    chances: Floats = odds / odds.sum(1, keepdims=True)
    return chances


def fit_weights(likeness: Floats, owners: Ints) -> Floats:
    """The mix that names the most owners, scaled so that its probabilities are honest.

    `likeness` is by session, user and kind, of which there are one or two. Mixing for the best
    likelihood instead lets a few hopeless sessions decide, and names fewer.
    """
    spreads = np.sqrt(likeness.var(1).mean(0))
    units = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-9)
    mixes = [units * (1 - part, part) for part in _PROPORTIONS] if len(units) == 2 else [units]
    # Of equally good mixes the later one wins: its evidence also holds where users share all runs.
    mix = max(reversed(mixes), key=lambda mix: np.sum((likeness @ mix).argmax(1) == owners))
    # One imaginary mistake keeps confidence below 1 where none was made.
    count, users = likeness.shape[:2]
    truth = np.full((count, users), 1 / (count + 1) / users)
    truth[np.arange(count), owners] += count / (count + 1)
    candidates: list[Floats] = [mix * sharpness for sharpness in _SHARPNESSES]
    return min(
        candidates,
        key=lambda weights: np.sum((probabilities(likeness, weights) - truth) ** 2),
    )
