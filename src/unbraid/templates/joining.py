"""Tell the rest of a long message from the lines of a program that writes no header.

The rest of a message follows certain patterns nearly always. Another program's lines turn up
after any pattern, now and then.
"""

import numpy as np

from unbraid.core.arrays import Bools, Ints
from unbraid.templates.lines import Lines

# With fewer of its records stamped, a log's times would be mostly made up.
TIMED_SHARE = 0.1
# Unstamped lines are a program's own if they come in this many runs, or more, that no pattern
# before them predicts; or in many runs that make up a good share of the log.
FEW_RUNS = 3
_MANY_RUNS, _GOOD_SHARE = 20, 0.25
_PREDICTS = 0.9
# Indented lines are mostly the rest of a message, so they need more runs.
_INDENTED_RUNS = 10


def unstamped_lines_continue(lines: Lines, least_runs: int) -> bool:
    """Whether lines with no header are the rest of long messages, not another program's lines."""
    headed = lines.headed()
    followed = headed[:-1] & ~headed[1:]
    runs = int(followed.sum())
    if runs < least_runs or (runs >= _MANY_RUNS and 1 - headed.mean() >= _GOOD_SHARE):
        return False
    if len(headed) >= _MANY_RUNS and headed.mean() < TIMED_SHARE:
        return False
    unpredicted, _ = _unpredicted(lines.patterns()[1][:-1], followed)
    if len(unpredicted) >= FEW_RUNS:
        return False
    return bool(unpredicted.sum() < max(FEW_RUNS, runs / 3))


def own_indents(lines: Lines) -> frozenset[int]:
    """The widths of indentation at which a program writes events of its own."""
    openers = np.flatnonzero(~lines.continuations()[:-1])
    following = lines.indents()[openers + 1]
    widths = np.flatnonzero(np.bincount(following)[1:] >= _INDENTED_RUNS) + 1
    before = lines.take(openers).patterns()[1] if len(widths) else openers

    def is_own(followed: Bools) -> bool:
        runs, leaders = _unpredicted(before, followed)
        is_widespread = len(runs) >= FEW_RUNS and leaders.sum() >= len(before) / 2
        return bool(is_widespread and runs.sum() >= followed.sum() * 2 / 3)

    return frozenset(width for width in widths.tolist() if is_own(following == width))


def _unpredicted(patterns: Ints, followed: Bools) -> tuple[Ints, Ints]:
    """For each pattern that a run follows only at times: its runs, and its lines."""
    seen = np.bincount(patterns)
    led = np.bincount(patterns[followed], minlength=len(seen))
    at_times = (led > 0) & (led < _PREDICTS * seen)
    return led[at_times], seen[at_times]
