from itertools import combinations

import numpy as np
import pytest

import unbraid as ub


def observed_chances(states, size, order=1):
    counts = np.zeros([size] * (order + 1))
    np.add.at(counts, tuple(np.lib.stride_tricks.sliding_window_view(states, order + 1).T), 1)
    return counts / counts.sum(axis=-1, keepdims=True)


def states_of(mix, source):
    return np.searchsorted(sorted(mix.alphabets[source]), mix.symbols[mix.labels == source])


@pytest.mark.parametrize(
    "options", [{}, {"order": 2}, {"successors": 2}, {"reversible": True}, {"shared": 1}]
)
def test_each_source_follows_its_stated_chain(options):
    mix = ub.datasets.mixture(400_000, symbols=3, seed=1, **options)
    for source, chain in enumerate(mix.transitions):
        observed = observed_chances(states_of(mix, source), 3, options.get("order", 1))
        assert observed == pytest.approx(chain, abs=0.03)
        assert not observed[chain == 0].any()


@pytest.mark.parametrize("stay", [None, 0.8])
def test_the_switch_has_the_rates_and_bursts_asked_for(stay):
    mix = ub.datasets.mixture(300_000, sources=3, rates=[6, 3, 1], stay=stay)
    assert np.bincount(mix.labels) / 300_000 == pytest.approx([0.6, 0.3, 0.1], abs=0.01)
    assert observed_chances(mix.labels, 3) == pytest.approx(mix.switch, abs=0.01)
    assert np.mean(np.diff(mix.labels) == 0) == pytest.approx(stay or 0.46, abs=0.01)


@pytest.mark.parametrize(
    ("shared_by", "common"), [("all", [3, 3, 3, 3, 3, 3]), ("neighbors", [3, 0, 0, 3, 0, 3])]
)
def test_sharing(shared_by, common):
    mix = ub.datasets.mixture(5000, sources=4, shared=3, shared_by=shared_by)
    assert [len(one & other) for one, other in combinations(mix.alphabets, 2)] == common
    assert [set(mix.symbols[mix.labels == source]) for source in range(4)] == mix.alphabets
    assert set(mix.symbols) == set(range(31))


@pytest.mark.parametrize("order", [1, 2])
def test_sparse_sources_reach_every_symbol(order):
    mix = ub.datasets.mixture(100, successors=1, order=order)
    assert len(set(mix.symbols)) == 20
    sparse = ub.datasets.mixture(0, successors=3, order=order)
    assert (np.count_nonzero(sparse.transitions, axis=-1) == 3).all()


@pytest.mark.parametrize("successors", [None, 3])
def test_reversible_sources_are_in_detailed_balance(successors):
    for chain in ub.datasets.mixture(0, reversible=True, successors=successors).transitions:
        flow = np.linalg.matrix_power(chain, 4096)[0][:, None] * chain
        assert flow == pytest.approx(flow.T)


def test_noise_replaces_symbols_within_their_source():
    clean, noisy = ub.datasets.mixture(50_000), ub.datasets.mixture(50_000, noise=0.2)
    assert np.mean(clean.symbols != noisy.symbols) == pytest.approx(0.18, abs=0.01)
    assert set(noisy.symbols[noisy.labels == 0]) == noisy.alphabets[0]


def test_a_seed_fixes_the_stream_at_any_length():
    short, long = (ub.datasets.mixture(n, noise=0.1, seed=3) for n in (40_000, 90_000))
    assert np.array_equal(short.symbols, long.symbols[:40_000])
    assert short.alphabets != ub.datasets.mixture(0, seed=4).alphabets


@pytest.mark.parametrize(
    "options",
    [
        {"sources": 0},
        {"sources": 5000},
        {"shared": 11},
        {"shared": 6, "sources": 3, "shared_by": "neighbors"},
        {"shared_by": "some"},
        {"successors": 0},
        {"order": 2, "reversible": True},
        {"order": 400},
        {"rates": [1]},
        {"rates": [1, 0]},
        {"stay": 1},
        {"stay": 0.1, "rates": [9, 1]},
        {"noise": 2},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(ub.UnbraidError):
        ub.datasets.mixture(10, **options)


@pytest.mark.parametrize(("zipf", "shares"), [(0, [1 / 3] * 3), (1, [2 / 11, 3 / 11, 6 / 11])])
def test_plain_noise_has_its_shares_and_no_memory(zipf, shares):
    drawn = ub.datasets.noise(200_000, symbols=3, zipf=zipf)
    for row in observed_chances(drawn, 3):
        assert sorted(row) == pytest.approx(shares, abs=0.01)
