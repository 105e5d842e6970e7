"""One test for each erratum in docs/paper.md, in the same order."""

import numpy as np
import pytest

import unbraid as ub
from benchmarks.paper import languages, mixtures, variance
from benchmarks.paper.contenders import counts_of, is_exact, labeling, paper
from unbraid.separation.paper.attraction import attraction_graph
from unbraid.separation.paper.discriminator import chebyshev_bound, discriminator
from unbraid.separation.paper.overlap import grouping_costs, pure_sets
from unbraid.separation.paper.window import WindowDecoder, fit_window


def block(matrix, mix, source, other):
    return matrix[np.ix_(sorted(mix.alphabets[source]), sorted(mix.alphabets[other]))]


def solved(find, problems):
    return sum(is_exact(find, mix) for mix in problems)


def test_the_mix_scales_transitions_by_the_rate():
    mix = ub.datasets.mixture(500_000, symbols=3, rates=[7, 3])
    counts = counts_of(mix.symbols)
    follows = block(counts.dense() / counts.symbols[:, None], mix, 0, 0)
    assert follows == pytest.approx(0.7 * mix.transitions[0], abs=0.01)


def test_the_discriminator_vanishes_across_sources_and_in_reversible_ones():
    def largest(reversible, source, other):
        mix = ub.datasets.mixture(1_000_000, symbols=5, reversible=reversible)
        return abs(block(discriminator(counts_of(mix.symbols)).toarray(), mix, source, other)).max()

    assert largest(False, 0, 0) > 2000
    assert largest(False, 0, 1) < 600
    assert largest(True, 0, 0) < 600


def test_the_variance_has_a_factor_of_two_not_four():
    deltas, formulas = variance.simulate(3, seed=0)
    ratios = {name: np.mean(each / deltas.var(axis=0)) for name, each in formulas.items()}
    assert ratios["as printed"] < 0.65
    assert ratios["corrected"] == pytest.approx(1, abs=0.15)
    assert (formulas["#uv + #vu"] > deltas.var(axis=0)).all()
    assert ((abs(deltas) > 12).mean(axis=0) <= chebyshev_bound(formulas["corrected"], 12)).all()


def test_the_edge_test_is_two_sided_and_grows_with_the_counts():
    falling = counts_of(np.tile(np.array([2, 1, 0], np.int32), 100))
    assert discriminator(falling)[0, 1] == -100
    assert attraction_graph(falling)[0, 1]

    for length, fixed_threshold_works in [(30_000, True), (500_000, False)]:
        problems = [ub.datasets.mixture(length, seed=seed) for seed in range(10)]
        assert solved(paper("attraction"), problems) >= 8
        assert (solved(paper("attraction", epsilon=55), problems) >= 5) == fixed_threshold_works


@pytest.mark.skipif(
    not languages.available(languages.FORTUNES), reason="needs Debian's fortunes and fortunes-es"
)
def test_section_4_3_does_not_separate_english_from_spanish():
    texts = languages.read_texts(languages.FORTUNES)
    problems = [languages.interleave(texts, 1_000_000, seed, shared=False) for seed in range(3)]
    robust = labeling(paper("robust", 2))
    assert np.mean([languages.accuracy(robust, problem) for problem in problems]) < 0.75


def test_section_5_needs_rules_of_its_own_and_two_pure_symbols():
    def cliques(*alphabets):
        graph = np.zeros((8, 8), bool)
        for alphabet in alphabets:
            graph[np.ix_(alphabet, alphabet)] = True
        return graph & ~np.eye(8, dtype=bool)

    def pure(graph):
        return [np.flatnonzero(row).tolist() for row in pure_sets(graph)]

    graph = cliques([0, 1, 2, 3], [2, 3, 4, 5])
    costs, _ = grouping_costs(graph, np.array([0, 6, 0]), np.array([1, 7, 2]))
    assert costs.tolist() == [0, 0, 4]  # Two symbols with no edge tie with a pure pair.
    assert pure(graph) == [[0, 1], [4, 5]]
    assert pure(cliques([0, 1, 2, 3], [2, 3, 4])) == [[0, 1]]


def test_section_6_needs_estimated_chains_and_mixing_weights():
    mix = ub.datasets.mixture(200_000, symbols=8, shared=4, rates=[9, 1])
    alphabets = [np.array(sorted(alphabet), np.int32) for alphabet in mix.alphabets]
    weighted = fit_window(counts_of(mix.symbols), alphabets, 3)
    assert block(weighted.transitions[0], mix, 0, 0) == pytest.approx(mix.transitions[0], abs=0.05)

    even_shares = weighted.shares / weighted.shares.sum(axis=1, keepdims=True) / 2
    unweighted = WindowDecoder(even_shares, weighted.transitions, 3)
    right = [np.mean(each.decode(mix.symbols)[0] == mix.labels) for each in (weighted, unweighted)]
    assert right[0] > right[1] + 0.05


def test_the_baseline_as_rebuilt_works_only_where_the_paper_says():
    problems = [ub.datasets.mixture(20_000, seed=seed) for seed in range(20)]
    exact = [solved(paper("colt04", epsilon=e), problems) for e in (0.0005, 0.0015, 0.004)]
    assert exact[0] == exact[2] == 0
    assert exact[1] >= 15


def test_section_4_3_is_robust_to_crosstalk_but_not_to_misrecording():
    crosstalk = [mixtures.with_crosstalk(0.1, seed) for seed in range(20)]
    assert solved(paper("robust", 2), crosstalk) > solved(paper("known-k", 2), crosstalk) + 4
    misrecorded = [mixtures.misrecorded(0.3, seed) for seed in range(20)]
    assert solved(paper("robust", 2), misrecorded) < solved(paper("known-k", 2), misrecorded) - 4
