"""From sessions that may hold anomalies to a calibrated detector."""

from dataclasses import dataclass, replace

import numpy as np

from unbraid.behavior.detector import (
    DOUBTFUL,
    FEWEST_SESSIONS,
    Detector,
    Verdicts,
    method_for,
    panel_sizes,
    profiled,
    seen_by,
)
from unbraid.behavior.held_out import HeldOut, folds
from unbraid.behavior.method import Method
from unbraid.behavior.options import ProfileOptions
from unbraid.behavior.panel import Panel
from unbraid.behavior.rehearsal import rehearse
from unbraid.behavior.screening import Tolerance, odd_by_score, odd_by_traits
from unbraid.behavior.sessions import NOBODY, Sessions, groups
from unbraid.core.arrays import Bools, Floats, Ints
from unbraid.core.progress import Progress, silent


@dataclass(frozen=True, slots=True)
class Trainer:
    user_count: int
    options: ProfileOptions
    workers: int | None = None
    progress: Progress = silent

    def learn(self, sessions: Sessions, troubling: Bools) -> tuple[Detector, Ints, bool]:
        """Learn from one session or more. Also returns the rows that were trusted, and whether
        they drift more than the p-values allow for.

        Args:
            troubling: For each code, whether its name says that something went wrong.
        """
        seed = None if self.options.drift else self.options.seed
        detector, trusted, _ = self._screen_and_fit(sessions, seed, Tolerance(troubling))
        name, seeks_drift = detector.main_panel, not self.options.drift
        _, seen, judged = self._view(name, detector.history)
        panel, drifts = rehearse(detector.panels[name], self._method, seen, judged, seeks_drift)
        return replace(detector, panels=detector.panels | {name: panel}), trusted, drifts

    def find_odd(self, sessions: Sessions, false_alarms: float) -> Verdicts:
        """Score each of one session or more against the others.

        Folds are consecutive, so that a burst of anomalies cannot vouch for itself.
        """
        detector, trusted, held_out = self._screen_and_fit(sessions, None, None)
        scores, is_calm = np.zeros(len(sessions)), np.zeros(len(sessions), np.bool_)
        scores[trusted] = held_out
        aside = np.delete(np.arange(len(sessions)), trusted)
        for panel, rows, part in detector.routes(sessions, aside):
            scores[rows] = panel.scores(part)
        for name, rows in detector.panel_names(sessions, trusted):
            p_values = detector.panels[name].p_values(scores[rows])
            is_calm[rows] = p_values > max(false_alarms, DOUBTFUL)
        # A session must not explain itself away, so reasons come from those that need none, as
        # far as that leaves every user their profile.
        for _, rows in groups(detector.history.users):
            if is_calm[trusted[rows]].sum() < FEWEST_SESSIONS:
                is_calm[trusted[rows]] = True
        calm = sessions.take(np.flatnonzero(is_calm))
        detector = detector.with_history(calm, len(calm))
        return detector.score(sessions, false_alarms, scores, self.progress)

    def _screen_and_fit(
        self, sessions: Sessions, seed: int | None, tolerance: Tolerance | None
    ) -> tuple[Detector, Ints, Floats]:
        """The detector, the rows that it trusts, and their held-out scores. See `folds`."""
        apart = odd = np.zeros(len(sessions), np.bool_)
        if not self.options.clean:
            has_profile = profiled(sessions.users, self.user_count)[sessions.users]
            peers = Sessions(sessions.sequences, np.where(has_profile, sessions.users, NOBODY))
            apart, odd = odd_by_traits(peers, tolerance)
        trusted = np.flatnonzero(~odd)
        history = sessions.take(trusted)
        names = panel_sizes(history.users, self.user_count)
        held = {name: self._hold_out(name, history, seed) for name in names}
        detector, scores = self._calibrate(history, held)
        if self.options.method == "auto" and not self.options.clean:
            kept = ~odd_by_score(history, scores, tolerance) | apart[trusted]
            if not kept.all():
                # So few, and so unlike the rest, hardly changed what the rest measured.
                trusted, held = trusted[kept], {name: held[name].among(kept) for name in held}
                detector, scores = self._calibrate(sessions.take(trusted), held)
        return detector, trusted, scores

    def _hold_out(self, panel: str, sessions: Sessions, seed: int | None) -> HeldOut:
        rows, seen, judged = self._view(panel, sessions)
        parts, splits = list[HeldOut](), folds(seen.users, seed)
        for fold in splits:
            self.progress("Calibrating", len(parts), len(splits))
            parts.append(HeldOut.of(self._method(), seen, fold, judged))
        held = HeldOut.join(parts)
        return held._replace(rows=rows[held.rows])

    def _calibrate(self, sessions: Sessions, held: dict[str, HeldOut]) -> tuple[Detector, Floats]:
        panels, scores = {}, np.zeros(len(sessions))
        for name, user_count in panel_sizes(sessions.users, self.user_count).items():
            panels[name] = Panel.of(self._method(), held[name], user_count)
            scores[held[name].rows] = panels[name].scores_of(held[name])
        doubts = np.zeros(max(self.user_count, 1), np.int64)
        detector = Detector(self.options, sessions, len(sessions), self.user_count, panels, doubts)
        return detector, scores

    def _view(self, panel: str, sessions: Sessions) -> tuple[Ints, Sessions, Bools]:
        """`seen_by` a panel, and which of its users it judges."""
        rows, seen = seen_by(panel, sessions, np.arange(len(sessions)))
        if panel == "everyone":
            return rows, seen, np.ones(1, np.bool_)
        return rows, seen, profiled(seen.users, self.user_count)[:-1]

    def _method(self) -> Method:
        return method_for(self.options, self.workers)
