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
    """The group less its template that is most often next to the other's events, if any is."""
    gaps = np.diff(
        np.searchsorted(other.positions, group.positions), prepend=0, append=other.events
    )
    codes = sample.codes[group.positions]
    contacts = np.bincount(codes, (gaps[:-1] > 0).astype(np.int64) + (gaps[1:] > 0))
    events = np.bincount(codes)
    excess = (contacts - events * contacts.sum() / group.events) / np.sqrt(events + 1)
    bridge = int(excess.argmax())
    if contacts[bridge] >= _FEWEST_CONTACTS and events[bridge] <= (1 - _REMAINDER) * group.events:
        yield group - Group.of(sample, [bridge])
