"""The layout of the partition index, and how it is built.

Items of nearly one length form a class and are cut alike: the first half of the segments counted
from the start, the rest from the end.

Each segment is a posting in a bucket. A posting's mark is its key XORed with a signature of the
item's symbols, so one count of differing bits rejects both the other keys in the bucket and most
items that are too far. Each class also lists all its items in a bucket of its own, which serves
when a query allows more edits than the class was cut for, or when its segments are too common.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Ints, offsets_of
from unbraid.core.errors import LimitError
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.core.workers import Task, ordered_map, worker_count
from unbraid.similarity.bits import GOLDEN, hash_span, leading_zeros, slot_of
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import MAX_ITEMS, MAX_LENGTH, Packed, span
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.vectors import CHECK_BITS, POSTINGS_AT_ONCE

MAX_SEGMENTS = 256
MAX_POSTINGS = (1 << 31) - 64
# From this length on, a class spans an eighth of its length: fewer probes, shorter segments.
_WIDE_CLASSES_FROM = 32
# Fewer make the directory larger; more put other keys in the way.
_POSTINGS_PER_BUCKET = 4
_MOST_CLASSES = 64
_WORTH_THREADS = 100_000  # Postings.
_SYMBOLS_PER_TASK = 1 << 18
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


def post(shelf: Shelf, cutoff: Cutoff, workers: int | None = 1) -> Postings:
    """Index a shelf, with as many segments as the cutoff needs."""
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
    postings.directory[buckets[:-1]] = slots[:-1]
    firsts, members = offsets_of(sizes), shelf.by_length.copy()
    # Items are read once and in order, since the members of one class lie far apart.
    cuts = np.append(
        shelf.members[:: _SYMBOLS_PER_TASK * len(shelf) // (shelf.symbols + 1) + 1], MAX_ITEMS
    )
    stretches = np.empty((len(cuts), len(sizes)), np.int64)
    for group, (first, end) in enumerate(pairwise(firsts)):
        if shapes[group, 0] < shapes[group, 1]:
            members[first:end].sort()
        stretches[:, group] = first + members[first:end].searchsorted(cuts.astype(np.int32))

    def write_keys(task: int) -> None:
        bounds = stretches[task], stretches[task + 1], firsts
        _write_keys(shelf.items.packed, members, bounds, postings, np.zeros(256, np.uint8))

    def sort_segment(task: tuple[int, int]) -> None:
        _sort_segment(postings, *task, np.empty(sizes[task[0]], np.int64))

    threads = worker_count(workers) if slots[-1] > _WORTH_THREADS else 1
    _share_out(write_keys, range(len(cuts) - 1), threads)
    tasks = [(group, number) for group, count in enumerate(segments) for number in range(count)]
    _share_out(sort_segment, tasks, threads)
    return postings


def _share_out(work: Callable[[Task], None], tasks: Sequence[Task], threads: int) -> None:
    """Threads help themselves, since handing over so small a task takes as long as doing it."""
    pending = iter(tasks)
    list(ordered_map(lambda _: list(ordered_map(work, pending, 1)), range(threads), threads))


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


@inlined
def bits_of_item(postings: Postings) -> int:
    return int(64 - leading_zeros(postings.item_count))


@inlined
def signature_of(data: Bytes, start: int, length: int, seen: Bytes, item_bits: int) -> int:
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
    overflow = (signature >> width) & ((1 << (64 - width)) - 1)
    return ((signature ^ overflow) & ((1 << width) - 1)) << item_bits


@inlined
def segment_of(shortest: int, segments: int, number: int, length: int) -> tuple[int, int, bool]:
    """A segment's start and size in an item of this length, and whether it counts from the end."""
    start, end = number * shortest // segments, (number + 1) * shortest // segments
    from_end = 2 * number >= segments
    return start + (length - shortest if from_end else 0), end - start, from_end


@kernel
def _write_keys(
    items: Packed, members: Codes, bounds: tuple[Ints, Ints, Ints], postings: Postings, seen: Bytes
) -> None:
    """List some members, and put each of their keys where its segment's postings will be.

    For each class, `bounds` has the first and the end member to do, and the class's first.
    """
    classes, entries, item_bits = postings.classes, postings.entries, bits_of_item(postings)
    for group in range(len(classes)):
        first, end, class_size = (
            bounds[0][group],
            bounds[1][group],
            bounds[2][group + 1] - bounds[2][group],
        )
        slot = signed(postings.directory[classes[group, 3]]) - bounds[2][group]
        for index in range(first, end):
            item = members[unsigned(index)]
            start, length = span(items, item)
            entries[unsigned(slot + index)] = (
                signature_of(items.data, start, length, seen, item_bits) | item
            )
        for number in range(classes[group, 2]):
            slot += class_size
            place, size, from_end = segment_of(classes[group, 0], classes[group, 2], number, 0)
            for index in range(first, end):
                start = items.offsets[np.uint32(members[unsigned(index)] + from_end)]
                entries[unsigned(slot + index)] = hash_span(items.data, start + place, size, GOLDEN)


@kernel
def _sort_segment(postings: Postings, group: int, number: int, keys: Ints) -> None:
    """Turn the keys of one segment of one class into its postings, with a counting sort."""
    classes, entries, item_bits = postings.classes, postings.entries, bits_of_item(postings)
    width, slot = classes[group, 4], signed(postings.directory[classes[group, 3]])
    listed, buckets = entries[slot:], postings.directory[classes[group, 3] + 1 + number * width :]
    end = slot + (number + 1) * len(keys)
    for index in range(len(keys)):
        key = keys[index] = entries[unsigned(end + index)]
        buckets[unsigned(slot_of(key, width))] += 1
    for bucket in range(width):
        end += buckets[bucket]
        buckets[bucket] = end
    for index in range(len(keys) - 1, -1, -1):
        key = keys[unsigned(index)]
        home = unsigned(slot_of(key, width))
        buckets[home] -= 1
        entries[buckets[home]] = (key >> item_bits << item_bits) ^ listed[unsigned(index)]
