"""Which scored sessions to learn, so that profiles follow their users but not an intruder."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from unbraid.behavior.detector import Detector, Verdicts, seen_by
from unbraid.behavior.sessions import NOBODY, Sessions, groups
from unbraid.core.arrays import Bools, Codes, Floats, Ints
from unbraid.core.progress import Progress, silent

# Nothing is learned while more than so many of a user's latest sessions were not calm.
RECENT, MOST_DOUBTFUL = 10, 3
# A profile keeps its training sessions, and the latest of those learned since: this many times as
# many. Calm sessions would otherwise crowd out the rare routines, which the gate never admits.
KEPT_RATIO, FEWEST_KEPT = 2, 200
# Profiles are refreshed whenever a user's sessions so far have grown by the first share, or a full
# profile could have turned over by the second. Sooner would follow little better, at great cost.
_GROWTH, _TURNOVER = 0.02, 0.25


def adapted(
    detector: Detector, sessions: Sessions, false_alarms: float, progress: Progress = silent
) -> tuple[Verdicts, Detector, Ints]:
    """Score sessions in order, each by what was learned before it.

    Also returns the new detector, and where its sessions came from: rows of the old history, and
    numbered on from those, rows of `sessions`.
    """
    name, trained, known = detector.main_panel, detector.trained, len(detector.history)
    verdicts = Verdicts.blank(detector.has_profile[sessions.users])
    gate = Gate(detector.panels[name].calm, detector.doubts)
    # A stranger has no habits to follow, and must not shape anyone else's.
    followed = verdicts.personal | (detector.user_count == 0)
    owners = np.where(followed, sessions.users if name == "personal" else 0, NOBODY)
    pool = Sessions.join([detector.history, sessions])
    sizes = Counter(seen_by(name, pool, np.arange(trained))[1].users.tolist())
    origins, learner = [np.arange(known)], detector.with_history(detector.history, trained)

    def trimmed() -> tuple[Detector, Ints]:
        rows = np.concatenate(origins)
        rows = rows[_kept(pool.users[rows], trained)]
        return detector.with_history(pool.take(rows), trained), rows

    for rows in _rounds(owners, sizes):
        learner.judge(sessions, rows, false_alarms, verdicts)
        progress("Scoring", rows[-1] + 1, len(sessions))
        rows = rows[followed[rows]]
        rows = rows[gate.admits(owners[rows], verdicts.p_values[rows])]
        if len(rows):
            origins.append(known + rows)
            method = learner.panel(name).method
            method.learn(seen_by(name, sessions, rows)[1])
            # Forgetting takes a fresh start, so a profile may overflow by half before it does.
            users = np.unique(owners[rows]).tolist()
            if any(len(method.history[at]) > sizes[at] + 1.5 * _room(sizes[at]) for at in users):
                learner, kept = trimmed()
                origins[:] = [kept]
    detector.add_lookalikes(sessions, verdicts)
    learner, kept = trimmed()
    return verdicts, replace(learner, doubts=gate.doubts), kept


class Gate:
    """Lets a session through only while its user is evidently present.

    An intruder who stays makes most sessions doubtful, which shuts the gate even to those of
    theirs that look calm. A new habit gets in bit by bit, inside sessions that are otherwise calm.
    """

    def __init__(self, calm: float, doubts: Ints) -> None:
        self._calm, self.doubts = calm, doubts.copy()

    def admits(self, users: Codes, p_values: Floats) -> Bools:
        """Which of the next scored sessions to learn."""
        admitted = []
        for user, is_doubtful in zip(users.tolist(), (p_values < self._calm).tolist(), strict=True):
            self.doubts[user] = recent = (int(self.doubts[user]) << 1 | is_doubtful) % (1 << RECENT)
            admitted.append(not is_doubtful and recent.bit_count() <= MOST_DOUBTFUL)
        return np.array(admitted, np.bool_)


def _kept(users: Codes, trained: int) -> Ints:
    """The rows of a history to keep, where the first `trained` are the training sessions."""
    keep = np.ones(len(users), np.bool_)
    for _, rows in groups(users):
        later = rows[rows >= trained]
        keep[later[: -_room(len(rows) - len(later))]] = False
    return np.flatnonzero(keep)


def _room(trained: int) -> int:
    """How many later sessions a profile holds beside so many training sessions."""
    return max(KEPT_RATIO * trained, FEWEST_KEPT)


def _patience(trained: int, seen: int) -> int:
    """How many of a user's sessions may be scored before their profile is refreshed."""
    return max(1, int(min(_GROWTH * (trained + seen), _TURNOVER * (trained + _room(trained)))))


def _rounds(users: Codes, sizes: Mapping[int, int]) -> Iterator[Ints]:
    """Cut a stream of sessions where profiles should be refreshed. `sizes` are theirs at first."""
    start, waiting, seen = 0, Counter[int](), Counter[int]()
    for row, user in enumerate(users.tolist()):
        if user in sizes and waiting[user] >= _patience(sizes[user], seen[user]):
            yield np.arange(start, row)
            start = row
            waiting.clear()
        waiting[user] += 1
        seen[user] += 1
    if len(users):
        yield np.arange(start, len(users))
