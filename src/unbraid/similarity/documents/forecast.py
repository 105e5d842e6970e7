"""How long grouping will take, from a trial on a sample."""

from __future__ import annotations

import time
from dataclasses import dataclass
from functools import partial

import numpy as np

from unbraid.core.runners import Runner
from unbraid.similarity.documents.grouping import LOAD_SYMBOLS, SHARD_SYMBOLS, Grouper, Rows
from unbraid.similarity.documents.leaders import Finder, follow
from unbraid.similarity.documents.links import bands_for, is_dense
from unbraid.similarity.documents.minhash import ORDERINGS, Scheme, link, sign
from unbraid.similarity.documents.piles import sampled

# Under this many documents times symbols, a run is short. Dense edits are far slower.
_NOT_WORTH_A_TRIAL, _DENSE_SLOWDOWN = 1e11, 30
_SAMPLED_SHARE = 1 / 8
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
        if self.approximate is None or self.approximate > self.exact:
            return f"{exact}; --approximate would be no faster here."
        return f"{exact}; --approximate would take about {_spoken(self.approximate)}."


def forecast(grouper: Grouper, references: Rows, rows: Rows, runner: Runner) -> Forecast | None:
    """None for a run that is plainly short."""
    everything = references + rows
    work = len(everything) * everything.size * (_DENSE_SLOWDOWN if is_dense(grouper.cutoff) else 1)
    if work < _NOT_WORTH_A_TRIAL or len(everything) < 16:
        return None
    shuffled = everything[np.random.default_rng(0).permutation(len(everything))]
    leaders, rest, *_ = shuffled.cut(int(min(everything.size * _SAMPLED_SHARE, SHARD_SYMBOLS / 2)))
    bands = bands_for(grouper, everything, 0)
    trial = partial(_try, grouper, bands[-1].scheme if bands else None, leaders)
    ((per_pair, per_document),) = runner.map(trial, rest.cut(LOAD_SYMBOLS)[:1])
    pairs = len(rows) * (len(references) + grouper.within * len(rows) / 2)
    if not bands:
        return Forecast(per_pair * pairs / runner.threads, None)
    unsigned = float(np.mean(everything.lengths < bands[0].shortest))
    exact_pairs = pairs * unsigned**2 + sampled(grouper.cutoff) * len(rows)
    approximate = per_document * len(everything) + per_pair * exact_pairs
    return Forecast(per_pair * pairs / runner.threads, approximate / runner.threads)


def _try(
    grouper: Grouper, scheme: Scheme | None, leaders: Rows, queries: Rows, threads: int
) -> tuple[float, float]:
    """One thread's seconds for a pair of the exact search, and a document of the approximate."""
    items = grouper.documents.take(leaders.positions)
    finder = Finder.of(items, grouper.cutoff, grouper.method, len(leaders), threads)
    count, seconds = 2, 0.0
    # The first round also loads the kernels.
    while count <= 8 or (seconds < _TRIAL_SECONDS and count < len(queries)):
        count *= 4
        start = time.thread_time()
        items = grouper.documents.take(queries.positions[:count])
        follow(finder, items)
        seconds = time.thread_time() - start
    per_pair = seconds / (len(items) * len(leaders))
    if scheme is None:
        return per_pair, 0.0
    link(sign(items, scheme), [0], scheme)
    start = time.thread_time()
    link(sign(items, scheme), range(ORDERINGS), scheme)
    return per_pair, _REST_OF_APPROXIMATE * (time.thread_time() - start) / len(items)


def _spoken(seconds: float) -> str:
    """
    >>> _spoken(0.2), _spoken(47), _spoken(400), _spoken(1e6)
    ('1 second', '47 seconds', '7 minutes', '12 days')
    """
    units = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    unit, size = next((unit for unit in units if seconds >= 2 * unit[1]), units[-1])
    count = max(round(seconds / size), 1)
    return f"{count:,} {unit}{'s' * (count > 1)}"
