"""Merge groups greedily, best pair first, under any measure of their gain."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

from unbraid.separation.groups import Group

# The log odds that two groups are one source.
Gain = Callable[[Group, Group], float]


def merge_groups(
    groups: list[Group],
    gain: Gain,
    pairs: Iterable[tuple[int, int]] | None = None,
    *,
    down_to: int | None = None,
) -> list[Group]:
    """Merge while some pair gains or, with `down_to`, until that many groups are left.

    Only `pairs` of indices are tried (all, by default); a merged group inherits those of its
    parts. A pair whose groups have grown is scored again only when its old score comes up, and
    before the merging ends.
    """
    floor = 0.0 if down_to is None else -math.inf
    alive = dict(enumerate(groups))
    heir = list(range(len(groups)))
    scored: set[tuple[int, int]] = set()

    def current(index: int) -> int:
        while heir[index] != index:
            heir[index] = heir[heir[index]]
            index = heir[index]
        return index

    def score_anew(pairs: Iterable[tuple[int, int]]) -> Iterator[tuple[float, int, int]]:
        for pair in pairs:
            left, right = sorted(map(current, pair))
            if left != right and (left, right) not in scored:
                scored.add((left, right))
                yield -gain(alive[left], alive[right]), left, right

    queue = sorted(score_anew(combinations(alive, 2) if pairs is None else pairs))
    while queue and len(alive) > (down_to or 1):
        loss, left, right = queue[0]
        if -loss < floor or (down_to and loss > 0):
            stale = [entry[1:] for entry in queue if not alive.keys() >= set(entry[1:])]
            if stale:
                fresh = [entry for entry in queue if alive.keys() >= set(entry[1:])]
                queue = sorted([*fresh, *score_anew(stale)])
                continue
            if -loss < floor:
                break
        heapq.heappop(queue)
        if left in alive and right in alive:
            heir[left] = heir[right] = len(heir)
            alive[len(heir)] = alive.pop(left) | alive.pop(right)
            heir.append(len(heir))
        else:
            for entry in score_anew([(left, right)]):
                heapq.heappush(queue, entry)
    return list(alive.values())
