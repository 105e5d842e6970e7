"""Stretches of DNA whose translation resembles a protein from training: seed, then extend."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from unbraid.core.arrays import Bytes, Floats, Ints, offsets_of
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.genes.dna import Words, words
from unbraid.genes.structure import Example

_ACIDS = "ARNDCQEGHILKMFPSTWYV*"
END = _ACIDS.index("*")
# The standard code, from AAA to TTT. A codon with an unknown base ends a match as a stop does.
_CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF*"
_ACID_OF_CODON = np.array([_ACIDS.index(acid) for acid in _CODE], np.uint8)
# The lower triangle of BLOSUM62 (Henikoff and Henikoff, 1992), in half bits.
_BLOSUM62 = """
 4
-1  5
-2  0  6
-2 -2  1  6
 0 -3 -3 -3  9
-1  1  0  0 -3  5
-1  0  0  2 -4  2  5
 0 -2  0 -1 -3 -2 -2  6
-2  0  1 -1 -3  0  0 -2  8
-1 -3 -3 -3 -1 -3 -3 -4 -3  4
-1 -2 -3 -4 -1 -2 -3 -4 -3  2  4
-1  2  0 -1 -3  1  1 -2 -1 -3 -2  5
-1 -1 -2 -3 -1  0 -2 -3 -2  1  2 -1  5
-2 -3 -3 -3 -2 -3 -3 -3 -1  0  0 -3  0  6
-1 -2 -2 -1 -3 -1 -1 -2 -2 -3 -3 -1 -2 -4  7
 1 -1  1  0 -1  0  0  0 -1 -2 -2  0 -1 -2 -1  4
 0 -1  0 -1 -1 -1 -1 -2 -2 -1 -1 -1 -1 -2 -1  1  5
-3 -3 -4 -4 -2 -2 -3 -2 -2 -3 -2 -3 -1  1 -4 -3 -2 11
-2 -2 -2 -3 -2 -1 -2 -3  2 -1 -1 -2 -1  3 -3 -2 -2  2  7
 0 -3 -3 -3 -1 -2 -2 -3 -3  3  1 -2  1 -1 -2 -2  0 -3 -1  4
"""
_SCORES = np.full((END + 1, END + 1), -100)
_SCORES[np.tril_indices(END)] = _SCORES.T[np.tril_indices(END)] = np.array(_BLOSUM62.split(), int)

_SEED = 4
# A seed is extended only if the acids to each side of it score this much, which is rare by chance.
_FLANK, _LEAST_FLANKS = 4, 2
_MARGIN = _SEED + _FLANK
# A seed is followed to no more places than this, which bounds the time with many proteins.
_MOST_PLACES = 8
# An extension ends once it has fallen this far below its best.
_DROP = 12
# Only what a match scores above this counts. With more amino acids, chance reaches higher.
_CHANCE_SCORE, _CHANCE_SIZE = 42, 1e5


class Proteins:
    """Amino acids end to end, with an `END` after each protein."""

    def __init__(self, acids: Bytes) -> None:
        self.acids, self._known = acids, np.pad(acids, _MARGIN, constant_values=END)
        seeds = _seeds(self._known)
        self._places = np.argsort(seeds, kind="stable")
        self._firsts = offsets_of(np.bincount(seeds, minlength=END**_SEED + 1))
        self._firsts[-1] = self._firsts[-2]
        self._chance = _CHANCE_SCORE + 2 * np.log2(max(len(acids) / _CHANCE_SIZE, 1))

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Proteins:
        proteins = [_ACID_OF_CODON[words(example.coding, 3)[2::3]] for example in examples]
        return cls(np.concatenate(proteins))

    def sums(self, triples: Words) -> Floats:
        """`[frame, i]` sums, over the frame's first `i` codons, their shares of a match's score.

        Args:
            triples: The codon that starts at each position, with unknown ones after the last.
        """
        codons = len(triples) // 3
        frames = np.full((3, codons + 2 * _MARGIN), END, np.uint8)
        frames[:, _MARGIN:-_MARGIN] = _ACID_OF_CODON.take(triples[: 3 * codons]).reshape(-1, 3).T
        acids, shares = frames.ravel(), np.zeros(frames.size)
        _match(
            self._known,
            self._firsts,
            self._places,
            _SCORES,
            self._chance,
            acids,
            _seeds(acids),
            shares,
        )
        return np.cumsum(shares.reshape(3, -1)[:, _MARGIN - 1 :], axis=1)


def _seeds(acids: Bytes) -> Ints:
    seeds = np.empty(len(acids), np.int64)
    _number_seeds(acids, seeds)
    return seeds


@kernel
def _number_seeds(acids: Bytes, seeds: Ints) -> None:
    """Number the acids that end at each position, or give one past the last number.

    That is for a seed with an `END`, or of only two kinds of acid, as in simple repeats.
    """
    seeds[: _SEED - 1] = END**_SEED
    for position in range(_SEED - 1, len(acids)):
        seed, kinds = 0, 0
        for back in range(_SEED):
            acid = acids[unsigned(position - back)]
            seed, kinds = seed * END + acid, kinds | 1 << acid
        others = kinds & (kinds - 1)
        seeds[position] = seed if others & (others - 1) and kinds < 1 << END else END**_SEED


@inlined
def _flanks(known: Bytes, place: int, acids: Bytes, position: int, scores: Ints) -> int:
    total = 0
    for step in range(_FLANK):
        for offset in (1 + step, -_SEED - step):
            total += scores[known[unsigned(place + offset)], acids[unsigned(position + offset)]]
    return total


@inlined
def _extend(
    known: Bytes, place: int, acids: Bytes, position: int, step: int, scores: Ints
) -> tuple[int, int]:
    """The best score from here in one direction, and how many acids it takes."""
    best = total = length = taken = 0
    while total > best - _DROP:
        total += scores[
            known[unsigned(place + step * taken)], acids[unsigned(position + step * taken)]
        ]
        taken += 1
        if total > best:
            best, length = total, taken
    return best, length


@kernel
def _match(
    known: Bytes, firsts: Ints, places: Ints, scores: Ints, chance: float,
    acids: Bytes, seeds: Ints, shares: Floats,
) -> None:  # fmt: skip
    """Spread what each match scores above chance over its acids; the best match of each counts."""
    for position in range(len(acids)):
        first, last = firsts[unsigned(seeds[position])], firsts[unsigned(seeds[position] + 1)]
        for row in range(first, min(last, first + _MOST_PLACES)):
            place = places[unsigned(row)]
            if _flanks(known, place, acids, position, scores) < _LEAST_FLANKS:
                continue
            if shares[position] and known[place - _SEED] == acids[position - _SEED]:
                continue  # The seed before this one has found the same match.
            before, back = _extend(known, place, acids, position, -1, scores)
            after, ahead = _extend(known, place + 1, acids, position + 1, 1, scores)
            if before + after > chance:
                share = (before + after - chance) / (back + ahead)
                for covered in range(position + 1 - back, position + 1 + ahead):
                    shares[covered] = max(shares[covered], share)
