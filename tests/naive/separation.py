"""Slow, plain versions of the separation's kernels."""

import math
from collections import Counter, defaultdict
from itertools import pairwise, product

import numpy as np


def context_evidence(contexts, outcomes, chances, weight):
    """Predict each outcome from the counts so far, against predicting by `chances` alone."""
    seen, evidence = defaultdict(Counter), 0.0
    for context, outcome in zip(contexts, outcomes, strict=True):
        row = seen[context]
        predicted = (row[outcome] + weight * chances[outcome]) / (row.total() + weight)
        evidence += math.log(predicted / chances[outcome])
        row[outcome] += 1
    return evidence


def best_evidence(contexts, outcomes, chances, choices):
    weights = [concentration * choices for concentration in (4, 1, 0.25, 0.02)]
    return max(context_evidence(contexts, outcomes, chances, weight) for weight in weights)


def shares(values):
    return {value: count / len(values) for value, count in Counter(values).items()}


def order_evidence(symbols, order=1):
    size = len(set(symbols))
    if size < 2:
        return 0.0
    evidence = best_evidence(symbols[:-1], symbols[1:], shares(symbols), size)
    pairs = list(pairwise(symbols))
    if order == 2 and len(pairs) > 1:
        rows = Counter(symbols[:-1])
        chances = {pair: count / rows[pair[0]] for pair, count in Counter(pairs).items()}
        evidence += max(best_evidence(pairs[:-1], pairs[1:], chances, size), 0)
    return evidence


def switching_evidence(inside):
    """`inside` says which events are the group's. The last one counts as leaving."""
    share, kept, evidence = np.mean(inside), Counter(), 0.0
    if share == 1:
        return 0.0
    for here, stays in pairwise([*inside, False]):
        if here:
            learned = (kept[stays] + 0.5) / (kept.total() + 1)
            evidence += math.log(learned / (share if stays else 1 - share))
            kept[stays] += 1
    return evidence


def gap_evidence(symbols, times, span):
    count = len(times)
    bins = [min(math.ceil(-math.log2(gap / span)) - 1, 39) for gap in np.diff(times)]
    seen, evidence = Counter(), count * (1 - math.log(count))
    for halvings in bins:
        width = 0.5 ** (halvings + 1)
        prior = (math.exp(-count * width) - math.exp(-2 * count * width) + 1 / 40) / 2
        evidence += math.log((seen[halvings] + 2 * prior) / (seen.total() + 2) / width)
        seen[halvings] += 1
    if len(set(symbols)) > 1:
        evidence += max(best_evidence(symbols[1:], bins, shares(bins), len(seen)), 0)
    return evidence


def follower_residuals(codes, weights):
    size = max(codes) + 1
    tally = np.zeros((size, size))
    for lag, weight in enumerate(weights, 1):
        np.add.at(tally, (codes[:-lag], codes[lag:]), weight)
    chance = np.outer(np.bincount(codes), np.bincount(codes)) / len(codes)
    return (tally - chance * sum(weights)) / np.sqrt(chance * (weights @ weights))


def posterior(owns, matrices, turns, codes, pauses):
    """By trying every assignment: `[event, source]`, and the likelihood.

    A source's last row is for its first event. The stream starts as if after source 0.
    """
    ranks = owns.cumsum(axis=1) - 1
    weights = np.zeros((len(codes), len(owns)))
    for writers in product(*(np.flatnonzero(owns[:, code]) for code in codes)):
        lasts, previous, weight = [-1] * len(owns), 0, 1.0
        for writer, code, pause in zip(writers, codes, pauses, strict=True):
            rank = ranks[writer, code]
            weight *= turns[pause, previous, writer] * matrices[writer][lasts[writer], rank]
            lasts[writer], previous = rank, writer
        weights[np.arange(len(codes)), writers] += weight
    return weights / weights[0].sum(), weights[0].sum()


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for index, group in enumerate(rest):
            yield [*rest[:index], [items[0], *group], *rest[index + 1 :]]
