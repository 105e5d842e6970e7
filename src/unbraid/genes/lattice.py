"""Sum over every way to chain candidate exons into genes, on one strand or both.

An exon's two ends each have a state. State 0 lies between genes. The others lie in an intron, and
say which bases of a split codon are on the exon's side of it: enough to keep the reading frame,
and to keep a stop codon from forming across the intron.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bools, Floats, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.genes.dna import IS_STOP, word_of
from unbraid.genes.lengths import LONG_INTRON, Lengths

BETWEEN_GENES, STRAND_STATES, STATES = 0, 6, 16
# The log odds that a sequence begins or ends inside an intron, in a given state. Higher, fewer
# cut genes get a false start or stop, and more whole ones lose theirs.
PARTIAL = -6.5

# A strand's states 1 to 6, by how many bases of the codon come before the intron:
#                none | one                   | two
#   before it:   any  | other; T              | other; TA; TG
#   after it:    any  | other; AA, AG or GA   | other; A; G
# The tables give the state from that number and from the exon's last triple, or its first.
_TRIPLES = np.arange(65)
TAIL_STATES = np.array(
    [
        np.ones(65, int),
        2 + (_TRIPLES % 4 == 3),
        4 + (word_of("TA") == _TRIPLES % 16) + 2 * (word_of("TG") == _TRIPLES % 16),
    ]
)
HEAD_STATES = np.array(
    [
        np.ones(65, int),
        2 + IS_STOP[word_of("TAA") + _TRIPLES // 4],
        4 + (word_of("A") == _TRIPLES // 16) + 2 * (word_of("G") == _TRIPLES // 16),
    ]
)
BASES_BEFORE_INTRON = np.array([0, *[0, 1, 1, 2, 2, 2] * 2])


def _joins() -> Bools:
    """`[right end of one exon, left end of the next]`: whether they may follow each other."""
    bases = BASES_BEFORE_INTRON[: STRAND_STATES + 1]
    forward = bases[:, None] == bases
    forward[[3, 5, 5, 6], [3, 5, 6, 5]] = False
    joins = np.zeros((STATES, STATES), np.bool_)
    joins[0, 0], joins[1:7, 1:7], joins[7:13, 7:13] = True, forward[1:, 1:], forward[1:, 1:].T
    return joins


JOINS = _joins()


@dataclass(frozen=True, slots=True)
class Exons:
    """Candidates, as half-open ranges with a state at each end and a score."""

    starts: Ints
    ends: Ints
    left_states: Ints
    right_states: Ints
    is_reverse: Bools
    scores: Floats

    @classmethod
    def join(cls, parts: Sequence[Exons]) -> Exons:
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Ints | Bools) -> Exons:
        return Exons(*(getattr(self, field.name)[rows] for field in fields(self)))

    def mirrored(self, length: int) -> Exons:
        """Exons found in a reverse complement, in the places where the original has them."""
        left, right = (s + STRAND_STATES * (s > 0) for s in (self.right_states, self.left_states))
        starts, ends = length - self.ends, length - self.starts
        return Exons(starts, ends, left, right, ~self.is_reverse, self.scores)


class Chances(NamedTuple):
    """Probabilities, and the log of the summed weight of all chains."""

    of_exons: Floats
    begins_in_gene: float
    log_total: float


class _Direction(NamedTuple):
    """The lattice as one sweep meets it. A node is `position * STATES + state`, in order."""

    entries: Ints
    exits: Ints
    order: Ints  # The exons, by entry.
    entry_of: Ints
    exit_of: Ints
    joins: Bools


class Lattice:
    def __init__(self, exons: Exons, length: int, lengths: Lengths) -> None:
        self._length, self._lengths = length, lengths
        lefts, left_of, by_left = _nodes(exons.starts * STATES + exons.left_states)
        rights, right_of, by_right = _nodes(exons.ends * STATES + exons.right_states)
        self._forward = _Direction(lefts, rights, by_left, left_of, right_of, JOINS)
        lefts, rights = (
            (length - n // STATES) * STATES + n % STATES for n in (lefts[::-1], rights[::-1])
        )
        self._backward = _Direction(
            rights, lefts, by_right[::-1].copy(),
            len(rights) - 1 - right_of, len(lefts) - 1 - left_of, JOINS.T.copy(),
        )  # fmt: skip

    def chances(self, scores: Floats) -> Chances:
        before, _, _ = self._sweep(self._forward, scores)
        after, outside, inside = self._sweep(self._backward, scores)
        total = float(np.logaddexp(outside, inside))
        return Chances(np.exp(before + scores + after - total), np.exp(inside - total), total)

    def _sweep(self, way: _Direction, scores: Floats) -> tuple[Floats, float, float]:
        entering, leaving = np.empty(len(way.entries)), np.full(len(way.exits), -np.inf)
        laws, far = self._lengths, np.full(STATES, -np.inf)
        totals = _sweep(
            way, scores, laws.introns, laws.intron_slope, self._length, far, entering, leaving
        )
        return entering[way.entry_of], *totals


def _nodes(keys: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct keys, each row's place among them, and the rows in order of key."""
    order = np.argsort(keys, kind="stable")
    is_new = np.ones(len(keys), np.bool_)
    is_new[1:] = keys[order[1:]] != keys[order[:-1]]
    places = np.empty_like(order)
    places[order] = np.cumsum(is_new) - 1
    return keys[order[is_new]], places, order


