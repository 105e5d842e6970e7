"""Section 3.3: the discriminator's variance and Chebyshev's bound, against simulation."""

import numpy as np

import unbraid as ub
from benchmarks.paper.charts import Chart
from unbraid.core.events import Events
from unbraid.markov.pairs import count_pairs
from unbraid.separation.paper.discriminator import chebyshev_bound, variance

RUNS, EVENTS_PER_RUN, PROBLEMS = 1000, 1000, 10


def simulate(symbols, seed):
    """For pairs from different sources: each run's discriminator, and three formulas' variances."""
    mix = ub.datasets.mixture(RUNS * EVENTS_PER_RUN, symbols=symbols, seed=seed)
    across = np.ix_(*map(sorted, mix.alphabets))
    runs = [count_pairs([Events(run)], 2 * symbols, 1) for run in np.split(mix.symbols, RUNS)]
    pairs = np.array([run.dense() for run in runs])
    plain = (pairs + pairs.mT).mean(axis=0)[across]
    corrected = np.mean([variance(run) for run in runs], axis=0)[across]
    as_printed = (plain - 2 * (plain - corrected)).clip(min=0)
    formulas = {"as printed": as_printed, "corrected": corrected, "#uv + #vu": plain}
    return (pairs - pairs.mT)[:, *across], formulas


def variance_ratios(symbols):
    """Each formula's variance over the simulated one, averaged over pairs and problems."""
    cases = [simulate(symbols, seed) for seed in range(PROBLEMS)]
    return {
        name: np.mean([formulas[name] / deltas.var(axis=0) for deltas, formulas in cases])
        for name in cases[0][1]
    }


def against_simulation():
    sizes = [2, 3, 5, 10]
    ratios = [variance_ratios(size) for size in sizes]
    by_formula = {name: [ratio[name] for ratio in ratios] for name in ratios[0]}

    deviations = [1, 1.5, 2, 2.5, 3, 4]
    deltas, formulas = simulate(10, seed=0)
    scaled = np.abs(deltas) / np.sqrt(formulas["corrected"])
    tails = {
        "Chebyshev's bound": [chebyshev_bound(np.float64(1), each) for each in deviations],
        "simulated": [np.mean(scaled > each) for each in deviations],
    }
    return [
        Chart(
            "Variance", "Symbols per source", "Formula over simulation", sizes, by_formula, "{:.2f}"
        ),
        Chart(
            "Tail, 10 symbols per source",
            "Threshold, in standard deviations",
            "Chance of a false edge",
            deviations,
            tails,
            "{:.2%}",
            "linear",
        ),
    ]
