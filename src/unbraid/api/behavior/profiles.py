"""Behavior profiles: learn what is normal, then flag and explain what is not."""

from __future__ import annotations

import os
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from unbraid.api.behavior.cross_test import cross_test
from unbraid.api.behavior.knowledge import Knowledge
from unbraid.api.behavior.scoring import FALSE_ALARMS, Scoring
from unbraid.api.behavior.tables import identify_table
from unbraid.api.behavior.trees import tree_of
from unbraid.api.listener import PYTHON_WARNINGS, Listener
from unbraid.api.reports import check_report
from unbraid.api.sessions.reading import read_sessions
from unbraid.api.sessions.rule import NO_COLUMN
from unbraid.api.sessions.table import SessionTable
from unbraid.api.sessions.users import sessions_of, users_of
from unbraid.behavior.adaptation import adapted
from unbraid.behavior.options import ProfileOptions
from unbraid.behavior.training import Trainer
from unbraid.core.errors import InputError, UsageError
from unbraid.core.model_files import ModelFile

if TYPE_CHECKING:
    from unbraid.api.markov.suffix_tree import SuffixTree

_FEWEST_TO_DOUBT = 100


class Profiles:
    """What is normal for each user, or for a whole system. Make one with `Profiles.learn`.

    Events are a path, a frame, a column, a list of sessions, or a dictionary from each user to such
    a list.

    >>> profiles = Profiles.learn([["open", "read", "close"], ["open", "write", "close"]] * 50)
    >>> result = profiles.score([["open", "read", "close"], ["open", "unlink", "close"]])
    >>> result.select("alarm", "reason").rows()
    [(False, ''), (True, "new event 'unlink' (position 1)")]

    Every method that reads a frame or a file takes these keywords. Where they are left out, usual
    column names are found, and new data is read as the training data was.

    Keyword Args:
        user: The column of users.
        session: The column of session ids.
        session_pattern: A regular expression that finds the session id in a message.
        gap: An idle time that ends a session: seconds, a timedelta or a string such as "30m".
        length: The events in a window, to cut sessions by length.
        event, message, time, time_format, format, encoding: As for `split`.
        workers: Threads to use; by default one per core.
    """

    def __init__(self, known: Knowledge) -> None:
        self._known = known

    @classmethod
    def learn(
        cls,
        events: Any,
        *,
        workers: int | None = None,
        listener: Listener = PYTHON_WARNINGS,
        **options: Any,
    ) -> Profiles:
        """Learn from sessions that are mostly normal.

        Keyword Args:
            clean: True if all of them are known to be normal, so that none is set aside.
            drift: Let p-values allow for habits that change, so that an alarm takes more.
            method: `auto`, or the slides' `tree` (with `max_order`) or `vote` (with `window`,
                `max_edits`, and for their hash `hashes`, `tables` and `seed`).
        """
        choices = ProfileOptions.taken_from(options)
        table = read_sessions(events, options, None, workers, listener)
        if not len(table):
            raise InputError("There are no events to learn from.")
        users, reading = users_of(table), table.reading
        trainer = Trainer(len(users), choices, workers, listener.progress)
        troubling = table.names.tell_of_trouble()
        detector, trusted, drifts = trainer.learn(sessions_of(table, users), troubling)
        if drifts:
            listener.note(
                "Habits change over the training data, so later sessions will raise more alarms"
                " than asked for. score --adapt follows the change, and --drift allows for it."
            )
        if options.get("user") == NO_COLUMN and table.users is None:
            reading = replace(reading, rule=replace(reading.rule, user=NO_COLUMN))
        ids = table.ids.cast(pl.String)
        aside = ids.gather(np.delete(np.arange(len(ids)), trusted)).to_list()
        return cls(Knowledge(detector, reading, users, ids.gather(trusted), aside))

    @property
    def users(self) -> list[Hashable]:
        """In order of first appearance."""
        return list(self._known.users)

    @property
    def set_aside(self) -> list[str]:
        """The ids of the training sessions that were too odd to learn from."""
        return list(self._known.set_aside)

    @property
    def options(self) -> ProfileOptions:
        """The method and its settings."""
        return self._known.detector.options

    def score(
        self,
        events: Any,
        *,
        false_alarms: float = FALSE_ALARMS,
        adapt: bool = False,
        replay: bool = False,
        report: str | os.PathLike[str] | None = None,
        workers: int | None = None,
        listener: Listener = PYTHON_WARNINGS,
        **options: Any,
    ) -> pl.DataFrame:
        """One row per session: `session`, `user`, `score`, `p_value`, `alarm`, `reason` and more.

        Args:
            false_alarms: The share of normal sessions that may raise an alarm.
            adapt: Learn from clearly normal sessions on the way. This changes these profiles.
            replay: Also raise an alarm for a near copy of one of the user's earlier sessions.
            report: Also write this HTML page, which shows the scores and explains each alarm.
        """
        scoring = Scoring(false_alarms, replay, report, workers, listener)
        check_report(report, inputs=[events])
        known, table = self._known, self._read(events, options, workers, listener)
        detector, sessions = known.detector, sessions_of(table, known.users)
        scoring.note_if_few(len(detector.panels[detector.main_panel].normal))
        if not adapt:
            verdicts = detector.score(sessions, false_alarms, progress=listener.progress)
            return scoring.result(table, verdicts, known.users, known)
        verdicts, detector, origins = adapted(detector, sessions, false_alarms, listener.progress)
        result = scoring.result(table, verdicts, known.users, known)
        self._known = known.after_adapting(detector, origins, table)
        learned = np.count_nonzero(origins >= len(known.ids))
        listener.note(f"The profiles now hold {learned:,} of these {len(table):,} sessions.")
        return result

    def identify(
        self,
        events: Any,
        *,
        workers: int | None = None,
        listener: Listener = PYTHON_WARNINGS,
        **options: Any,
    ) -> pl.DataFrame:
        """One row per session: `session`, `user` (the likeliest of the model's), `confidence`."""
        self._require_users()
        table = self._read(events, options, workers, listener)
        likeliest, confidence = self._known.detector.identify(table.sequences)
        return identify_table(table, likeliest, confidence, self.users, listener.progress, workers)

    def cross_test(
        self,
        events: Any,
        *,
        workers: int | None = None,
        listener: Listener = PYTHON_WARNINGS,
        **options: Any,
    ) -> pl.DataFrame:
        """The mean score of each user's sessions (a row) under each profile (a column)."""
        self._require_users()
        table = self._read(events, options, workers, listener)
        return cross_test(self._known, table, listener.progress)

    def tree(self, user: Hashable = None) -> SuffixTree:
        """A copy of a user's suffix tree, or of everyone's. `|` is a session's start or end."""
        return tree_of(self._known, user)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` and `--model` open. It holds the sessions' events and ids."""
        self._known.to_file().write(Path(path))

    @classmethod
    def from_file(cls, file: ModelFile) -> Profiles:
        return cls(Knowledge.from_file(file))

    def describe(self) -> dict[str, Any]:
        return self._known.describe()

    def __repr__(self) -> str:
        return f"Profiles({len(self._known.ids):,} sessions, {len(self._known.users):,} users)"

    def _read(
        self, events: Any, options: dict[str, Any], workers: int | None, listener: Listener
    ) -> SessionTable:
        known = self._known
        known.detector.use_workers(workers)
        table = read_sessions(events, options, known.reading, workers, listener)
        is_new = table.sequences.codes >= len(known.reading.names.symbols)
        if len(is_new) >= _FEWEST_TO_DOUBT and 2 * np.count_nonzero(is_new) > len(is_new):
            listener.warn(
                "Most of these events are new to the model; check that it is the right one."
            )
        return table

    def _require_users(self) -> None:
        if not self._known.users:
            raise UsageError("These profiles have no users; learn them again with --user COLUMN.")
