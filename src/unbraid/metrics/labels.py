"""How well two labelings of the same events agree, whatever the labels are called."""

from collections.abc import Hashable, Iterable

import numpy as np

from unbraid.core.alphabet import Alphabet
from unbraid.core.arrays import Ints
from unbraid.core.errors import LimitError, UsageError

MAX_MATCHED_LABEL_PAIRS = 25_000_000


def adjusted_rand_index(truth: Iterable[Hashable], found: Iterable[Hashable]) -> float:
    """Agreement on which pairs of events belong together: 1 is perfect, 0 is chance.

    From Hubert and Arabie, "Comparing partitions" (1985).

    >>> adjusted_rand_index("aabb", [1, 1, 0, 0])
    1.0
    """
    true_labels, found_labels, counts = _contingency(truth, found)
    in_both, in_all = _pairs_within(counts), _pairs_within(counts.sum(keepdims=True))
    in_truth = _pairs_within(np.bincount(true_labels, counts).astype(np.int64))
    in_found = _pairs_within(np.bincount(found_labels, counts).astype(np.int64))
    chance = 2 * in_truth * in_found
    room = (in_truth + in_found) * in_all - chance
    return (2 * in_both * in_all - chance) / room if room else 1.0


def purity(truth: Iterable[Hashable], found: Iterable[Hashable]) -> float:
    """The share of events whose true source is the commonest one in their group.

    Splitting a source in two costs nothing here; joining two does.

    >>> purity("aabb", [0, 1, 2, 2])
    1.0
    """
    _, found_labels, counts = _contingency(truth, found)
    majorities = np.zeros(found_labels.max() + 1, np.int64)
    np.maximum.at(majorities, found_labels, counts)
    return float(majorities.sum() / counts.sum())


def accuracy(truth: Iterable[Hashable], found: Iterable[Hashable]) -> float:
    """The share of events labeled right, under the best one-to-one matching of labels.

    >>> accuracy("aabb", [0, 1, 2, 2])
    0.75
    """
    from scipy.optimize import linear_sum_assignment

    true_labels, found_labels, counts = _contingency(truth, found)
    rows, columns = int(true_labels.max()) + 1, int(found_labels.max()) + 1
    if rows * columns > MAX_MATCHED_LABEL_PAIRS:
        raise LimitError(
            f"{rows:,} by {columns:,} labels are too many to match; use adjusted_rand_index."
        )
    table = np.zeros((rows, columns), np.int64)
    table[true_labels, found_labels] = counts
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / counts.sum())


def _contingency(truth: Iterable[Hashable], found: Iterable[Hashable]) -> tuple[Ints, Ints, Ints]:
    """The combinations that occur: their true label, their found label and their count."""
    true_codes, found_codes = Alphabet().learn(truth), Alphabet().learn(found)
    if not 0 < len(true_codes) == len(found_codes):
        raise UsageError(
            f"Got {len(true_codes):,} true labels and {len(found_codes):,} found ones; "
            "pass one of each for every event."
        )
    width = int(found_codes.max()) + 1
    cells, counts = np.unique(true_codes.astype(np.int64) * width + found_codes, return_counts=True)
    return cells // width, cells % width, counts


def _pairs_within(sizes: Ints) -> int:
    """A Python integer, because products of these overflow 64 bits from about 100,000 events."""
    return int((sizes * (sizes - 1) // 2).sum())
