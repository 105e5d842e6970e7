import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unbraid as ub
from tests.naive import metrics as naive

quick = settings(deadline=None, derandomize=True)
alphabets = st.lists(st.sets(st.integers(0, 6)), max_size=4)


@quick
@given(alphabets, alphabets)
def test_alphabet_error_is_that_of_the_best_pairing(truth, found):
    assert ub.metrics.alphabet_error(truth, found) == naive.alphabet_error(truth, found)


@quick
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_label_measures_match_their_definitions(events):
    truth, found = zip(*events, strict=True)
    expected = naive.adjusted_rand_index(truth, found)
    assert ub.metrics.adjusted_rand_index(truth, found) == pytest.approx(expected)
    assert ub.metrics.accuracy(truth, found) == pytest.approx(naive.accuracy(truth, found))


def test_purity_charges_for_joining_sources_only():
    assert ub.metrics.purity("aaabb", [0, 1, 2, 3, 4]) == 1
    assert ub.metrics.purity("aaabb", [0, 0, 0, 0, 0]) == 0.6


def test_the_rand_index_of_many_events_does_not_overflow():
    events = np.arange(1_000_000)
    assert ub.metrics.adjusted_rand_index(events % 2, events % 4) == pytest.approx(0.5, abs=1e-5)


@pytest.mark.parametrize(("truth", "found"), [([], []), ([1, 2], [1])])
def test_labels_must_pair_up(truth, found):
    with pytest.raises(ub.UsageError, match="one of each"):
        ub.metrics.purity(truth, found)
