"""Measure candidate pairs, each with the verifier that suits it, and keep those that match."""

from array import array
from itertools import chain

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, signed, unsigned
from unbraid.core.prefetching import prefetch
from unbraid.core.workers import chunks, ordered_map
from unbraid.similarity.bits import common_prefix, common_suffix
from unbraid.similarity.cutoff import Cutoff, budget
from unbraid.similarity.items import FIRST_SHARED_BYTE, LONGEST_ON_CARD, Items, Packed, span
from unbraid.similarity.pairs import NO_PAIRS, Pairs
from unbraid.similarity.vectors import (
    LANES,
    below,
    greatest,
    keep_lanes,
    lane_numbers,
    load,
    repeat,
    store,
)
from unbraid.similarity.verifiers.diagonals import diagonal_distance
from unbraid.similarity.verifiers.myers import (
    WORD,
    WORDS_PER_CALL,
    Patterns,
    room_for_patterns,
    sweep,
    sweep_work,
)
from unbraid.similarity.verifiers.short import PAIRS, measure_short
from unbraid.similarity.verifiers.wavefront import long_distance

# Up to this length, sorting pairs and trying diagonals first costs more than it saves.
_SHORT = 256
# One step along a diagonal is given this many words of a sweep: about a tenth of its time.
_WORDS_PER_DIAGONAL_STEP = 128
_MOST_DIAGONAL_EDITS = 4096
# One pair at a time beats a sweep that fills fewer lanes than this, once the work repays the call.
_FEWEST_LANES = 5
_WORDS_WORTH_A_CALL = 20_000

_TOO_FAR, _UNDECIDED = -1, -2
_LEFT, _RIGHT, _LENGTH, _BUDGET = range(4)  # The rows of scratch in `_sweep_pairs`.


def verify(
    queries: Items, items: Items, left: Codes, right: Codes, cutoff: Cutoff, longest: int
) -> Pairs:
    """The pairs within the cutoff, in no set order. No item of `right` is above `longest`."""
    whole, found = len(left) - len(left) % PAIRS, []
    if whole and _is_wordlike(queries) and _is_wordlike(items):
        short, others = measure_short(queries, items, left[:whole], right[:whole], cutoff)
        found.append(short)
        left = np.concatenate([others.left, left[whole:]])
        right = np.concatenate([others.right, right[whole:]])
    longer = max(longest, min(cutoff.longest_match(longest), queries.longest))
    sweeps = WORDS_PER_CALL // sweep_work(longer, cutoff.budget(longer)) + 1

    def measure(part: slice) -> list[Pairs]:
        pending, settled = (left[part], right[part]), NO_PAIRS
        if longest > _SHORT:
            tried = _settle_singly(queries, items, *pending, cutoff)
            settled = tried[tried.distance >= 0]
            pending = tried[tried.distance == _UNDECIDED].columns[:2]
        return [settled, _sweep(queries, items, *pending, cutoff, longest)]

    # Each step of the map is a chance to stop after Ctrl-C.
    found += chain.from_iterable(ordered_map(measure, chunks(len(left), sweeps * LANES), 1))
    return unfold(queries, items, Pairs.join(found), cutoff)


def _is_wordlike(items: Items) -> bool:
    return bool(items.offsets[-1] <= LONGEST_ON_CARD * len(items))


def unfold(queries: Items, items: Items, found: Pairs, cutoff: Cutoff) -> Pairs:
    """Correct distances that were measured on the bytes of a folded alphabet."""
    if queries.wide is None and items.wide is None:
        return found
    wide = queries.codes.view(np.uint8), items.codes.view(np.uint8)
    _remeasure(queries.packed, items.packed, *wide, *found.columns, cutoff, _diagonal_scratch())
    for pair in np.flatnonzero(found.distance == _UNDECIDED):
        found.distance[pair] = _measure_alone(
            queries[found.left[pair]], items[found.right[pair]], cutoff
        )
    return found[found.distance >= 0]


