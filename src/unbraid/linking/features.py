"""Describe a possible link by a few dozen facts, each of which has a learned weight.

Most come in a specific and a general form, so that rare types lean on the general one.
"""

from __future__ import annotations

from unbraid.core.arrays import Codes
from unbraid.core.inlining import inlined
from unbraid.linking.context import FAR_END, LENGTH, NEIGHBOR, TYPES
from unbraid.linking.facts import binary_digits, row
from unbraid.linking.log import NONE
from unbraid.linking.scene import Scene
from unbraid.linking.value_facts import MAX_FIELDS, Scratch, describe_cells, describe_fields, match

MAX_FACTS = 64 + 12 * MAX_FIELDS

_HOUR = 3_600_000_000


@inlined
def describe(
    scene: Scene, scratch: Scratch, pair: int, earlier: int, later: int, facts: Codes, at: int
) -> int:
    """Write a link's facts from `facts[at]` on, and return where they end."""
    first, second = scene.types[earlier], scene.types[later]
    both = first << 16 | second
    fine_gap = binary_digits(((scene.times[later] - scene.times[earlier]) / 1000 + 1) ** 2)
    gap, rough_gap = (fine_gap + 1) // 3, (fine_gap + 5) // 8  # In steps of 1.4, 2.8 and 16 times.
    distance = binary_digits(later - earlier)
    slots = match(scene, scratch, earlier, later)
    at, shared = describe_fields(scene, scratch, earlier, later, gap, facts, at)
    at = describe_cells(scene, earlier, later, gap, facts, at)
    hour, later_hour = scene.times[earlier] // _HOUR, scene.times[later] // _HOUR
    days = min(later_hour // 24 - hour // 24, 8)
    for fact in (
        row(0, 0, 0, 0),
        row(1, first, 0, 0),
        row(2, second, 0, 0),
        row(3, both, 0, 0),
        row(4, gap, 0, 0),
        row(5, distance, 0, 0),
        row(6, rough_gap, distance, 0),
        row(7, both, fine_gap, 0),
        row(8, both, gap, 0),
        row(9, both, rough_gap, 0),
        row(10, both, distance, 0),
        row(11, first, gap, 0),
        row(12, second, gap, 0),
        row(13, shared, rough_gap, 0),
        row(14, shared, distance, 0),
        row(15, both, slots, 0),
        row(16, both, shared, rough_gap),
        row(17, first == second, shared, 0),
        row(18, both, days, hour % 24 // 2 * 12 + later_hour % 24 // 2 if days else -1),
    ):
        facts[at] = fact
        at += 1
    if len(scene.places):
        at = _describe_chains(
            scene, earlier, later, both, rough_gap, gap, scene.places[pair], facts, at
        )
    return at


@inlined
def _describe_chains(
    scene: Scene,
    earlier: int,
    later: int,
    both: int,
    rough_gap: int,
    gap: int,
    place: int,
    facts: Codes,
    at: int,
) -> int:
    past, future, times = scene.past.facts, scene.future.facts, scene.times
    first, second = scene.types[earlier], scene.types[later]
    previous, following = past[earlier, NEIGHBOR], future[later, NEIGHBOR]
    before = scene.types[previous] if previous != NONE else NONE
    after = scene.types[following] if following != NONE else NONE
    done, to_come = past[earlier, TYPES], future[later, TYPES]
    start, end = past[earlier, FAR_END], future[later, FAR_END]
    lag = times[earlier] - times[previous] if previous != NONE else NONE
    next_lag = times[following] - times[later] if following != NONE else NONE
    pace, next_pace = _pace(lag), _pace(next_lag)
    turn, older, newer = place >> 16, place >> 8 & 255, place & 255
    age = binary_digits(((times[later] - times[start]) / 1000) ** 2)
    for fact in (
        row(20, both, before, 0),
        row(21, both, after, 0),
        row(22, both, before, after),
        row(23, first, done, 0),
        row(24, second, to_come, 0),
        row(25, both, done, 0),
        row(26, both, to_come, 0),
        row(27, done, to_come, 0),
        row(28, done & to_come, 0, 0),
        row(29, done | to_come, 0, 0),
        row(30, second, done >> second % 63 & 1, 0),
        row(31, first, to_come >> first % 63 & 1, 0),
        row(32, scene.types[start], scene.types[end], 0),
        row(33, both, binary_digits(past[earlier, LENGTH] ** 2), 0),
        row(34, both, age, 0),
        row(35, both, pace, rough_gap),
        row(36, both, next_pace, rough_gap),
        row(37, both, done, gap),
        row(38, both, to_come, gap),
        row(39, first, before, 0),
        row(40, second, after, 0),
        row(41, both, before, older),
        row(42, both, before, newer),
        row(43, both, before, older // 2 << 8 | newer // 2),
        row(44, older, 0, 0),
        row(45, newer, 0, 0),
        row(46, both, before, turn),
        row(47, turn, 0, 0),
    ):
        facts[at] = fact
        at += 1
    return at


@inlined
def _pace(microseconds: int) -> int:
    return binary_digits(microseconds / 1000) // 2 if microseconds != NONE else NONE
