import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unbraid as ub
from tests.naive import paper as naive
from unbraid.core.events import Events
from unbraid.markov.pairs import count_pairs
from unbraid.separation.paper.methods import METHODS, find_alphabets

quick = settings(deadline=None, derandomize=True, max_examples=60)
sequences = st.lists(st.integers(0, 8), min_size=10, max_size=120).filter(lambda s: len(set(s)) > 3)


def find(method, sequence, sources=None, epsilon=None):
    codes = np.array(sequence, np.int32)
    counts = count_pairs([Events(codes)], codes.max(initial=0) + 3, workers=1)
    alphabets = find_alphabets(method, counts, sources=sources, epsilon=epsilon, seed=0)
    return [frozenset(alphabet.tolist()) for alphabet in alphabets]


@quick
@given(sequences, st.integers(1, 4))
def test_known_k_follows_the_paper(sequence, sources):
    assert set(find("known-k", sequence, sources)) == naive.known_k(sequence, sources)


@quick
@given(sequences, st.integers(0, 2))
def test_attraction_follows_the_paper(sequence, epsilon):
    assert set(find("attraction", sequence, None, epsilon)) == naive.attraction(sequence, epsilon)


@quick
@given(sequences, st.integers(2, 4))
def test_robust_follows_the_paper(sequence, sources):
    order = np.random.default_rng(0).permutation(sorted(set(sequence))).tolist()
    assert set(find("robust", sequence, sources)) == naive.robust(sequence, sources, order)


@quick
@given(sequences, st.sampled_from([0.01, 0.03, 0.07]))
def test_colt04_follows_its_rule(sequence, epsilon):
    assert set(find("colt04", sequence, None, epsilon)) == naive.colt04(sequence, epsilon)


@pytest.mark.parametrize("seed", range(20))
def test_overlap_follows_the_paper_and_leaves_no_symbol_out(seed):
    sequence = ub.datasets.mixture(4000, sources=3, symbols=6, shared=2, seed=seed).symbols.tolist()
    gap, symbols = naive.gaps(sequence), set(sequence)
    expected = naive.overlap({u: {v for v in symbols if gap(u, v) > 12} for u in symbols})
    found = find("overlap", sequence, None, 12)
    placed = set().union(*expected)
    assert [alphabet & placed for alphabet in found] == expected
    assert set().union(*found) == symbols


@pytest.mark.parametrize("method", METHODS)
def test_each_method_recovers_most_long_mixtures(method):
    options = {"symbols": 8, "shared": 4} if method == "overlap" else {}
    sources = 2 if method in ("known-k", "robust") else None
    mixtures = (ub.datasets.mixture(1_000_000, seed=seed, **options) for seed in range(8))
    exact = [
        ub.metrics.alphabet_error(mix.alphabets, find(method, mix.symbols, sources)) == 0
        for mix in mixtures
    ]
    assert sum(exact) >= 5


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sequence", [[], [3], [3, 3, 3], [5, 1], [1, 2, 4] * 30])
def test_alphabets_cover_just_the_codes_that_occur(method, sequence):
    found = find(method, sequence, 1 if method in ("known-k", "robust") else None)
    assert set().union(*found) == set(sequence)
    assert all(found)


@pytest.mark.parametrize(
    ("method", "sources", "epsilon", "message"),
    [
        ("best", None, None, "no method"),
        ("known-k", None, None, "needs the number"),
        ("robust", None, None, "needs the number"),
        ("robust", 2, 1.0, "no threshold"),
        ("attraction", 2, None, "counts the sources itself"),
        ("colt04", 2, None, "counts the sources itself"),
        ("overlap", 0, None, "1 or more"),
        ("overlap", None, float("nan"), "0 or more"),
        ("known-k", 4, None, "the input has 3"),
    ],
)
def test_wrong_options_are_refused(method, sources, epsilon, message):
    with pytest.raises(ub.UsageError, match=message):
        find(method, [0, 1, 2], sources, epsilon)


def test_only_dense_methods_refuse_a_large_alphabet():
    sequence = np.arange(5000)
    assert len(find("known-k", sequence, 2)) == 2
    assert len(find("attraction", sequence)) == 5000
    for method, sources in [("robust", 2), ("colt04", None), ("overlap", None)]:
        with pytest.raises(ub.LimitError, match="not 5,000"):
            find(method, sequence, sources)


def test_overlap_stops_at_the_number_of_sources_given():
    mix = ub.datasets.mixture(200_000, sources=3, symbols=6)
    assert len(find("overlap", mix.symbols)) == 3
    found = find("overlap", mix.symbols, 2)
    assert len(found) == 2
    assert set().union(*found) == set(range(18))
