"""Exact decoding of two small sources, several times faster than the beam.

The state is who wrote last and the other's last member, so it fits two short vectors. An event
either keeps the writer, which scales a vector, or changes it, which fills one cell. Only those
scalars are kept for the way back: a writer's posterior changes by what flows in and out.
"""

from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Codes, Floats
from unbraid.core.kernels import kernel, unsigned
from unbraid.separation.chains import Chains, Estimate, member_numbers

# Each event costs a pass over all members, so larger sources are left to the beam.
_MOST_MEMBERS = 48


class _Tables(NamedTuple):
    members: Codes  # `[symbol, source]`, or -1.
    ranks: Codes  # `[symbol, source]`: its place among the source's members, or 0.
    into: Floats  # `[symbol, source, rank]`: the chance of the symbol after that member.
    turns: Floats


class TwoSources:
    """Sweeps over up to `capacity` events at a time, which keeps its work in the cache."""

    capacity = 1 << 13

    def __init__(self, chains: Chains, estimate: Estimate) -> None:
        owns, width = chains.owns, int(chains.sizes.max())
        smoothed = Chains(owns, estimate.steps, estimate.turns)
        into, self._usual = np.zeros((owns.shape[1], 2, width)), np.zeros((2, width))
        for source, size in enumerate(chains.sizes):
            into[owns[source], source, :size] = smoothed.matrix(source)[:-1].T
            self._usual[source, :size] = smoothed.matrix(source)[-1]
        members = np.where(owns, member_numbers(owns), -1).T.astype(np.int32, order="C")
        ranks = np.maximum(owns.cumsum(axis=1) - 1, 0).T.astype(np.int32, order="C")
        self._tables = _Tables(members, ranks, into, estimate.turns)
        self._owned = members.max(axis=1) >= 0

    @staticmethod
    def suits(chains: Chains) -> bool:
        return len(chains.owns) == 2 and int(chains.sizes.max()) <= _MOST_MEMBERS

    def knows(self, codes: Codes) -> bool:
        """Whether every code has an owner, as `decode` requires."""
        in_range = len(codes) > 0 and codes.min() >= 0 and codes.max() < len(self._owned)
        return bool(in_range and (self._owned.all() or self._owned[codes].all()))

    def decode(self, codes: Codes, pauses: Codes) -> tuple[Codes, Floats]:
        """Each event's likeliest member and its probability."""
        opening = (self._tables.into[codes[0]] * self._usual).sum(axis=1, keepdims=True)
        weights, flows = opening * self._usual[::-1], np.empty((len(codes), 6))
        _forward(codes, pauses, self._tables, weights, flows)
        members, confidence = np.empty(len(codes), np.int32), np.empty(len(codes))
        first, both = weights[0].sum(), weights.sum()
        weights[:] = 1 / both
        _backward(codes, self._tables, weights, flows, first / both, members, confidence)
        return members, confidence


@kernel
def _forward(codes: Codes, pauses: Codes, tables: _Tables, weights: Floats, flows: Floats) -> None:
    """`weights[s, r]` is for: source s wrote last, and the other's last member has rank r.

    `flows` gets, for each event and source, the factor for keeping the turn, the weight that
    enters from the other source, and the factor for taking the turn.
    """
    _, ranks, into, turns = tables
    first = second = 0.0  # The sums of the two rows.
    for rank in range(unsigned(weights.shape[1])):
        first, second = first + weights[0, rank], second + weights[1, rank]
    for event in range(unsigned(1), unsigned(len(codes))):
        code, last = unsigned(codes[event]), unsigned(codes[event - unsigned(1)])
        rank_0, rank_1 = unsigned(ranks[last, 0]), unsigned(ranks[last, 1])
        pause, scale = unsigned(pauses[event]), 1e100 if first + second < 1e-100 else 1.0
        keep_0 = turns[pause, 0, 0] * into[code, 0, rank_0] * scale
        keep_1 = turns[pause, 1, 1] * into[code, 1, rank_1] * scale
        take_0, take_1 = turns[pause, 1, 0] * scale, turns[pause, 0, 1] * scale
        enter_0 = enter_1 = 0.0
        for rank in range(unsigned(weights.shape[1])):
            enter_0 += weights[1, rank] * into[code, 0, rank]
            enter_1 += weights[0, rank] * into[code, 1, rank]
            weights[0, rank] *= keep_0
            weights[1, rank] *= keep_1
        enter_0, enter_1 = enter_0 * take_0, enter_1 * take_1
        weights[0, rank_1] += enter_0
        weights[1, rank_0] += enter_1
        first, second = first * keep_0 + enter_0, second * keep_1 + enter_1
        flows[event, 0], flows[event, 2], flows[event, 4] = keep_0, enter_0, take_0
        flows[event, 1], flows[event, 3], flows[event, 5] = keep_1, enter_1, take_1


@kernel
def _backward(
    codes: Codes,
    tables: _Tables,
    weights: Floats,
    flows: Floats,
    chance: float,
    chosen: Codes,
    confidence: Floats,
) -> None:
    """`chance` is the probability that source 0 wrote the event at hand, from the last one on."""
    members, ranks, into, _ = tables
    for step in range(len(codes) - 1, -1, -1):
        event = unsigned(step)
        code = unsigned(codes[event])
        chosen[event] = members[code, unsigned(chance < 0.5)]
        confidence[event] = min(max(chance, 1 - chance), 1.0)
        if step == 0:
            break
        last = unsigned(codes[event - unsigned(1)])
        after_0, after_1 = (
            weights[0, unsigned(ranks[last, 1])],
            weights[1, unsigned(ranks[last, 0])],
        )
        chance += flows[event, 3] * after_1 - flows[event, 2] * after_0
        keep_0, keep_1 = flows[event, 0], flows[event, 1]
        take_0, take_1 = flows[event, 4] * after_0, flows[event, 5] * after_1
        for rank in range(unsigned(weights.shape[1])):
            weights[0, rank] = keep_0 * weights[0, rank] + take_1 * into[code, 1, rank]
            weights[1, rank] = keep_1 * weights[1, rank] + take_0 * into[code, 0, rank]
