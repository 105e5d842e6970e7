import numpy as np
import pytest

import unbraid as ub
from tests.naive import separation as naive
from unbraid.datasets import mixture, noise
from unbraid.separation.evidence import Evidence
from unbraid.separation.groups import Group
from unbraid.separation.sample import Sample
from unbraid.separation.search import Search


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_the_best_of_all_partitions(seed):
    sample = Sample.of(mixture(500, symbols=4, seed=seed).symbols)
    evidence, symbols = Evidence(sample), list(range(len(sample.symbols)))
    groups = {}
    for partition in naive.partitions(symbols):
        groups |= {
            tuple(part): Group.of(sample, part) for part in partition if tuple(part) not in groups
        }
    totals = (
        sum(evidence.score(groups[tuple(part)]) for part in p) for p in naive.partitions(symbols)
    )
    found = Search(evidence).best([Group.of(sample, symbols)])
    assert evidence.total(found) == pytest.approx(max(totals))


@pytest.mark.parametrize(
    ("length", "problem"),
    [
        (1_500, {}),
        (5_000, {"sources": 5}),
        (2_000, {"reversible": True}),
        (4_000, {"stay": 0.8}),
        (6_000, {"rates": (0.9, 0.1)}),
        (8_000, {"order": 2}),
        (8_000, {"symbols": 8, "shared": 4}),
        (20_000, {"symbols": 8, "shared": 4, "stay": 0.8}),
        (10_000, {"sources": 4, "shared": 2, "shared_by": "pairs"}),
    ],
)
def test_alphabets_are_recovered_without_their_number(length, problem):
    mixed = mixture(length, seed=7, **problem)
    result = ub.split(mixed.symbols)
    assert result.verdict == "split"
    assert ub.metrics.alphabet_error(mixed.alphabets, result.alphabets) == 0


def test_hundreds_of_symbols_take_the_sparse_path():
    mixed = mixture(40_000, sources=5, symbols=100, successors=3)
    assert ub.metrics.adjusted_rand_index(mixed.labels, ub.split(mixed.symbols).labels) > 0.999


@pytest.mark.parametrize(
    ("symbols", "verdict"),
    [
        (noise(5_000, symbols=20), "no structure"),
        (noise(5_000, symbols=200, zipf=1.2), "no structure"),
        (mixture(5_000, sources=1, symbols=20).symbols, "one source"),
        (mixture(5_000, sources=1, order=2).symbols, "one source"),
        ("abcd" * 500, "one source"),
        ("a", "no structure"),
        ("ab", "no structure"),
    ],
    ids=range(7),
)
def test_what_is_not_a_mix_stays_whole(symbols, verdict):
    result = ub.split(symbols)
    assert (result.verdict, len(result.alphabets)) == (verdict, 1)


def test_noise_beside_a_chain_is_background():
    random = np.random.default_rng(0)
    symbols = random.integers(100, 108, 6_000)
    chained = random.random(6_000) < 0.6
    symbols[chained] = mixture(chained.sum(), sources=1).symbols
    result = ub.split(symbols)
    assert result.alphabets == [set(range(10)), set(range(100, 108))]
    assert result.model.engine.background == (1,)


def test_the_evidence_names_what_the_split_rests_on():
    assert list(ub.split(mixture(4_000).symbols).evidence) == ["order"]
    assert next(iter(ub.split(mixture(4_000, stay=0.98).symbols).evidence)) == "switching"


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_a_given_number_of_sources_is_kept(count):
    mixed = mixture(4_000, sources=3)
    result = ub.split(mixed.symbols, sources=count)
    assert len(result.alphabets) == count
    assert ub.metrics.purity(mixed.labels, result.labels) == pytest.approx(
        min(count / 3, 1), abs=0.03
    )


def test_overlap_can_be_forbidden():
    result = ub.split(mixture(8_000, symbols=8, shared=4).symbols, overlap=False)
    assert sum(map(len, result.alphabets)) == 12


def test_overlap_can_be_forced_where_no_symbol_is_pure():
    mixed = mixture(6_000, symbols=6, shared=6, successors=2, stay=0.9, seed=1)
    assert ub.split(mixed.symbols).verdict == "one source"
    forced = ub.split(mixed.symbols, overlap=True, sources=2)
    assert ub.metrics.accuracy(mixed.labels, forced.labels) > 0.8


@pytest.mark.parametrize(
    ("length", "problem", "seeds"), [(300, {}, 60), (20_000, {"symbols": 8, "shared": 4}, 1)]
)
def test_confidence_is_about_how_often_a_label_is_right(length, problem, seeds):
    stated, right = [], []
    for seed in range(seeds):
        mixed = mixture(length, seed=seed, **problem)
        result = ub.split(mixed.symbols, sources=2)
        stated.append(result.confidence.mean())
        right.append(ub.metrics.accuracy(mixed.labels, result.labels))
    assert np.mean(right) < 0.97
    assert np.mean(stated) == pytest.approx(np.mean(right), abs=0.05)


def test_symbols_that_are_nearly_all_distinct_are_refused():
    with pytest.raises(ub.LimitError, match="distinct symbols"):
        ub.split(np.arange(100_000))


@pytest.mark.parametrize("seed", [1, 4, 7, 13])
def test_sparse_chains_get_no_owner_or_source_that_writes_nothing(seed):
    mixed = mixture(10_000, symbols=7, shared=4, successors=3, seed=seed)
    written = (set(mixed.symbols[mixed.labels == source].tolist()) for source in (0, 1))
    assert sorted(map(sorted, ub.split(mixed.symbols).alphabets)) == sorted(map(sorted, written))


def test_sharing_that_rests_on_faint_order_gets_a_second_look():
    mixed = mixture(1_000_000, order=3, seed=4)
    assert ub.metrics.alphabet_error(mixed.alphabets, ub.split(mixed.symbols).alphabets) == 0
