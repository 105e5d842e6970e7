"""Learn the earlier sessions and meet the latest fifth, as the future will be met."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from unbraid.behavior.calibration import folds
from unbraid.behavior.identification import fit_weights
from unbraid.behavior.method import Method
from unbraid.behavior.panel import DOUBTED, MOST_PAIRS, Panel
from unbraid.behavior.sessions import Sessions
from unbraid.core.arrays import Bools, Codes, Floats

# Drift is measured at this rate of false alarms, where there are enough of them to count.
_DRIFT_RATE = 0.02
# Dirty data must not push a panel's `calm` lower.
_LOWEST_CALM = 0.025


@dataclass(frozen=True, slots=True)
class Rehearsal:
    """The latest sessions' measures and users, and the `weights` that named those users best."""

    measures: Floats
    users: Codes
    weights: Floats

    @classmethod
    def of(cls, method: Method, sessions: Sessions, judged: Bools) -> Rehearsal:
        """`method` has learned nothing yet. `judged` is as for `Panel.cross_fit`."""
        weights, new = np.ones(method.likeness_count), Sessions.none()
        for earlier, latest in folds(sessions.users, None)[-1:]:
            method.learn(sessions.take(earlier))
            if len(method.history) > 1:
                sample = sessions.take(latest[:: len(latest) * len(judged) // MOST_PAIRS + 1])
                known = np.array(sorted(method.history))
                likeness = method.likeness(sample.sequences, len(judged))[:, known]
                weights = fit_weights(likeness, np.searchsorted(known, sample.users))
            new = sessions.take(latest[judged[sessions.users[latest]]])
        return cls(method.measure(new) if len(new) else np.empty(0), new.users, weights)

    def drift(self, panel: Panel) -> float:
        """How many times the promised false alarms were raised, or 1 if that could be chance."""
        alarms, promised = (
            np.sum(self._p_values(panel) <= _DRIFT_RATE),
            _DRIFT_RATE * len(self.users),
        )
        return float(alarms / promised) if alarms > promised + 3 * np.sqrt(promised) + 1 else 1.0

    def tuned(self, panel: Panel) -> Panel:
        """The panel with its `weights` and `calm`."""
        calm = np.quantile(self._p_values(panel), DOUBTED).clip(_LOWEST_CALM, DOUBTED)
        return replace(panel, weights=self.weights, calm=float(calm))

    def _p_values(self, panel: Panel) -> Floats:
        if not len(self.users):
            return np.ones(1)
        return panel.p_values(panel.method.scores(self.measures, panel.baselines[self.users]))
