"""From sessions that may hold anomalies to a calibrated detector."""

from functools import partial

import numpy as np

from unbraid.behavior.detector import (
    FEWEST_SESSIONS,
    Detector,
    Verdicts,
    method_for,
    panel_sizes,
    profiled,
    seen_by,
)
from unbraid.behavior.options import ProfileOptions
from unbraid.behavior.panel import Panel
from unbraid.behavior.screening import odd_by_events, odd_by_score
from unbraid.behavior.sessions import NOBODY, Sessions, groups
from unbraid.core.arrays import Floats, Ints
from unbraid.core.progress import Progress, silent


def learn(
    sessions: Sessions,
    user_count: int,
    options: ProfileOptions,
    workers: int | None = None,
    progress: Progress = silent,
) -> tuple[Detector, Ints]:
    """Learn from one session or more. Also returns the rows that were trusted."""
    return _screened_fit(sessions, user_count, options, workers, progress, tolerant=True)[:2]


def find_odd(
    sessions: Sessions,
    user_count: int,
    options: ProfileOptions,
    false_alarms: float,
    workers: int | None = None,
    progress: Progress = silent,
) -> Verdicts:
    """Score each session against the others, with no training set."""
    detector, trusted, held_out = _screened_fit(
        sessions, user_count, options, workers, progress, tolerant=False
    )
    scores, is_calm = np.zeros(len(sessions)), np.zeros(len(sessions), np.bool_)
    scores[trusted] = np.nan_to_num(held_out)
    for panel, rows, part in detector.routes(
        sessions, np.delete(np.arange(len(sessions)), trusted)
    ):
        scores[rows] = panel.scores(part)
    for panel, rows, _ in detector.routes(sessions, trusted):
        is_calm[rows] = panel.p_values(scores[rows]) > false_alarms
    # A session must not explain itself away, so reasons come from those that raise no alarm, as
    # far as that leaves every user their profile.
    for _, rows in groups(detector.history.users):
        if is_calm[trusted[rows]].sum() < FEWEST_SESSIONS:
            is_calm[trusted[rows]] = True
    calm = sessions.take(np.flatnonzero(is_calm))
    return detector.with_history(calm, len(calm)).score(sessions, false_alarms, scores)


def _screened_fit(
    sessions: Sessions,
    user_count: int,
    options: ProfileOptions,
    workers: int | None,
    progress: Progress,
    tolerant: bool,
) -> tuple[Detector, Ints, Floats]:
    """The detector, the rows that it trusts, and their held-out scores."""
    fit = partial(_fit, user_count=user_count, options=options, workers=workers, progress=progress)
    if options.clean:
        detector, scores = fit(sessions)
        return detector, np.arange(len(sessions)), scores
    peers = np.where(profiled(sessions.users, user_count)[sessions.users], sessions.users, NOBODY)
    apart, odd = odd_by_events(Sessions(sessions.sequences, peers), tolerant)
    trusted = np.flatnonzero(~odd)
    detector, scores = fit(sessions.take(trusted))
    odd = odd_by_score(detector.history, np.nan_to_num(scores), tolerant) & ~apart[trusted]
    if options.method == "auto" and odd.any():
        trusted = trusted[~odd]
        detector, scores = fit(sessions.take(trusted))
    return detector, trusted, scores


def _fit(
    sessions: Sessions,
    user_count: int,
    options: ProfileOptions,
    workers: int | None,
    progress: Progress,
) -> tuple[Detector, Floats]:
    panels, scores = {}, np.full(len(sessions), np.nan)
    for name in panel_sizes(sessions.users, user_count):
        rows, seen = seen_by(name, sessions, np.arange(len(sessions)))
        is_personal = name == "personal"
        judged = profiled(seen.users, user_count)[:-1] if is_personal else np.ones(1, np.bool_)
        make = partial(method_for, options, workers)
        panels[name], own = Panel.cross_fit(make, seen, judged, progress)
        scores[rows] = np.where(np.isnan(own), scores[rows], own)
    return Detector(options, sessions, len(sessions), user_count, panels), scores
