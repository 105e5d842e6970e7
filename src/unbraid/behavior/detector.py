"""Learned profiles of several users, or of none: they score sessions and name their authors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.behavior.combined import Combined
from unbraid.behavior.findings import Findings
from unbraid.behavior.habits import ORDER
from unbraid.behavior.method import MOST_KEPT_RUNS, Method
from unbraid.behavior.options import ProfileOptions
from unbraid.behavior.panel import Panel
from unbraid.behavior.sessions import NOBODY, Sessions, batches, run_starts
from unbraid.behavior.trees import Trees
from unbraid.core.arrays import Bools, Codes, Floats, Ints
from unbraid.core.model_files import ModelFile
from unbraid.core.progress import Progress, silent
from unbraid.core.sequences import Sequences
from unbraid.core.workers import worker_count

# A user with fewer training sessions is scored against everyone.
FEWEST_SESSIONS = 3
# Sessions with a p-value this low are explained, whether or not they raise an alarm.
DOUBTFUL = 0.02
# Another user is named in a reason only if they are likelier than all the rest together.
_CONVINCING = 0.5


@dataclass(frozen=True, slots=True)
class Verdicts:
    """One entry per session.

    Attributes:
        personal: Whether it was scored against its user's own profile.
        lookalikes: For an alarm, the other user whom it looks like, or `NOBODY`.
    """

    scores: Floats
    p_values: Floats
    alarms: Bools
    personal: Bools
    lookalikes: Codes
    findings: Findings

    @classmethod
    def blank(cls, personal: Bools) -> Verdicts:
        count = len(personal)
        alarms, lookalikes = np.zeros(count, np.bool_), np.full(count, NOBODY, np.int32)
        return cls(np.zeros(count), np.ones(count), alarms, personal, lookalikes, Findings())


@dataclass(frozen=True, eq=False)
class Detector:
    """It is all in the sessions and their calibration; the methods' tables are built on use.

    Attributes:
        history: The sessions learned: `trained` of them at first, the rest by adapting.
        panels: `everyone`, which knows no users, and with two users or more `personal`.
        doubts: For each user of the main panel, a bit for each of their latest scored sessions,
            newest lowest, that was not calm. Suspicion so outlasts saving and loading.
    """

    options: ProfileOptions
    history: Sessions
    trained: int
    user_count: int
    panels: dict[str, Panel]
    doubts: Ints

    @cached_property
    def has_profile(self) -> Bools:
        return profiled(self.history.users[: self.trained], self.user_count)

    @property
    def main_panel(self) -> str:
        """The one that judges users who have a profile."""
        return "personal" if "personal" in self.panels else "everyone"

    def panel(self, name: str) -> Panel:
        """One of `panels`, ready to be asked."""
        panel = self.panels[name]
        if not panel.method.history:
            for rows in np.split(np.arange(len(self.history)), [self.trained]):
                rows, sessions = seen_by(name, self.history, rows)
                if len(rows):
                    panel.method.learn(sessions)
        return panel

    def score(
        self,
        sessions: Sessions,
        false_alarms: float,
        scores: Floats | None = None,
        progress: Progress = silent,
    ) -> Verdicts:
        """Judge sessions, by `scores` if those are already known."""
        verdicts = Verdicts.blank(self.has_profile[sessions.users])
        # A batch has few enough users that their habits, once built, are kept until it is done.
        order = np.argsort(sessions.users, kind="stable")
        sizes, firsts = sessions.sequences.lengths[order], run_starts(sessions.users[order])
        known = np.bincount(
            self.history.users + 1, self.history.sequences.lengths, self.user_count + 1
        )
        sizes[firsts] += (ORDER + 1) * known[sessions.users[order[firsts]] + 1].astype(np.int64)
        for batch in batches(sizes, MOST_KEPT_RUNS):
            self.judge(sessions, np.sort(order[batch]), false_alarms, verdicts, scores)
            progress("Scoring", batch[-1] + 1, len(sessions))
        self.add_lookalikes(sessions, verdicts)
        return verdicts

    def identify(self, sequences: Sequences) -> tuple[Codes, Floats]:
        """Each session's likeliest user, and the probability of that. There must be a user."""
        if "personal" in self.panels:
            return self.panel("personal").identify(sequences)
        return np.full(len(sequences), self.history.users.max(), np.int32), np.ones(len(sequences))

    def scores_as(self, sessions: Sessions, user: int) -> Floats:
        """The scores that the sessions would get if they were all this user's."""
        claimed = sessions.claimed_by(user if "personal" in self.panels else 0)
        return self.panel(self.main_panel).scores(claimed)

    def use_workers(self, workers: int | None) -> None:
        worker_count(workers)
        for panel in self.panels.values():
            panel.method.workers = workers

    def with_history(self, history: Sessions, trained: int) -> Detector:
        """The same calibration on other sessions."""
        panels = {
            name: replace(old, method=method_for(self.options, old.method.workers))
            for name, old in self.panels.items()
        }
        return replace(self, history=history, trained=trained, panels=panels)

    def to_parts(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The fields and arrays to add to a model file."""
        arrays: dict[str, NDArray[Any]] = {
            "history.codes": self.history.sequences.codes,
            "history.offsets": self.history.sequences.offsets,
            "history.users": self.history.users,
            "doubts": self.doubts,
        }
        for name, panel in self.panels.items():
            arrays |= panel.to_arrays(name)
        return {"options": asdict(self.options), "trained": self.trained}, arrays

    @classmethod
    def from_file(cls, file: ModelFile, symbol_count: int, user_count: int) -> Detector:
        known = asdict(ProfileOptions()).keys()
        file.require(file.field("options", dict).keys() <= known, "list of options")
        options = ProfileOptions(**file.field("options", dict))
        codes = file.array("history.codes", np.int32, within=(0, symbol_count - 1))
        users = file.array("history.users", np.int32, within=(NOBODY, user_count - 1))
        offsets = file.array("history.offsets", np.int64, (len(users) + 1,), (0, len(codes)))
        trained = file.field("trained", int)
        is_tiled = offsets[0] == 0 and offsets[-1] == len(codes) and (np.diff(offsets) > 0).all()
        file.require(is_tiled and 0 < trained <= len(users), "history")
        file.require(np.isin(users[trained:], users[:trained]).all(), "history")
        panels = {
            name: Panel.from_file(file, name, method_for(options, None), count)
            for name, count in panel_sizes(users[:trained], user_count).items()
        }
        history = Sessions(Sequences(codes, offsets), users)
        doubts = file.array("doubts", np.int64, (max(user_count, 1),))
        return cls(options, history, trained, user_count, panels, doubts)

    def panel_names(self, sessions: Sessions, rows: Ints) -> list[tuple[str, Ints]]:
        """Each panel that is needed for these rows, with those that it judges."""
        personal = self.has_profile[sessions.users[rows]] & ("personal" in self.panels)
        parts = (("personal", rows[personal]), ("everyone", rows[~personal]))
        return [(name, chosen) for name, chosen in parts if len(chosen)]

    def routes(self, sessions: Sessions, rows: Ints) -> Iterator[tuple[Panel, Ints, Sessions]]:
        """The same with the panels themselves, and the sessions as they see them."""
        for name, chosen in self.panel_names(sessions, rows):
            yield self.panel(name), *seen_by(name, sessions, chosen)

    def judge(
        self,
        sessions: Sessions,
        rows: Ints,
        false_alarms: float,
        verdicts: Verdicts,
        scores: Floats | None = None,
    ) -> None:
        """Fill in these rows of the verdicts, from `scores` if they are known."""
        for panel, chosen, part in self.routes(sessions, rows):
            verdicts.scores[chosen] = panel.scores(part) if scores is None else scores[chosen]
            verdicts.p_values[chosen] = panel.p_values(verdicts.scores[chosen])
            verdicts.alarms[chosen] = verdicts.p_values[chosen] <= false_alarms
            for user, own, sequences in part.by_user():
                doubtful = verdicts.p_values[chosen[own]] <= max(false_alarms, DOUBTFUL)
                verdicts.findings.add(panel.method.habits(user), sequences, chosen[own], doubtful)

    def add_lookalikes(self, sessions: Sessions, verdicts: Verdicts) -> None:
        rows = np.flatnonzero(verdicts.alarms & verdicts.personal)
        if "personal" in self.panels and len(rows):
            users, confidence = self.identify(sessions.take(rows).sequences)
            named = (users != sessions.users[rows]) & (confidence > _CONVINCING)
            verdicts.lookalikes[rows[named]] = users[named]


def profiled(users: Codes, user_count: int) -> Bools:
    """Whether these are enough sessions for each user's own profile; last, False for `NOBODY`."""
    counts = np.bincount(users[users != NOBODY], minlength=user_count + 1)
    return counts >= FEWEST_SESSIONS


def panel_sizes(users: Codes, user_count: int) -> dict[str, int]:
    """The panels that these sessions call for, each with its number of users."""
    several = len(np.unique(users[users != NOBODY])) > 1
    return {"everyone": 1} | ({"personal": user_count} if several else {})


def seen_by(panel: str, sessions: Sessions, rows: Ints) -> tuple[Ints, Sessions]:
    """Those of the rows that a panel can use, and their sessions with its numbers for users."""
    if panel == "everyone":
        return rows, sessions.take(rows).claimed_by(0)
    rows = rows[sessions.users[rows] != NOBODY]
    return rows, sessions.take(rows)


def method_for(options: ProfileOptions, workers: int | None) -> Method:
    if options.method == "vote":
        from unbraid.behavior.vote import Vote  # The edit-distance engine is slow to import.

        return Vote(options, workers)
    return Trees(options.max_order, workers) if options.method == "tree" else Combined(workers)
