"""Behavior profiles: learn what is normal, then flag and explain what is not."""

from __future__ import annotations

import os
from collections.abc import Hashable
from dataclasses import asdict, fields, replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from unbraid.api.behavior.tables import Replays, identify_table, score_table
from unbraid.api.events.vocabulary import column_of, look_up
from unbraid.api.reports import check_report
from unbraid.api.sessions.reading import REMEMBERED, Listener, Reading, SessionTable, read_sessions
from unbraid.api.sessions.rule import NO_COLUMN, SessionRule
from unbraid.api.sessions.symbols import EventNames
from unbraid.api.sessions.users import sessions_of, users_of
from unbraid.behavior import adaptation
from unbraid.behavior.detector import Detector, Verdicts
from unbraid.behavior.options import ProfileOptions
from unbraid.behavior.sessions import BOUNDARY, NOBODY, Sessions
from unbraid.behavior.training import Trainer
from unbraid.behavior.trees import Trees
from unbraid.core.alphabet import Alphabet
from unbraid.core.errors import InputError, LimitError, UsageError
from unbraid.core.model_files import ModelFile, symbols_to_json
from unbraid.core.texts import Texts
from unbraid.io.columns import distinct_names
from unbraid.io.spans import as_column
from unbraid.markov.slots import SYMBOL

if TYPE_CHECKING:
    from unbraid.api.markov.suffix_tree import SuffixTree

FALSE_ALARMS = 0.001
MAX_CROSS_TEST_USERS = 1000

_NOBODY_LISTENS = Listener()
_MOST_DESCRIBED = 20
_NOTABLE_DRIFT = 2
_FEWEST_TO_DOUBT = 100


