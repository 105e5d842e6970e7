"""How far the alphabets that were found are from the true ones."""

from collections.abc import Hashable, Iterable

import numpy as np


def alphabet_error(truth: Iterable[Iterable[Hashable]], found: Iterable[Iterable[Hashable]]) -> int:
    """The symbols to add or remove to make the alphabets right, under their best pairing.

    This is the error of section 7.1 of the paper, for any number of sources. An alphabet left
    without a partner counts in full. 0 means exact recovery.

    >>> alphabet_error([{1, 2}, {3, 4}], [{4}, {1, 2, 3}])
    2
    """
    from scipy.optimize import linear_sum_assignment

    true_sets, found_sets = list(map(set, truth)), list(map(set, found))
    common = np.array([len(true & other) for true in true_sets for other in found_sets], np.int64)
    common = common.reshape(len(true_sets), len(found_sets))
    agreed = int(common[linear_sum_assignment(common, maximize=True)].sum())
    return sum(map(len, true_sets + found_sets)) - 2 * agreed
