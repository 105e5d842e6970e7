"""Who uses which short runs of events: the evidence that a session is someone else's."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from unbraid.behavior.bags import distinct, places_in
from unbraid.behavior.runs import RunSets
from unbraid.behavior.sessions import Sessions, groups
from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.sequences import Sequences
from unbraid.markov.slots import DEPTH, PARENT, ROOT, SYMBOL

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Runs of three help to tell known users apart, but drift too fast to accuse anyone.
LONGEST_RUN, LONGEST_ACCUSING_RUN = 3, 2
# How much of a user's behavior is taken to be anybody's. It bounds the weight of one odd run.
BORROWED = 0.1
# A session's mean evidence includes so many runs that say nothing, so that one run is not all.
NEUTRAL_RUNS = 2


class _Usage(NamedTuple):
    """A user's runs, ascending, with the sessions that hold each and its share of its length."""

    nodes: Codes
    counts: Floats
    shares: Floats


_NO_USAGE = _Usage(np.empty(0, np.int32), np.empty(0), np.empty(0))


class _Runs(NamedTuple):
    """The distinct runs of several sessions, each with its share of those of its length."""

    rows: Ints
    nodes: Codes
    shares: Floats


class Population:
    """A run counts once per session, so a loop does not outvote the rest of it."""

    def __init__(self) -> None:
        self._learned = RunSets(LONGEST_RUN)
        self._trie = self._learned.trie
        self._usage: dict[int, _Usage] = {}
        # For each run, the sum of all users' shares, and how many users have it.
        self._totals, self._holders = np.zeros(1), np.zeros(1, np.int64)

    def __len__(self) -> int:
        return len(self._usage)

    def learn(self, sessions: Sessions) -> None:
        for user, _, sequences in sessions.by_user():
            old = self._usage.get(user, _NO_USAGE)
            held = np.append(old.nodes, self._learned.add(sequences).codes)
            nodes = distinct(held)
            weights = np.append(old.counts, np.ones(len(held) - len(old.nodes)))
            counts = np.bincount(places_in(nodes, held), weights).astype(float)
            if len(self._totals) < len(self._trie):
                self._totals = np.pad(self._totals, (0, len(self._trie)))
                self._holders = np.pad(self._holders, (0, len(self._trie)))
            lengths = self._trie.nodes[nodes, DEPTH]
            new = _Usage(nodes, counts, counts / np.bincount(lengths, counts)[lengths])
            self._totals[old.nodes] -= old.shares
            self._totals[new.nodes] += new.shares
            self._holders[old.nodes] -= 1
            self._holders[new.nodes] += 1
            self._usage[user] = new
        vars(self).pop("_tables", None)

    def foreignness(self, sessions: Sessions) -> Floats:
        """The evidence against each session's user: its events' mean plus its pairs' mean.

        A run counts by how much likelier the average user is to have it. The fewer users have it
        at all, the more it also counts for one of them and against any other. What nobody has
        used counts 0.
        """
        runs = self._runs(sessions.sequences, LONGEST_ACCUSING_RUN)
        own = np.zeros(len(runs.nodes))
        for user, rows in groups(sessions.users[runs.rows]):
            usage = self._usage[user]
            own[rows] = np.append(usage.shares, 0)[places_in(usage.nodes, runs.nodes[rows])]
        evidence = np.where(own > 0, -1, 1) * self._exclusiveness(runs.nodes)
        evidence -= self._log_ratios(own / self._totals[runs.nodes])
        return np.bincount(runs.rows, runs.shares * evidence, len(sessions)).astype(float)

    def likeness(self, sequences: Sequences, user_count: int) -> Floats:
        """By session, user and kind of evidence: how much the session speaks for that user."""
        from scipy.sparse import csr_array

        runs = self._runs(sequences, LONGEST_RUN)
        shape = len(sequences), len(self._trie)
        held = csr_array((runs.shares, (runs.rows, runs.nodes)), shape=shape)
        likeness = np.zeros((len(sequences), user_count, len(self._tables)))
        for kind, table in enumerate(self._tables):
            likeness[:, : table.shape[1], kind] = (held @ table).toarray()
        return likeness

    @cached_property
    def _tables(self) -> list[csr_array[np.float64, tuple[int, int]]]:
        """By run and user: how few others have ever used it, and how much more this user does."""
        from scipy.sparse import csr_array

        usages = self._usage.values()
        nodes = np.concatenate([usage.nodes for usage in usages])
        users = np.repeat(list(self._usage), [len(usage.nodes) for usage in usages])
        parts = np.concatenate([usage.shares for usage in usages]) / self._totals[nodes]
        return [
            csr_array((values, (nodes, users)), shape=(len(self._trie), users.max() + 1))
            for values in (self._exclusiveness(nodes), self._log_ratios(parts) - np.log(BORROWED))
        ]

    def _exclusiveness(self, nodes: Codes) -> Floats:
        return np.log(len(self) / self._holders[nodes])

    def _log_ratios(self, parts: Floats) -> Floats:
        return np.log(BORROWED + (1 - BORROWED) * len(self) * parts)

    def _runs(self, sequences: Sequences, longest: int) -> _Runs:
        """Those that someone has used. A trie of its own counts the others too, and is dropped."""
        sets = RunSets(longest)
        own, held = sets.trie, sets.add(sequences)
        known = np.zeros(len(own), np.int32)
        for depth, level in list(groups(own.nodes[:, DEPTH]))[1:]:
            found = self._trie.find(known[own.nodes[level, PARENT]], own.nodes[level, SYMBOL])
            known[level] = np.where(self._trie.nodes[found, DEPTH] == depth, found, ROOT)
        rows = np.repeat(np.arange(len(held)), held.lengths)
        nodes, lengths = known[held.codes], own.nodes[held.codes, DEPTH]
        kinds = rows * (longest + 1) + lengths
        shares = 1 / (np.bincount(kinds)[kinds] + NEUTRAL_RUNS)
        used = np.flatnonzero(nodes != ROOT)
        return _Runs(rows[used], nodes[used], shares[used])
