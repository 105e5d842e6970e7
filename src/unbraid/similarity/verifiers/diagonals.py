"""Edit distance by diagonal transition: about `length / 8 + distance²` steps for one pair.

Reference: Ukkonen, Information and Control 64, 1985.
"""

from unbraid.core.arrays import Bytes, Ints
from unbraid.core.inlining import inlined
from unbraid.similarity.bits import common_prefix

_UNREACHED = -(1 << 40)


@inlined
def diagonal_distance(
    first: tuple[Bytes, int, int],
    second: tuple[Bytes, int, int],
    log_width: int,
    limit: int,
    furthest: Ints,
) -> int:
    """The distance between two spans (data, start, length), or `limit + 1` if it is greater.

    A symbol takes `2 ** log_width` bytes. `furthest` is scratch of `2 * limit + 3` entries: for
    each diagonal, the last row that the edits spent so far can reach.
    """
    first_data, first_start, rows = first
    second_data, second_start, columns = second
    goal, middle = columns - rows, limit + 1
    if abs(goal) > limit:
        return limit + 1
    for index in range(2 * limit + 3):
        furthest[index] = _UNREACHED
    furthest[middle] = -1
    for edits in range(limit + 1):
        spare = limit - edits
        lowest = max(-edits, goal - spare, -rows)
        previous = furthest[middle + lowest - 1]
        for diagonal in range(lowest, min(edits, goal + spare, columns) + 1):
            same, following = furthest[middle + diagonal], furthest[middle + diagonal + 1]
            last_row = min(rows, columns - diagonal)
            row = min(max(previous, same + 1, following + 1), last_row)
            agreeing = common_prefix(
                first_data,
                (first_start + row) << log_width,
                second_data,
                (second_start + row + diagonal) << log_width,
                (last_row - row) << log_width,
            )
            furthest[middle + diagonal] = row + (agreeing >> log_width)
            previous = same
        if furthest[middle + goal] == rows:
            return edits
    return limit + 1
