"""Fit the weights that join workflows into sources: python -m benchmarks.separation.weights DATA

It remixes the public logs, measures the cues of pairs of groups on the way to the true sources,
and fits one logistic model per kind of input. No file of `mixes/` is read.
"""

import argparse
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from benchmarks.separation.remix import all_logs, remix, sample_of
from unbraid.separation import joining
from unbraid.separation.by_cues import TEXT_CUES, Survey
from unbraid.separation.joining import Joiner, Weights

_MIXES = 400
_RIDGE = 1e-2
_TRIFLING = 1e-4
# Log odds taken off every join. One false join fuses two sources, and the search tries many.
_CAUTION = 0.5
# What the pairs of one kind of input count for in the model of another.
_BORROWED = {"turns": 0.02, "clocks": 0.15, "untimed": 0.05, "wordless": 1.0}


@dataclass(frozen=True)
class Pair:
    kind: str
    systems: frozenset
    cues: dict
    same: float
    weight: float


class _Oracle(Joiner):
    """Joins only what truly belongs together, evident pairs first, and notes each pair tried."""

    def __init__(self, survey, truth, names, random):
        super().__init__(survey.cues, survey.headers, None)
        self._kind, self._truth, self._names, self._random = survey.kind, truth, names, random
        self._odds, self.pairs = {}, []

    def odds(self, left, right):
        key = frozenset((hash(left), hash(right)))
        if key not in self._odds:
            counts = [self._truth[list(group.symbols)].sum(axis=0) for group in (left, right)]
            small, large = sorted(count.sum() / self._truth.sum() for count in counts)
            same = counts[0] @ counts[1] / (left.events * right.events)
            systems = frozenset(self._names[count.argmax()] for count in counts)
            cues = self.cues.measure(left, right)
            # A mistake costs about as many pairs of events as the two groups make.
            self.pairs.append(Pair(self._kind, systems, cues, same, small * large**0.7))
            evident = cues["timed"] + 5 * cues["spelling"] + self._random.normal()
            self._odds[key] = (20 if same > 0.5 else -20) + np.clip(evident, -15, 15)
        return self._odds[key]

    def _divide(self, source, workflows, gain):
        return [source]  # Its halves would flood the pairs with large ones that belong together.


def training_mixes(data, mixes=_MIXES):
    """Each as its survey, its systems' names, and each template's events by system."""
    logs, random = all_logs(data), np.random.default_rng(0)
    systems = sorted({log.system for log in logs})
    for seed in range(mixes):
        names = sorted(random.choice(systems, random.choice([1, 2, 2, 3, 3, 3, 4, 5]), False))
        versions = [[log for log in logs if log.system == name] for name in names]
        chosen = [options[random.integers(len(options))] for options in versions]
        frame = remix(chosen, ("coin", "burst", "clock", "clock")[seed % 4], seed, seed % 8 >= 4)
        sample, wording = sample_of(frame.drop("time") if seed % 5 == 4 else frame)
        truth = np.zeros((len(sample.symbols), len(names)))
        np.add.at(truth, (sample.codes, np.searchsorted(names, frame["truth"].to_numpy())), 1)
        yield Survey.of(sample, wording), names, truth


def training_pairs(data, mixes=_MIXES):
    random, pairs = np.random.default_rng(0), []
    for survey, names, truth in training_mixes(data, mixes):
        oracle = _Oracle(survey, truth, names, random)
        oracle.best(survey.workflows)
        pairs += [pair for pair in oracle.pairs if pair.weight > _TRIFLING]
    return pairs


def fit_weights(pairs, kind, without=()):
    """The weights for one kind of input, from the pairs that involve none of `without`."""
    pairs = [pair for pair in pairs if pair.systems.isdisjoint(without)]
    names = [name for name in pairs[0].cues if kind != "wordless" or name not in TEXT_CUES]
    cues = np.array([[pair.cues[name] for name in names] for pair in pairs])
    same = np.array([pair.same for pair in pairs])
    weight = np.array([p.weight * (1 if p.kind == kind else _BORROWED[kind]) for p in pairs])
    typical, spread = np.average(cues, axis=0, weights=weight * same), cues.std(axis=0)
    *slopes, odds = _logistic((cues - typical) / spread, same, weight / weight.sum())

    def by_name(values):
        return dict(zip(names, np.round(values, 3).tolist(), strict=True))

    return Weights(round(float(odds) - _CAUTION, 3), by_name(slopes / spread), by_name(typical))


def _logistic(features, outcomes, weight):
    """Ridge logistic regression by Newton's method; the last coefficient is the intercept."""
    design = np.column_stack([features, np.ones(len(features))])
    ridge = np.diag([_RIDGE] * features.shape[1] + [0])
    coefficients = np.zeros(design.shape[1])
    for _ in range(12):
        chance = 1 / (1 + np.exp(-design @ coefficients))
        slope = design.T @ (weight * (chance - outcomes)) + ridge @ coefficients
        curvature = (design.T * (weight * chance * (1 - chance))) @ design + ridge
        coefficients -= np.linalg.solve(curvature, slope)
    return coefficients


def write_weights(pairs):
    table = {kind: asdict(fit_weights(pairs, kind)) for kind in _BORROWED}
    Path(joining.__file__).with_name("weights.json").write_text(json.dumps(table, indent=2) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    write_weights(training_pairs(parser.parse_args().data))