def _sweep(
    queries: Items, items: Items, left: Codes, right: Codes, cutoff: Cutoff, longest: int
) -> Pairs:
    found = np.empty((3, len(left) + LANES), np.int32)
    patterns = room_for_patterns(queries, items, longest)
    starts, scratch = np.empty(LANES, np.int64), np.empty((4, LANES), np.int32)
    count = _sweep_pairs(
        queries.packed, items.offsets, left, right, cutoff, patterns, starts, scratch, found
    )
    return Pairs(*found[:, :count].copy())


def _settle_singly(
    queries: Items, items: Items, left: Codes, right: Codes, cutoff: Cutoff
) -> Pairs:
    """Measure the long pairs that would not suit a sweep, and put like work side by side."""
    pairs = Pairs(left, right, np.empty(len(left), np.int32))
    work = np.empty(len(left), np.int64)
    _try_diagonals(queries.packed, items.packed, *pairs.columns, work, cutoff, _diagonal_scratch())
    work[pairs.distance != _UNDECIDED] = 0
    if work.any() and work.max() > 2 * work[work > 0].min():
        order = np.argsort(-work)
    else:
        order = np.argsort(work == 0, kind="stable")
    pairs, work = pairs[order], work[order]
    for pair in range(len(pairs)):
        if not _is_lonely(work[pair : pair + LANES]):
            break
        first, second = _bytes_of(queries, pairs.left[pair]), _bytes_of(items, pairs.right[pair])
        limit = cutoff.budget(max(len(first), len(second)))
        distance = long_distance(first, second, limit)
        pairs.distance[pair] = distance if distance <= limit else _TOO_FAR
    return pairs


def _bytes_of(items: Items, item: int) -> Bytes:
    return items.data[items.offsets[item] : items.offsets[item + 1]]


def _is_lonely(work: Ints) -> bool:
    is_sparse = work[0] > _WORDS_WORTH_A_CALL and work.sum() < _FEWEST_LANES * work[0]
    return bool(is_sparse or work[0] > 4 * WORDS_PER_CALL)


def _diagonal_scratch() -> Ints:
    return np.empty(2 * _MOST_DIAGONAL_EDITS + 3, np.int64)


def _measure_alone(first: Codes, second: Codes, cutoff: Cutoff) -> int:
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    limit = cutoff.budget(max(len(first), len(second)))
    # Unlike the plain distance function, cpdist lets other threads run.
    (distance,) = cpdist(
        [array("I", first.tobytes())],
        [array("I", second.tobytes())],
        scorer=Levenshtein.distance,
        score_cutoff=limit,
        score_hint=min(limit, max(len(first), len(second))) // 16,
    )
    return int(distance) if distance <= limit else _TOO_FAR


@inlined
def _shared_ends(first: tuple[Bytes, int, int], second: tuple[Bytes, int, int]) -> tuple[int, int]:
    """The length of the common prefix of two spans, and that of prefix and suffix together."""
    first_data, first_start, first_length = first
    second_data, second_start, second_length = second
    shorter = min(first_length, second_length)
    prefix = common_prefix(first_data, first_start, second_data, second_start, shorter)
    first_end, second_end = first_start + first_length, second_start + second_length
    suffix = common_suffix(first_data, first_end, second_data, second_end, shorter - prefix)
    return prefix, prefix + suffix


@kernel
def _sweep_pairs(
    queries: Packed,
    item_offsets: Ints,
    left: Codes,
    right: Codes,
    cutoff: Cutoff,
    patterns: Patterns,
    starts: Ints,
    scratch: Codes,
    found: Codes,
) -> int:
    """Write the matches into the three rows of `found`, and return their number."""
    items = Packed(patterns.data, item_offsets)
    room = len(patterns.column) // 2  # Only a forged index proposes an item longer than this.
    last, count = len(left) - 1, 0
    for base in range(0, len(left), LANES):
        for lane in range(LANES):
            pair = unsigned(min(base + lane, last))
            prefetch(item_offsets, right[unsigned(min(base + lane + 2 * LANES, last))])
            scratch[_LEFT, lane], scratch[_RIGHT, lane] = left[pair], right[pair]
            starts[lane], scratch[_LENGTH, lane] = span(queries, left[pair])
            start, length = span(items, right[pair])
            prefetch(items.data, start)
            patterns.starts[lane], patterns.lengths[lane] = start, min(length, room)
        store(scratch, _BUDGET, repeat(cutoff.edits))
        if cutoff.numerator:
            for lane in range(LANES):
                longer = max(scratch[_LENGTH, lane], patterns.lengths[lane])
                scratch[_BUDGET, lane] = budget(cutoff, longer)
        if greatest(load(patterns.lengths, 0)) > WORD:
            _trim(queries.data, starts, scratch[_LENGTH], patterns)
        patterns.filled[0] = 0
        allowed = load(scratch, _BUDGET)
        swept = sweep(patterns, queries.data, starts, load(scratch, _LENGTH), greatest(allowed))
        matching = below(swept, allowed + 1) & below(lane_numbers(), len(left) - base)
        count = keep_lanes(
            found, count, matching, load(scratch, _LEFT), load(scratch, _RIGHT), swept
        )
    return count


