"""Describe a possible link by a few dozen facts, each of which has a learned weight.

A fact, such as "these two types, about a minute apart", is hashed to a row of the table of
weights. Most come in a specific and a general form, so that rare types lean on the general one.
Saved models hold such tables: a change to any fact here needs a new `VERSION`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.linking.context import (
    FAR_END,
    FIELDS,
    LENGTH,
    NEIGHBOR,
    OWN_FIELDS,
    TYPES,
    Side,
)
from unbraid.linking.log import NONE, Values

VERSION = 1
TABLE_BITS = 20
MAX_FIELDS = 24
MAX_FACTS = 64 + 12 * MAX_FIELDS

_HOUR = 3_600_000_000
# A value is common or rare by how often it occurs within this many events either way.
_NEARBY = 512
_STIR = 0x2545F4914F6CDD1D
# Where a value was found on both sides of a link: the events themselves count for most.
_BOTH_CHAINS, _BOTH_EVENTS = 1, 4


class Scene(NamedTuple):
    """All that facts are drawn from.

    Attributes:
        turns: For each slot of each event, how many times its value has occurred before.
        crowds: Likewise, the size class of how often it occurs nearby.
        places: For each pair, the earlier event's place in line. Empty before any link is found.
    """

    types: Codes
    times: Ints
    fields: Codes
    names: Codes
    columns: int
    turns: Codes
    crowds: Codes
    past: Side
    future: Side
    places: Codes


class Scratch(NamedTuple):
    """`slots` says where the later event's side holds each value; `matches` is per field."""

    slots: Codes
    matches: Ints


def scratch_for(scene: Scene) -> Scratch:
    return Scratch(np.full(len(scene.fields), NONE, np.int32), np.zeros((MAX_FIELDS, 3), np.int64))


def turns_and_crowds(values: Values) -> tuple[Codes, Codes]:
    events, slots = np.nonzero(values.numbers != NONE)
    keys = values.numbers[events, slots].astype(np.int64) << 32 | events + _NEARBY
    order = np.argsort(keys)
    keys, places = keys[order], (events[order], slots[order])
    turns, crowds = np.zeros((2, *values.numbers.shape), np.int32)
    turns[places] = np.arange(len(keys))
    nearby = np.searchsorted(keys, keys + _NEARBY) - np.searchsorted(keys, keys - _NEARBY)
    crowds[places] = np.frexp(nearby)[1]
    return turns, crowds


@inlined
def mark(scene: Scene, scratch: Scratch, later: int, present: bool) -> None:
    """Call before describing the links into `later`, and after, to take the marks away."""
    for slot in range(scene.future.values.shape[1]):
        value = scene.future.values[later, slot]
        if value != NONE:
            scratch.slots[value] = slot if present else NONE


