"""How often each symbol directly follows each other one, in one pass over a stream."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbraid.core.alphabet import UNKNOWN
from unbraid.core.arrays import Ints
from unbraid.core.errors import LimitError
from unbraid.core.events import Events
from unbraid.core.kernels import kernel
from unbraid.core.workers import chunks, ordered_map

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_DENSE_SYMBOLS = 4000

# Longer chunks merge less often; shorter ones spread better over threads.
_CHUNK = 1 << 22
# Below this many events, sorting is over before a kernel has loaded.
_FEWEST_FOR_TABLE = 1 << 17


@dataclass(frozen=True, eq=False)
class PairCounts:
    """Code `seconds[i]` came right after code `firsts[i]` `counts[i]` times.

    Attributes:
        symbols: How often each code occurs.
    """

    symbols: Ints
    firsts: Ints
    seconds: Ints
    counts: Ints

    @cached_property
    def pairs(self) -> csr_array[np.int64, tuple[int, int]]:
        """The sparse matrix whose entry `[u, v]` counts `u` followed by `v`."""
        from scipy.sparse import csr_array

        size = len(self.symbols)
        return csr_array((self.counts, (self.firsts, self.seconds)), shape=(size, size))

    def dense(self, limit: int = MAX_DENSE_SYMBOLS) -> Ints:
        """The same matrix in full, for methods that look at pairs never seen too."""
        size = len(self.symbols)
        if size > limit:
            raise LimitError(
                f"This method takes up to {limit:,} distinct symbols, not {size:,}; "
                "use the default method."
            )
        matrix = np.zeros((size, size), np.int64)
        matrix[self.firsts, self.seconds] = self.counts
        return matrix

    def compact(self) -> PairCounts:
        """The same counts with the codes that occur numbered from 0, in their order."""
        occurs = self.symbols > 0
        ranks = occurs.cumsum() - 1
        return PairCounts(
            self.symbols[occurs], ranks[self.firsts], ranks[self.seconds], self.counts
        )

    def __repr__(self) -> str:
        return f"PairCounts of {self.symbols.sum():,} events, {len(self.counts):,} distinct pairs"


class _Tally(NamedTuple):
    """Distinct pairs, each as `first * (symbol_count + 1) + second`, with their counts."""

    keys: Ints
    counts: Ints


def count_pairs(
    blocks: Iterable[Events], symbol_count: int, workers: int | None = None
) -> PairCounts:
    """Count symbols and adjacent pairs as if the blocks were one sequence.

    A code outside `range(symbol_count)` is not counted, nor are the two pairs it is part of.

    >>> count_pairs([Events(np.array([0, 1])), Events(np.array([1, 0, 1]))], 2).dense().tolist()
    [[0, 2], [1, 1]]
    """
    tallies = [_Tally(np.empty(0, np.int64), np.empty(0, np.int64))]
    waiting = 0
    for tally in ordered_map(lambda part: _tally(*part, symbol_count), _parts(blocks), workers):
        tallies.append(tally)
        waiting += len(tally.keys)
        # Merging only once the new keys rival the old keeps both time and memory linear.
        if waiting >= len(tallies[0].keys):
            tallies, waiting = [_merge(tallies)], 0
    keys, counts = _merge(tallies)
    firsts, seconds = np.divmod(keys, symbol_count + 1)
    symbols = np.bincount(seconds, counts, symbol_count + 1)[:symbol_count].astype(np.int64)
    known = (firsts < symbol_count) & (seconds < symbol_count)
    return PairCounts(symbols, firsts[known], seconds[known], counts[known])


def _parts(blocks: Iterable[Events]) -> Iterator[tuple[int, NDArray[np.integer]]]:
    """The stream in chunks, each with the code before it."""
    previous = UNKNOWN
    for block in blocks:
        for chunk in chunks(len(block), _CHUNK):
            yield previous, block.codes[chunk]
            previous = int(block.codes[chunk.stop - 1])


def _tally(previous: int, codes: NDArray[np.integer], symbol_count: int) -> _Tally:
    """Every event is the second of one pair. Unknown codes all count as `symbol_count`."""
    width = symbol_count + 1
    if len(codes) < max(width * width, _FEWEST_FOR_TABLE):
        stream = np.concatenate([[previous], codes], dtype=np.int64)
        stream[(stream < 0) | (stream > symbol_count)] = symbol_count
        return _Tally(*np.unique(stream[:-1] * width + stream[1:], return_counts=True))
    # Read-only or not, a user's array then takes the same compiled code.
    frozen = np.ascontiguousarray(codes).view()
    frozen.flags.writeable = False
    table = np.zeros(width * width, np.uint32)
    _count_into(table, previous, frozen, symbol_count)
    keys = np.flatnonzero(table)
    return _Tally(keys, table[keys].astype(np.int64))


def _merge(tallies: list[_Tally]) -> _Tally:
    keys = np.concatenate([tally.keys for tally in tallies])
    counts = np.concatenate([tally.counts for tally in tallies])
    order = keys.argsort(kind="stable")  # This sort merges runs that are already in order.
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return _Tally(keys[starts], np.add.reduceat(counts[order], starts))


@kernel
def _count_into(
    table: NDArray[np.uint32], previous: int, codes: NDArray[np.integer], symbol_count: int
) -> None:
    # Unsigned indices spare the check for negative ones, and put -1 past every real code.
    unknown, width = np.uint64(symbol_count), np.uint64(symbol_count + 1)
    first = min(np.uint64(previous), unknown)
    for position in range(len(codes)):
        second = min(np.uint64(codes[position]), unknown)
        table[first * width + second] += np.uint32(1)
        first = second
