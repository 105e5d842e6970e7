import numpy as np
import pytest

import unbraid as ub
from tests.naive import markov as naive

OPTIONS = {"memory": 0.7, "min_frequency": 0.0313, "min_ratio": 1.313, "smoothing": 0.05}


def texts(seed, count, letters, size=60):
    random = np.random.default_rng(seed)
    return ["".join(random.choice(list(letters), size)) for _ in range(count)]


@pytest.mark.parametrize("seed", range(4))
def test_each_update_matches_the_slides_algorithm(seed):
    tree, oracle = ub.SuffixTree(3, **OPTIONS), naive.Tree(3, **OPTIONS)
    for text in texts(seed, 5, "aabc") + texts(seed, 6, "bdd"):
        tree.update([text])
        oracle.learn(text)
        assert set(tree.states) == oracle.states
        assert tree.surprise(["abcddbzab"])[0] == pytest.approx(oracle.surprise("abcddbzab"))


def test_old_habits_are_pruned_and_new_ones_grow():
    tree = ub.SuffixTree(2, memory=0.5).fit(["ab" * 50])
    assert set(tree.states) == {(), ("a",), ("b",)}
    assert set(tree.update(["cd" * 50] * 20).states) == {(), ("c",), ("d",)}


def test_frequencies_converge_and_a_longer_memory_converges_closer():
    """The slides' theorem. The deviation should be that of one session times sqrt((1-a)/(1+a))."""
    sessions, deviations = texts(0, 700, "abbb", size=20), {}
    for memory in (0.5, 0.95):
        tree = ub.SuffixTree(1, memory=memory, min_ratio=1).fit(["ab" + "a" * 18])
        path = np.array([tree.update([text]).states[("a",)] for text in sessions])
        deviations[memory] = np.sqrt(np.mean((path[100:] - 0.25) ** 2))
        expected = np.sqrt(0.25 * 0.75 / 20 * (1 - memory) / (1 + memory))
        assert deviations[memory] == pytest.approx(expected, rel=0.3)
    assert deviations[0.95] < deviations[0.5] / 2


@pytest.mark.parametrize("seed", range(4))
def test_the_automaton_predicts_as_the_tree_does(seed):
    tree = ub.SuffixTree(4, min_frequency=0.01, min_ratio=1.9).fit(texts(seed, 4, "aabc"))
    machine, state, bits = tree.automaton(), 0, []
    (text,) = texts(seed + 1, 1, "abc", size=300)
    for symbol in text:
        column = machine.symbols.index(symbol)
        bits.append(-np.log2(machine.emissions[state, column]))
        state = machine.transitions[state, column]
    assert bits == pytest.approx(tree.surprise([text])[0])
    assert machine.initial.sum() == pytest.approx(1)


def test_the_automaton_is_readable():
    lines = str(ub.SuffixTree(1).fit(["ab" * 50]).automaton()).splitlines()
    assert lines[1:] == ["1 ('a'): 'b' 99% -> 2", "2 ('b'): 'a' 99% -> 1"]


def test_a_saved_tree_goes_on_learning(tmp_path):
    tree = ub.SuffixTree(3, **OPTIONS).update(texts(0, 5, "abc"))
    tree.save(tmp_path / "tree")
    assert str(ub.load(tmp_path / "tree").update(["abd"])) == str(tree.update(["abd"]))


@pytest.mark.parametrize("option", [{"memory": 1}, {"smoothing": 0}, {"min_ratio": 0.5}])
def test_options_are_checked(option):
    with pytest.raises(ub.UsageError, match=next(iter(option))):
        ub.SuffixTree(**option)