@inlined
def _add(first: float, second: float) -> float:
    """`log(exp(first) + exp(second))`."""
    high, low = max(first, second), min(first, second)
    return high + np.log(1 + np.exp(low - high)) if low > high - 16 else high


@kernel
def _sweep(
    way: _Direction, scores: Floats, introns: Floats, slope: float, length: int,
    far: Floats, entering: Floats, leaving: Floats,
) -> tuple[float, float]:  # fmt: skip
    """Fill the log weight of all chains that reach each entry, and that leave by each exit.

    Exits that lie far behind are pooled by state in `far`, as if they were at position 0.
    Returns the log weight of the chains that end between genes, and of those that end inside one.
    """
    near = passed = done = 0
    between = 0.0
    for entry in range(len(way.entries)):
        position, state = way.entries[entry] // STATES, way.entries[entry] % STATES
        while passed < len(way.exits) and way.exits[passed] // STATES <= position:
            if way.exits[passed] % STATES == BETWEEN_GENES:
                between = _add(between, leaving[passed])
            passed += 1
        while near < passed and way.exits[near] // STATES <= position - LONG_INTRON:
            place, pool = way.exits[near] // STATES, way.exits[near] % STATES
            far[pool] = _add(far[pool], leaving[near] - slope * (place + LONG_INTRON))
            near += 1
        weight = between
        if state != BETWEEN_GENES:
            weight = PARTIAL + slope * position
            for pool in range(STATES):
                if way.joins[pool, state]:
                    weight = _add(weight, far[pool] + slope * position + introns[LONG_INTRON])
            for exit in range(near, passed):
                if way.joins[way.exits[exit] % STATES, state]:
                    weight = _add(
                        weight, leaving[exit] + introns[position - way.exits[exit] // STATES]
                    )
        entering[entry] = weight
        while done < len(way.order) and way.entry_of[way.order[done]] == entry:
            exon = way.order[done]
            leaving[way.exit_of[exon]] = _add(leaving[way.exit_of[exon]], weight + scores[exon])
            done += 1
    outside, inside = 0.0, -np.inf
    for exit in range(len(way.exits)):
        if way.exits[exit] % STATES == BETWEEN_GENES:
            outside = _add(outside, leaving[exit])
        else:
            inside = _add(
                inside, leaving[exit] + PARTIAL + slope * (length - way.exits[exit] // STATES)
            )
    return outside, inside
