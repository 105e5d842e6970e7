"""Who wrote each event, when symbols are shared: forward-backward over a beam.

The hidden state is who wrote last and each source's last member. A symbol that only one source
has settles part of that state, so few states are alive at a time, and with two sources the beam
holds them all.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Floats, Hashes, Ints, offsets_of
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.workers import chunks
from unbraid.separation.chains import Chains, Estimate

# States kept alive, and how unlikely next to the best a kept one may be. Both trade time.
_BEAM = 32
_NEGLIGIBLE = 1e-4
# Bounds the memory of the lattice. Events are decoded in chunks that cannot overflow it.
_MOST_EDGES = 1 << 20
# Events read on each side of a chunk, by when what lay beyond them no longer matters.
MARGIN = 128

_EDGE = np.dtype(
    [("origin", "u4"), ("target", "u4"), ("step", "u4"), ("turn", "u4"), ("weight", "f8")]
)


class Decoded(NamedTuple):
    """Each event's likeliest member (-1 for an unknown symbol) and its posterior probability."""

    members: Codes
    confidence: Floats


class Expectation(NamedTuple):
    """The expected counts, and the entropy of the posterior over who wrote what."""

    chains: Chains
    entropy: float


class _Tables(NamedTuple):
    starts: Ints  # Symbol `s` may be any of `options[starts[s]:starts[s + 1]]`.
    options: Ints
    sources: Ints
    rows: Ints
    salts: Hashes
    steps: Floats
    turns: Floats


class _Lattice(NamedTuple):
    edges: np.ndarray
    forward: Floats
    backward: Floats
    members: Codes
    ends: Ints  # Event `i` has the nodes `ends[i]:ends[i + 1]`.


