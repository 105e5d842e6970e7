"""Facts about the values on the two sides of a link: which agree, and how telling that is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.linking.context import FIELDS, OWN_FIELDS, Side
from unbraid.linking.facts import binary_digits, row, stirred
from unbraid.linking.log import NONE
from unbraid.linking.scene import Scene

MAX_FIELDS = 24

# Where a value was found on both sides of a link: the events themselves count for most.
_BOTH_CHAINS, _BOTH_EVENTS = 1, 4


class Scratch(NamedTuple):
    """`slots` says where the later event's side holds each value; `matches` is per field."""

    slots: Codes
    matches: Ints


def scratch_for(scene: Scene) -> Scratch:
    return Scratch(np.full(len(scene.fields), NONE, np.int32), np.zeros((MAX_FIELDS, 3), np.int64))


@inlined
def mark(scene: Scene, scratch: Scratch, later: int, present: bool) -> None:
    """Call before describing the links into `later`, and after, to take the marks away."""
    for slot in range(scene.future.values.shape[1]):
        value = scene.future.values[later, slot]
        if value != NONE:
            scratch.slots[value] = slot if present else NONE


@inlined
def match(scene: Scene, scratch: Scratch, earlier: int, later: int) -> int:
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
            between = binary_digits(scene.turns[later, other] - scene.turns[earlier, slot])
        if level > matches[field, 0] or (level == matches[field, 0] and crowd < matches[field, 1]):
            matches[field, 0], matches[field, 1], matches[field, 2] = level, crowd, between
    return slots


@inlined
def describe_fields(
    scene: Scene, scratch: Scratch, earlier: int, later: int, gap: int, facts: Codes, at: int
) -> tuple[int, int]:
    """Use up the notes of `match`. Also returns a digest of which fields agree or differ."""
    first, second, matches = scene.types[earlier], scene.types[later], scratch.matches
    fields = scene.past.facts[earlier, FIELDS] | scene.future.facts[later, FIELDS]
    both, digest = first << 16 | second, 0
    for field in range(binary_digits(fields)):
        if not fields >> field & 1:
            continue
        level, crowd, between = matches[field, 0], matches[field, 1], matches[field, 2]
        matches[field, 0] = matches[field, 1] = matches[field, 2] = 0
        behind, ahead = _holds(scene.past, earlier, field), _holds(scene.future, later, field)
        state = (16 * level + 4 * behind + ahead) * MAX_FIELDS + field
        if behind and ahead:
            digest = stirred(digest, stirred(2 * field + (level > 0) + 1, 0))
        for fact in (
            row(50, field, level > 0, behind * ahead > 0),
            row(51, state, crowd, 0),
            row(52, state, between, 0),
            row(53, state, gap, 0),
            row(54, state, both, 0),
            row(55, state, both, between + 1),
            row(56, state, first, 0),
            row(57, state, second, 0),
        ):
            facts[at] = fact
            at += 1
    return at, digest


@inlined
def describe_cells(scene: Scene, earlier: int, later: int, gap: int, facts: Codes, at: int) -> int:
    """Facts about particular values, such as who hands work to whom."""
    both = scene.types[earlier] << 16 | scene.types[later]
    for column in range(scene.columns):
        one = _name(scene, scene.past.values[earlier, column])
        other = _name(scene, scene.future.values[later, column])
        for fact in (
            row(60, column, one, other),
            row(61, column, both, one),
            row(62, column, both, other),
            row(63, column << 8 | gap, scene.types[later], other),
        ):
            facts[at] = fact
            at += 1
    return at


@inlined
def _name(scene: Scene, value: int) -> int:
    return int(scene.names[value]) if value != NONE else 1


@inlined
def _holds(side: Side, event: int, field: int) -> int:
    """2 if the event has a value of this field, 1 if only its chain has, else 0."""
    return int(
        (side.facts[event, OWN_FIELDS] >> field & 1) + (side.facts[event, FIELDS] >> field & 1)
    )
