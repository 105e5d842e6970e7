"""Random Markov sources with disjoint alphabets, whose number is not given."""

import time

import numpy as np

import unbraid as ub
from unbraid.datasets import mixture, noise

_PROBLEMS = (
    ("2 sources", 600, {}),
    ("2 sources", 1_000, {}),
    ("5 sources", 4_000, {"sources": 5}),
    ("20 sources", 20_000, {"sources": 20}),
    ("2 reversible", 1_500, {"reversible": True}),
    ("2 bursty (stay 0.8)", 4_000, {"stay": 0.8}),
    ("2 with 3 successors", 1_800, {"successors": 3}),
    ("2 at rates 90/10", 2_700, {"rates": (0.9, 0.1)}),
    ("2 of order 2", 4_000, {"order": 2}),
)


def is_exact(mixed, result):
    """Whether the alphabets are right, as far as their symbols occur."""
    seen = set(np.unique(mixed.symbols).tolist())
    truth = [alphabet & seen for alphabet in mixed.alphabets]
    return ub.metrics.alphabet_error(truth, result.alphabets) == 0


def is_shared(result):
    return sum(map(len, result.alphabets)) > len(set().union(*result.alphabets))


def recovery(options):
    def row(name, length, problem):
        mixes = [mixture(length, seed=seed, **problem) for seed in range(options.seeds)]
        start = time.process_time()
        results = [ub.split(mixed.symbols, workers=1) for mixed in mixes]
        seconds = (time.process_time() - start) / len(mixes)
        exact, shared = (
            np.mean(list(map(is_exact, mixes, results))),
            np.mean([*map(is_shared, results)]),
        )
        return [name, f"{length:,}", f"{exact:.0%}", f"{shared:.0%}", f"{seconds:.2f}"]

    header = ["Sources of 10 symbols", "Events", "Exact", "Sharing claimed", "CPU s"]
    return header, (row(*problem) for problem in _PROBLEMS)


def events_needed(options):
    """The first length, in steps of a fifth, at which 95% of the problems are exact."""

    def needed(length, count, **method):
        while True:
            misses = 0
            for seed in range(options.seeds):
                mixed = mixture(length, sources=count, seed=seed)
                misses += not is_exact(mixed, ub.split(mixed.symbols, workers=1, **method))
                if misses > 0.05 * options.seeds:
                    break
            else:
                return length
            length = round(length * 1.2)

    def row(sources):
        ours = needed(200 * sources, sources)
        theirs = needed(5_000, sources, method="known-k", sources=sources)
        return [str(sources), f"{ours:,}", f"{theirs:,}", f"{theirs / ours:.0f}x"]

    return ["Sources", "Default", "Section 4.1, k given", "Ratio"], map(row, (2, 5))


def one_source(options):
    streams = {
        "Uniform noise, 20 symbols": lambda seed: noise(5_000, symbols=20, seed=seed),
        "Zipf noise, 200 symbols": lambda seed: noise(5_000, symbols=200, zipf=1.2, seed=seed),
        "One chain": lambda seed: mixture(5_000, sources=1, symbols=20, seed=seed).symbols,
        "One sparse chain": lambda seed: mixture(5_000, sources=1, successors=3, seed=seed).symbols,
        "One chain of order 2": lambda seed: mixture(5_000, sources=1, order=2, seed=seed).symbols,
    }

    def row(name):
        results = (ub.split(streams[name](seed), workers=1) for seed in range(options.seeds))
        return [name, f"{np.mean([len(result.alphabets) == 1 for result in results]):.0%}"]

    return ["5,000 events of", "Left whole"], map(row, streams)


def large(options):
    def row(sources, symbols, length):
        mixed = mixture(length, sources=sources, symbols=symbols, successors=3)
        start = time.process_time()
        labels = ub.split(mixed.symbols, workers=1).labels
        seconds = time.process_time() - start
        score = ub.metrics.adjusted_rand_index(mixed.labels, labels)
        return [f"{sources} x {symbols:,}", f"{length:,}", f"{score:.4f}", f"{seconds:.1f}"]

    ub.split(mixture(20_000, sources=4, symbols=100, successors=3).symbols)  # Loads the kernels.
    sizes = (20, 100, 200_000), (20, 100, 2_000_000), (4, 2_000, 800_000), (50, 200, 1_000_000)
    return ["Sources x symbols, 3 successors", "Events", "ARI", "CPU s"], (row(*s) for s in sizes)
