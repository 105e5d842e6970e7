"""The slides' second method: each window of a session votes for the users who have a near one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unbraid.behavior.method import Method
from unbraid.behavior.options import ProfileOptions
from unbraid.behavior.sessions import Sessions, copied, run_starts, spans
from unbraid.core.arrays import Codes, Floats, Ints, offsets_of
from unbraid.core.sequences import Sequences
from unbraid.similarity.collection import Collection
from unbraid.similarity.copies import Copies
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items
from unbraid.similarity.methods import Exact
from unbraid.similarity.slides.tables import HashSearch


class _Windows(NamedTuple):
    """Distinct windows, and for each window of the sessions, its session and its place here."""

    items: Items
    sessions: Ints
    places: Ints


class Vote(Method):
    """A session's score is the best rival's share of votes minus its owner's: above 0, it lost."""

    resolution = 0.01

    def __init__(self, options: ProfileOptions, workers: int | None) -> None:
        super().__init__(workers)
        self._options = options
        self._edits = options.window // 5 if options.max_edits is None else options.max_edits
        # Those who have window `i` are `users[starts[i]:starts[i + 1]]`.
        self._known: Collection | None = None
        self._starts, self._users = np.zeros(1, np.int64), np.empty(0, np.int64)
        self._last: tuple[Sequences, Floats] | None = None

    def learn(self, sessions: Sessions) -> None:
        super().learn(sessions)
        windows = _windows(sessions.sequences, self._options.window)
        if self._known is None:
            self._known = Collection(Corpus(windows.items))
        else:
            self._known.add(windows.items)
        places, users = _distinct(windows.places, sessions.users[windows.sessions])
        self._starts = np.append(self._starts, len(self._users) + np.bincount(places).cumsum())
        self._users, self._last = np.append(self._users, users), None

    def measure(self, sessions: Sessions) -> Floats:
        votes, rows = self._votes(sessions.sequences).copy(), np.arange(len(sessions))
        own, votes[rows, sessions.users] = votes[rows, sessions.users], 0
        measures: Floats = (votes.max(1) - own)[:, None]
        return measures

    def likeness(self, sequences: Sequences, user_count: int) -> Floats:
        votes = self._votes(sequences)
        return np.pad(votes, ((0, 0), (0, user_count - votes.shape[1])))[..., None]

    def _votes(self, sequences: Sequences) -> Floats:
        """By session and user, the share of its windows. A cross test asks for the same again."""
        from scipy.sparse import csr_array

        if self._last is None or self._last[0] is not sequences:
            windows = _windows(sequences, self._options.window)
            voters, users = np.concatenate(list(self._ballots(windows.items)), axis=1)
            shape = len(windows.items), max(self.history) + 1
            ballots = csr_array((np.ones(len(users)), (voters, users)), shape=shape)
            held = csr_array((np.ones(len(windows.places)), (windows.sessions, windows.places)))
            votes = (held @ ballots).toarray() / np.bincount(windows.sessions)[:, None]
            self._last = sequences, votes
        return self._last[1]

    def _ballots(self, windows: Items) -> Iterator[tuple[Ints, Ints]]:
        """Each window with each user who has a near one."""
        assert self._known is not None
        options = self._options
        search: Exact | HashSearch = Exact()
        if options.tables:
            # The slides verify 2L candidates in each user's tables; here users share them.
            candidates = 2 * options.tables * len(self.history)
            search = HashSearch(
                hashes=options.hashes,
                tables=options.tables,
                candidates=candidates,
                seed=options.seed,
            )
        for pairs in self._known.matches(windows, Cutoff(self._edits), search, None, self.workers):
            queries, matches, edits = pairs.select("query", "match", "distance").to_numpy().T
            # A short session is one short window, which must not be near every other.
            is_near = edits * options.window <= self._edits * windows.lengths[queries]
            starts = self._starts[matches[is_near]]
            counts = self._starts[matches[is_near] + 1] - starts
            yield _distinct(np.repeat(queries[is_near], counts), self._users[spans(starts, counts)])


def _distinct(firsts: Ints, seconds: Codes | Ints) -> tuple[Ints, Ints]:
    """The distinct pairs, in order."""
    keys = np.sort(firsts << 32 | seconds)
    keys = keys[run_starts(keys)]
    return keys >> 32, keys & 0xFFFFFFFF


def _windows(sequences: Sequences, length: int) -> _Windows:
    def items(starts: Ints, lengths: Ints) -> Items:
        return Items.of_codes(copied(sequences.codes, starts, lengths), offsets_of(lengths))

    counts = np.maximum(sequences.lengths - length + 1, 1)
    sessions = np.repeat(np.arange(len(sequences)), counts)
    starts = spans(sequences.offsets[:-1], counts)
    lengths = np.minimum(sequences.lengths, length)[sessions]
    copies = Copies.of(items(starts, lengths))
    # The hash takes a crowded cell's first windows, which in any other order would be one user's.
    rows = np.random.default_rng(0).permutation(copies.distinct)
    places = np.empty(len(starts), np.int64)
    places[rows] = np.arange(len(rows))
    return _Windows(items(starts[rows], lengths[rows]), sessions, places[copies.last])
