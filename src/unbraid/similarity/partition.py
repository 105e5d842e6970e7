"""The partition index: exact, and the fastest way when few edits are allowed.

An item cut into `k + 1` segments keeps one of them whole under `k` edits, and that one cannot
have moved far (Li, Deng, Wang and Feng, "Pass-Join", PVLDB 5(3), 2011). Items of nearly one
length form a class and are cut alike: the first half of the segments counted from the start, the
rest from the end.

Each segment is a posting in a bucket. A posting's mark is its key XORed with a signature of the
item's symbols, so one count of differing bits rejects both the other keys in the bucket and most
items that are too far. Each class also lists all its items in a bucket of its own, which serves
when a query allows more edits than the class was cut for, or when its segments are too common.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Ints, offsets_of
from unbraid.core.errors import LimitError
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.workers import ordered_map
from unbraid.similarity.bits import GOLDEN, hash_span, leading_zeros, prefetch, signed, slot_of
from unbraid.similarity.cutoff import Cutoff, budget
from unbraid.similarity.items import MAX_LENGTH, Items, Packed, span
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategy import PAIRS_AT_ONCE, Batch, Filter
from unbraid.similarity.vectors import CHECK_BITS, POSTINGS_AT_ONCE, keep_close

MAX_SEGMENTS = 256
MAX_POSTINGS = (1 << 31) - 64
# From this length on, a class spans an eighth of its length: fewer probes, shorter segments.
_WIDE_CLASSES_FROM = 32
# Fewer make the directory larger; more put other keys in the way.
_POSTINGS_PER_BUCKET = 4
# Looking up a bucket costs about as much as sifting this many postings.
_POSTINGS_PER_PROBE = 16
# Queries go through each step in groups, so that this many cache misses overlap.
_PROBES_IN_FLIGHT = 96
_READ_AHEAD = 64  # Postings, in a long bucket.
_MOST_CLASSES = 64
_WORTH_THREADS = 100_000  # Postings.
# Bits between the first and second occurrence of a symbol; odd, and past the 26 commonest.
_OCCURRENCE_STRIDE = 27


class Postings(NamedTuple):
    """The whole index, as plain arrays.

    Attributes:
        classes: One row per class, ascending: shortest length, longest length, segments, first
            bucket, and buckets per segment. The first bucket lists the class; the segments follow.
        directory: Where each bucket starts, then where the last one ends.
        entries: The postings, after `POSTINGS_AT_ONCE` spare ones. The low bits hold the item,
            which ascends within a bucket, and the others the mark.
        item_count: The items are numbered below this.
    """

    classes: Ints
    directory: NDArray[np.uint32]
    entries: Ints
    item_count: int

    def is_sound(self) -> bool:
        """Whether kernels can follow these arrays without leaving any of them."""
        classes, directory, entries, _ = self
        if not 0 < len(classes) <= _MOST_CLASSES or not len(directory):
            return False
        _, longest, segments, first_bucket, width = classes.T
        return bool(
            0 <= classes.min() <= classes.max() < 1 << 32
            and np.all((longest <= MAX_LENGTH) & (segments <= MAX_SEGMENTS) & (width > 0))
            and np.all(first_bucket + 1 + segments * width < len(directory))
            and np.all(directory[:-1] <= directory[1:])
            and POSTINGS_AT_ONCE <= directory[0] <= directory[-1] <= len(entries)
        )


@dataclass(frozen=True, eq=False)
class Partition(Filter):
    name = "partition"

    postings: Postings

    @classmethod
    def build(cls, shelf: Shelf, cutoff: Cutoff, workers: int | None = 1) -> Partition:
        shapes, sizes = lay_out(shelf, cutoff)
        segments, widths = shapes[:, 2], sizes // _POSTINGS_PER_BUCKET + 1
        buckets = offsets_of(1 + segments * widths)
        slots = offsets_of((1 + segments) * sizes) + POSTINGS_AT_ONCE
        if slots[-1] - POSTINGS_AT_ONCE > MAX_POSTINGS:
            raise LimitError("Too many segments for the partition index; use the method auto.")
        postings = Postings(
            np.column_stack([shapes, buckets[:-1], widths]),
            np.zeros(buckets[-1] + 1, np.uint32),
            np.zeros(slots[-1], np.int64),
            len(shelf.items),
        )
        postings.directory[-1] = slots[-1]
        ends, by_length = np.cumsum(sizes), shelf.by_length

        def post(group: int) -> None:
            members = by_length[ends[group] - sizes[group] : ends[group]]
            members = members if shapes[group, 0] == shapes[group, 1] else np.sort(members)
            scratch = np.zeros(256, np.uint8), np.empty(len(members), np.int64)
            _post(shelf.items.packed, members, group, int(slots[group]), postings, *scratch)

        list(ordered_map(post, range(len(sizes)), workers if slots[-1] > _WORTH_THREADS else 1))
        return cls(shelf, postings)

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
            seen=np.zeros(256, np.uint8),
            proposed=np.zeros(len(self.shelf.items) // 64 + 1, np.int64),
        )
        pairs = np.empty((2, PAIRS_AT_ONCE + most_postings + POSTINGS_AT_ONCE), np.int32)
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


def lay_out(shelf: Shelf, cutoff: Cutoff) -> tuple[Ints, Ints]:
    """Each class's shortest length, longest length and segments, and its number of members."""
    lengths, counts = shelf.census
    shapes, sizes, first = [], [], 0
    while first < len(lengths):
        shortest = int(lengths[first])
        spread = shortest // 8 if shortest >= _WIDE_CLASSES_FROM else 0
        end = int(np.searchsorted(lengths, shortest + spread, side="right"))
        longest = int(lengths[end - 1])
        segments = cutoff.most_edits(longest) + 1
        shapes.append((shortest, longest, segments * (segments <= min(shortest, MAX_SEGMENTS))))
        sizes.append(counts[first:end].sum())
        first = end
    return np.array(shapes, np.int64), np.array(sizes, np.int64)


