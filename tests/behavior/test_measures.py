"""Each fast measure against its oracle."""

import numpy as np
import pytest

from tests.naive import behavior as naive
from unbraid.behavior import neighbors, population
from unbraid.behavior.bags import Bags
from unbraid.behavior.cutting import cut
from unbraid.behavior.habits import Habits
from unbraid.behavior.options import ProfileOptions
from unbraid.behavior.sessions import BOUNDARY, Sessions
from unbraid.behavior.vote import Vote
from unbraid.core.sequences import Sequences

pytestmark = pytest.mark.parametrize("seed", range(4))


def lists(seed, count, symbols, longest=12):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, longest, count)
    return [(random.geometric(0.35, size) % symbols).tolist() for size in sizes]


def packed(sessions):
    return Sequences.of(np.array(session, np.int32) for session in sessions)


def owned(histories):
    users = [user for user, sessions in histories.items() for _ in sessions]
    return Sessions(
        packed(s for part in histories.values() for s in part), np.array(users, np.int32)
    )


@pytest.mark.parametrize(("count", "near"), [(1, 1), (4, 4), (60, 5), (500, 10)])
def test_distance_rarity_and_excess(seed, count, near):
    known, new = lists(seed, count, 7), lists(seed + 9, 12, 10, 30)
    for session, found in zip(new, Habits(packed(known)).measure(packed(new)), strict=True):
        distance = naive.distance_to_nearest(known, session, neighbors.REPEAT_WEIGHT, near)
        expected = [distance, naive.rarity(known, session), naive.excess(known, session)]
        assert found[1:] == pytest.approx(expected, abs=1e-6)


def test_a_sample_stands_for_many_distinct_bags(seed, monkeypatch):
    known, new = (Bags.of(packed(lists(seed + at, 3000, 12, 25))) for at in (0, 9))
    exact = neighbors.Neighbors(known).distances(new)
    monkeypatch.setattr(neighbors, "MOST_REFERENCES", 400)
    assert 0.9 < np.corrcoef(exact, neighbors.Neighbors(known).distances(new))[0, 1] < 1


def test_foreignness_whether_learned_at_once_or_later(seed):
    histories = {user: lists(seed + user, 6, 4 + user) for user in (0, 2, 5)}
    model, new = population.Population(), lists(seed + 9, 10, 12)
    model.learn(owned({user: sessions[:2] for user, sessions in histories.items()}))
    model.learn(owned({user: sessions[2:] for user, sessions in histories.items()}))
    constants = population.BORROWED, population.NEUTRAL_RUNS
    for user in histories:
        expected = [naive.foreignness(histories, user, session, *constants) for session in new]
        assert model.foreignness(owned({user: new})) == pytest.approx(expected)


def test_votes_whether_learned_at_once_or_later(seed):
    histories = {user: lists(seed + user, 6, 6, 16) for user in range(3)}
    vote, new = Vote(ProfileOptions(method="vote", window=5), 1), lists(seed + 9, 10, 7, 16)
    vote.learn(owned({user: sessions[:5] for user, sessions in histories.items()}))
    vote.learn(owned({user: sessions[5:] for user, sessions in histories.items()}))
    votes = np.array([[naive.votes(known, s, 5, 1) for known in histories.values()] for s in new])
    assert vote.likeness(packed(new), 3)[..., 0] == pytest.approx(votes)
    assert vote.measure(owned({0: new}))[:, 0] == pytest.approx(votes[:, 1:].max(1) - votes[:, 0])


@pytest.mark.parametrize("gap", [None, 9])
@pytest.mark.parametrize("length", [None, 1, 4])
def test_cutting(seed, gap, length):
    random = np.random.default_rng(seed)
    keys, times = random.integers(3, size=80), random.integers(-1, 6, 80).cumsum() * 10**6
    cuts = cut(np.arange(80, dtype=np.int32), keys.astype(np.int32), times, gap, length)
    found = [rows.tolist() for rows in np.split(cuts.rows, cuts.offsets[1:-1])]
    assert found == naive.cut(keys.tolist(), times, gap, length)
    for key in range(3):
        assert cuts.parts[cuts.keys == key].tolist() == list(range(np.sum(cuts.keys == key)))


@pytest.mark.parametrize("longest", [12, 3000])
def test_an_even_sample_stands_for_very_varied_steps(seed, longest, monkeypatch):
    known = packed(lists(seed, 20_000 // longest, 30, longest))
    monkeypatch.setattr("unbraid.behavior.habits._PORTION", 400)
    whole = Habits(known).steps
    monkeypatch.setattr("unbraid.behavior.habits.MOST_RUNS", 3000)
    sampled = Habits(known).steps
    assert 3000 <= len(sampled.trie) < min(6000, len(whole.trie))
    new = packed(lists(seed + 9, 100, 30))
    assert sampled.surprise(new).mean() == pytest.approx(whole.surprise(new).mean(), rel=0.15)


def test_the_expected_event_is_the_likeliest(seed):
    model, symbols = Habits(packed(lists(seed, 300, 5))).steps, np.int32([*range(5), BOUNDARY])
    contexts = np.unique(model.trie.match(packed(lists(seed + 9, 30, 5)))[0])
    expected, chances = model.likeliest(contexts)
    table = np.array([model.predict(context, symbols) for context in contexts])
    assert chances == pytest.approx(table[expected[:, None] == symbols])
    assert np.mean(chances / table.max(1)) > 0.98
