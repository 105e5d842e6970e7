"""Compare some sketches with all the known ones."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from unbraid.core.arrays import Bytes, Floats, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.similarity.bits import instruction, pointer_to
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
    _scan(known.ravel(), labels, filled, gaps, sizes, np.zeros(shape[:3], np.int64), rows, best)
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


@kernel
def _scan(
    known: Bytes,
    labels: Bytes,
    filled: Bytes,
    gaps: Bytes,
    sizes: Ints,
    floors: Ints,
    rows: Ints,
    best: Floats,
) -> None:
    """A row with no more equal bins than its label's floor cannot be among the best."""
    total, last = len(known) // (2 * SKETCH_BYTES), best.shape[3] - 1
    for tile in range(0, total, _TILE):
        for query in range(len(rows)):
            for view in range(2):
                for row in range(tile, min(tile + _TILE, total)):
                    equal, label = (
                        _equal_bins(known, row, filled, query, view),
                        labels[unsigned(row)],
                    )
                    if equal <= floors[query, view, label]:
                        continue
                    either = SKETCH_BYTES - _equal_bins(known, row, gaps, query, view)
                    resemblance, rank = equal / max(either, 1), last
                    if resemblance <= best[query, view, label, last]:
                        continue
                    while rank and resemblance > best[query, view, label, rank - 1]:
                        best[query, view, label, rank] = best[query, view, label, rank - 1]
                        rows[query, view, label, rank] = rows[query, view, label, rank - 1]
                        rank -= 1
                    best[query, view, label, rank] = resemblance
                    rows[query, view, label, rank] = row
                    least = best[query, view, label, last] * sizes[query, view]
                    floors[query, view, label] = int(least)
