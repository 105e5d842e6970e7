"""The paper's steps, word for word, on Python lists."""

from collections import Counter
from itertools import combinations, pairwise, product
from math import prod


def gaps(sequence):
    pairs = Counter(pairwise(sequence))
    return lambda u, v: abs(pairs[u, v] - pairs[v, u])


def merge(sequence, pairs, until=1):
    groups = {frozenset([symbol]) for symbol in sequence}
    for pair in pairs:
        if len(groups) > until:
            touched = {group for group in groups if group & set(pair)}
            groups = groups - touched | {frozenset().union(*touched)}
    return groups


def known_k(sequence, sources):
    gap = gaps(sequence)
    pairs = sorted(combinations(sorted(set(sequence)), 2), key=lambda pair: -gap(*pair))
    return merge(sequence, pairs, sources)


def attraction(sequence, epsilon):
    gap = gaps(sequence)
    pairs = combinations(set(sequence), 2)
    return merge(sequence, [pair for pair in pairs if gap(*pair) > epsilon])


def colt04(sequence, epsilon):
    pairs, symbols, n = Counter(pairwise(sequence)), Counter(sequence), len(sequence)
    dependent = [
        (u, v)
        for u, v in product(symbols, repeat=2)
        if abs(pairs[u, v] / (n - 1) - symbols[u] / n * (symbols[v] / n)) > epsilon
    ]
    return merge(sequence, dependent)


def robust(sequence, sources, order):
    gap, symbols = gaps(sequence), sorted(set(sequence))
    founders = list(min(combinations(symbols, 2), key=lambda pair: gap(*pair)))
    while len(founders) < sources:
        others = [w for w in symbols if w not in founders]
        founders.append(min(others, key=lambda w: sum(gap(z, w) for z in founders)))
    groups = [{founder} for founder in founders]
    for y in order:
        if y not in founders:
            max(groups, key=lambda group: sum(gap(x, y) for x in group)).add(y)
    return set(map(frozenset, groups))


def grouping_cost(adjacent, u, v):
    return sum(y not in adjacent[x] for x, y in combinations(adjacent[u] | adjacent[v], 2))


def overlap(adjacent):
    """Section 5 on a graph given as sets of neighbors. It may leave symbols out."""
    pairs = [(u, v) for u, v in combinations(sorted(adjacent), 2) if v in adjacent[u]]
    pairs.sort(key=lambda p: (grouping_cost(adjacent, *p), -len(adjacent[p[0]] | adjacent[p[1]])))
    unlabeled, pure_sets = set(adjacent), []
    for u, v in pairs:
        if {u, v} <= unlabeled:
            near = adjacent[u] | adjacent[v]
            pure_sets.append({u, v} | {x for x in near & unlabeled if adjacent[x] <= near})
            unlabeled -= near
    unclassified = set(adjacent).difference(*pure_sets)
    return [pure | {w for w in unclassified if adjacent[w] & pure} for pure in pure_sets]


def window(sequence, shares, transitions, radius):
    """For each event, its source in the likeliest of all mappings, and that source's chance."""
    sources = range(len(shares))

    def chance(events, mapping):
        total = 1.0
        for j in sources:
            own = [event for event, source in zip(events, mapping, strict=True) if source == j]
            if own:
                steps = (shares[j].sum() * transitions[j, u, v] for u, v in pairwise(own))
                total *= shares[j, own[0]] * prod(steps)
        return total

    for middle in range(len(sequence)):
        start = max(0, middle - radius)
        events = sequence[start : middle + radius + 1]
        chances = {m: chance(events, m) for m in product(sources, repeat=len(events))}
        best = max(chances, key=chances.get)[middle - start]
        agreeing = sum(p for m, p in chances.items() if m[middle - start] == best)
        yield best, agreeing / sum(chances.values())
