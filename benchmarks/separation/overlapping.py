"""Random Markov sources that share symbols, with neither that nor their number given."""

import time

import numpy as np

import unbraid as ub
from benchmarks.separation.symbols import is_exact
from unbraid.core.events import Events
from unbraid.datasets import mixture
from unbraid.markov.pairs import count_pairs
from unbraid.separation.chains import Chains, Estimate
from unbraid.separation.decoding import Decoder
from unbraid.separation.paper.window import fit_window

_PAPERS = {"symbols": 8, "shared": 4}
_PROBLEMS = (
    ("2 x 8, 4 shared", 2_000, _PAPERS),
    ("2 x 8, 4 shared", 4_000, _PAPERS),
    ("2 x 8, 4 shared", 10_000, _PAPERS),
    ("The same, bursty (stay 0.8)", 20_000, {"stay": 0.8, **_PAPERS}),
    ("The same, at rates 80/20", 20_000, {"rates": (0.8, 0.2), **_PAPERS}),
    ("2 x 7, 4 shared, 3 successors", 10_000, {"symbols": 7, "shared": 4, "successors": 3}),
    ("3 x 8, 2 shared by all", 10_000, {"sources": 3, "symbols": 8, "shared": 2}),
    ("5 x 10, 3 shared by pairs", 10_000, {"sources": 5, "shared": 3, "shared_by": "pairs"}),
    ("5 x 10, 3 with each neighbor", 10_000, {"sources": 5, "shared": 3, "shared_by": "neighbors"}),
)


def sharing(options):
    def row(name, length, problem):
        exact, accuracy, best, confidence, right, seconds = [], [], [], [], [], 0.0
        for seed in range(options.seeds):
            mixed = mixture(length, seed=seed, **problem)
            start = time.process_time()
            result = ub.split(mixed.symbols, workers=1)
            seconds += time.process_time() - start
            exact.append(is_exact(mixed, result))
            accuracy.append(ub.metrics.accuracy(mixed.labels, result.labels))
            best.append(np.mean(_labels(mixed, _true_decoder(mixed)) == mixed.labels))
            confidence.append(result.confidence)
            right.append(_majority_labels(result.labels, mixed.labels) == mixed.labels)
        confidence, right = np.concatenate(confidence), np.concatenate(right)
        near = [right[abs(confidence - level) < 0.025].mean() for level in (0.7, 0.9)]
        shares = [f"{np.mean(values):.1%}" for values in (accuracy, best, *near)]
        return [
            name,
            f"{length:,}",
            f"{np.mean(exact):.0%}",
            *shares,
            f"{seconds / len(exact):.2f}",
        ]

    header = ["Problem", "Events", "Exact", "Accuracy", "With true chains"]
    header += ["Right at 0.7", "Right at 0.9", "CPU s"]
    return header, (row(*problem) for problem in _PROBLEMS)


def decoding(options):
    """Each decoder on the same five problems, with one thread."""
    times = {"Default": [], "Section 6, radius 5": []}
    for seed in range(5):
        mixed = mixture(500_000, seed=seed, **_PAPERS)
        codes, pauses = mixed.symbols, np.zeros(len(mixed.symbols), np.int32)
        alphabets = [np.array(sorted(alphabet), np.int32) for alphabet in mixed.alphabets]
        window = fit_window(count_pairs([Events(codes)], codes.max() + 1), alphabets, 5)
        times["Default"].append(_best_time(_true_decoder(mixed).decode, codes, pauses))
        times["Section 6, radius 5"].append(_best_time(window.decode, codes))
    ours = np.mean(times["Default"])
    rows = (
        [name, f"{np.mean(seconds) / len(codes) * 1e9:.0f}", f"{np.mean(seconds) / ours:.0f}x"]
        for name, seconds in times.items()
    )
    return ["Decoder", "ns an event", "Time"], rows


def _best_time(work, *arguments):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        work(*arguments)
        seconds.append(time.process_time() - start)
    return min(seconds)


def _owns(mixed):
    symbols = range(max(map(max, mixed.alphabets)) + 1)
    return np.array([[symbol in alphabet for symbol in symbols] for alphabet in mixed.alphabets])


def _true_decoder(mixed):
    steps = [np.vstack([chain, chain.mean(axis=0)]).ravel() for chain in mixed.transitions]
    estimate = Estimate(np.concatenate(steps), mixed.switch[None].copy(), 0.0)
    return Decoder(Chains.empty(_owns(mixed), 1), estimate)


def _labels(mixed, decoder):
    members = decoder.decode(mixed.symbols, np.zeros(len(mixed.symbols), np.int32)).members
    return np.nonzero(_owns(mixed))[0][members]


def _majority_labels(found, truth):
    return np.array(
        [np.bincount(truth[found == s], minlength=1).argmax() for s in range(found.max() + 1)]
    )[found]
