"""Weigh the kinds of evidence, so that known genes are as likely as can be given their DNA.

This is a conditional random field over exons. Each gene is judged by sensors that have not seen
it, or the weights would trust whichever sensor remembers its training genes best.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Floats, Ints
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import ordered_map
from unbraid.genes.candidates import PRIOR_SPREADS, PRIOR_WEIGHTS, Sensors
from unbraid.genes.lattice import BASES_BEFORE_INTRON, Exons, Lattice
from unbraid.genes.lengths import FIRST, LAST, kinds_of
from unbraid.genes.structure import Example

FOLDS = 4
# So few weights gain nothing from more DNA than this.
_MOST_BASES = 4_000_000
_ITERATIONS = 30
_GENES_PER_TASK = 20


@dataclass(frozen=True, slots=True)
class _Trial:
    """A held-out gene's candidates, and the columns of `evidence` that are its true exons."""

    lattice: Lattice
    evidence: Floats
    truth: Ints

    @classmethod
    def of(cls, example: Example, sensors: Sensors) -> _Trial | None:
        exons, evidence = sensors.candidates(example.dna, example)
        truth = _true_rows(exons, example)
        introns = sensors.lengths.introns.take(example.intron_lengths, mode="clip")
        if len(truth) != len(example.starts) or np.isinf(introns).any():
            return None  # No weights can make a gene likely that the sensors rule out.
        return cls(Lattice(exons, len(example.dna), sensors.lengths), evidence, truth)


def fit_weights(
    examples: Sequence[Example], workers: int | None = None, progress: Progress = silent
) -> Floats:
    trials: list[_Trial] = []
    for part in ordered_map(lambda fold: _held_out(examples, fold), range(FOLDS), workers):
        trials += part
        progress("Holding out genes", len(trials), len(examples))
    return _fit(trials, workers, progress) if trials else PRIOR_WEIGHTS


def _held_out(examples: Sequence[Example], fold: int) -> list[_Trial]:
    sensors = Sensors.learn([e for number, e in enumerate(examples) if number % FOLDS != fold])
    trials, room = [], _MOST_BASES // FOLDS
    for example in examples[fold::FOLDS]:
        if len(example.dna) <= room and (trial := _Trial.of(example, sensors)):
            trials.append(trial)
            room -= len(example.dna)
    return trials


def _fit(trials: list[_Trial], workers: int | None, progress: Progress) -> Floats:
    from scipy.optimize import minimize

    true = np.hstack([trial.evidence[:, trial.truth] for trial in trials])
    # In these coordinates the loss is nearly round, and few steps are needed.
    scale = np.linalg.inv(np.linalg.cholesky(true @ true.T / 10 + np.diag(PRIOR_SPREADS**-2))).T
    groups = [trials[i : i + _GENES_PER_TASK] for i in range(0, len(trials), _GENES_PER_TASK)]
    steps = iter(range(10**6))

    def loss(point: Floats) -> tuple[float, Floats]:
        change = scale @ point
        weights = PRIOR_WEIGHTS + change
        value = change @ (change / PRIOR_SPREADS**2) / 2 - weights @ true.sum(axis=1)
        slope = change / PRIOR_SPREADS**2 - true.sum(axis=1)
        for total, expected in ordered_map(lambda g: _expected(g, weights), groups, workers):
            value, slope = value + total, slope + expected
        progress("Weighing the evidence", next(steps), _ITERATIONS)
        return value, scale.T @ slope

    zeros = np.zeros(len(true))
    fit = minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS})
    return np.asarray(PRIOR_WEIGHTS + scale @ fit.x)


def _expected(trials: list[_Trial], weights: Floats) -> tuple[float, Floats]:
    """The log weight of all chains, and the evidence that the average chain collects."""
    total, expected = 0.0, np.zeros(len(weights))
    for trial in trials:
        chances = trial.lattice.chances(weights @ trial.evidence)
        total += chances.log_total
        expected += trial.evidence @ chances.of_exons
    return total, expected


def _true_rows(exons: Exons, example: Example) -> Ints:
    nearest = np.searchsorted(example.starts, exons.starts).clip(max=len(example.starts) - 1)
    sizes = example.ends - example.starts
    kinds = FIRST * (exons.left_states == 0) + LAST * (exons.right_states == 0)
    return np.flatnonzero(
        (exons.starts == example.starts[nearest])
        & (exons.ends == example.ends[nearest])
        & (kinds == kinds_of(example)[nearest])
        & (BASES_BEFORE_INTRON[exons.left_states] == ((np.cumsum(sizes) - sizes) % 3)[nearest])
    )
