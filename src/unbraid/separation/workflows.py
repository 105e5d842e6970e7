"""Workflows: sets of templates that the order and the gaps tie together beyond doubt."""

from collections.abc import Callable

import numpy as np

from unbraid.separation.bridges import bridge_proof
from unbraid.separation.evidence import Evidence
from unbraid.separation.groups import Group
from unbraid.separation.merging import merge_groups
from unbraid.separation.neighbors import top_followers

# Nats that a merge must gain. Fewer leave fewer workflows to join, and less pure ones.
_MARGIN = 3.0
# Each template is first tried with this many of those that follow it most.
_FOLLOWERS = 5


def find_workflows(
    evidence: Evidence, timed: bool, allowed: Callable[[Group, Group], bool]
) -> list[Group]:
    """`timed` is false when the sample's clock only stands for the order of its events."""

    def gain(left: Group, right: Group) -> float:
        if not allowed(left, right):
            return -np.inf
        nats = evidence.gains(left, right).timed
        # Without real times, any two sources seem to fill each other's silences.
        return (nats if timed else min(nats, evidence.interplay(left, right))) - _MARGIN

    sample = evidence.sample
    followers, _ = top_followers(sample, 3.0, _FOLLOWERS)
    pairs = [
        (one, other) for one, row in enumerate(followers.tolist()) for other in row if other >= 0
    ]
    singles = [Group.of(sample, [symbol]) for symbol in range(len(sample.symbols))]
    return merge_groups(singles, bridge_proof(gain, sample, _MARGIN), pairs)
