"""Learn the earlier sessions and meet the latest fifth, as the future will be met."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from unbraid.behavior.held_out import HeldOut, folds
from unbraid.behavior.identification import fit_weights
from unbraid.behavior.method import Method
from unbraid.behavior.panel import DOUBTED, MOST_PAIRS, Panel
from unbraid.behavior.sessions import Sessions
from unbraid.core.arrays import Bools, Floats, Ints

# Sessions have drifted if they raise so many times the promised false alarms, counted at a rate
# where there are enough of them.
_NOTABLE_DRIFT, _DRIFT_RATE = 2, 0.02
# Dirty data must not push a panel's `calm` lower.
_LOWEST_CALM = 0.025


def rehearse(
    panel: Panel, make: Callable[[], Method], sessions: Sessions, judged: Bools, seek_drift: bool
) -> tuple[Panel, bool]:
    """The panel with its `weights` and `calm`, and whether habits were seen to drift.

    That takes drift in the latest fifth and in most fifths. In one alone it is a single change,
    or the sessions that the end of a log cuts short.
    """
    if not (fifths := folds(sessions.users, None)):
        return panel, False
    method, drifts = make(), False
    latest = HeldOut.of(method, sessions, fifths[-1], judged)
    weights = _weights(method, sessions, fifths[-1].held, len(judged))
    if seek_drift and _has_drifted(panel, latest):
        earlier = (HeldOut.of(make(), sessions, fold, judged) for fold in fifths[:-1])
        drifts = 2 * (1 + sum(_has_drifted(panel, part) for part in earlier)) > len(fifths)
    p_values = panel.p_values(panel.scores_of(latest))
    calm = np.quantile(p_values, DOUBTED).clip(_LOWEST_CALM, DOUBTED) if len(p_values) else DOUBTED
    return replace(panel, weights=weights, calm=float(calm)), drifts


def _has_drifted(panel: Panel, held: HeldOut) -> bool:
    alarms = np.sum(panel.p_values(panel.scores_of(held)) <= _DRIFT_RATE)
    promised = _DRIFT_RATE * len(held.rows)
    by_chance = promised + 3 * np.sqrt(promised) + 1
    return bool(alarms > max(_NOTABLE_DRIFT * promised, by_chance))


def _weights(method: Method, sessions: Sessions, rows: Ints, user_count: int) -> Floats:
    if len(method.history) < 2:
        return np.ones(method.likeness_count)
    sample = sessions.take(rows[:: len(rows) * user_count // MOST_PAIRS + 1])
    known = np.array(sorted(method.history))
    likeness = method.likeness(sample.sequences, user_count)[:, known]
    return fit_weights(likeness, np.searchsorted(known, sample.users))
