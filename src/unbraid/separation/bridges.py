"""Keep one template that two sources both print from tying them together."""

from collections.abc import Iterator

import numpy as np

from unbraid.separation.groups import Group
from unbraid.separation.merging import Gain
from unbraid.separation.sample import Sample

# A template with fewer contacts than this cannot carry a merge alone.
_FEWEST_CONTACTS = 8
# What is left of a group without its bridge must be this part of it, to speak for it.
_REMAINDER = 0.3
_MOST_BRIDGES = 4
_RARE = 0.2


def bridge_proof(gain: Gain, sample: Sample, slack: float) -> Gain:
    """`gain`, but at most `slack` above what it is without either group's bridge.

    Workflows of one source stay tied when the template at their border goes, because the next one
    takes its place. Two sources that print the same template do not.
    """

    def proof(left: Group, right: Group) -> float:
        odds = gain(left, right)
        for one, other in ((left, right), (right, left)):
            if odds > 0 and len(one.symbols) > 1:
                for rest in _without_bridge(sample, one, other):
                    odds = min(odds, gain(rest, other) + slack)
        return odds

    return proof


def _without_bridge(sample: Sample, group: Group, other: Group) -> Iterator[Group]:
    """The group less the templates that are most often next to the other's events."""
    gaps = np.diff(
        np.searchsorted(other.positions, group.positions), prepend=0, append=other.events
    )
    codes = sample.codes[group.positions]
    contacts = np.bincount(codes, (gaps[:-1] > 0).astype(np.int64) + (gaps[1:] > 0))
    events = np.bincount(codes)
    excess = (contacts - events * contacts.sum() / group.events) / np.sqrt(events + 1)
    suspects = np.argsort(-excess, kind="stable")[:_MOST_BRIDGES]
    suspects = suspects[(excess[suspects] > 0) & (contacts[suspects] >= _FEWEST_CONTACTS)]
    suspects = suspects[events[suspects].cumsum() <= (1 - _REMAINDER) * group.events]
    if len(suspects):
        yield group - Group.of(sample, suspects[:1])
    # Several shared templates, such as a session's start and end, are judged together if rare.
    rare = suspects[events[suspects].cumsum() <= _RARE * group.events]
    if len(rare) > 1:
        yield group - Group.of(sample, rare)