class _Scratch(NamedTuple):
    visits: (
        Ints  # For each class in the recipe: its bucket, end of cuts, limit, buckets per segment.
    )
    cuts: Ints  # For each substring in the recipe: place, size, its segment's bucket 0, limit.
    keys: Ints  # For each substring of each query in flight: its key and bucket.
    probes: Ints  # For each bucket to sift: start, end, mark and limit.
    ends: Ints  # For each query in flight, where its probes end.
    seen: Bytes  # How often each symbol has occurred; all zero between items.
    proposed: Ints  # One bit per item; all zero between queries.


@inlined
def _item_bits(postings: Postings) -> int:
    return int(64 - leading_zeros(postings.item_count))


@inlined
def _signature(data: Bytes, start: int, length: int, seen: Bytes, item_bits: int) -> int:
    """One flipped bit for each occurrence of each symbol, between the item and the check bits.

    A substitution changes at most two bits and any other edit one.
    """
    signature = 0
    for index in range(unsigned(start), unsigned(start + length)):
        symbol = data[index]
        signature ^= 1 << ((signed(symbol) + signed(seen[symbol])) & 63)
        seen[symbol] += _OCCURRENCE_STRIDE
    for symbol in range(256):
        seen[symbol] = 0
    width = 64 - CHECK_BITS - item_bits
    return (
        (signature ^ (signature >> width & ((1 << 64 - width) - 1))) & ((1 << width) - 1)
    ) << item_bits


@inlined
def _segment(shortest: int, segments: int, number: int, length: int) -> tuple[int, int, bool]:
    """A segment's start and size in an item of this length, and whether it counts from the end."""
    start, end = number * shortest // segments, (number + 1) * shortest // segments
    from_end = 2 * number >= segments
    return start + (length - shortest if from_end else 0), end - start, from_end


@kernel
def _post(
    items: Packed,
    members: Codes,
    group: int,
    slot: int,
    postings: Postings,
    seen: Bytes,
    keys: Ints,
) -> None:
    """Write the postings of one class from `slot` on, with a counting sort for each segment."""
    classes, directory, entries = postings.classes, postings.directory, postings.entries
    shortest, segments, width = classes[group, 0], classes[group, 2], classes[group, 4]
    directory[classes[group, 3]] = slot
    listed, item_bits = entries[slot:], _item_bits(postings)
    for index in range(len(members)):
        start, length = span(items, members[index])
        listed[index] = _signature(items.data, start, length, seen, item_bits) | members[index]
    for number in range(segments):
        buckets = directory[classes[group, 3] + 1 + number * width :]
        place, size, from_end = _segment(shortest, segments, number, 0)
        for index in range(len(members)):
            start = items.offsets[np.uint32(members[index] + from_end)]
            keys[index] = hash_span(items.data, start + place, size, GOLDEN)
            buckets[unsigned(slot_of(keys[index], width))] += 1
        end = slot + (number + 1) * len(members)
        for bucket in range(width):
            end += buckets[bucket]
            buckets[bucket] = end
        for index in range(len(members) - 1, -1, -1):
            key = keys[unsigned(index)]
            home = unsigned(slot_of(key, width))
            buckets[home] -= 1
            entries[buckets[home]] = (key >> item_bits << item_bits) ^ listed[unsigned(index)]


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
                start, size, from_end = _segment(shortest, segments, number, length)
                near = allowed - rank if from_end else rank
                low, high = max(-near, least - allowed + near), min(near, most + allowed - near)
                low, high = (start - high, start - low) if from_end else (start + low, start + high)
                for place in range(max(low, 0), min(high, length - size) + 1):
                    cuts[cut, 0], cuts[cut, 1], cuts[cut, 2] = (
                        place,
                        size,
                        bucket + 1 + number * width,
                    )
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
def _sift(postings: Postings, probes: Ints, floor: int, kept: Codes, count: int) -> int:
    """Add the items that pass in these buckets to `kept[:count]`; returns the new count."""
    entries, item_mask = postings.entries, (1 << _item_bits(postings)) - 1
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
def _drop_repeats(
    query: int, pairs: Codes, first: int, end: int, proposed: Ints, last_item: int
) -> int:
    """Keep one of each item in `pairs[1, first:end]`, pair it with the query; the new end."""
    count = first
    for index in range(unsigned(first), unsigned(end)):
        item = min(pairs[1, index], last_item)  # Only a forged index holds a greater one.
        word = proposed[unsigned(item >> 6)]
        proposed[unsigned(item >> 6)] = word | (1 << (item & 63))
        pairs[0, unsigned(count)], pairs[1, unsigned(count)] = query, item
        count += 1 - ((word >> (item & 63)) & 1)
    for index in range(unsigned(first), unsigned(count)):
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
    rows, ends = batch.rows, scratch.ends
    count, recipe_length, visits, cuts = 0, -1, 0, 0
    while done < len(rows) and count < PAIRS_AT_ONCE:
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
            signature = _signature(queries.data, start, length, scratch.seen, _item_bits(postings))
            ends[index + 1] = _list_probes(
                signature, postings, scratch, visits, index * cuts, ends[index]
            )
        for index in range(group):
            if count < PAIRS_AT_ONCE:
                probes = scratch.probes[ends[index] : ends[index + 1]]
                end = _sift(postings, probes, batch.floors[done], pairs[1], count)
                count = _drop_repeats(
                    rows[done], pairs, count, end, scratch.proposed, postings.item_count - 1
                )
                done += 1
    return done, count
