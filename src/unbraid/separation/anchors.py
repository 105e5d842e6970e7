"""First guesses at overlapping sources, from the symbols that are most purely each one's."""

from collections.abc import Iterator

import numpy as np

from unbraid.core.arrays import Floats, Ints
from unbraid.separation.neighbors import follower_residuals
from unbraid.separation.sample import Sample


def anchored_seeds(sample: Sample, count: int) -> Iterator[Ints]:
    """Partitions into `count` groups, as a label per symbol.

    In a spectral embedding a shared symbol lies between pure ones, so the corners are pure.
    Linkage would instead let the shared symbols glue the sources together.
    """
    residuals = follower_residuals(sample, max(2.0, count))
    ties = residuals**2 + residuals.T**2
    np.fill_diagonal(ties, ties.mean())
    strength = np.sqrt(ties.sum(axis=1)) + 1e-9
    yield _nearest_corners(_leading(ties / np.outer(strength, strength), count))
    # In bursts, all of a source's symbols follow each other more than by chance.
    bursts = _leading(residuals + residuals.T, count - 1)
    yield _nearest_corners(np.column_stack([np.sqrt(sample.counts / len(sample)), bursts]))


def _leading(matrix: Floats, count: int) -> Floats:
    return np.linalg.eigh(matrix).eigenvectors[:, -count:]


def _nearest_corners(points: Floats) -> Ints:
    """Pick the directions farthest from each other, and give each point the one it has most of."""
    directions = points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)
    corners, rest = [], points.copy()
    for _ in range(points.shape[1]):
        corners.append(int(np.linalg.norm(rest, axis=1).argmax()))
        axis = rest[corners[-1]] / (np.linalg.norm(rest[corners[-1]]) + 1e-12)
        rest -= np.outer(rest @ axis, axis)
    labels: Ints = (directions @ np.linalg.pinv(directions[corners])).argmax(axis=1)
    labels[corners] = np.arange(len(corners))
    return labels
