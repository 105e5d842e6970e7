"""The rule that people write by hand: the same value within a timeout is the same case."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bools
from unbraid.linking.log import NONE, CaseLog
from unbraid.metrics.links import CaseScores, predecessors, score_links


@dataclass(frozen=True, slots=True)
class TimeoutRule:
    """The rule at its best: its two settings are chosen knowing the answers.

    Attributes:
        field: The value that must be equal, or None if the timeout alone does best.
        seconds: The timeout, or None if the log has no times.
    """

    field: str | None
    seconds: float | None
    scores: CaseScores


def best_timeout_rule(log: CaseLog, scored: Bools) -> TimeoutRule:
    """For a wholly labeled log, the rule with the highest link F1 on the `scored` events."""
    truth, rules = predecessors(log.cases), []
    wanted = np.count_nonzero(truth[scored] != NONE)
    for field, column in [(None, np.zeros(len(log), np.int32)), *log.values.by_field()]:
        before = predecessors(column)
        gaps = log.times - log.times[before]
        linked = np.flatnonzero(scored & (before != NONE))
        timeouts, ranks = np.unique(gaps[linked], return_inverse=True)
        right = np.bincount(ranks, before[linked] == truth[linked]).cumsum()
        made = np.bincount(ranks).cumsum()
        timeout = int(timeouts[np.argmax(right / (wanted + made))]) if len(linked) else 0
        before[gaps > timeout] = NONE
        seconds = timeout / 1e6 if log.times.any() else None
        rules.append(TimeoutRule(field, seconds, score_links(log.cases, truth, before, scored)))
    return max(rules, key=lambda rule: rule.scores.link_f1)
