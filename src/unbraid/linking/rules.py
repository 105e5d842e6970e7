"""Which links the known ids and the user's hints allow."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bools, Codes, offsets_of
from unbraid.core.inlining import inlined
from unbraid.linking.log import NONE, CaseLog
from unbraid.metrics.links import predecessors


class Rules(NamedTuple):
    """An *anchor* is an event whose case is known.

    Attributes:
        anchors: The event's own position if it is an anchor, else `NONE`.
        previous: For an anchor, the one before it in its case, or `NONE`.
        following: For an anchor, the one after it, or the length of the log.
        holders: The event's row of `keys`. The anchors of one case share theirs.
    """

    anchors: Codes
    previous: Codes
    following: Codes
    opens: Bools
    closes: Bools
    holders: Codes
    keys: Codes


def rules_of(log: CaseLog) -> Rules:
    previous = predecessors(log.cases)
    following = successors(previous)
    following[following == NONE] = len(log)
    anchors = np.where(log.known, np.arange(len(log), dtype=np.int32), np.int32(NONE))
    holders = np.where(log.known, len(log) + log.cases, np.arange(len(log))).astype(np.int32)
    keys = np.full((len(log) + log.cases.max(initial=0) + 1, log.keys.shape[1]), NONE, np.int32)
    np.maximum.at(keys, holders, log.keys)
    return Rules(anchors, previous, following, log.opens, log.closes, holders, keys)


def loose_ends(log: CaseLog, rules: Rules) -> tuple[Bools, Bools]:
    """The events whose predecessor is in doubt, and those whose successor is."""
    unknown_before = offsets_of((~log.known).astype(np.int8))
    heads = unknown_before[:-1] > unknown_before[rules.previous + 1]
    tails = unknown_before[rules.following] > unknown_before[1:]
    return heads | ~log.known, tails | ~log.known


def successors(before: Codes) -> Codes:
    after = np.full(len(before), NONE, np.int32)
    linked = np.flatnonzero(before != NONE)
    after[before[linked]] = linked
    return after


@inlined
def anchors_allow(rules: Rules, earlier: int, later: int, behind: int, ahead: int) -> bool:
    """Whether a link keeps known cases whole and apart.

    `behind` is the last anchor of the chain up to `earlier`, and `ahead` the first from `later` on.
    """
    if behind != NONE and ahead != NONE:
        return bool(rules.following[behind] == ahead)
    if behind != NONE:
        return bool(rules.following[behind] > later)
    return bool(ahead == NONE or rules.previous[ahead] < earlier)


@inlined
def keys_agree(keys: Codes, one: int, other: int) -> bool:
    for column in range(keys.shape[1]):
        left, right = keys[one, column], keys[other, column]
        if left != right and left != NONE and right != NONE:
            return False
    return True


@inlined
def allows(rules: Rules, earlier: int, later: int) -> bool:
    """Whether two events may be linked, whatever else is."""
    return (
        not (rules.closes[earlier] or rules.opens[later])
        and anchors_allow(rules, earlier, later, rules.anchors[earlier], rules.anchors[later])
        and keys_agree(rules.keys, rules.holders[earlier], rules.holders[later])
    )
