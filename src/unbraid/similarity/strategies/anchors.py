"""Sampled anchors: approximate, and close to linear in the number of long items.

An item's anchors are its q-grams whose hash falls under a bar, so that near-equal items pick the
same ones. Two items are candidates when they share two anchors, some way apart, each at offsets
that the budget of edits allows. Nothing is guaranteed: edits spread so evenly that no q-gram
survives go unseen, which is why `recall.py` checks a sample against the exact search.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed
from unbraid.core.prefetching import prefetch
from unbraid.core.workers import chunks, ordered_map
from unbraid.similarity.bits import slot_of
from unbraid.similarity.cutoff import Cutoff, budget
from unbraid.similarity.items import Items, Packed, span
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategy import PAIRS_AT_ONCE, Batch, Filter
from unbraid.similarity.vectors import (
    LANES,
    Lanes,
    below,
    count_lanes,
    lane_numbers,
    load_bytes,
    repeat,
    store_chosen,
)

# More anchors miss fewer pairs, and cost memory and time in proportion.
_ANCHORS = 80
# An item with fewer or more than this repeats itself too much, and is compared with everything.
_FEWEST, _MOST = 24, 160
# Grams are as long as they can be while this share survives evenly random edits at the cutoff.
_SURVIVAL = 0.24
_SHORTEST_GRAM, LONGEST_GRAM = 6, 32
# A query skips its commonest anchors, up to this share of them, where they have many postings.
_SKIPPED_SHARE, _MANY_POSTINGS = 0.25, 64
# Two shared anchors must lie this share of the length apart, so one shared phrase is not enough.
_SPREAD = 1 / 8
_POSTINGS_PER_BUCKET = 2
_ROWS_PER_TASK = 512


class AnchorPostings(NamedTuple):
    directory: Ints
    entries: Codes  # Rows of key, member and offset; members ascend within a bucket.
    members: Codes
    offsets: Ints  # Of the items.
    unanchored: Ints  # The members with no anchors.


@dataclass(frozen=True, eq=False)
class Anchors(Filter):
    name = "anchors"
    is_exact = False

    gram_size: int
    salt: int
    postings: AnchorPostings

    @staticmethod
    def gram_size_for(shelf: Shelf, cutoff: Cutoff) -> int | None:
        """None where the items are too short, or the edits too dense, for anchors."""
        rate = cutoff.most_edits(shelf.shortest) / max(shelf.shortest, 1)
        if shelf.shortest <= _MOST or rate >= 1:
            return None
        size = math.log(_SURVIVAL) / math.log(1 - rate) if rate else LONGEST_GRAM
        return min(int(size), LONGEST_GRAM) if size >= _SHORTEST_GRAM else None

    @classmethod
    def build(cls, shelf: Shelf, gram_size: int, seed: int, workers: int | None = 1) -> Anchors:
        salt = int(np.random.default_rng(seed).integers(1 << 31))

        def pick(part: slice) -> tuple[Codes, Ints]:
            return _anchors_of(shelf.items, shelf.members[part], gram_size, salt)

        parts = list(ordered_map(pick, chunks(len(shelf), _ROWS_PER_TASK), workers))
        counts = np.concatenate([part_counts for _, part_counts in parts])
        postings = AnchorPostings(
            np.zeros(counts.sum() // _POSTINGS_PER_BUCKET + 2, np.int64),
            np.empty((counts.sum(), 3), np.int32),
            shelf.members,
            shelf.items.offsets,
            np.flatnonzero(counts == 0),
        )
        for place in (False, True):
            for number in reversed(range(len(parts))):
                _post(*parts[number], number * _ROWS_PER_TASK, postings, place)
            if not place:
                np.cumsum(postings.directory, out=postings.directory)
        return cls(shelf, gram_size, salt, postings)

    def propose(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Codes]:
        anchors, counts = _anchors_of(queries, batch.rows, self.gram_size, self.salt)
        ends = np.cumsum(counts)
        floors, lengths = self.shelf.members.searchsorted(batch.floors), queries.lengths[batch.rows]
        reach = cutoff.budget(np.maximum(lengths, self.shelf.longest))
        table = np.stack([batch.rows, floors, lengths, reach, ends - counts, ends], axis=1)
        pairs = np.empty((2, PAIRS_AT_ONCE + 2 * len(self.shelf)), np.int32)
        met, sizes = np.zeros((len(self.shelf), 2), np.int32), np.empty(_MOST, np.int64)
        done = 0
        while done < len(table):
            done, count = _probe(table, anchors, done, self.postings, cutoff, met, sizes, pairs)
            yield pairs[:, :count]


def _anchors_of(items: Items, rows: Codes, gram_size: int, salt: int) -> tuple[Codes, Ints]:
    """A row of keys and a row of offsets for all the items in turn, and how many each has."""
    anchors = np.empty((2, len(rows) * _MOST + 5 * LANES), np.int32)
    counts = np.empty(len(rows), np.int64)
    count = _pick(items.packed, rows, gram_size, salt, anchors, counts)
    return anchors[:, :count].copy(), counts


@inlined
def _hash_grams(data: Bytes, start: int, gram_size: int, salt: int) -> tuple[Lanes, Lanes]:
    """Two hashes of the gram at every fourth place from `start`: one to pick by, one as a key."""
    rank, key = repeat(salt), repeat(0)
    for offset in range(0, gram_size, 4):
        symbols = load_bytes(data, start + offset) << (8 * max(offset + 4 - gram_size, 0))
        rank = (rank ^ symbols) * 0x2C1B3C6D
        rank = rank ^ (rank >> 15)
        key = key * 0x1B873593 + rank
    return (rank * 0x297A2D39) >> 1, key


@kernel
def _pick(
    items: Packed, rows: Codes, gram_size: int, salt: int, anchors: Codes, counts: Ints
) -> int:
    count = 0
    for row in range(len(rows)):
        start, length = span(items, rows[row])
        first, grams = count, length - gram_size + 1
        bar = int(min(_ANCHORS / max(grams, 1), 0.99) * 2.0**31)
        for base in range(0, grams, 4 * LANES):
            for place in range(base, base + 4):
                ranks, keys = _hash_grams(items.data, start + place, gram_size, salt)
                offsets = (lane_numbers() << 2) + place
                picked = below(ranks, bar) & below(offsets, grams)
                store_chosen(anchors, count, keys, picked)
                store_chosen(anchors, count + anchors.shape[1], offsets, picked)
                count += count_lanes(picked)
            if count - first > _MOST:
                break
        if not _FEWEST <= count - first <= _MOST:
            count = first
        counts[row] = count - first
    return count


@inlined
def _bucket(postings: AnchorPostings, key: int) -> int:
    return slot_of(signed(key) << 25, len(postings.directory) - 1)


@kernel
def _post(anchors: Codes, counts: Ints, first: int, postings: AnchorPostings, place: bool) -> None:
    """A counting sort, backward, of the anchors of the members from number `first` on."""
    directory, entries = postings.directory, postings.entries
    index = anchors.shape[1]
    for row in range(len(counts) - 1, -1, -1):
        for _ in range(counts[row]):
            index -= 1
            prefetch(directory, _bucket(postings, anchors[0, max(index - 32, 0)]))
            bucket = _bucket(postings, anchors[0, index])
            directory[bucket] += -1 if place else 1
            if place:
                prefetch(entries, 3 * directory[_bucket(postings, anchors[0, max(index - 16, 0)])])
                slot = directory[bucket]
                entries[slot, 0], entries[slot, 1] = anchors[0, index], first + row
                entries[slot, 2] = anchors[1, index]


@inlined
def _largest_bucket_to_read(sizes: Ints, count: int) -> int:
    largest = _MANY_POSTINGS
    while True:
        skipped = 0
        for anchor in range(count):
            skipped += sizes[anchor] > largest
        if skipped <= _SKIPPED_SHARE * count:
            return largest
        largest += largest >> 1


@inlined
def _fits(postings: AnchorPostings, item: int, length: int, shift: int, cutoff: Cutoff) -> bool:
    """Whether the budget allows an alignment in which the item is `shift` ahead at some point."""
    item_length = postings.offsets[item + 1] - postings.offsets[item]
    needed = abs(shift) + abs(item_length - length - shift)
    return bool(needed <= budget(cutoff, max(length, item_length)))


@kernel
def _probe(
    queries: Ints,
    anchors: Codes,
    done: int,
    postings: AnchorPostings,
    cutoff: Cutoff,
    met: Codes,
    sizes: Ints,
    pairs: Codes,
) -> tuple[int, int]:
    """Go on from query `done` until `pairs` is full. Returns the queries done and the pairs.

    `queries` has rows of position, least member, length, greatest shift, and first and end anchor.
    `met` holds, for each member, the last query to meet it, from 1, and at which offset
    (-1 once it is proposed).
    """
    directory, entries = postings.directory, postings.entries
    count = 0
    while done < len(queries) and count < PAIRS_AT_ONCE:
        query, least_member, length = queries[done, 0], queries[done, 1], queries[done, 2]
        reach, first, end = queries[done, 3], queries[done, 4], queries[done, 5]
        done += 1
        for index in range(len(postings.unanchored) if end > first else len(postings.members)):
            member = postings.unanchored[index] if end > first else index
            item = postings.members[member]
            if member >= least_member and _fits(postings, item, length, 0, cutoff):
                pairs[0, count], pairs[1, count] = query, item
                count += 1
        for anchor in range(first, end):
            bucket = _bucket(postings, anchors[0, anchor])
            sizes[anchor - first] = directory[bucket + 1] - directory[bucket]
            prefetch(entries, 3 * directory[bucket])
            prefetch(entries, 3 * directory[bucket + 1] - 1)
            ahead = min(anchor + _ANCHORS, anchors.shape[1] - 1)
            prefetch(directory, _bucket(postings, anchors[0, ahead]))
        largest = _largest_bucket_to_read(sizes, end - first)
        for anchor in range(first, end):
            if sizes[anchor - first] > largest:
                continue
            key, offset = anchors[0, anchor], anchors[1, anchor]
            bucket = _bucket(postings, key)
            for entry in range(directory[bucket + 1] - 1, directory[bucket] - 1, -1):
                member, shift = entries[entry, 1], entries[entry, 2] - offset
                # One branch for all three tests, since only their conjunction is rare.
                if (entries[entry, 0] != key) | (member < least_member) | (abs(shift) > reach):
                    continue
                item = postings.members[member]
                if not _fits(postings, item, length, shift, cutoff):
                    continue
                if met[member, 0] != done:
                    met[member, 0], met[member, 1] = done, offset
                elif met[member, 1] >= 0 and abs(offset - met[member, 1]) >= _SPREAD * length:
                    met[member, 1] = -1
                    pairs[0, count], pairs[1, count] = query, item
                    count += 1
    return done, count
