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
# Two unrelated routines with like gaps gain up to this much by sharing parameters. A real tie
# gains at every change from one to the other, so the margin grows with those, up to that much.
_POOLING = 60.0
_MARGIN_PER_RUN = 0.4
_ROUTINE_RUNS = 20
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
        if nats <= _MARGIN:
            return nats - _MARGIN
        runs = left.runs_within(right)
        if not timed:
            # Without real times, any two sources seem to fill each other's silences, and two
            # whole routines that alternate are one chain. Only their wording can tell.
            if min(len(left.symbols), len(right.symbols)) > 1 and runs > _ROUTINE_RUNS:
                return -np.inf
            nats = min(nats, evidence.interplay(left, right))
        return nats - _MARGIN - min(_MARGIN_PER_RUN * (runs - 1), _POOLING)

    sample = evidence.sample
    followers, _ = top_followers(sample, 3.0, _FOLLOWERS)
    pairs = [
        (one, other) for one, row in enumerate(followers.tolist()) for other in row if other >= 0
    ]
    singles = [Group.of(sample, [symbol]) for symbol in range(len(sample.symbols))]
    return merge_groups(singles, bridge_proof(gain, sample, _MARGIN), pairs)
