"""Practice for a busy hour.

Where labeled cases seldom overlap, "the event just before" explains every link, and nothing
teaches that a port or a user tells cases apart. So such a log gets a sequel in which neighboring
cases, which are the hardest to tell apart, run at the same time.
"""

import numpy as np

from unbraid.linking.chains import cases_of
from unbraid.linking.log import NONE, CaseLog
from unbraid.metrics.links import predecessors

_CASES_AT_ONCE = 3
# A log with this many links that reach over other events needs no help.
_ENOUGH_OVERLAPS = 1000
_MOST_ADDED_EVENTS = 2000
_PAUSE = 28 * 86_400_000_000


def with_crowds(log: CaseLog, random: np.random.Generator) -> CaseLog:
    """A wholly labeled log, followed if need be by overlapping copies of some of its cases."""
    before, positions = predecessors(log.cases), np.arange(len(log))
    overlaps = np.count_nonzero((before != NONE) & (before != positions - 1))
    if overlaps >= _ENOUGH_OVERLAPS:
        return log
    firsts, cases = np.flatnonzero(before == NONE), cases_of(before, log.without_cases().cases)
    groups = np.arange(len(firsts)) // _CASES_AT_ONCE
    starts, durations = log.times[firsts], np.zeros(len(firsts), np.int64)
    np.maximum.at(durations, cases, log.times - starts[cases])
    earliest, shortest = np.full((2, groups.max() + 1), np.iinfo(np.int64).max)
    np.minimum.at(earliest, groups, starts)
    np.minimum.at(shortest, groups, durations)
    tick = max(np.gcd.reduce(np.diff(log.times)), 1)  # A clock of whole seconds stays one.
    delays = (random.random(len(firsts)) * shortest[groups]).astype(np.int64) // tick * tick
    times = log.times + (earliest[groups] - starts + delays)[cases]

    turns = np.empty(len(log))  # Events at one instant are dealt at random, each case's in order.
    turns[np.argsort(cases, kind="stable")] = np.cumsum(random.exponential(size=len(log)))
    turns -= turns[firsts][cases]
    share = _MOST_ADDED_EVENTS * (1 - overlaps / _ENOUGH_OVERLAPS) / len(log)
    rows = np.flatnonzero((random.random(len(earliest)) < share)[groups[cases]])
    rows = rows[np.lexsort((turns[rows], groups[cases[rows]] * (not log.times.any()), times[rows]))]
    longer = log[np.concatenate([positions, rows])]
    if log.times.any():
        longer.times[len(log) :] = times[rows] + (np.ptp(log.times) // _PAUSE + 2) * _PAUSE
    longer.cases[len(log) :] += log.cases.max() + 1
    return longer