class Decoder:
    """Decodes streams under fixed probabilities."""

    def __init__(self, chains: Chains, estimate: Estimate) -> None:
        self._chains = chains
        sources, symbols = np.nonzero(chains.owns)
        choices = chains.owns.sum(axis=0)
        self._widest = _BEAM * max(int(choices.max()), 1)
        self._tables = _Tables(
            offsets_of(choices),
            np.argsort(symbols, kind="stable"),
            sources.copy(),
            chains.rows,
            np.random.PCG64(0).random_raw(len(chains.rows)),
            estimate.steps,
            estimate.turns.ravel(),
        )

    def decode(self, codes: Codes, pauses: Codes) -> Decoded:
        decoded = Decoded(np.empty(len(codes), np.int32), np.empty(len(codes)))
        lattice = self._lattice(len(codes))
        for chunk in chunks(len(codes), len(lattice.ends) - 1 - 2 * MARGIN):
            wide = slice(max(chunk.start - MARGIN, 0), chunk.stop + MARGIN)
            edges, _ = self._forward(codes[wide], pauses[wide], lattice)
            _backward(lattice, edges, np.empty(0), np.empty(0))
            ends = lattice.ends[chunk.start - wide.start :]
            _choose(lattice, ends, decoded.members[chunk], decoded.confidence[chunk])
        return decoded

    def expect(self, codes: Codes, pauses: Codes) -> Expectation:
        counts = Chains.empty(self._chains.owns, len(self._chains.turns))
        lattice = self._lattice(len(codes))
        likelihood = 0.0
        for chunk in chunks(len(codes), len(lattice.ends) - 1):
            edges, chunk_likelihood = self._forward(codes[chunk], pauses[chunk], lattice)
            _backward(lattice, edges, counts.steps, counts.turns.ravel())
            likelihood += chunk_likelihood
        completed = counts.steps @ np.log(self._tables.steps)
        completed += counts.turns.ravel() @ np.log(self._tables.turns)
        chains = replace(self._chains, steps=counts.steps, turns=counts.turns)
        return Expectation(chains, likelihood - float(completed))

    def _lattice(self, length: int) -> _Lattice:
        events = min(length + 1, max(_MOST_EDGES // self._widest, MARGIN)) + 2 * MARGIN
        size = events * self._widest + 1
        nodes = np.empty(size), np.empty(size), np.empty(size, np.int32)
        return _Lattice(np.empty(size, _EDGE), *nodes, np.empty(events + 1, np.int64))

    def _forward(self, codes: Codes, pauses: Codes, lattice: _Lattice) -> tuple[int, float]:
        sources = len(self._chains.owns)
        lasts = np.zeros((2 * _BEAM, sources + 2), np.uint32)
        lasts[0, :sources] = len(self._tables.sources) + np.arange(sources)
        keys = np.zeros(2 * _BEAM + self._widest, np.uint64)
        parents = np.empty(self._widest, np.uint32)
        return _forward(codes, pauses, self._tables, lattice, lasts, keys, parents)


@kernel
def _forward(
    codes: Codes,
    pauses: Codes,
    tables: _Tables,
    lattice: _Lattice,
    lasts: NDArray[np.uint32],
    keys: Hashes,
    parents: NDArray[np.uint32],
) -> tuple[int, float]:
    """Build the lattice; returns its number of edges and the log likelihood.

    A live state is a row of `lasts`: each source's last member, then who wrote last, then its
    node. Two halves of the table take turns. Its key is the XOR of its members' salts, so two
    states that an event makes equal are found by one comparison.
    """
    starts, options, sources, rows, salts, steps, turns = tables
    edges, forward, backward, members, ends = lattice
    count = unsigned(lasts.shape[1] - 2)
    one, fresh = unsigned(1), unsigned(2 * _BEAM)
    half, alive, nodes, used = unsigned(0), one, one, unsigned(0)
    forward[0], backward[0], ends[0] = 1.0, 0.0, 1
    scale, product, likelihood = 1.0, 1.0, 0.0
    for event in range(len(codes)):
        code, first = unsigned(codes[event]), nodes
        if code >= unsigned(len(starts) - 1) or starts[code] == starts[code + one]:
            ends[event + 1] = nodes
            continue
        for option in range(unsigned(starts[code]), unsigned(starts[code + one])):
            member = unsigned(options[option])
            source, siblings = unsigned(sources[member]), nodes
            for state in range(half, half + alive):
                last, origin = lasts[state, source], lasts[state, count + one]
                step = unsigned(rows[last]) + member
                turn = (unsigned(pauses[event]) * count + lasts[state, count]) * count + source
                weight = steps[step] * turns[turn] * scale
                key = keys[state] ^ salts[last] ^ salts[member]
                node = nodes
                for sibling in range(siblings, nodes):
                    node = sibling if keys[fresh + sibling - first] == key else node
                forward[nodes], backward[nodes], members[nodes] = 0.0, 0.0, member
                keys[fresh + node - first], parents[node - first] = key, state
                nodes += unsigned(node == nodes)
                forward[node] += forward[origin] * weight
                edge = edges[used]
                edge.origin, edge.target, edge.weight = origin, node, weight
                edge.step, edge.turn = step, turn
                used += one
        ends[event + 1] = nodes
        best = 0.0
        for node in range(first, nodes):
            best = max(best, forward[node])
        floor, half = best * _NEGLIGIBLE, unsigned(_BEAM) - half
        while nodes - first > _BEAM and floor < best / 2:
            crowd = 0
            for node in range(first, nodes):
                crowd += forward[node] >= floor
            if crowd <= _BEAM:
                break
            floor *= 2
        alive, total = unsigned(0), 0.0
        for node in range(first, nodes):
            if forward[node] >= floor and alive < _BEAM:
                state, parent = half + alive, parents[node - first]
                for source in range(count):
                    lasts[state, source] = lasts[parent, source]
                source = unsigned(sources[unsigned(members[node])])
                lasts[state, source], lasts[state, count] = members[node], source
                lasts[state, count + one], keys[state] = node, keys[fresh + node - first]
                total += forward[node]
                alive += one
        scale, product = 1 / total, product * total
        if product < 1e-200:
            likelihood, product = likelihood + math.log(product), 1.0
    for state in range(half, half + alive):
        backward[lasts[state, count + one]] = scale
    return int(used), likelihood + math.log(product)


@kernel
def _backward(lattice: _Lattice, used: int, step_counts: Floats, turn_counts: Floats) -> None:
    """Fill the backward weights, and add to the expected counts unless those are empty."""
    edges, forward, backward, _, _ = lattice
    for index in range(used - 1, -1, -1):
        edge = edges[unsigned(index)]
        onward = edge.weight * backward[edge.target]
        backward[edge.origin] += onward
        if len(step_counts):
            step_counts[edge.step] += forward[edge.origin] * onward
            turn_counts[edge.turn] += forward[edge.origin] * onward


@kernel
def _choose(lattice: _Lattice, ends: Ints, chosen: Codes, confidence: Floats) -> None:
    """Each event's likeliest member. The nodes of one member lie side by side."""
    _, forward, backward, members, _ = lattice
    for event in range(len(chosen)):
        best, record, member, mass = np.int32(-1), 0.0, np.int32(-1), 0.0
        for node in range(unsigned(ends[event]), unsigned(ends[event + 1])):
            mass = mass * (members[node] == member) + forward[node] * backward[node]
            member = members[node]
            best = member if mass > record else best
            record = max(record, mass)
        chosen[event], confidence[event] = best, min(record, 1.0)
