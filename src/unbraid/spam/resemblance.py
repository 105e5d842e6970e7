"""Compare some sketches with all the known ones."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from unbraid.core.arrays import Bytes, Floats, Ints
from unbraid.core.inlining import inlined
from unbraid.core.instructions import instruction, pointer_to
from unbraid.core.kernels import kernel, unsigned
from unbraid.spam.features import EMPTY, NO_VALUE, SKETCH_BYTES

# Known sketches that stay in the fastest cache while every query passes them.
_TILE = 96


def most_alike(known: Bytes, labels: Bytes, queries: Bytes, count: int) -> tuple[Ints, Floats]:
    """Rows of `known` and their resemblance, by query, view, label and rank. -1 is no row.

    Resemblance is the share of equal bins among those that either sketch fills.
    """
    shape = len(queries), 2, 2, count
    rows, best = np.full(shape, -1), np.zeros(shape)
    # In `filled` an empty bin equals nothing, and in `gaps` only an empty bin equals anything.
    is_empty = queries == EMPTY
    filled = np.where(is_empty, np.uint8(NO_VALUE), queries).ravel()
    gaps = np.where(is_empty, np.uint8(EMPTY), np.uint8(NO_VALUE)).ravel()
    sizes = SKETCH_BYTES - is_empty.sum(axis=2)
    _scan(known.ravel(), labels, filled, gaps, sizes, rows, best)
    return rows, best


@instruction(types.int64)
def _count_equal(builder: Any, first: Any, first_at: Any, second: Any, second_at: Any) -> Any:
    """How many of `SKETCH_BYTES` bytes agree, in a few vector instructions."""
    sketch = ir.VectorType(ir.IntType(8), SKETCH_BYTES)
    places = (first, first_at), (second, second_at)
    both = [builder.load(pointer_to(builder, *place, sketch), align=1) for place in places]
    agree = builder.bitcast(builder.icmp_unsigned("==", *both), ir.IntType(SKETCH_BYTES))
    return builder.trunc(builder.ctpop(agree), ir.IntType(64))


@inlined
def _equal_bins(known: Bytes, row: int, queries: Bytes, query: int, view: int) -> int:
    starts = (2 * row + view) * SKETCH_BYTES, (2 * query + view) * SKETCH_BYTES
    return int(_count_equal(known, starts[0], queries, starts[1]))


@inlined
def _next_contender(
    known: Bytes,
    labels: Bytes,
    rows: tuple[int, int],
    filled: Bytes,
    query: int,
    view: int,
    floors: tuple[int, int],
) -> int:
    """The first of `range(*rows)` with more equal bins than its label's floor, or else the end."""
    row = rows[0]
    while row < rows[1]:
        floor = floors[0] + labels[unsigned(row)] * (floors[1] - floors[0])
        if _equal_bins(known, row, filled, query, view) > floor:
            break
        row += 1
    return row


@inlined
def _rank(best: Floats, rows: Ints, resemblance: float, row: int) -> None:
    """Put a row in its place among the best, if it has one."""
    for rank in range(len(best)):
        if resemblance > best[rank]:
            for later in range(len(best) - 1, rank, -1):
                best[later], rows[later] = best[later - 1], rows[later - 1]
            best[rank], rows[rank] = resemblance, row
            return


@kernel
def _scan(
    known: Bytes, labels: Bytes, filled: Bytes, gaps: Bytes, sizes: Ints, rows: Ints, best: Floats
) -> None:
    total = len(known) // (2 * SKETCH_BYTES)
    for tile in range(0, total, _TILE):
        stop = min(tile + _TILE, total)
        for query in range(len(rows)):
            for view in range(2):
                row, size = tile - 1, sizes[query, view]
                while True:
                    # Resemblance is at most the equal bins over the bins that the query fills.
                    ham, spam = best[query, view, 0, -1], best[query, view, 1, -1]
                    floors, left = (int(ham * size), int(spam * size)), (row + 1, stop)
                    row = _next_contender(known, labels, left, filled, query, view, floors)
                    if row == stop:
                        break
                    either = SKETCH_BYTES - _equal_bins(known, row, gaps, query, view)
                    resemblance = _equal_bins(known, row, filled, query, view) / max(either, 1)
                    ranking = query, view, labels[row]
                    _rank(best[ranking], rows[ranking], resemblance, row)
