"""Cheap hints of which symbols belong together. They propose; only the evidence decides."""

import math

import numpy as np

from unbraid.core.arrays import Bools, Codes, Floats, Ints
from unbraid.core.kernels import kernel, unsigned
from unbraid.separation.groups import Group, labels_of
from unbraid.separation.sample import Sample

# A group whose affinity trails a symbol's own by this many z is not worth scoring for it.
HOPELESS = 6.0


def _lag_weights(horizon: float) -> Floats:
    """How likely a source's next event is to come at each lag, if it writes one in `horizon`."""
    return np.power(1 - 1 / horizon, np.arange(round(2 * horizon) - 1), dtype=np.float64)


def follower_residuals(sample: Sample, horizon: float) -> Floats:
    """For each pair, how much oftener than by chance the second soon follows the first, as z."""
    size = len(sample.symbols)
    followers, residuals = top_followers(sample, horizon, size)
    weights = _lag_weights(horizon)
    chance = np.outer(sample.counts, sample.counts) / len(sample)
    matrix = -weights.sum() * np.sqrt(chance / (weights @ weights))  # Of pairs never seen.
    rows, ranks = np.nonzero(followers >= 0)
    matrix[rows, followers[rows, ranks]] = residuals[rows, ranks]
    return matrix  # type: ignore[no-any-return]


def top_followers(sample: Sample, horizon: float, count: int) -> tuple[Codes, Floats]:
    """Each symbol's `count` strongest followers (-1 past the last) and their residuals."""
    size = len(sample.symbols)
    followers = np.full((size, count), -1, np.int32)
    residuals = np.full((size, count), -np.inf)
    _rank_followers(
        sample.codes,
        sample.occurrences,
        sample.offsets,
        _lag_weights(horizon),
        np.zeros(size),
        np.empty(size + 1, np.int32),
        followers,
        residuals,
    )
    return followers, residuals


@kernel
def _rank_followers(
    codes: Codes,
    occurrences: Codes,
    offsets: Ints,
    weights: Floats,
    tally: Floats,
    seen: Codes,
    followers: Codes,
    residuals: Floats,
) -> None:
    """Tally one symbol's followers at a time, so that memory never goes with the pairs."""
    reach = spread = 0.0
    for weight in weights:
        reach += weight
        spread += weight * weight
    for symbol in range(len(tally)):
        distinct = 0
        for position in occurrences[offsets[symbol] : offsets[symbol + 1]]:
            for lag in range(min(len(weights), len(codes) - 1 - position)):
                other = np.uint32(codes[np.uint64(position + 1 + lag)])
                seen[np.uint32(distinct)] = other
                distinct += tally[other] == 0
                tally[other] += weights[lag]
        share = (offsets[symbol + 1] - offsets[symbol]) / len(codes)
        for follower in seen[:distinct]:
            chance = share * (offsets[follower + 1] - offsets[follower])
            residual = (tally[follower] - chance * reach) / math.sqrt(chance * spread)
            tally[follower] = 0
            rank = followers.shape[1] - 1
            if residual > residuals[symbol, rank]:
                while rank and residual > residuals[symbol, rank - 1]:
                    residuals[symbol, rank] = residuals[symbol, rank - 1]
                    followers[symbol, rank] = followers[symbol, rank - 1]
                    rank -= 1
                residuals[symbol, rank], followers[symbol, rank] = residual, follower


def affinities(sample: Sample, groups: list[Group]) -> Floats:
    """For each symbol and group, how far the symbol depends on the group's symbols before and
    after it: a chi-square, as z. It is near 0 for a symbol of another source."""
    labels = labels_of(sample, groups)
    inner = sample if labels.min() >= 0 else Sample.of(sample.codes[labels[sample.codes] >= 0])
    symbols = np.flatnonzero(labels >= 0)
    scores = np.zeros((len(groups), len(symbols)))
    passed, members = np.empty(len(inner), np.int32), np.empty(len(inner) + 1, np.int32)
    for index, row in enumerate(scores):
        inside = labels[symbols] == index
        events = _trace_group(inner.codes, inside, passed, members)
        nearest, rarity = passed.take(inner.occurrences), events / inner.counts
        # The group's event before an occurrence, skipping the occurrence itself; then the next.
        for behind in (inside + 1, np.zeros(len(inside), np.int64)):
            _add_dependence(
                nearest, behind, members[:events], inner.offsets, rarity, 0 * rarity, row
            )
        freedom = np.count_nonzero(inside) - 1
        row *= 1 / math.sqrt(2 * freedom) if freedom else 0.0
    table = np.zeros((len(labels), len(groups)))
    table[symbols] = scores.T
    return table


@kernel
def _trace_group(codes: Codes, inside: Bools, passed: Codes, members: Codes) -> int:
    """Copy a group's events to `members`, and note how many have `passed` at each position."""
    events = 0
    for position in range(len(codes)):
        members[unsigned(events)] = codes[position]
        events += inside[unsigned(codes[position])]
        passed[position] = events
    return events


@kernel
def _add_dependence(
    nearest: Codes,
    behind: Ints,
    members: Codes,
    offsets: Ints,
    rarity: Floats,
    tally: Floats,
    scores: Floats,
) -> None:
    """Pearson's statistic less its diagonal, which leaves it unbiased however sparse the counts.

    Symbol by symbol, an occurrence's neighbor is `members[nearest[occurrence] - behind[symbol]]`.
    `rarity` is one over a symbol's share of the group, and `tally` is zeros for scratch.
    Occurrences that have the same neighbor count once, or bursts would pass for dependence.
    """
    for symbol in range(len(scores)):
        own = nearest[offsets[symbol] : offsets[symbol + 1]]
        coincidences, count, last = 0.0, 0, -1
        for ahead in own:
            index = ahead - behind[symbol]
            if last < index < len(members):
                neighbor = unsigned(members[unsigned(index)])
                coincidences += tally[neighbor]
                tally[neighbor] += rarity[neighbor]
                count, last = count + 1, index
        for ahead in own:
            index = max(min(ahead - behind[symbol], len(members) - 1), 0)
            tally[unsigned(members[unsigned(index)])] = 0
        pairs = count * (count - 1) / 2
        if pairs:
            scores[symbol] += (coincidences - pairs) / math.sqrt(pairs)
