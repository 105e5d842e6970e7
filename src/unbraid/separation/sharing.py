"""Search for who has which symbol, with EM for the chains under each guess."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bools, Codes, Floats
from unbraid.separation.chains import Chains, count_chains, member_numbers
from unbraid.separation.decoding import Decoder, expect
from unbraid.separation.groups import Group, groups_of
from unbraid.separation.neighbors import affinities
from unbraid.separation.sample import Sample

# Cheeseman-Stutz overcharges for an owner whose events are uncertain, by about this many nats.
# More finds faint sharing sooner, and false sharing too.
_MEMBER_REBATE = 2.0
# An owner of fewer events than this gets only that part of the rebate.
_REBATE_EVENTS = 20
# Where steps are few and fixed, an owner that writes nothing costs the chains nothing. So one of
# less than an event is charged these nats.
_IDLE_COST = 1.0
# The part of a symbol's events with which a new owner starts.
_GRANT = 0.3
# The affinity, as z, at which a source is tried as a further owner of a symbol.
_HINT = 1.5
# Owners of less than these parts of a symbol are first tried without, all at once.
_FAINT = (0.06, 0.02)
# An owner of this part of a symbol, with this affinity, is not tried without.
_EVIDENT_PART, _EVIDENT_PULL = 0.3, 20.0
# Up to this many cells of sources by symbols, EM starts with every cell open.
_OPEN_CELLS = 80
# EM stops once an iteration gains less than this many nats, or after this many.
_CONVERGED = 0.1
_MOST_ITERATIONS = 100
# Iterations that each of several starts gets before the best goes on alone.
_TRIAL_ITERATIONS = 20
_ROUNDS = 4
# Events decoded in one search. When they are spent, the best fit so far is the answer.
_BUDGET = 40_000_000


@dataclass(frozen=True, slots=True)
class Fit:
    """Expected counts, and the Cheeseman-Stutz evidence for their alphabets, in nats."""

    chains: Chains
    evidence: float

    @property
    def owns(self) -> Bools:
        return self.chains.owns

    def __lt__(self, other: Fit) -> bool:
        return self.evidence < other.evidence


class SharingSearch:
    """Local search over the owners of each symbol of one sample."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._budget = _BUDGET

    @property
    def spent(self) -> bool:
        return self._budget < 0

    def give_up(self) -> None:
        self._budget = -1

    def disjoint(self, labels: Codes) -> Fit:
        """The fit in which each symbol has one source, numbered from 0 without gaps."""
        codes = self.sample.codes
        owns = labels == np.arange(labels.max() + 1)[:, None]
        chains = count_chains(owns, member_numbers(owns)[labels[codes], codes], self.sample)
        return Fit(chains, chains.estimate().evidence + _prior(chains))

    def start(self, seeds: list[Codes], rival: float) -> Fit:
        """The most promising of several partitions, with its alphabets opened wide."""
        trials = []
        for fit in map(self.disjoint, seeds):
            small = fit.owns.size <= _OPEN_CELLS
            owns = np.ones_like(fit.owns) if small else fit.owns | (self.pull(fit) > _HINT)
            trials.append(self.refit(fit, owns, iterations=_TRIAL_ITERATIONS))
        best = max(trials)
        return self.refit(best, best.owns, rival)

    def improve(self, fit: Fit) -> Fit:
        """Drop and add owners until neither gains."""
        fit = self.narrow(fit)
        for _ in range(_ROUNDS):
            hints = (self.pull(fit) > _HINT) & ~fit.owns
            if self.spent or not hints.any():
                break
            wider = self.narrow(self.refit(fit, fit.owns | hints), doubted=hints)
            if wider < fit or np.array_equal(wider.owns, fit.owns):
                break
            fit = self.narrow(wider)
        return fit

    def refit(
        self, fit: Fit, owns: Bools, rival: float = -np.inf, iterations: int = _MOST_ITERATIONS
    ) -> Fit:
        """EM under other alphabets. It gives up once it is unlikely to reach `rival`."""
        sample = self.sample
        chains = fit.chains.with_members(owns, _GRANT * sample.counts.astype(np.float64))
        estimate, evidence = chains.estimate(), -np.inf
        for iteration in range(iterations):
            chains, entropy = expect(chains, estimate, sample.codes, sample.pauses)
            self._budget -= len(sample) * len(owns) // 2
            estimate, before = chains.estimate(), evidence
            evidence = estimate.evidence + entropy + _prior(chains)
            gain = abs(evidence - before)
            if iteration > 1 and (gain < _CONVERGED or evidence + 8 * gain < rival or self.spent):
                break
        return Fit(chains, evidence)

    def narrow(self, fit: Fit, doubted: Bools | None = None) -> Fit:
        """Drop the owners (of all, or of the `doubted`) that do not earn their cost."""
        for faint in _FAINT:
            owns = fit.owns & (self.parts(fit) >= min(faint, 0.9 / len(fit.owns)))
            if not np.array_equal(owns, fit.owns) and owns.any(axis=1).all():
                narrower = self.refit(fit, owns, fit.evidence)
                if fit < narrower:
                    fit = narrower
                    break
        evident = (self.parts(fit) > _EVIDENT_PART) & (self.pull(fit) > _EVIDENT_PULL)
        cells = np.argwhere(fit.owns & ~evident & (True if doubted is None else doubted))
        for source, symbol in cells[np.argsort(self.parts(fit)[tuple(cells.T)], kind="stable")]:
            owns = fit.owns.copy()
            owns[source, symbol] = False
            if owns[:, symbol].any() and owns[source].any() and not self.spent:
                fit = max(fit, self.refit(fit, owns, fit.evidence))
        return fit

    def parts(self, fit: Fit) -> Floats:
        """`[source, symbol]`: the part of the symbol's events that the source wrote."""
        return fit.chains.written() / self.sample.counts

    def decoded(self, fit: Fit) -> tuple[Sample, list[Group]]:
        """The sample with each event's likeliest member as its symbol, and each source's group."""
        decoder = Decoder(fit.chains, fit.chains.estimate())
        decoded = Sample.of(decoder.decode(self.sample.codes, self.sample.pauses).members)
        sources = np.nonzero(fit.owns)[0][decoded.symbols]
        return decoded, groups_of(decoded, sources, np.arange(len(sources)))

    def pull(self, fit: Fit) -> Floats:
        """`[source, symbol]`: the affinity, as z, of the symbol's events to the source."""
        decoded, groups = self.decoded(fit)
        sources, symbols = (axis[decoded.symbols] for axis in np.nonzero(fit.owns))
        pull = np.full(fit.owns.shape, -np.inf)
        for group, column in zip(groups, affinities(decoded, groups).T, strict=True):
            np.maximum.at(pull[sources[min(group.symbols)]], symbols, column)
        return pull


def _prior(chains: Chains) -> float:
    """That of the partition by each symbol's main owner, as in `Evidence`, plus the rebates."""
    written = chains.written()
    sizes = np.bincount(written.argmax(axis=0))
    further = np.minimum(np.sort(written, axis=0)[:-1] / _REBATE_EVENTS, 1).sum()
    idle = np.maximum(1 - written[chains.owns], 0).sum()
    partition = sum(math.lgamma(size) for size in sizes if size)
    return partition + float(_MEMBER_REBATE * further - _IDLE_COST * idle)
