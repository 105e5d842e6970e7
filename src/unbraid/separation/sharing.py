"""Find sources that share symbols: EM for the chains, and a search over who has which symbol."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bools, Floats
from unbraid.separation.chains import Chains, count_chains, member_numbers
from unbraid.separation.decoding import Decoder
from unbraid.separation.groups import Group, groups_of, labels_of
from unbraid.separation.neighbors import affinities
from unbraid.separation.sample import Sample

# Nats that each further owner of a symbol must earn. Less finds faint sharing sooner, and false.
_MEMBER_COST = 4.0
# The part of a symbol's events with which a new owner starts.
_GRANT = 0.25
# The affinity, as z, at which a source is tried as a further owner of a symbol.
_HINT = 2.5
# Up to this many cells of sources by symbols, EM also starts with every cell open.
_OPEN_CELLS = 80
# EM stops once an iteration gains less than this many nats, or after this many.
_CONVERGED = 0.15
_MOST_ITERATIONS = 120
_ROUNDS = 4


@dataclass(frozen=True, slots=True)
class Fit:
    """Expected counts, and the Cheeseman-Stutz evidence for their alphabets, in nats."""

    chains: Chains
    evidence: float


class SharingSearch:
    """Local search over the owners of each symbol of one sample."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample

    def disjoint(self, groups: list[Group]) -> Fit:
        sample = self.sample
        labels = labels_of(sample, groups)
        owns = labels == np.arange(len(groups))[:, None]
        members = member_numbers(owns)[labels[sample.codes], sample.codes]
        chains = count_chains(owns, members, sample)
        return Fit(chains, chains.estimate().evidence)

    def best(self, groups: list[Group]) -> Fit:
        """The best overlapping alphabets found from disjoint ones, for as many sources."""
        fit = self.disjoint(groups)
        owns = fit.chains.owns
        wider = np.ones_like(owns) if owns.size <= _OPEN_CELLS else owns | self._hints(fit)
        fit = max(fit, self.narrow(self.refit(fit, wider)), key=lambda fit: fit.evidence)
        for _ in range(_ROUNDS):
            hints = self._hints(fit)
            if not hints.any():
                break
            wider_fit = self.narrow(self.refit(fit, fit.chains.owns | hints))
            if (
                wider_fit.evidence <= fit.evidence
                or (wider_fit.chains.owns == fit.chains.owns).all()
            ):
                break
            fit = wider_fit
        return fit

    def refit(self, fit: Fit, owns: Bools, rival: float = -np.inf) -> Fit:
        """EM under other alphabets. It gives up once it is unlikely to reach `rival`."""
        chains = fit.chains.with_members(owns, _GRANT * self.sample.counts.astype(np.float64))
        cost = _MEMBER_COST * (np.count_nonzero(owns) - owns.shape[1])
        estimate, evidence = chains.estimate(), -np.inf
        for iteration in range(_MOST_ITERATIONS):
            chains, entropy = Decoder(chains, estimate).expect(
                self.sample.codes, self.sample.pauses
            )
            estimate, before = chains.estimate(), evidence
            evidence = estimate.evidence + entropy - cost
            gain = abs(evidence - before)
            if iteration > 1 and (gain < _CONVERGED or evidence + 10 * gain < rival):
                break
        return Fit(chains, evidence)

    def narrow(self, fit: Fit) -> Fit:
        """Drop the owners that do not earn their cost, faintest first."""
        for faint in (0.1, 0.03):
            owns = fit.chains.owns & (self._parts(fit) >= faint / 2)
            if (owns != fit.chains.owns).any() and owns.any(axis=1).all():
                narrower = self.refit(fit, owns, fit.evidence)
                if narrower.evidence > fit.evidence:
                    fit = narrower
                    break
        parts = self._parts(fit)
        for cell in np.argsort(parts, axis=None, kind="stable"):
            source, symbol = np.unravel_index(cell, parts.shape)
            owns = fit.chains.owns.copy()
            if owns[source, symbol] and owns[:, symbol].sum() > 1 and owns[source].sum() > 1:
                owns[source, symbol] = False
                fit = max(fit, self.refit(fit, owns, fit.evidence), key=lambda fit: fit.evidence)
        return fit

    def _parts(self, fit: Fit) -> Floats:
        """`[source, symbol]`: the part of the symbol's events that the source wrote."""
        return fit.chains.written() / self.sample.counts

    def _hints(self, fit: Fit) -> Bools:
        """The symbols that depend on a source which does not own them."""
        sample, owns = self.sample, fit.chains.owns
        members, _ = Decoder(fit.chains, fit.chains.estimate()).decode(sample.codes, sample.pauses)
        decoded = Sample.of(members)
        sources, symbols = (axis[decoded.symbols] for axis in np.nonzero(owns))
        groups = groups_of(decoded, sources, np.arange(len(sources)))
        pull = affinities(decoded, groups)
        hints = np.zeros_like(owns)
        for group, column in zip(groups, pull.T, strict=True):
            hints[sources[min(group.symbols)], symbols[column > _HINT]] = True
        return hints & ~owns
