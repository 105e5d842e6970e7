"""Who wrote each event, when symbols are shared: forward-backward over a beam of states.

The hidden state is who wrote last and each source's last member. A symbol that only one source
has settles part of that state, so few states are alive at a time.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Floats, Hashes, Ints, offsets_of
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.separation.chains import Chains, Estimate

# States kept alive, and how unlikely next to the best a kept one may be. Both trade time.
_WIDTH = 32
_NEGLIGIBLE = 1e-4
# Bounds the memory of the lattice, and so how many events one sweep can take.
_MOST_EDGES = 1 << 20
_FEWEST_EVENTS = 512

_EDGE = np.dtype(
    [("origin", "u4"), ("target", "u4"), ("step", "u4"), ("turn", "u4"), ("weight", "f8")]
)


class _Tables(NamedTuple):
    starts: Ints  # Symbol `s` may be any of the members `options[starts[s]:starts[s + 1]]`.
    options: Ints
    sources: Ints
    rows: Ints
    salts: Hashes
    steps: Floats
    turns: Floats


class _Lattice(NamedTuple):
    """A node is a state after an event. Event `i` has the nodes `ends[i]:ends[i + 1]`."""

    edges: NDArray[Any]
    forward: Floats
    backward: Floats
    members: Codes
    ends: Ints


class _States(NamedTuple):
    """A live state is a row of `lasts`: each source's last member, then who wrote last, then its
    node. The two halves of the table take turns. A state's key is the XOR of its members' salts,
    so states that an event makes equal are found by one comparison."""

    lasts: NDArray[np.uint32]
    keys: Hashes
    new_keys: Hashes
    new_parents: NDArray[np.uint32]


class Beam:
    """Sweeps over up to `capacity` events at a time, under fixed probabilities."""

    def __init__(self, chains: Chains, estimate: Estimate) -> None:
        sources, symbols = np.nonzero(chains.owns)
        choices = chains.owns.sum(axis=0)
        self._source_count = len(chains.owns)
        self._widest = _WIDTH * max(int(choices.max()), 1)
        self.capacity = max(_MOST_EDGES // self._widest, _FEWEST_EVENTS)
        self._tables = _Tables(
            offsets_of(choices),
            np.argsort(symbols, kind="stable"),
            sources.copy(),
            chains.rows,
            np.random.PCG64(0).random_raw(len(chains.rows)),
            estimate.steps,
            estimate.turns.ravel(),
        )

    def decode(self, codes: Codes, pauses: Codes) -> tuple[Codes, Floats]:
        """Each event's likeliest member (-1 for an unknown symbol) and its probability."""
        lattice, _ = self._sweep(codes, pauses, np.empty(0), np.empty(0))
        members, confidence = np.empty(len(codes), np.int32), np.empty(len(codes))
        _choose(lattice, members, confidence)
        return members, confidence

    def add_expected(self, codes: Codes, pauses: Codes, counts: Chains) -> float:
        """Add the expected steps and turns to `counts`. Returns the log likelihood."""
        return self._sweep(codes, pauses, counts.steps, counts.turns.ravel())[1]

    def _sweep(
        self, codes: Codes, pauses: Codes, steps: Floats, turns: Floats
    ) -> tuple[_Lattice, float]:
        size, count = len(codes) * self._widest + 1, self._source_count
        nodes = np.empty(size), np.empty(size), np.empty(size, np.int32)
        lattice = _Lattice(np.empty(size, _EDGE), *nodes, np.empty(len(codes) + 1, np.int64))
        states = _States(
            np.zeros((2 * _WIDTH, count + 2), np.uint32),
            np.zeros(2 * _WIDTH, np.uint64),
            np.zeros(self._widest, np.uint64),
            np.zeros(self._widest, np.uint32),
        )
        states.lasts[0, :count] = len(self._tables.sources) + np.arange(count)  # All unknown.
        edges, likelihood = _forward(codes, pauses, self._tables, lattice, states)
        _backward(lattice, edges, steps, turns)
        return lattice, likelihood


@kernel
def _forward(
    codes: Codes, pauses: Codes, tables: _Tables, lattice: _Lattice, states: _States
) -> tuple[int, float]:
    """Build the lattice. Returns its number of edges and the log likelihood."""
    one = unsigned(1)
    low, high, nodes, edges = unsigned(0), one, one, unsigned(0)
    lattice.forward[0], lattice.backward[0], lattice.ends[0] = 1.0, 0.0, 1
    scale, product, likelihood = 1.0, 1.0, 0.0
    for event in range(len(codes)):
        code, first = unsigned(codes[event]), nodes
        if code < unsigned(len(tables.starts) - 1):
            for option in range(unsigned(tables.starts[code]), unsigned(tables.starts[code + one])):
                move = unsigned(tables.options[option]), unsigned(pauses[event]), scale
                nodes = _extend(tables, lattice, states, move, (low, high), (first, nodes), edges)
                edges += high - low
        lattice.ends[event + 1] = nodes
        if nodes > first:
            low = unsigned(_WIDTH) - low
            high, total = _keep_likeliest(tables, lattice, states, first, nodes, low)
            scale, product = 1 / total, product * total
        if product < 1e-200:
            likelihood, product = likelihood + math.log(product), 1.0
    for state in range(low, high):
        lattice.backward[states.lasts[state, -1]] = scale
    return int(edges), likelihood + math.log(product)