@inlined
def describe(
    scene: Scene, scratch: Scratch, pair: int, earlier: int, later: int, facts: Codes, at: int
) -> int:
    """Write a link's facts from `facts[at]` on, and return where they end."""
    first, second = scene.types[earlier], scene.types[later]
    both = first << 16 | second
    fine_gap = _size(((scene.times[later] - scene.times[earlier]) / 1000 + 1) ** 2)
    gap, rough_gap = (fine_gap + 1) // 3, (fine_gap + 5) // 8  # In steps of 1.4, 2.8 and 16 times.
    distance = _size(later - earlier)
    slots = _match(scene, scratch, earlier, later)
    at, shared = _describe_fields(scene, scratch, earlier, later, gap, facts, at)
    at = _describe_cells(scene, earlier, later, gap, facts, at)
    hour, later_hour = scene.times[earlier] // _HOUR, scene.times[later] // _HOUR
    days = min(later_hour // 24 - hour // 24, 8)
    for fact in (
        _fact(0, 0, 0, 0),
        _fact(1, first, 0, 0),
        _fact(2, second, 0, 0),
        _fact(3, both, 0, 0),
        _fact(4, gap, 0, 0),
        _fact(5, distance, 0, 0),
        _fact(6, rough_gap, distance, 0),
        _fact(7, both, fine_gap, 0),
        _fact(8, both, gap, 0),
        _fact(9, both, rough_gap, 0),
        _fact(10, both, distance, 0),
        _fact(11, first, gap, 0),
        _fact(12, second, gap, 0),
        _fact(13, shared, rough_gap, 0),
        _fact(14, shared, distance, 0),
        _fact(15, both, slots, 0),
        _fact(16, both, shared, rough_gap),
        _fact(17, first == second, shared, 0),
        _fact(18, both, days, hour % 24 // 2 * 12 + later_hour % 24 // 2 if days else -1),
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
    pace = _size((times[earlier] - times[previous]) / 1000) // 2 if previous != NONE else NONE
    next_pace = _size((times[following] - times[later]) / 1000) // 2 if following != NONE else NONE
    turn, older, newer = place >> 16, place >> 8 & 255, place & 255
    age = _size(((times[later] - times[start]) / 1000) ** 2)
    for fact in (
        _fact(20, both, before, 0),
        _fact(21, both, after, 0),
        _fact(22, both, before, after),
        _fact(23, first, done, 0),
        _fact(24, second, to_come, 0),
        _fact(25, both, done, 0),
        _fact(26, both, to_come, 0),
        _fact(27, done, to_come, 0),
        _fact(28, done & to_come, 0, 0),
        _fact(29, done | to_come, 0, 0),
        _fact(30, second, done >> second % 63 & 1, 0),
        _fact(31, first, to_come >> first % 63 & 1, 0),
        _fact(32, scene.types[start], scene.types[end], 0),
        _fact(33, both, _size(past[earlier, LENGTH] ** 2), 0),
        _fact(34, both, age, 0),
        _fact(35, both, pace, rough_gap),
        _fact(36, both, next_pace, rough_gap),
        _fact(37, both, done, gap),
        _fact(38, both, to_come, gap),
        _fact(39, first, before, 0),
        _fact(40, second, after, 0),
        _fact(41, both, before, older),
        _fact(42, both, before, newer),
        _fact(43, both, before, older // 2 << 8 | newer // 2),
        _fact(44, older, 0, 0),
        _fact(45, newer, 0, 0),
        _fact(46, both, before, turn),
        _fact(47, turn, 0, 0),
    ):
        facts[at] = fact
        at += 1
    return at


@inlined
def _describe_fields(
    scene: Scene, scratch: Scratch, earlier: int, later: int, gap: int, facts: Codes, at: int
) -> tuple[int, int]:
    """Use up the notes of `_match`. Also returns a digest of which fields agree or differ."""
    first, second, matches = scene.types[earlier], scene.types[later], scratch.matches
    fields = scene.past.facts[earlier, FIELDS] | scene.future.facts[later, FIELDS]
    both, digest = first << 16 | second, 0
    for field in range(_size(fields)):
        if not fields >> field & 1:
            continue
        level, crowd, between = matches[field, 0], matches[field, 1], matches[field, 2]
        matches[field, 0] = matches[field, 1] = matches[field, 2] = 0
        behind, ahead = _holds(scene.past, earlier, field), _holds(scene.future, later, field)
        state = (16 * level + 4 * behind + ahead) * MAX_FIELDS + field
        if behind and ahead:
            digest = (digest + 2 * field + (level > 0) + 1) * _STIR
        for fact in (
            _fact(50, field, level > 0, behind * ahead > 0),
            _fact(51, state, crowd, 0),
            _fact(52, state, between, 0),
            _fact(53, state, gap, 0),
            _fact(54, state, both, 0),
            _fact(55, state, both, between + 1),
            _fact(56, state, first, 0),
            _fact(57, state, second, 0),
        ):
            facts[at] = fact
            at += 1
    return at, digest


@inlined
def _describe_cells(scene: Scene, earlier: int, later: int, gap: int, facts: Codes, at: int) -> int:
    """Facts about particular values, such as who hands work to whom."""
    both = scene.types[earlier] << 16 | scene.types[later]
    for column in range(scene.columns):
        one = _name(scene, scene.past.values[earlier, column])
        other = _name(scene, scene.future.values[later, column])
        for fact in (
            _fact(60, column, one, other),
            _fact(61, column, both, one),
            _fact(62, column, both, other),
            _fact(63, column << 8 | gap, scene.types[later], other),
        ):
            facts[at] = fact
            at += 1
    return at


@inlined
def _name(scene: Scene, value: int) -> int:
    return int(scene.names[value]) if value != NONE else 1


@inlined
def _match(scene: Scene, scratch: Scratch, earlier: int, later: int) -> int:
    """Note each field's best shared value: where it is, its crowd and its uses in between.

    Returns the set of the later event's slots whose values are shared.
    """
    own, matches, slots = scene.turns.shape[1], scratch.matches, 0
    for slot in range(scene.past.values.shape[1]):
        value = scene.past.values[earlier, slot]
        if value == NONE or scratch.slots[value] == NONE:
            continue
        other, field = scratch.slots[value], scene.fields[value]
        level = _BOTH_CHAINS + (slot < own) + 2 * (other < own)
        crowd = between = 0
        if other < own:
            slots |= 1 << other
            crowd = scene.crowds[later, other]
        elif slot < own:
            crowd = scene.crowds[earlier, slot]
        if level == _BOTH_EVENTS:
            between = _size(scene.turns[later, other] - scene.turns[earlier, slot])
        if level > matches[field, 0] or (level == matches[field, 0] and crowd < matches[field, 1]):
            matches[field, 0], matches[field, 1], matches[field, 2] = level, crowd, between
    return slots


@inlined
def _holds(side: Side, event: int, field: int) -> int:
    """2 if the event has a value of this field, 1 if only its chain has, else 0."""
    return int(
        (side.facts[event, OWN_FIELDS] >> field & 1) + (side.facts[event, FIELDS] >> field & 1)
    )


@inlined
def _size(amount: float) -> int:
    """How many binary digits a number has before its point."""
    return max(int(np.float64(amount).view(np.int64) >> 52) - 1022, 0)


@inlined
def _fact(kind: int, one: int, two: int, three: int) -> int:
    mixed = ((kind * _STIR + one) * _STIR + two) * _STIR + three
    mixed = (mixed ^ mixed >> 32) * _STIR
    return mixed >> 64 - TABLE_BITS & (1 << TABLE_BITS) - 1
