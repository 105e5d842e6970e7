import numpy as np
import pytest

from unbraid.behavior.adaptation import Gate
from unbraid.behavior.calibration import p_values
from unbraid.behavior.held_out import folds


@pytest.mark.parametrize("law", ["normal", "exponential", "lognormal"])
def test_p_values_hold_even_past_the_highest_score(law):
    draw = getattr(np.random.default_rng(0), law)
    found = np.array([p_values(draw(size=2000), np.sort(draw(size=500)), 0.01) for _ in range(100)])
    for rate in (0.001, 0.01, 0.1):
        assert rate / 2 < np.mean(found <= rate) < 2 * rate


def test_p_values_fall_as_scores_rise():
    normal = np.sort(np.random.default_rng(0).poisson(3, 300)).astype(float)
    assert (np.diff(p_values(np.linspace(-5, 500, 5000), normal, 0.1)) <= 0).all()


def test_a_hair_above_many_equal_scores_is_no_alarm():
    hair, far = p_values(np.array([1.001, 5]), np.repeat([0.0, 1.0], [700, 300]), 0.1)
    assert hair > 0.25
    assert far < 1e-6


@pytest.mark.parametrize("seed", [None, 0])
def test_each_session_is_held_out_once_and_its_user_stays(seed):
    users = np.array([0] * 11 + [1, 2, 2] + [0] * 4, np.int32)
    splits = folds(users, seed)
    assert sorted(np.concatenate([held for _, held in splits])) == [*range(11), *range(12, 18)]
    assert all(set(users[kept]) == {0, 1, 2} for kept, _ in splits)


def test_the_gate_shuts_on_one_user_while_doubts_last():
    gate, users = Gate(0.05, np.zeros(2, np.int64)), np.zeros(17, np.int32)
    admitted = gate.admits(users, np.array([0.5, 0.01, 0.5, 0.01, 0.01, 0.01] + [0.5] * 11))
    assert np.flatnonzero(admitted).tolist() == [0, 2, *range(11, 17)]
    gate.admits(users, np.zeros(17))
    assert gate.admits(np.array([0, 1]), np.ones(2)).tolist() == [False, True]
