"""Hide some known cases, recover them, and see how well that went."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from unbraid.core.arrays import Bools, Floats
from unbraid.core.model_files import ModelFile
from unbraid.linking.links import Links
from unbraid.linking.log import NONE, CaseLog
from unbraid.linking.timeouts import TimeoutRule, best_timeout_rule
from unbraid.metrics.links import CaseScores, predecessors, score_links

# The chances at which a model's word is compared with the outcome.
LEVELS = np.array([0, 0.25, 0.5, 0.75, 0.9, 1])

_MOST_EVENTS, _HIDDEN_SHARE = 45_000, 1 / 3
# With fewer links than this on either side, a trial would say nothing.
_FEWEST_LINKS = 20
# Each level starts out as if this many links had borne it out.
_BENEFIT_OF_DOUBT = 20


@dataclass(frozen=True, slots=True)
class Trial:
    """The outcome on the hidden events.

    Attributes:
        rule: The best simple rule on the same events.
        hit_rates: For each of `LEVELS`, how often links with such a chance were right.
    """

    hidden_events: int
    scores: CaseScores
    rule: TimeoutRule
    hit_rates: tuple[float, ...]

    @classmethod
    def from_file(cls, file: ModelFile) -> Trial | None:
        """The inverse of `asdict`, from the field `trial`."""
        if file.fields.get("trial") is None:
            return None
        trial = None
        with suppress(KeyError, TypeError, ValueError):
            saved = file.field("trial", dict)
            rule = saved["rule"]
            seconds = None if rule["seconds"] is None else float(rule["seconds"])
            timeout = TimeoutRule(rule["field"], seconds, _scores(rule["scores"]))
            rates = tuple(map(float, saved["hit_rates"]))
            if len(rates) == len(LEVELS) and all(0 <= rate <= 1 for rate in rates):
                trial = cls(int(saved["hidden_events"]), _scores(saved["scores"]), timeout, rates)
        file.require(trial is not None, "trial")
        return trial

    def corrected(self, chances: Floats) -> Floats:
        return np.interp(chances, LEVELS, self.hit_rates)


def _scores(saved: dict[str, Any]) -> CaseScores:
    f1, precision, recall = (float(saved[f"link_{name}"]) for name in ("f1", "precision", "recall"))
    exact = None if saved["exact_cases"] is None else float(saved["exact_cases"])
    return CaseScores(f1, precision, recall, exact)


def hide(log: CaseLog, scattered: bool, seed: int) -> tuple[CaseLog, Bools] | None:
    """The part of a log to try, and its events to hide: here and there, or else the latest."""
    known = np.flatnonzero(log.known)[-_MOST_EVENTS:]
    log = log[np.arange(known[0], known[-1] + 1)]
    known -= known[0]
    if scattered:
        known = np.random.default_rng(seed).permutation(known)
    hidden = np.zeros(len(log), np.bool_)
    hidden[known[round(len(known) * (1 - _HIDDEN_SHARE)) :]] = True
    to_find = np.count_nonzero(predecessors(log.cases)[hidden] != NONE)
    to_learn = np.count_nonzero(predecessors(log.cases[~hidden]) != NONE)
    return (log, hidden) if min(to_find, to_learn) >= _FEWEST_LINKS else None


def judge(log: CaseLog, hidden: Bools, scattered: bool, links: Links) -> Trial:
    """Compare `links`, found without the `hidden` cases, with all the cases known in `log`."""
    rows = np.flatnonzero(log.known)
    known, truth, checked = log[rows], predecessors(log.cases), hidden & (links.before != NONE)
    if scattered:  # An event without an id may well be the true predecessor.
        found = predecessors(links.cases[rows])
        scores = score_links(known.cases, predecessors(known.cases), found, hidden[rows])
        checked &= log.known[links.before]
    else:
        scores = score_links(log.cases + 1, truth, links.before, hidden)
    chances, is_right = links.chances[checked], (links.before == truth)[checked]
    nearness = np.array([np.interp(chances, LEVELS, level) for level in np.eye(len(LEVELS))])
    excess = nearness @ (is_right - chances) / (nearness.sum(axis=1) + _BENEFIT_OF_DOUBT)
    hit_rates = np.maximum.accumulate(np.clip(LEVELS + excess * (LEVELS > 0), 0, 1))
    rule = best_timeout_rule(known, hidden[rows])
    return Trial(int(hidden.sum()), scores, rule, tuple(hit_rates.tolist()))