@inlined
def _trim(data: Bytes, starts: Ints, lengths: Codes, patterns: Patterns) -> None:
    """In each lane, drop what the text and the pattern share at their ends."""
    for lane in range(LANES):
        text = data, starts[lane], signed(lengths[lane])
        pattern = patterns.data, patterns.starts[lane], signed(patterns.lengths[lane])
        prefix, shared = _shared_ends(text, pattern)
        starts[lane] += prefix
        patterns.starts[lane] += prefix
        lengths[lane] -= shared
        patterns.lengths[lane] -= shared


_sweep_work = inlined(sweep_work)


@inlined
def _diagonal_allowance(work: int) -> int:
    return min(int(np.sqrt(work / _WORDS_PER_DIAGONAL_STEP)), _MOST_DIAGONAL_EDITS)


@kernel
def _try_diagonals(
    queries: Packed,
    items: Packed,
    left: Codes,
    right: Codes,
    distances: Codes,
    work: Ints,
    cutoff: Cutoff,
    scratch: Ints,
) -> None:
    """Settle the pairs that are nearly equal, and say how much work each of the others is."""
    for pair in range(len(left)):
        query_start, query_length = span(queries, left[pair])
        item_start, item_length = span(items, right[pair])
        longer = max(query_length, item_length)
        allowed = budget(cutoff, longer)
        prefix, shared = _shared_ends(
            (queries.data, query_start, query_length), (items.data, item_start, item_length)
        )
        work[pair] = _sweep_work(longer - shared, allowed)
        limit = min(allowed, _diagonal_allowance(work[pair]))
        query = queries.data, query_start + prefix, query_length - shared
        item = items.data, item_start + prefix, item_length - shared
        distance = diagonal_distance(query, item, 0, limit, scratch)
        if distance > limit:
            is_out = limit == allowed or abs(query_length - item_length) > allowed
            distance = _TOO_FAR if is_out else _UNDECIDED
        distances[pair] = distance


@inlined
def _holds_shared_byte(data: Bytes, start: int, length: int) -> bool:
    highest = np.uint8(0)
    for index in range(unsigned(start), unsigned(start + length)):
        highest = max(highest, data[index])
    return bool(highest >= FIRST_SHARED_BYTE)


@kernel
def _remeasure(
    queries: Packed,
    items: Packed,
    wide_queries: Bytes,
    wide_items: Bytes,
    left: Codes,
    right: Codes,
    distances: Codes,
    cutoff: Cutoff,
    scratch: Ints,
) -> None:
    for pair in range(len(left)):
        query_start, query_length = span(queries, left[pair])
        item_start, item_length = span(items, right[pair])
        if _holds_shared_byte(queries.data, query_start, query_length) and _holds_shared_byte(
            items.data, item_start, item_length
        ):
            longer = max(query_length, item_length)
            allowed = budget(cutoff, longer)
            # The alternative is a call to RapidFuzz, so diagonals get a longer try here.
            limit = min(allowed, _diagonal_allowance(16 * _sweep_work(longer, allowed) + 10**6))
            query = wide_queries, query_start, query_length
            item = wide_items, item_start, item_length
            distance = diagonal_distance(query, item, 2, limit, scratch)
            if distance > limit:
                distance = _TOO_FAR if limit == allowed else _UNDECIDED
            distances[pair] = distance