class Profiles:
    """What is normal for each user, or for a whole system. Make one with `Profiles.learn`.

    Events are a frame, a path, a list of sessions, or a dictionary from each user to such a list.

    >>> profiles = Profiles.learn([["open", "read", "close"], ["open", "write", "close"]] * 50)
    >>> result = profiles.score([["open", "read", "close"], ["open", "unlink", "close"]])
    >>> result.select("alarm", "reason").rows()
    [(False, ''), (True, "new event 'unlink' (position 1)")]

    Every method that reads a frame or a file takes these keywords. Where they are left out, usual
    column names are found, and new data is read as the training data was.

    Keyword Args:
        user: The column of users.
        session: The column of session ids.
        pattern: A regular expression that finds the session id in a message.
        gap: An idle time that ends a session: seconds, a timedelta or a string such as "30m".
        length: The events in a window, to cut sessions by length.
        event, message, time, time_format, format, encoding: As for `split`.
        workers: Threads to use; by default one per core.

    Attributes:
        set_aside: The ids of the training sessions that were too odd to learn from.
    """

    def __init__(
        self,
        detector: Detector,
        reading: Reading,
        users: Alphabet,
        ids: pl.Series,
        set_aside: list[str],
    ) -> None:
        self._detector, self._reading, self._users, self._ids = detector, reading, users, ids
        self.set_aside = set_aside

    @classmethod
    def learn(
        cls,
        events: Any,
        *,
        workers: int | None = None,
        listener: Listener = _NOBODY_LISTENS,
        **options: Any,
    ) -> Profiles:
        """Learn from sessions that are mostly normal.

        Keyword Args:
            clean: True if all of them are known to be normal, so that none is set aside.
            drift: True to have p-values allow for habits that change, as they did in training.
            method: `auto`, or the slides' `tree` (with `max_order`) or `vote` (with `window`,
                `max_edits`, and for their hash `hashes`, `tables` and `seed`).
        """
        choices = _take_choices(options)
        table = read_sessions(events, options, None, workers, listener)
        if not len(table):
            raise InputError("There are no events to learn from.")
        users = users_of(table)
        trainer = Trainer(len(users), choices, workers, listener.progress)
        detector, trusted, drift = trainer.learn(sessions_of(table, users))
        if drift > _NOTABLE_DRIFT and not choices.drift:
            listener.warn(
                f"Behavior drifts: the latest sessions raise {drift:.0f} times the false alarms"
                " that earlier ones promise. Learn with --drift, and score with --adapt."
            )
        is_pooled = options.get("user") == NO_COLUMN and table.users is None
        rule = replace(table.rule, user=NO_COLUMN) if is_pooled else table.rule
        ids, reading = table.ids.cast(pl.String), Reading(table.names, rule, table.columns)
        aside = ids.gather(np.delete(np.arange(len(ids)), trusted)).to_list()
        return cls(detector, reading, users, ids.gather(trusted), aside)

    @property
    def users(self) -> list[Hashable]:
        """In order of first appearance."""
        return list(self._users)

    @property
    def options(self) -> ProfileOptions:
        """The method and its settings."""
        return self._detector.options

    def score(
        self,
        events: Any,
        *,
        false_alarms: float = FALSE_ALARMS,
        adapt: bool = False,
        replay: bool = False,
        report: str | os.PathLike[str] | None = None,
        workers: int | None = None,
        listener: Listener = _NOBODY_LISTENS,
        **options: Any,
    ) -> pl.DataFrame:
        """One row per session: `session`, `user`, `score`, `p_value`, `alarm`, `reason` and more.

        Args:
            false_alarms: The share of normal sessions that may raise an alarm.
            adapt: Learn from clearly normal sessions on the way. This changes these profiles.
            replay: Also raise an alarm for a near copy of one of the user's earlier sessions.
            report: Also write this HTML page, which shows the scores and explains each alarm.
        """
        _check_rate(false_alarms)
        check_report(report, inputs=[events])
        table, sessions = self._read(events, options, workers, listener)
        detector = self._detector
        _warn_if_few(len(detector.panels[detector.main_panel].normal), listener)
        replays = (
            _replays(detector.history, self._ids, table, self._users, workers) if replay else None
        )
        if adapt:
            verdicts = self._adapt(table, sessions, false_alarms, listener)
        else:
            verdicts = detector.score(sessions, false_alarms)
        result = score_table(table, verdicts, self.users, replays, listener.progress)
        if report:
            from unbraid.api.behavior.report import CrossTest, write_score_report

            cross = CrossTest.of(self._detector, sessions, self.users)
            write_score_report(report, result, table, verdicts, false_alarms, listener, cross)
        return result

    def identify(
        self,
        events: Any,
        *,
        workers: int | None = None,
        listener: Listener = _NOBODY_LISTENS,
        **options: Any,
    ) -> pl.DataFrame:
        """One row per session: `session`, `user` (the likeliest of the model's), `confidence`."""
        self._require_users()
        table, sessions = self._read(events, options, workers, listener)
        likeliest, confidence = self._detector.identify(sessions.sequences)
        return identify_table(table, likeliest, confidence, self.users, listener.progress)

    def cross_test(
        self,
        events: Any,
        *,
        workers: int | None = None,
        listener: Listener = _NOBODY_LISTENS,
        **options: Any,
    ) -> pl.DataFrame:
        """The mean score of each user's sessions (a row) under each profile (a column)."""
        self._require_users()
        table, sessions = self._read(events, options, workers, listener)
        if table.users is None:
            raise InputError("A cross test needs each session's user; name the column with --user.")
        authors, profiled = users_of(table), np.flatnonzero(self._detector.has_profile).tolist()
        if max(len(authors), len(profiled)) > MAX_CROSS_TEST_USERS:
            raise LimitError(f"A cross test takes up to {MAX_CROSS_TEST_USERS:,} users.")
        rows = sessions_of(table, authors).users + 1  # Sessions with no user fall in row 0.
        columns = [column_of(list(authors))]
        for user in profiled:
            sums = np.bincount(rows, self._detector.scores_as(sessions, user), len(authors) + 1)
            columns.append(pl.Series(sums[1:] / np.bincount(rows, minlength=1)[1:]))
            listener.progress("Cross testing", len(columns) - 1, len(profiled))
        names = distinct_names(["user", *(str(self._users[user]) for user in profiled)])
        return pl.DataFrame(dict(zip(names, columns, strict=True)))

    def tree(self, user: Hashable = None) -> SuffixTree:
        """A copy of a user's suffix tree, or of everyone's. `|` is a session's start or end."""
        from unbraid.api.markov.suffix_tree import SuffixTree

        name, code = "everyone", 0
        if user is not None:
            (code,) = look_up(self._users, [user]).tolist()
            if code == NOBODY or code not in self._detector.history.users:
                raise UsageError(f"These profiles have no user {user!r}.")
            name, code = ("personal", code) if "personal" in self._detector.panels else (name, 0)
        method = self._detector.panel(name).method
        if not isinstance(method, Trees):
            raise UsageError("These profiles have no trees; learn them with --method tree.")
        symbols, arrays = self._reading.names.symbols, method.trees[code].to_arrays("")
        nodes = arrays["nodes"] = arrays["nodes"].copy()
        nodes[nodes[:, SYMBOL] == BOUNDARY, SYMBOL] = len(symbols)
        names = distinct_names([*map(str, symbols), "|"])
        return SuffixTree.from_file(ModelFile("suffix-tree", {"symbols": names}, arrays))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` and `--model` open. It holds the sessions' events and ids."""
        own, arrays = self._detector.to_parts()
        names, name_arrays = self._reading.names.to_parts()
        ids = Texts.of(self._ids)
        own |= names | {
            "users": symbols_to_json(self._users),
            "sessions": asdict(self._reading.rule),
            "columns": self._reading.columns,
            "set_aside": self.set_aside,
        }
        arrays |= name_arrays | {"ids.text": ids.data, "ids.ends": ids.ends}
        ModelFile("profiles", own, arrays).write(Path(path))

    @classmethod
    def from_file(cls, file: ModelFile) -> Profiles:
        names, users = EventNames.from_file(file), Alphabet(file.symbols("users"))
        detector = Detector.from_file(file, len(names.symbols), len(users))
        rule, columns = file.field("sessions", dict), file.field("columns", dict)
        file.require(rule.keys() <= asdict(SessionRule()).keys(), "rule for sessions")
        file.require(columns.keys() <= set(REMEMBERED), "list of columns")
        file.require(all(isinstance(name, str) for name in columns.values()), "list of columns")
        text = file.array("ids.text", np.uint8)
        ends = file.array("ids.ends", np.int64, (len(detector.history),), (0, len(text)))
        file.require((np.diff(ends) >= 0).all(), "list of ids")
        ids = as_column(Texts(text, np.append(0, ends[:-1]), ends))
        reading = Reading(names, SessionRule(**rule), columns)
        return cls(detector, reading, users, ids, file.field("set_aside", list))

    def describe(self) -> dict[str, Any]:
        detector, names = self._detector, self._reading.names
        owners = detector.history.users
        counts = np.bincount(owners[owners != NOBODY], minlength=len(self._users))
        largest = np.argsort(-counts, kind="stable")[:_MOST_DESCRIBED].tolist()
        return {
            "kind": "profiles",
            "method": detector.options.method,
            "sessions": len(detector.history),
            "learned_by_adapting": len(detector.history) - detector.trained,
            "set_aside": len(self.set_aside),
            "events": len(detector.history.sequences.codes),
            "templates" if names.are_templates else "symbols": len(names.symbols),
            "users": len(self._users),
            "users_with_a_profile": int(detector.has_profile.sum()),
            "cut_by": {key: value for key, value in asdict(self._reading.rule).items() if value},
            "largest_profiles": [
                {"user": self._users[user], "sessions": int(counts[user])} for user in largest
            ],
        }

    def __repr__(self) -> str:
        return f"Profiles({len(self._detector.history):,} sessions, {len(self._users):,} users)"

    def _read(
        self, events: Any, options: dict[str, Any], workers: int | None, listener: Listener
    ) -> tuple[SessionTable, Sessions]:
        self._detector.use_workers(workers)
        table = read_sessions(events, options, self._reading, workers, listener)
        codes = table.sequences.codes
        if (
            len(codes) >= _FEWEST_TO_DOUBT
            and np.mean(codes >= len(self._reading.names.symbols)) > 0.5
        ):
            listener.warn(
                "Most of these events are new to the model; check that it is the right one."
            )
        return table, sessions_of(table, self._users)

    def _adapt(
        self, table: SessionTable, sessions: Sessions, false_alarms: float, listener: Listener
    ) -> Verdicts:
        verdicts, self._detector, origins = adaptation.adapt(
            self._detector, sessions, false_alarms, listener.progress
        )
        learned = np.count_nonzero(origins >= len(self._ids))
        listener.note(f"The profiles now hold {learned:,} of these {len(table):,} sessions.")
        self._ids = pl.concat([self._ids, table.ids.cast(pl.String)]).gather(origins)
        if self._detector.history.sequences.codes.max() >= len(self._reading.names.symbols):
            self._reading = replace(self._reading, names=table.names)
        return verdicts

    def _require_users(self) -> None:
        if not self._users:
            raise UsageError("These profiles have no users; learn them again with --user COLUMN.")


def score(
    events: Any,
    *,
    false_alarms: float = FALSE_ALARMS,
    replay: bool = False,
    report: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    listener: Listener = _NOBODY_LISTENS,
    **options: Any,
) -> pl.DataFrame:
    """Find the odd sessions in one unlabeled log, by scoring each against the others.

    It takes the options of `Profiles.learn`, and returns the table of `Profiles.score`.

    >>> sessions = [["open", "read", "close"]] * 100 + [["open", "unlink", "close"]]
    >>> score(sessions).filter("alarm")["session"].to_list()
    [100]
    """
    _check_rate(false_alarms)
    check_report(report, inputs=[events])
    choices = _take_choices(options)
    table = read_sessions(events, options, None, workers, listener)
    users = users_of(table)
    sessions, verdicts = sessions_of(table, users), Verdicts.blank(np.empty(0, np.bool_))
    if len(table):
        _warn_if_few(len(table), listener)
        trainer = Trainer(len(users), choices, workers, listener.progress)
        verdicts = trainer.find_odd(sessions, false_alarms)
    nothing = sessions.take(np.empty(0, np.int64))
    replays = _replays(nothing, table.ids[:0], table, users, workers) if replay else None
    result = score_table(table, verdicts, list(users), replays, listener.progress)
    if report:
        from unbraid.api.behavior.report import write_score_report

        write_score_report(report, result, table, verdicts, false_alarms, listener)
    return result


def _take_choices(options: dict[str, Any]) -> ProfileOptions:
    given = {field.name: options.pop(field.name, None) for field in fields(ProfileOptions)}
    return ProfileOptions(**{name: value for name, value in given.items() if value is not None})


def _check_rate(false_alarms: object) -> None:
    if not isinstance(false_alarms, Real) or not 0 < float(false_alarms) < 1:
        raise UsageError(
            f"--false-alarms is a share between 0 and 1, such as 0.01 for 1%; got {false_alarms}."
        )


def _warn_if_few(sessions: int, listener: Listener) -> None:
    if sessions < 20:
        listener.warn("With under 20 sessions to compare with, only glaring ones can raise alarms.")


def _replays(
    history: Sessions, ids: pl.Series, table: SessionTable, users: Alphabet, workers: int | None
) -> Replays:
    from unbraid.behavior.replay import find_replays

    if users:  # Strangers too are each compared with their own past.
        users = Alphabet([*users, *users_of(table)])
    originals, similarities = find_replays(history, sessions_of(table, users), workers)
    names = pl.concat(
        [ids.cast(pl.String), table.ids.cast(pl.String), pl.Series([None], dtype=pl.String)]
    )
    return Replays(names.gather(originals), similarities, originals < len(history))
