"""How long grouping will take, from a trial on a sample."""

from __future__ import annotations

import time
from dataclasses import dataclass
from functools import partial

import numpy as np

from unbraid.core.runners import Runner
from unbraid.similarity.documents.grouping import LOAD_SYMBOLS, SHARD_SYMBOLS, Grouper, Rows
from unbraid.similarity.documents.leaders import Finder, follow
from unbraid.similarity.documents.links import bands_for
from unbraid.similarity.documents.minhash import ORDERINGS, Scheme, link, sign
from unbraid.similarity.documents.piles import sample_of

# A forecast is worth telling from here on.
LONG_SECONDS = 10

# So few symbols take less than that, even if every pair must be measured.
_NOT_WORTH_A_TRIAL = 1 << 21
_SAMPLED_SHARE, _MOST_LINKED = 1 / 16, 2048
_TRIAL_SECONDS = 0.1
# Reading again, grouping the piles and checking recall, as a multiple of signing and linking.
_REST_OF_APPROXIMATE = 5


@dataclass(frozen=True, slots=True)
class Forecast:
    """Seconds for the exact search, and for the approximate one if that would differ."""

    exact: float
    approximate: float | None

    def __str__(self) -> str:
        exact = f"The exact search should take about {_spoken(self.exact)}"
        if self.approximate is None or 2 * self.approximate > self.exact:
            return f"{exact}; --approximate would save little here."
        return f"{exact}; --approximate would take about {_spoken(self.approximate)}."


def forecast(grouper: Grouper, references: Rows, rows: Rows, runner: Runner) -> Forecast | None:
    """None for a run that will be short."""
    everything = references + rows
    if everything.size < _NOT_WORTH_A_TRIAL or len(everything) < 16 or not len(rows):
        return None
    shuffled = everything[np.random.default_rng(0).permutation(len(everything))]
    leaders, *rest = shuffled.cut(int(min(everything.size * _SAMPLED_SHARE, SHARD_SYMBOLS / 2)))
    if not rest:
        return None
    pairs = len(rows) * (len(references) + grouper.within * len(rows) / 2)
    trial = partial(_time_pairs, grouper, leaders, LONG_SECONDS * runner.threads / (pairs + 1))
    (per_pair,) = runner.map(trial, rest[0].cut(LOAD_SYMBOLS)[:1])
    exact = per_pair * pairs / runner.threads
    if exact < LONG_SECONDS:
        return None
    if not (bands := bands_for(grouper, everything, 0)):
        return Forecast(exact, None)
    usual = max(bands, key=lambda band: int(band.holds(everything).sum()))
    trial_of_links = partial(_time_links, grouper, usual.scheme)
    ((per_document, linked),) = runner.map(trial_of_links, [leaders[:_MOST_LINKED]])
    unsigned = float(np.mean(everything.lengths < bands[0].shortest))
    checked = len(sample_of(grouper, everything, 0)) * len(rows)
    compared = pairs * (unsigned**2 + linked) + checked
    return Forecast(exact, (per_document * len(everything) + per_pair * compared) / runner.threads)


def _time_pairs(
    grouper: Grouper, leaders: Rows, negligible: float, queries: Rows, threads: int
) -> float:
    """One thread's seconds for a pair. More queries give a truer figure, and a lower one."""
    items = grouper.documents.take(leaders.positions)
    finder = Finder.of(items, grouper.cutoff, grouper.method, len(leaders), threads)
    follow(finder, grouper.documents.take(queries.positions[:1]))  # Loads the kernels.
    count = 1
    while True:
        count, start = min(4 * count, len(queries)), time.thread_time()
        follow(finder, grouper.documents.take(queries.positions[:count]))
        seconds = time.thread_time() - start
        per_pair = seconds / (count * len(leaders))
        if count == len(queries) or seconds > _TRIAL_SECONDS or per_pair < negligible:
            return per_pair


def _time_links(grouper: Grouper, scheme: Scheme, rows: Rows, threads: int) -> tuple[float, float]:
    """One thread's seconds for a document, and the share of pairs that end up in one pile."""
    link(sign(grouper.documents.take(rows.positions[:1]), scheme), [0], scheme)
    items, start = grouper.documents.take(rows.positions), time.thread_time()
    sizes = np.bincount(link(sign(items, scheme), range(ORDERINGS), scheme))
    seconds = _REST_OF_APPROXIMATE * (time.thread_time() - start) / len(items)
    return seconds, float(sizes @ (sizes - 1)) / max(len(items) * (len(items) - 1), 1)


def _spoken(seconds: float) -> str:
    """
    >>> _spoken(0.2), _spoken(47), _spoken(400), _spoken(1e6)
    ('1 second', '47 seconds', '7 minutes', '12 days')
    """
    units = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    unit, size = next((unit for unit in units if seconds >= 2 * unit[1]), units[-1])
    count = max(round(seconds / size), 1)
    return f"{count:,} {unit}{'s' * (count > 1)}"
