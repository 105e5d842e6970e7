"""Link any number of documents by their signatures, with a scheme for each band of lengths."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bools, Codes
from unbraid.core.progress import Progress
from unbraid.core.runners import Runner
from unbraid.core.workers import chunks, ordered_map
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.documents import minhash
from unbraid.similarity.documents.grouping import LOAD_SYMBOLS, Documents, Grouper, Rows, Stashed
from unbraid.similarity.documents.minhash import BINS, ORDERINGS, SHORTEST, Scheme
from unbraid.similarity.items import MAX_LENGTH

# The exact search is as quick for this many symbols, or where edits are dense, for a sixteenth.
FEW_SYMBOLS = 1 << 23
# In short texts it is as quick for so many times more, up to a rate of edits and past it.
_FILTERED_EDITS, _MORE_IF_FILTERED, _MORE_OTHERWISE = 0.11, 32, 2
# Under this length the exact search is nearly linear, as it is for short texts with few edits.
_SHORTEST_SIGNED, _SPARSE_EDITS = 48, 0.06
# From this length on, as in a small alphabet, any two texts share most of their short grams.
_BOOK = 100_000
# Under a similarity, edits are as dense at any length.
_TYPICAL_LENGTH = 1000
_SORTED_AT_ONCE = 1 << 21


class Band(NamedTuple):
    """Bands overlap, so that both documents of a near pair lie in one."""

    shortest: int
    longest: int
    scheme: Scheme

    def holds(self, rows: Rows) -> Bools:
        return (rows.lengths >= self.shortest) & (rows.lengths <= self.longest)


def is_dense(cutoff: Cutoff) -> bool:
    """Whether the exact filters pass most pairs, so that each of those must be measured."""
    return cutoff.is_relative and minhash.edit_rate(cutoff, _TYPICAL_LENGTH) > minhash.DENSE_EDITS


def bands_for(grouper: Grouper, rows: Rows, seed: int) -> list[Band]:
    """The shortest first. There is none where the exact search serves as well."""
    cutoff, few = grouper.cutoff, FEW_SYMBOLS // (16 if is_dense(grouper.cutoff) else 1)
    long = rows[rows.lengths >= SHORTEST]
    short = rows[(rows.lengths >= _SHORTEST_SIGNED) & (rows.lengths < SHORTEST)]
    rate = minhash.edit_rate(cutoff, _TYPICAL_LENGTH)
    more = _MORE_IF_FILTERED if rate <= _FILTERED_EDITS else _MORE_OTHERWISE
    has_short = short.size > more * few and cutoff.is_relative and rate > _SPARSE_EDITS
    if long.size <= few and not has_short:
        return []
    if not cutoff.is_relative:
        rate = minhash.edit_rate(cutoff, int(long.lengths.min()))
    if rate > minhash.DENSEST_EDITS:
        return []
    signed = long + short if has_short else long
    sample = grouper.documents.take(signed.positions[:: len(signed) // 16 + 1]).data
    symbols = int(np.count_nonzero(np.bincount(sample) > len(sample) // 200))
    bands = [Band(SHORTEST, MAX_LENGTH, Scheme.for_long(rate, seed, symbols))]
    if rate <= minhash.DENSE_EDITS and (long.lengths >= _BOOK).any():
        bands[0] = bands[0]._replace(longest=min(cutoff.longest_match(_BOOK), MAX_LENGTH))
        bands.append(Band(_BOOK, MAX_LENGTH, Scheme.for_long(rate, seed, symbols=1)))
    if has_short and symbols >= minhash.SMALL_ALPHABET:
        longest = cutoff.longest_match(SHORTEST)
        return [Band(_SHORTEST_SIGNED, longest, Scheme.for_short(rate, seed)), *bands]
    return bands if long.size > few else []


def linked(
    grouper: Grouper, rows: Rows, bands: Sequence[Band], runner: Runner, progress: Progress
) -> Codes:
    """For each row, the first that it is linked with. Those too short to sign are all linked."""
    roots = np.arange(len(rows), dtype=np.int32)
    if (rows.lengths < bands[0].shortest).any():
        short = np.flatnonzero(rows.lengths <= grouper.cutoff.longest_match(bands[0].shortest))
        roots[short] = short[0]
    for band in bands:
        held = np.flatnonzero(band.holds(rows)).astype(np.int32)
        held = held[np.argsort(rows.positions[held])]  # In the order in which they are stored.
        loads, stashed = rows[held].cut(2 * LOAD_SYMBOLS), []
        for signatures in runner.map(partial(_sign, grouper.documents, band.scheme), loads):
            stashed.append(signatures)
            progress("Signing", len(stashed), len(loads))
        progress("Linking", 0, None)
        shares = min(runner.shares, ORDERINGS)
        orderings = [range(first, ORDERINGS, shares) for first in range(shares)]
        for links in runner.map(partial(_link, stashed, len(held), band.scheme), orderings):
            others = roots.copy()
            others[held] = held[links]
            minhash.merge(roots, others)
    return roots


def _sign(documents: Documents, scheme: Scheme, rows: Rows, threads: int) -> Stashed:
    return documents.stash(minhash.sign(documents.take(rows.positions), scheme))


def _link(
    stashed: Sequence[Stashed], count: int, scheme: Scheme, orderings: range, threads: int
) -> Codes:
    signatures, filled = np.empty((count, BINS), np.uint16), 0
    for part in (part.open() for part in stashed):
        signatures[filled : filled + len(part)] = part
        filled += len(part)
    roots = np.arange(count, dtype=np.int32)
    # A few orderings at a time, so that Ctrl-C has little to wait for.
    shares = [
        orderings[part] for part in chunks(len(orderings), _SORTED_AT_ONCE // (count + 1) + 1)
    ]
    for others in ordered_map(
        lambda share: minhash.link(signatures, share, scheme), shares, threads
    ):
        minhash.merge(roots, others)
    return roots
