from dataclasses import replace

import numpy as np
import pytest

from tests.naive import separation as naive
from unbraid.datasets import mixture
from unbraid.separation.evidence import Evidence
from unbraid.separation.groups import Group
from unbraid.separation.neighbors import affinities, follower_residuals, top_followers
from unbraid.separation.sample import Sample


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("symbols", [3, 12, 150])  # The largest takes the hashed path.
@pytest.mark.parametrize("seed", range(4))
def test_terms_equal_sequential_prediction(seed, symbols, order):
    random = np.random.default_rng(seed)
    codes = mixture(400, symbols=symbols, successors=3, stay=0.7, seed=seed).symbols
    clock = np.cumsum(random.lognormal(0, 2, len(codes)))
    sample = replace(Sample.of(codes), clock=clock)
    chosen = random.permutation(len(sample.symbols))[: random.integers(1, len(sample.symbols))]
    inside = np.isin(sample.codes, chosen)
    own = sample.codes[inside].tolist()

    terms = Evidence(sample, order).terms(Group.of(sample, chosen))

    assert terms.order == pytest.approx(naive.order_evidence(own, order))
    assert terms.switching == pytest.approx(naive.switching_evidence(inside.tolist()))
    assert terms.gaps == pytest.approx(naive.gap_evidence(own, clock[inside], np.ptp(clock)))


def test_groups_unite_and_subtract_like_sets():
    sample = Sample.of(np.random.default_rng(0).integers(6, size=200))
    left, right = Group.of(sample, [0, 3]), Group.of(sample, [1, 4, 5])
    both = left | right
    assert both.positions.tolist() == np.flatnonzero(sample.codes != 2).tolist()
    assert (both - right).positions.tolist() == left.positions.tolist()
    assert both - right == left


@pytest.mark.parametrize("horizon", [2.0, 6.0])
def test_follower_residuals_equal_lagged_counts(horizon):
    sample = Sample.of(mixture(300, successors=2).symbols)
    weights = (1 - 1 / horizon) ** np.arange(2 * horizon - 1)
    expected = naive.follower_residuals(sample.codes, weights)
    assert follower_residuals(sample, horizon) == pytest.approx(expected)
    assert top_followers(sample, horizon, 2)[1] == pytest.approx(-np.sort(-expected)[:, :2])


@pytest.mark.parametrize("stay", [None, 0.95])
def test_affinity_to_another_source_is_standard_noise_even_in_bursts(stay):
    mixed = mixture(30_000, sources=5, stay=stay)
    sample = Sample.of(mixed.symbols)
    pull = affinities(sample, [Group.of(sample, alphabet) for alphabet in mixed.alphabets])
    own = np.array([[symbol in alphabet for alphabet in mixed.alphabets] for symbol in range(50)])
    assert abs(pull[~own].mean()) < 0.3
    assert 0.7 < pull[~own].std() < 1.4
    assert pull[own].min() > 10
