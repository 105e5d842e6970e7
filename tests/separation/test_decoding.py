import numpy as np
import pytest

from tests.naive import separation as naive
from unbraid.datasets import mixture
from unbraid.separation.beam import Beam
from unbraid.separation.chains import Chains, count_chains, member_numbers
from unbraid.separation.decoding import Decoder, expect
from unbraid.separation.sample import Sample


def random_problem(seed, sources):
    random = np.random.default_rng(seed)
    owns = random.random((sources, 5)) < 0.4
    owns[np.arange(5) % sources, np.arange(5)] = True
    chains = Chains.empty(owns, 3)
    chains.steps[:] = random.exponential(20, chains.steps.shape)
    chains.turns[:] = random.exponential(50, chains.turns.shape)
    return chains, *random.integers([[5], [3]], size=(2, 8), dtype=np.int32)


def true_chains(mixed):
    sample = Sample.of(mixed.symbols)
    owns = np.array([np.isin(sample.symbols, list(alphabet)) for alphabet in mixed.alphabets])
    return count_chains(owns, member_numbers(owns)[mixed.labels, sample.codes], sample), sample


@pytest.mark.parametrize("sources", [2, 3])
@pytest.mark.parametrize("seed", range(12))
def test_the_beam_equals_trying_every_assignment(seed, sources):
    chains, codes, pauses = random_problem(seed, sources)
    estimate = chains.estimate()
    smoothed = Chains(chains.owns, estimate.steps, estimate.turns)
    matrices = [smoothed.matrix(source) for source in range(sources)]
    chances, likelihood = naive.posterior(chains.owns, matrices, estimate.turns, codes, pauses)

    beam, counts = Beam(chains, estimate), Chains.empty(chains.owns, 3)
    members, confidence = beam.decode(codes, pauses)

    assert confidence == pytest.approx(chances.max(axis=1), abs=0.02)
    writers = np.nonzero(chains.owns)[0][members]
    assert chances[np.arange(8), writers] == pytest.approx(chances.max(axis=1), abs=0.02)
    assert beam.add_expected(codes, pauses, counts) == pytest.approx(np.log(likelihood), abs=0.05)
    assert counts.written() == pytest.approx(chances.T @ np.eye(5)[codes], abs=0.05)


@pytest.mark.parametrize("problem", [{}, {"stay": 0.9}, {"successors": 2}, {"rates": (9, 1)}])
def test_the_two_source_decoder_agrees_with_the_beam_across_chunks(problem):
    chains, sample = true_chains(mixture(40_000, symbols=8, shared=4, **problem))
    fast = Decoder(chains, chains.estimate()).decode(sample.codes, sample.pauses)
    _, confidence = Beam(chains, chains.estimate()).decode(sample.codes, sample.pauses)
    assert np.abs(fast.confidence - confidence)[200:].mean() < 1e-3
    assert np.nonzero(chains.owns)[1][fast.members].tolist() == sample.codes.tolist()


def test_unknown_symbols_are_passed_over():
    chains, sample = true_chains(mixture(2_000, symbols=8, shared=4))
    decoder = Decoder(chains, chains.estimate())
    plain = decoder.decode(sample.codes, sample.pauses)
    codes = np.insert(sample.codes, [0, 700], [-1, 99])
    members, confidence = decoder.decode(codes, 0 * codes)
    assert members[[0, 701]].tolist() == [-1, -1]
    assert np.delete(confidence, [0, 701])[100:] == pytest.approx(plain.confidence[100:], abs=0.01)


def test_disjoint_sources_leave_nothing_uncertain():
    chains, sample = true_chains(mixture(3_000, sources=3))
    counts, entropy = expect(chains, chains.estimate(), sample.codes, sample.pauses)
    assert entropy == pytest.approx(0, abs=1e-6)
    assert counts.steps == pytest.approx(chains.steps)
