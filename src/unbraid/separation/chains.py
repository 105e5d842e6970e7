"""Interleaved Markov sources whose alphabets may overlap: their counts and their probabilities.

A *member* is a symbol as written by one source, so a shared symbol is several members.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bools, Codes, Floats, Ints, offsets_of
from unbraid.core.kernels import kernel
from unbraid.separation.sample import Sample

# A row's prior weighs this many events for each possible outcome; the likeliest is used. Turns
# may be a plain coin's, but steps smoothed that far would leave EM nothing to start from.
_STEP_PRIORS = np.array([3.0, 1.5, 1.0, 0.5, 0.25, 0.08, 0.02])
_TURN_PRIORS = np.array([1e5, 1e3, 30.0, *_STEP_PRIORS])
# Steps are kept as one dense matrix per source; past this many cells, alphabets stay disjoint.
MAX_STEPS = 16_000_000


class Estimate(NamedTuple):
    """Smoothed probabilities, laid out like the counts, and the counts' marginal likelihood."""

    steps: Floats
    turns: Floats
    evidence: float


@dataclass(frozen=True, eq=False)
class Chains:
    """Counts, whole or expected, of what each source wrote and of whose turn it was.

    Attributes:
        owns: `owns[source, symbol]`. Members are numbered in the order of its true cells.
        steps: Each source's matrix of members that followed members, flattened end to end. It
            has one more row, for a source whose last member is unknown.
        turns: `turns[pause, s, t]`: source t wrote right after s, and after a pause of that class.
    """

    owns: Bools
    steps: Floats
    turns: Floats

    @classmethod
    def empty(cls, owns: Bools, pauses: int) -> Chains:
        sizes = owns.sum(axis=1)
        return cls(owns, np.zeros(sizes @ (sizes + 1)), np.zeros((pauses, len(owns), len(owns))))

    @cached_property
    def sizes(self) -> Ints:
        return self.owns.sum(axis=1)  # type: ignore[no-any-return]

    @cached_property
    def _bounds(self) -> Ints:
        return offsets_of(self.sizes * (self.sizes + 1))

    def matrix(self, source: int) -> Floats:
        """A view of one source's steps, in the order of its symbols."""
        cells = self.steps[self._bounds[source] : self._bounds[source + 1]]
        return cells.reshape(self.sizes[source] + 1, self.sizes[source])

    def written(self) -> Floats:
        """`[source, symbol]`: how often the source wrote the symbol."""
        counts = np.zeros(self.owns.shape)
        for source, owned in enumerate(self.owns):
            counts[source, owned] = self.matrix(source).sum(axis=0)
        return counts

    @cached_property
    def rows(self) -> Ints:
        """The step from member `a` to member `b` is at `rows[a] + b`. After the members come
        the rows for "unknown", one per source."""
        firsts = offsets_of(self.sizes)[:-1]
        sources = np.nonzero(self.owns)[0]
        ranks = np.concatenate([np.arange(len(sources)) - firsts[sources], self.sizes])
        sources = np.concatenate([sources, np.arange(len(firsts))])
        return (self._bounds[:-1] - firsts)[sources] + ranks * self.sizes[sources]  # type: ignore[no-any-return]

    def with_members(self, owns: Bools, grant: Floats) -> Chains:
        """The same counts under other alphabets. A new member starts with `grant[symbol]` events,
        spread over its source's other members."""
        other = replace(Chains.empty(owns, len(self.turns)), turns=self.turns)
        for source, (before, after) in enumerate(zip(self.owns, owns, strict=True)):
            old, new = np.append(after[before], True), np.append(before[after], True)
            matrix = other.matrix(source)
            matrix[np.ix_(new, new[:-1])] = self.matrix(source)[np.ix_(old, old[:-1])]
            usual = (matrix.sum(axis=0) + 1e-9) / (matrix.sum() + 1e-9)
            matrix[:-1] += np.outer(usual, grant[after] * ~new[:-1])
        return other

    def estimate(self) -> Estimate:
        smoothed = Chains.empty(self.owns, len(self.turns))
        evidence = 0.0
        for source in range(len(self.owns)):
            evidence += _smooth(self.matrix(source), smoothed.matrix(source), _STEP_PRIORS)
        size = len(self.owns)
        evidence += _smooth(
            self.turns.reshape(-1, size), smoothed.turns.reshape(-1, size), _TURN_PRIORS
        )
        return Estimate(smoothed.steps, smoothed.turns, evidence)


def member_numbers(owns: Bools) -> Codes:
    """`[source, symbol]`: the number of that member, wherever `owns` is true."""
    numbers: Codes = owns.cumsum(dtype=np.int32).reshape(owns.shape) - 1
    return numbers


def count_chains(owns: Bools, members: Codes, sample: Sample) -> Chains:
    """The counts of a sample whose every event has a known member."""
    chains = Chains.empty(owns, sample.pause_classes)
    sources = np.nonzero(owns)[0][members]
    for source in range(len(owns)):
        own = members[sources == source]
        previous = np.concatenate([[np.count_nonzero(owns) + source], own])[:-1]
        np.add.at(chains.steps, chains.rows[previous] + own, 1)
    return replace(chains, turns=sample.turns(sources, len(owns)))


def _smooth(counts: Floats, chances: Floats, priors: Floats) -> float:
    """Fill `chances` with each row's posterior mean, under a Dirichlet prior centered on the
    column totals. Returns the log marginal likelihood of the counts."""
    usual = counts.sum(axis=0) + 0.01
    usual /= usual.sum()
    totals = counts.sum(axis=1)
    weight, evidence = _best_prior(counts, totals, usual, priors)
    np.divide(counts + weight * usual, totals[:, None] + weight, out=chances)
    return evidence


@kernel
def _best_prior(
    counts: Floats, totals: Floats, usual: Floats, priors: Floats
) -> tuple[float, float]:
    best_weight, best = 1.0, -math.inf
    for concentration in priors:
        weight, evidence = concentration * len(usual), 0.0
        for total in totals:
            evidence += math.lgamma(weight) - math.lgamma(weight + total)
        for column in range(len(usual)):
            prior = weight * usual[column]
            empty = math.lgamma(prior)
            for row in range(len(totals)):
                if counts[row, column] > 0:
                    evidence += math.lgamma(prior + counts[row, column]) - empty
        if evidence < best:
            break
        best_weight, best = weight, evidence
    return best_weight, best
