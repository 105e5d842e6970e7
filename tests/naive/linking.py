"""Slow and plain versions of what the linker computes."""

from itertools import product


def predecessors(cases):
    return [
        max((at for at in range(event) if cases[at] == case), default=-1) if case >= 0 else -1
        for event, case in enumerate(cases)
    ]


def scores(truth, found, scored):
    """Link F1, and the share of true cases found whole."""
    true_links, found_links = (
        {
            (before, at)
            for at, before in enumerate(predecessors(cases))
            if before >= 0 and scored[at]
        }
        for cases in (truth, found)
    )
    true_groups, found_groups = (
        {tuple(at for at, case in enumerate(cases) if case == one) for one in cases}
        for cases in (truth, found)
    )
    whole = [group in found_groups for group in true_groups if scored[group[0]]]
    total = len(true_links) + len(found_links)
    f1 = 2 * len(true_links & found_links) / total if total else 1.0
    return f1, sum(whole) / len(whole) if whole else None


def scaled(weights, starting, ending):
    """Sinkhorn's scaling of `weights`, which maps (earlier, later) pairs."""
    outs = [1.0] * len(ending)
    for _ in range(500):
        ins = [
            1 / (weight + sum(w * outs[a] for (a, b), w in weights.items() if b == event))
            for event, weight in enumerate(starting)
        ]
        outs = [
            1 / (weight + sum(w * ins[b] for (a, b), w in weights.items() if a == event))
            for event, weight in enumerate(ending)
        ]
    return {(a, b): weight * outs[a] * ins[b] for (a, b), weight in weights.items()}


def place_in_line(states, chances, earlier, later):
    """Turns early, older events waiting and newer ones waiting. `chances` maps pairs."""
    line = {link: chance for link, chance in chances.items() if states[link[0]] == states[earlier]}
    before = sum(chance for (tail, _), chance in line.items() if tail < earlier)
    served = sum(chance for (_, head), chance in line.items() if head < later)
    waiting = [(tail, chance) for (tail, head), chance in line.items() if tail < later <= head]
    older = sum(chance for tail, chance in waiting if tail < earlier)
    return before - served, older, sum(chance for tail, chance in waiting if tail > earlier)


def chain(neighbors, event):
    return [event] + (chain(neighbors, neighbors[event]) if neighbors[event] >= 0 else [])


def best_timeout_f1(cases, times, columns, scored):
    truth, best = predecessors(cases), 0.0
    wanted = sum(before >= 0 for at, before in enumerate(truth) if scored[at])
    for column, timeout in product(columns, range(max(times) + 1)):
        links = [
            before == truth[at]
            for at, before in enumerate(predecessors(column))
            if scored[at] and before >= 0 and times[at] - times[before] <= timeout
        ]
        best = max(best, 2 * sum(links) / (wanted + len(links)))
    return best
