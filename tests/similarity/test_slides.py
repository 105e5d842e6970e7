from random import Random

import numpy as np
import pytest

import unbraid as ub
from tests.naive import similarity as naive


def test_qgrams_of_any_sequence():
    assert ub.qgram_vector([1, 2, 1, 2], 2) == {(1, 2): 2, (2, 1): 1}
    assert ub.qgram_vector("ab", 3) == {}
    assert ub.qgram_distance("caf\u00e9", "cafe\u0301", 2) == 0
    assert ub.qgram_distance("abaca", "acaba", 2) == 0
    with pytest.raises(ub.UsageError):
        ub.qgram_vector("ab", 0)


def test_a_loop_adds_two_with_each_q_and_a_fork_nothing():
    text = "abcdefghijklmnop"
    loops = [ub.DeBruijnGraph(text, text.replace("h", "X"), q=q) for q in (2, 3, 4, 5)]
    forks = [ub.DeBruijnGraph(text, text.replace("op", "XY"), q=q) for q in (2, 3, 4, 5)]
    assert [graph.distance for graph in loops] == [4, 6, 8, 10]
    assert [graph.distance for graph in forks] == [4, 4, 4, 4]
    assert [(d.kind, d.path, d.start, d.end) for d in loops[1].detours] == [
        ("loop", 0, 5, 8),
        ("loop", 1, 5, 8),
    ]
    assert {detour.kind for detour in forks[1].detours} == {"fork"}


def test_a_cycle_hides_a_rotation_until_q_outgrows_it():
    short, long = (ub.DeBruijnGraph("abcab", "bcabc", q=q) for q in (3, 4))
    assert (short.distance, short.cycles, short.nodes) == (0, (1, 1), ["ab", "bc", "ca"])
    assert (long.distance, long.cycles) == (2, (0, 0))
    assert '"ab" -> "bc" [color=black, label="1/1"]' in short.to_dot()


@pytest.mark.parametrize("alphabet", naive.ALPHABETS, ids=len)
@pytest.mark.parametrize("window", [6, 7, 19, 40])
def test_distance_and_vectors_follow_the_definition(alphabet, window):
    texts = [text[:70] for text in naive.families(Random(window), alphabet, 6, [70], 5, founders=2)]
    embedding = ub.WindowEmbedding(70, window)
    vectors = embedding.vectors(texts)
    for row, text in enumerate(texts):
        padded = texts[0].ljust(70, "$"), text.ljust(70, "$")
        expected = naive.window_distance(*padded, window, embedding.q1, embedding.q2)
        assert embedding.distance(texts[0], text) == pytest.approx(expected)
        assert abs(vectors[[0]] - vectors[[row]]).sum() == pytest.approx(expected)


def test_the_upper_bound_holds():
    random, embedding = Random(0), ub.WindowEmbedding(1000, 30)
    for edits in (1, 2, 5, 15):
        text = naive.random_text(random, "ACGT", 1000)
        other = (naive.edited(random, "ACGT", text, edits) + text)[:1000]
        distance = naive.Levenshtein.distance(text, other)
        assert embedding.applies(distance)
        assert 0 < embedding.distance(text, other) <= embedding.upper_bound(distance)


def test_the_lower_bound_fails_for_edits_at_the_ends():
    text = naive.random_text(Random(0), "ACGT", 10_000)
    other = "N" * 115 + text[115:-115] + "N" * 115
    embedding = ub.WindowEmbedding(10_000, 465)
    assert naive.Levenshtein.distance(text, other) == 230
    assert embedding.applies(1)
    assert embedding.distance(text, other) == pytest.approx(2.80, abs=0.01)
    assert embedding.claimed_lower_bound(229) == pytest.approx(3.44, abs=0.01)


@pytest.mark.parametrize("width", [3, 20, 200])
def test_collisions_follow_the_formula(width):
    embedding, random = ub.WindowEmbedding(30, 30), Random(0)
    text = naive.random_text(random, naive.LETTERS, 30)
    other = text[:-3] + "XYZ"
    functions = ub.CauchyHash(embedding, 20_000, width)
    apart = embedding.distance(text, other) * (embedding.dq + 1)
    rate = np.mean(functions([text]) == functions([other]))
    assert rate == pytest.approx(functions.collision_probability(apart), abs=0.012)
    assert functions.collision_probability(0) == 1


def test_the_search_finds_near_neighbors_and_never_a_false_one(tmp_path):
    random = Random(0)
    items = [naive.random_text(random, "ACGT", 100) for _ in range(400)]
    queries = [naive.edited(random, "ACGT", text, 1) for text in items[:100]]
    index = ub.EditIndex(items, max_edits=10, method=ub.HashSearch(near_edits=1, far_edits=10))
    found = index.within(queries)
    assert set(naive.rows_of(found)) <= set(naive.matches(queries, items, max_edits=10))
    assert len(found) > 50  # The theorem promises better than even odds.
    assert index.recall(queries, sample=100) == ub.Recall(100, len(found), 100)
    index.save(tmp_path / "index")
    assert ub.load(tmp_path / "index").within(queries).equals(found)


def test_at_most_two_candidates_a_table_are_verified():
    items = naive.families(Random(0), "ACGT", 300, [40], edits=2, founders=1)
    for settings, most in (({}, 6), ({"candidates": 11}, 11)):
        method = ub.HashSearch(hashes=1, tables=3, **settings)
        found = ub.EditIndex(set(items), max_edits=40, method=method).within(items)
        assert found["query"].value_counts()["count"].max() == most


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: ub.WindowEmbedding(100, 5),
        lambda: ub.WindowEmbedding(10, 11),
        lambda: ub.WindowEmbedding(10).distance("a" * 11, "a"),
        lambda: ub.WindowEmbedding(10**6, 1000).vectors(["a"]),
        lambda: ub.CauchyHash(ub.WindowEmbedding(10), 1, width=0),
        lambda: ub.HashSearch(tables=0),
        lambda: ub.HashSearch.shape(100, p1=0.4, p2=0.5),
    ],
)
def test_mistakes(mistake):
    with pytest.raises(ub.UnbraidError):
        mistake()
