"""The partition index: exact, and the fastest way when few edits are allowed.

An item cut into `k + 1` segments keeps one of them whole under `k` edits, and that one cannot
have moved far (Li, Deng, Wang and Feng, "Pass-Join", PVLDB 5(3), 2011).

Queries of one length all look in the same places, so that recipe is worked out once for them.
`postings.py` describes what they find there.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.core.prefetching import prefetch
from unbraid.similarity.bits import GOLDEN, hash_span, slot_of
from unbraid.similarity.cutoff import Cutoff, budget
from unbraid.similarity.items import Items, Packed, span
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategies.postings import (
    Postings,
    bits_of_item,
    post,
    segment_of,
    signature_of,
)
from unbraid.similarity.strategy import Batch, Filter
from unbraid.similarity.vectors import POSTINGS_AT_ONCE, keep_close

# Looking up a bucket costs about as much as sifting this many postings.
_POSTINGS_PER_PROBE = 16
# Queries go through each step in groups, so that this many cache misses overlap.
_PROBES_IN_FLIGHT = 96
# Short pairs are measured so fast that, with fewer, threads wait for the interpreter between calls.
_PAIRS_AT_ONCE = 1 << 18
_READ_AHEAD = 128  # Postings, in a long bucket.


@dataclass(frozen=True, eq=False)
class Partition(Filter):
    name = "partition"

    postings: Postings

    @classmethod
    def build(cls, shelf: Shelf, cutoff: Cutoff, workers: int | None = 1) -> Partition:
        return cls(shelf, post(shelf, cutoff, workers))

    def propose(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Codes]:
        batch = batch.by_length(queries)
        most_probes, most_postings = self._limits
        rows = most_probes + _PROBES_IN_FLIGHT
        scratch = _Scratch(
            visits=np.empty((len(self.postings.classes), 4), np.int64),
            cuts=np.empty((most_probes, 4), np.int64),
            keys=np.empty((rows, 2), np.int64),
            probes=np.empty((rows, 4), np.int64),
            ends=np.empty(_PROBES_IN_FLIGHT + 1, np.int64),
            kept=np.empty(most_postings + POSTINGS_AT_ONCE, np.int32),
            seen=np.zeros(256, np.uint8),
            proposed=np.zeros(len(self.shelf.items) // 64 + 1, np.int64),
        )
        pairs = np.empty((2, _PAIRS_AT_ONCE + len(scratch.kept)), np.int32)
        done = 0
        while done < len(batch.rows):
            done, count = _probe(queries.packed, batch, done, self.postings, cutoff, scratch, pairs)
            yield pairs[:, :count]

    @cached_property
    def _limits(self) -> tuple[int, int]:
        """The most buckets that one query can visit, and the most postings in them."""
        _, _, segments, first_bucket, _ = self.postings.classes.T
        sizes = self.postings.directory[first_bucket + 1] - self.postings.directory[first_bucket]
        return int((segments**2 + 1).sum()), int(sizes.sum())


class _Scratch(NamedTuple):
    """Working space. `visits` and `cuts` are the recipe for one length of query.

    Attributes:
        visits: For each class: its own bucket, the end of its cuts, the most bits in which a
            match can differ, and its buckets per segment.
        cuts: For each substring to look up: its place, its size, the first bucket of its
            segment, and the most bits in which a match can differ.
        keys: For each substring of each query in flight: its key and its bucket.
        probes: For each bucket to sift: start, end, mark and the most differing bits.
        ends: For each query in flight, where its probes end.
        kept: The items that pass for one query, some more than once.
        seen: How often each symbol has occurred; all zero between items.
        proposed: One bit per item; all zero between queries.
    """

    visits: Ints
    cuts: Ints
    keys: Ints
    probes: Ints
    ends: Ints
    kept: Codes
    seen: Bytes
    proposed: Ints


@inlined
def _write_recipe(
    length: int, postings: Postings, cutoff: Cutoff, scratch: _Scratch
) -> tuple[int, int]:
    """Work out where a query of this length must look. Returns the numbers of visits and cuts."""
    classes, visits, cuts = postings.classes, scratch.visits, scratch.cuts
    visit = cut = 0
    for group in range(len(classes)):
        shortest, longest, segments = classes[group, 0], classes[group, 1], classes[group, 2]
        allowed = budget(cutoff, max(length, longest))
        # How much longer than a matching item of the class the query can be.
        least = max(length - longest, -allowed)
        most = min(length - shortest, budget(cutoff, length))
        if least > most:
            continue
        bucket, width = classes[group, 3], classes[group, 4]
        class_size = signed(postings.directory[bucket + 1] - postings.directory[bucket])
        if allowed < segments and (allowed + 1) ** 2 * _POSTINGS_PER_PROBE <= 2 * class_size:
            for rank in range(allowed + 1):
                # Any `allowed + 1` segments will do: one is whole with `rank` edits before it.
                number = rank if 2 * rank <= allowed else segments - 1 - (allowed - rank)
                start, size, from_end = segment_of(shortest, segments, number, length)
                near = allowed - rank if from_end else rank
                low, high = max(-near, least - allowed + near), min(near, most + allowed - near)
                low, high = (start - high, start - low) if from_end else (start + low, start + high)
                for place in range(max(low, 0), min(high, length - size) + 1):
                    cuts[cut, 0], cuts[cut, 1] = place, size
                    cuts[cut, 2] = bucket + 1 + number * width
                    # An insertion or a deletion changes one bit fewer than a substitution.
                    shift = start - place if from_end else place - start
                    cuts[cut, 3] = 2 * allowed - abs(shift) - max(least - shift, shift - most, 0)
                    cut += 1
        visits[visit, 0], visits[visit, 1], visits[visit, 3] = bucket, cut, width
        visits[visit, 2] = 2 * allowed - max(least, -most, 0)
        visit += 1
    return visit, cut


@inlined
def _add_probe(
    postings: Postings, probes: Ints, count: int, bucket: int, mark: int, limit: int
) -> int:
    """Note a bucket to sift in row `count`, and return its size."""
    start = signed(postings.directory[unsigned(bucket)])
    end = signed(postings.directory[unsigned(bucket + 1)])
    for back in (1, POSTINGS_AT_ONCE // 2, POSTINGS_AT_ONCE):
        prefetch(postings.entries, end - back)
    row = unsigned(count)
    probes[row, 0], probes[row, 1], probes[row, 2], probes[row, 3] = start, end, mark, limit
    return int(end - start)


@inlined
def _write_keys(
    data: Bytes, start: int, postings: Postings, scratch: _Scratch, visit_count: int, key_row: int
) -> None:
    """Follow the recipe for the query at `start`, into the keys from `key_row` on."""
    visits, cuts, keys = scratch.visits, scratch.cuts, scratch.keys
    first_cut = 0
    for visit in range(visit_count):
        for cut in range(unsigned(first_cut), unsigned(visits[visit, 1])):
            key = hash_span(data, start + cuts[cut, 0], cuts[cut, 1], GOLDEN)
            bucket = cuts[cut, 2] + slot_of(key, visits[visit, 3])
            prefetch(postings.directory, bucket)
            keys[cut + unsigned(key_row), 0], keys[cut + unsigned(key_row), 1] = key, bucket
        first_cut = visits[visit, 1]


@inlined
def _list_probes(
    signature: int,
    postings: Postings,
    scratch: _Scratch,
    visit_count: int,
    key_row: int,
    count: int,
) -> int:
    """Add the buckets that one query must sift to `probes[:count]`; returns the new count."""
    visits, keys, probes = scratch.visits, scratch.keys, scratch.probes
    first_cut = 0
    for visit in range(visit_count):
        whole, end_cut, limit = visits[visit, 0], visits[visit, 1], visits[visit, 2]
        first, work = count, 0
        for cut in range(unsigned(first_cut), unsigned(end_cut)):
            key, bucket = keys[cut + unsigned(key_row), 0], keys[cut + unsigned(key_row), 1]
            size = _add_probe(
                postings, probes, count, bucket, key ^ signature, scratch.cuts[cut, 3]
            )
            count += size > 0
            work += size
        class_size = postings.directory[unsigned(whole + 1)] - postings.directory[unsigned(whole)]
        if end_cut == first_cut or work > signed(class_size):
            _add_probe(postings, probes, first, whole, signature, limit)
            count = first + 1
        first_cut = end_cut
    return count


@inlined
def _sift(postings: Postings, probes: Ints, floor: int, kept: Codes) -> int:
    """Write the items that pass in these buckets to `kept`, and return their number."""
    count = 0
    entries, item_mask = postings.entries, (1 << bits_of_item(postings)) - 1
    for probe in range(len(probes)):
        begin, end = probes[probe, 0], probes[probe, 1]
        mark, limit = probes[probe, 2], probes[probe, 3]
        # Backward, since the items below the floor come first. Only the last step can meet one,
        # or leave the bucket, so the compiler drops those tests from the others.
        end -= POSTINGS_AT_ONCE
        while (end > begin) & (entries[unsigned(end)] & item_mask >= floor):
            prefetch(entries, end - _READ_AHEAD)
            prefetch(entries, end - _READ_AHEAD - POSTINGS_AT_ONCE // 2)
            count = keep_close(entries, end, end, mark, limit, item_mask, 0, kept, count)
            end -= POSTINGS_AT_ONCE
        count = keep_close(entries, end, begin, mark, limit, item_mask, floor, kept, count)
    return count


@inlined
def _pair_up(
    query: int, kept: Codes, last_item: int, proposed: Ints, pairs: Codes, first: int
) -> int:
    """Add the query with each distinct kept item to `pairs[:, :first]`; returns the new count."""
    count = first
    for index in range(len(kept)):
        item = min(kept[index], last_item)  # Only a forged index holds a greater one.
        word = proposed[unsigned(item >> 6)]
        proposed[unsigned(item >> 6)] = word | (1 << (item & 63))
        pairs[1, unsigned(count)] = item
        count += 1 - ((word >> (item & 63)) & 1)
    for index in range(unsigned(first), unsigned(count)):
        pairs[0, index] = query
        proposed[unsigned(pairs[1, index] >> 6)] = 0
    return count


@kernel
def _probe(
    queries: Packed,
    batch: Batch,
    done: int,
    postings: Postings,
    cutoff: Cutoff,
    scratch: _Scratch,
    pairs: Codes,
) -> tuple[int, int]:
    """Go on from query `done` until `pairs` is full. Returns the queries done and the pairs."""
    rows, ends, enough = batch.rows, scratch.ends, pairs.shape[1] - len(scratch.kept)
    count, recipe_length, visits, cuts = 0, -1, 0, 0
    while done < len(rows) and count < enough:
        if span(queries, rows[done])[1] != recipe_length:
            recipe_length = span(queries, rows[done])[1]
            visits, cuts = _write_recipe(recipe_length, postings, cutoff, scratch)
        group = 0
        while done + group < len(rows) and group * (visits + cuts + 1) < _PROBES_IN_FLIGHT:
            start, length = span(queries, rows[done + group])
            if length != recipe_length:
                break
            _write_keys(queries.data, start, postings, scratch, visits, group * cuts)
            group += 1
        ends[0] = 0
        for index in range(group):
            start, length = span(queries, rows[done + index])
            signature = signature_of(
                queries.data, start, length, scratch.seen, bits_of_item(postings)
            )
            ends[index + 1] = _list_probes(
                signature, postings, scratch, visits, index * cuts, ends[index]
            )
        for index in range(group):
            if count < enough:
                probes = scratch.probes[ends[index] : ends[index + 1]]
                kept = scratch.kept[: _sift(postings, probes, batch.floors[done], scratch.kept)]
                count = _pair_up(
                    rows[done], kept, postings.item_count - 1, scratch.proposed, pairs, count
                )
                done += 1
    return done, count