@inlined
def _extend(
    tables: _Tables,
    lattice: _Lattice,
    states: _States,
    move: tuple[int, int, float],
    live: tuple[int, int],
    new_nodes: tuple[int, int],
    edges: int,
) -> int:
    """Follow every live state with one member, after a pause. Returns the new count of nodes."""
    (member, pause, scale), (first, nodes) = move, new_nodes
    lasts, count = states.lasts, unsigned(states.lasts.shape[1] - 2)
    source, siblings = unsigned(tables.sources[member]), nodes
    for state in range(live[0], live[1]):
        last, origin = lasts[state, source], lasts[state, count + unsigned(1)]
        key = states.keys[state] ^ tables.salts[last] ^ tables.salts[member]
        node = nodes
        for sibling in range(siblings, nodes):
            node = sibling if states.new_keys[sibling - first] == key else node
        lattice.forward[nodes], lattice.backward[nodes], lattice.members[nodes] = 0.0, 0.0, member
        states.new_keys[node - first], states.new_parents[node - first] = key, state
        nodes += unsigned(node == nodes)
        edge = lattice.edges[edges + state - live[0]]
        edge.origin, edge.target = origin, node
        edge.step = unsigned(tables.rows[last]) + member
        edge.turn = (pause * count + lasts[state, count]) * count + source
        edge.weight = tables.steps[edge.step] * tables.turns[edge.turn] * scale
        lattice.forward[node] += lattice.forward[origin] * edge.weight
    return nodes


@inlined
def _keep_likeliest(
    tables: _Tables, lattice: _Lattice, states: _States, first: int, nodes: int, low: int
) -> tuple[int, float]:
    """Make an event's best nodes the live states from `low`. Returns their end and weight."""
    lasts, count = states.lasts, unsigned(states.lasts.shape[1] - 2)
    floor, state, total = _floor(lattice.forward, first, nodes), low, 0.0
    for node in range(first, nodes):
        if lattice.forward[node] >= floor and state < low + unsigned(_WIDTH):
            parent, member = states.new_parents[node - first], lattice.members[node]
            for source in range(count):
                lasts[state, source] = lasts[parent, source]
            writer = unsigned(tables.sources[unsigned(member)])
            lasts[state, writer], lasts[state, count] = member, writer
            lasts[state, count + unsigned(1)] = node
            states.keys[state] = states.new_keys[node - first]
            total += lattice.forward[node]
            state += unsigned(1)
    return state, total


@inlined
def _floor(forward: Floats, first: int, nodes: int) -> float:
    """The weight that a node needs to stay in the beam."""
    best = 0.0
    for node in range(first, nodes):
        best = max(best, forward[node])
    floor = best * _NEGLIGIBLE
    while nodes - first > _WIDTH and floor < best / 2:
        crowd = 0
        for node in range(first, nodes):
            crowd += forward[node] >= floor
        if crowd <= _WIDTH:
            break
        floor *= 2
    return floor


@kernel
def _backward(lattice: _Lattice, edges: int, step_counts: Floats, turn_counts: Floats) -> None:
    """Fill the backward weights, and add to the expected counts unless those are empty."""
    _, forward, backward, _, _ = lattice
    for index in range(edges - 1, -1, -1):
        edge = lattice.edges[unsigned(index)]
        onward = edge.weight * backward[edge.target]
        backward[edge.origin] += onward
        if len(step_counts):
            step_counts[edge.step] += forward[edge.origin] * onward
            turn_counts[edge.turn] += forward[edge.origin] * onward


@kernel
def _choose(lattice: _Lattice, chosen: Codes, confidence: Floats) -> None:
    """Each event's likeliest member. The nodes of one member lie side by side."""
    _, forward, backward, members, ends = lattice
    for event in range(len(chosen)):
        best, record, member, mass = np.int32(-1), 0.0, np.int32(-1), 0.0
        for node in range(unsigned(ends[event]), unsigned(ends[event + 1])):
            mass = mass * (members[node] == member) + forward[node] * backward[node]
            member = members[node]
            best = member if mass > record else best
            record = max(record, mass)
        chosen[event], confidence[event] = best, min(record, 1.0)
