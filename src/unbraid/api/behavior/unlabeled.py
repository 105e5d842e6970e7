"""Scoring with no model."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.behavior.scoring import FALSE_ALARMS, Scoring
from unbraid.api.listener import PYTHON_WARNINGS, Listener
from unbraid.api.reports import check_report
from unbraid.api.sessions.reading import read_sessions
from unbraid.api.sessions.users import sessions_of, users_of
from unbraid.behavior.detector import Verdicts
from unbraid.behavior.options import ProfileOptions
from unbraid.behavior.training import Trainer


def score(
    events: Any,
    *,
    false_alarms: float = FALSE_ALARMS,
    replay: bool = False,
    report: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    listener: Listener = PYTHON_WARNINGS,
    **options: Any,
) -> pl.DataFrame:
    """Find the odd sessions in one unlabeled log, by scoring each against the others.

    It takes the options of `Profiles.learn`, and returns the table of `Profiles.score`.

    >>> sessions = [["open", "read", "close"]] * 100 + [["open", "unlink", "close"]]
    >>> score(sessions).filter("alarm")["session"].to_list()
    [100]
    """
    scoring = Scoring(false_alarms, replay, report, workers, listener)
    check_report(report, inputs=[events])
    choices = ProfileOptions.taken_from(options)
    table = read_sessions(events, options, None, workers, listener)
    users, verdicts = users_of(table), Verdicts.blank(np.empty(0, np.bool_))
    if len(table):
        scoring.note_if_few(len(table))
        trainer = Trainer(len(users), choices, workers, listener.progress)
        verdicts = trainer.find_odd(sessions_of(table, users), false_alarms)
    return scoring.result(table, verdicts, users, None)
