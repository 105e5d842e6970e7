"""How coding DNA differs from the rest: Markov models by codon position and GC content."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Floats, Ints
from unbraid.core.kernels import kernel
from unbraid.core.model_files import ModelFile
from unbraid.core.sequences import Sequences
from unbraid.genes.dna import STRETCH, Words, local_gc, reverse_complement, words
from unbraid.genes.structure import Example
from unbraid.markov.context import ContextModel
from unbraid.markov.trie import ContextTrie

WORD = 6
_WORDS = 4**WORD
# Each of these many levels of GC content has a model, learned from the genes nearest to it.
LEVELS, _NEAREST_SHARE = 7, 0.4
# A high order needs all the genes; a level's own share supports only a low one.
_OVERALL_ORDERS, _LEVEL_ORDERS = (2, 4, 5), (2,)
TABLES = len(_OVERALL_ORDERS) + len(_LEVEL_ORDERS)


@dataclass(frozen=True, slots=True)
class Content:
    """`log_ratios[table, level, codon position, word]` favors coding for the word's last base."""

    gc_levels: Floats
    log_ratios: Floats

    @classmethod
    def learn(cls, examples: Sequence[Example]) -> Content:
        gc = np.array([local_gc(e.dna)[e.starts // STRETCH].mean() for e in examples])
        levels = np.quantile(gc, (np.arange(LEVELS) + 0.5) / LEVELS)
        samples = [_sample(example) for example in examples]
        overall = _log_ratios(samples, _OVERALL_ORDERS)
        tables = []
        for level in levels:
            nearest = np.argsort(abs(gc - level))[: int(len(gc) * _NEAREST_SHARE) + 1]
            own = _log_ratios([samples[i] for i in nearest], _LEVEL_ORDERS)
            tables.append(np.concatenate([overall, own]))
        return cls(levels, np.ascontiguousarray(np.swapaxes(tables, 0, 1)))

    def sums(self, dna: Bytes, gc: Floats) -> Floats:
        """`[table, frame, i]` sums the first `i` bases, for codons that start at `frame` mod 3."""
        levels = np.searchsorted((self.gc_levels[1:] + self.gc_levels[:-1]) / 2, gc)
        sums, hexamers = np.zeros((len(self.log_ratios), 3, len(dna) + 1)), words(dna, WORD)
        for table, out in zip(self.log_ratios, sums, strict=True):
            _sum_frames(table, levels, hexamers, out)
        return sums

    def merged(self, weights: Floats) -> Content:
        """With one table, the weighted sum of these."""
        return Content(self.gc_levels, np.tensordot(weights, self.log_ratios, 1)[None])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"gc_levels": self.gc_levels, "coding_log_ratios": self.log_ratios}

    @classmethod
    def from_file(cls, file: ModelFile) -> Content:
        levels = file.array("gc_levels", np.float64, (LEVELS,), (0, 1))
        shape = (1, LEVELS, 3, _WORDS + 1)
        return cls(levels, file.array("coding_log_ratios", np.float64, shape, (-1e3, 1e3)))


def _sample(example: Example) -> list[Words]:
    """The words that end at each codon position, then those of the other DNA on both strands."""
    coding, other = words(example.coding[:-3], WORD), example.dna[~example.is_coding]
    both = words(np.concatenate([other, reverse_complement(other)]), WORD)
    return [part[part < _WORDS] for part in (coding[0::3], coding[1::3], coding[2::3], both)]


def _log_ratios(samples: Sequence[list[Words]], orders: tuple[int, ...]) -> Floats:
    parts = [np.concatenate(part) for part in zip(*samples, strict=True)]
    ratios = np.zeros((len(orders), 3, _WORDS + 1))
    for table, order in zip(ratios, orders, strict=True):
        trie, contexts, ends = _trie_of_words(order)
        bits = [ContextModel(trie).count(ends.take(part)).bits(contexts, ends) for part in parts]
        table[:, :_WORDS] = (bits[3] - np.array(bits[:3])) * np.log(2)
    return ratios


@cache
def _trie_of_words(order: int) -> tuple[ContextTrie, Codes, Codes]:
    """A trie, and for each word the nodes of its last base: the context and the end."""
    bases = np.indices((4,) * WORD, np.int32).reshape(WORD, -1).T.ravel()
    every_word = Sequences(bases, np.arange(_WORDS + 1) * WORD)
    trie = ContextTrie(order)
    trie.insert(every_word)
    contexts, ends = trie.match(every_word)
    return trie, contexts[WORD - 1 :: WORD].copy(), ends[WORD - 1 :: WORD].copy()


@kernel
def _sum_frames(log_ratios: Floats, levels: Ints, hexamers: Words, sums: Floats) -> None:
    for frame in range(3):
        total, place = 0.0, -frame % 3
        for position in range(len(hexamers)):
            total += log_ratios[levels[position // STRETCH], place, hexamers[position]]
            sums[frame, position + 1] = total
            place = 0 if place == 2 else place + 1
