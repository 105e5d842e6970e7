"""What scoring does beside the detector's work, with a model or with none."""

from __future__ import annotations

import os
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import polars as pl

from unbraid.api.behavior.reasons import Replays
from unbraid.api.behavior.tables import score_table
from unbraid.api.listener import Listener
from unbraid.api.sessions.table import SessionTable
from unbraid.api.sessions.users import sessions_of, users_of
from unbraid.behavior.detector import Verdicts
from unbraid.behavior.findings import Kind
from unbraid.behavior.sessions import NOBODY, Sessions
from unbraid.core.alphabet import Alphabet
from unbraid.core.errors import UsageError

if TYPE_CHECKING:
    from unbraid.api.behavior.knowledge import Knowledge

FALSE_ALARMS = 0.001

_FEW_SESSIONS = 20


@dataclass(frozen=True, slots=True)
class Scoring:
    """What was asked of one scoring."""

    false_alarms: float
    replay: bool
    report: str | os.PathLike[str] | None
    workers: int | None
    listener: Listener

    def __post_init__(self) -> None:
        if not isinstance(self.false_alarms, Real) or not 0 < self.false_alarms < 1:
            raise UsageError(
                "--false-alarms is a share between 0 and 1, such as 0.01 for 1%; got"
                f" {self.false_alarms}."
            )

    def note_if_few(self, sessions: int) -> None:
        if sessions < _FEW_SESSIONS:
            self.listener.note(
                f"With under {_FEW_SESSIONS} sessions to compare with, only glaring ones can raise"
                " alarms."
            )

    def result(
        self, table: SessionTable, verdicts: Verdicts, users: Alphabet, known: Knowledge | None
    ) -> pl.DataFrame:
        """The table of scores. The page is written too, if one was asked for."""
        _spare_stumps(table, verdicts)
        replays = self._replays(table, users, known) if self.replay else None
        progress, names = self.listener.progress, list(users)
        result = score_table(table, verdicts, names, replays, progress, self.workers)
        if self.report:
            from unbraid.api.behavior.report import CrossTest, write_score_report

            cross = (
                CrossTest.of(known.detector, sessions_of(table, users), names) if known else None
            )
            write_score_report(
                self.report, result, table, verdicts, self.false_alarms, self.listener, cross
            )
        return result

    def _replays(self, table: SessionTable, users: Alphabet, known: Knowledge | None) -> Replays:
        from unbraid.behavior.replay import find_replays

        if users:  # Strangers too are each compared with their own past.
            users = Alphabet([*users, *users_of(table)])
        history, ids = (
            known.detector.history if known else Sessions.none(),
            table.ids.cast(pl.String),
        )
        originals, similarities = find_replays(history, sessions_of(table, users), self.workers)
        names = pl.concat([known.ids, ids]) if known else ids
        copied = names.extend_constant(None, 1).gather(originals)
        return Replays(copied, similarities, originals < len(history))


def _spare_stumps(table: SessionTable, verdicts: Verdicts) -> None:
    """A stump lacks most of what a window holds, so only a new event is evidence against it."""
    spared, records = table.stumps, verdicts.findings.records
    spared[records["session"][records["kind"] == Kind.NEW]] = False
    verdicts.p_values[spared], verdicts.alarms[spared], verdicts.lookalikes[spared] = (
        1,
        False,
        NOBODY,
    )
