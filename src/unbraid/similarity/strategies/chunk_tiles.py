"""The kernels of the chunk filter: mark the grams of a tile, and sum a query's rows in it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.similarity.bits import GOLDEN, trailing_zeros, word_at
from unbraid.similarity.cutoff import Cutoff, budget
from unbraid.similarity.items import Packed, span
from unbraid.similarity.strategy import PAIRS_AT_ONCE
from unbraid.similarity.vectors import (
    LANES,
    Lanes,
    below,
    count_lanes,
    load,
    repeat,
    store,
)

TILE = 32 * LANES
STEP = 16  # Rows summed between two looks at the counters.
# More zones make a gram present less often, and are marked more often near their borders.
_ZONES, _ZONE_STRIDE = 4, 0x2545F491

Slots = NDArray[np.uint16]


@inlined
def _row_of(data: Bytes, start: int, size: int, zone: int, rows: int) -> int:
    gram = unsigned(word_at(data, start)) << unsigned(64 - 8 * size) >> unsigned(64 - 8 * size)
    mixed = (gram + unsigned(zone * _ZONE_STRIDE)) * unsigned(GOLDEN)
    return signed((mixed >> unsigned(32)) * unsigned(rows) >> unsigned(32))


@kernel
def mark(items: Packed, members: Codes, drifts: Ints, size: int, sharing: int, tile: Codes) -> None:
    """At a share `r` of the length, `k` edits move a gram by `k * max(r, 1 - r)` at most."""
    rows = len(tile) // LANES - 1
    for member in range(len(members)):
        (start, length), drift = span(items, members[member]), drifts[member]
        column = member // sharing
        lane, others = column >> 5, ~(1 << (column & 31))
        for zone in range(_ZONES):
            after = zone + 1
            first = (zone * length - max(zone, _ZONES - zone) * drift) // _ZONES
            last = (after * length + max(after, _ZONES - after) * drift) // _ZONES
            for place in range(start + max(first, 0), start + min(last, length - size) + 1):
                tile[unsigned(_row_of(items.data, place, size, zone, rows) * LANES + lane)] &= (
                    others
                )


@kernel
def cut(
    queries: Packed, rows: Codes, size: int, row_count: int, places: Ints, slots: Slots
) -> None:
    for query in range(len(rows)):
        (start, length), zone = span(queries, rows[query]), 0
        for chunk in range(length // size):
            while chunk * size * _ZONES >= (zone + 1) * length:
                zone += 1
            slot = _row_of(queries.data, start + chunk * size, size, zone, row_count)
            slots[unsigned(places[query] + chunk)] = slot


@inlined
def _add(plane: Lanes, first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    """In each column, the sum of three bits and its carry."""
    return plane ^ first ^ second, (plane & first) | (second & (plane | first))


@inlined
def _add_four(
    tile: Codes, slots: Slots, at: int, ones: Lanes, twos: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    ones, first = _add(ones, load(tile, slots[unsigned(at)]), load(tile, slots[unsigned(at + 1)]))
    ones, second = _add(
        ones, load(tile, slots[unsigned(at + 2)]), load(tile, slots[unsigned(at + 3)])
    )
    twos, carry = _add(twos, first, second)
    return ones, twos, carry


@inlined
def _survivors(tile: Codes, slots: Slots, start: int, end: int, edits: int, planes: Codes) -> bool:
    """Whether any column lacks at most `edits` of the chunks. Row 0 of `planes` says which do."""
    # The counters start so high that one miss too many overflows them. Four planes stay in
    # registers, and the others change only once in a step.
    first, height = ~edits, 4
    while edits >> height:
        store(planes, height, repeat(-((first >> height) & 1)))
        height += 1
    ones, twos = repeat(-(first & 1)), repeat(-((first >> 1) & 1))
    fours, eights = repeat(-((first >> 2) & 1)), repeat(-((first >> 3) & 1))
    alive = repeat(-1)
    for at in range(start, end, STEP):
        ones, twos, low = _add_four(tile, slots, at, ones, twos)
        ones, twos, high = _add_four(tile, slots, at + 4, ones, twos)
        fours, early = _add(fours, low, high)
        ones, twos, low = _add_four(tile, slots, at + 8, ones, twos)
        ones, twos, high = _add_four(tile, slots, at + 12, ones, twos)
        fours, late = _add(fours, low, high)
        eights, carry = _add(eights, early, late)
        for plane in range(4, height):
            bits = load(planes, plane)
            store(planes, plane, bits ^ carry)
            carry = carry & bits
        alive = alive & ~carry
        if at - start >= edits and not count_lanes(alive | below(repeat(0), alive)):
            return False
    store(planes, 0, alive)
    return True


@kernel
def sift(
    queries: Ints,
    slots: Slots,
    shelf: tuple[Ints, Codes, Codes, int],
    tile: int,
    query: int,
    cutoff: Cutoff,
    planes: Codes,
    pairs: Codes,
) -> tuple[int, int, int]:
    """Go on from a tile and a query until `pairs` is full. Returns the next two, and the pairs.

    `queries` ascend in length, with rows of position, floor, length, the first and end member
    that the length allows, and the first and end slot.
    """
    offsets, members, tiles, sharing = shelf
    count, width = 0, sharing * TILE
    while tile * width < queries[-1, 4]:
        base, rows = tile * width, tiles[tile]
        if query == 0 and _slots_for(queries, base, base + width) > len(rows) // LANES:
            # Read in order, a tile comes into the cache far sooner than row by row at random.
            for row in range(len(rows) // LANES):
                store(planes, 0, load(planes, 0) ^ load(rows, row))
        while query < len(queries) and queries[query, 3] < base + width:
            if count >= PAIRS_AT_ONCE:
                return tile, query, count
            first, end = queries[query, 3], queries[query, 4]
            if end > max(base, first):
                longest = members[min(base + width, end) - 1]
                longer = max(offsets[longest + 1] - offsets[longest], queries[query, 2])
                edits = budget(cutoff, longer)
                if _survivors(rows, slots, queries[query, 5], queries[query, 6], edits, planes):
                    count = _list(planes, members, base, sharing, queries[query], pairs, count)
            query += 1
        tile, query = tile + 1, 0
    return tile, query, count


@inlined
def _slots_for(queries: Ints, first: int, end: int) -> int:
    """How many rows the queries may read in the tile of these members."""
    slots = 0
    for query in range(len(queries)):
        if queries[query, 3] < end and queries[query, 4] > first:
            slots += queries[query, 6] - queries[query, 5]
    return slots


@inlined
def _list(
    alive: Codes, members: Codes, base: int, sharing: int, query: Ints, pairs: Codes, count: int
) -> int:
    """Add the members in the columns that are alive to `pairs[:, :count]`; the new count."""
    for lane in range(LANES):
        columns = signed(alive[lane]) & 0xFFFFFFFF
        while columns:
            first = base + (32 * lane + trailing_zeros(columns)) * sharing
            columns &= columns - 1
            for member in range(max(first, query[3]), min(first + sharing, query[4])):
                if members[member] >= query[1]:
                    pairs[0, count], pairs[1, count] = query[0], members[member]
                    count += 1
    return count
