"""A linear classifier that learns from its near misses (AROW: Crammer, Kulesza and Dredze)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.model_files import ModelFile
from unbraid.core.prefetching import prefetch
from unbraid.spam.features import FEATURE_BITS, VIEWS, Features

# Every view weighs the same, except that one with fewer runs than this counts for less.
_FEW_RUNS = 30
# More caution makes smaller steps. More settling makes an often corrected weight move less.
_CAUTION, _SETTLING = 0.1, 3.0
_WEIGHT, _CERTAINTY = range(2)
# A weight is asked for from memory this many features before it is needed.
_AHEAD = 48


class LinearModel:
    """Its score is 1 or more for a typical spam, and -1 or less for a typical ham."""

    def __init__(self) -> None:
        self._table = np.zeros((1 << FEATURE_BITS, 2), np.float32)

    def score(self, features: Features) -> Floats:
        return self._go_through(features, np.zeros(len(features)))

    def learn(self, features: Features, labels: Sequence[bool]) -> None:
        self._go_through(features, np.where(labels, 1.0, -1.0))

    def _go_through(self, features: Features, targets: Floats) -> Floats:
        scores = np.empty(len(features))
        _score_and_step(self._table, features.runs.codes, features.runs.offsets, targets, scores)
        return scores

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        used = np.flatnonzero(self._table[:, _CERTAINTY] > 0).astype(np.int32)
        return {"linear_features": used, "linear_weights": self._table[used]}

    @classmethod
    def from_file(cls, file: ModelFile) -> LinearModel:
        model = cls()
        used = file.array("linear_features", np.int32, within=(0, len(model._table) - 1))
        weights = file.array("linear_weights", np.float32, (len(used), 2), (-1e9, 1e9))
        file.require((weights[:, _CERTAINTY] >= 0).all(), "linear_weights")
        model._table[used] = weights
        return model


@inlined
def _value(offsets: Ints, view: int) -> float:
    return float(1 / np.sqrt(offsets[view + 1] - offsets[view] + _FEW_RUNS))


@kernel
def _score_and_step(
    table: NDArray[np.float32], hashes: Codes, offsets: Ints, targets: Floats, scores: Floats
) -> None:
    """Score each message; then, given a target of 1 or -1, move its score most of the way there."""
    for message in range(len(scores)):
        views, score, doubt = range(VIEWS * message, VIEWS * (message + 1)), 0.0, 0.0
        for view in views:
            weights = 0.0
            for at in range(offsets[view], offsets[view + 1]):
                prefetch(table, 2 * hashes[unsigned(min(at + _AHEAD, len(hashes) - 1))])
                weights += table[unsigned(hashes[unsigned(at)]), _WEIGHT]
            score += _value(offsets, view) * weights
        scores[message] = score
        if not targets[message] or targets[message] * score >= 1:
            continue
        for view in views:
            value = _value(offsets, view)
            for feature in hashes[offsets[view] : offsets[view + 1]]:
                doubt += value * value / (1 + table[unsigned(feature), _CERTAINTY])
        step = (targets[message] - score) / (doubt + _CAUTION)
        for view in views:
            value = _value(offsets, view)
            for feature in hashes[offsets[view] : offsets[view + 1]]:
                table[feature, _WEIGHT] += step * value / (1 + table[feature, _CERTAINTY])
                table[feature, _CERTAINTY] += _SETTLING * value * value
