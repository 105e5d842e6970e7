"""The detector's measures, one session at a time. A session is a list of codes."""

from collections import Counter
from math import log, log1p

from rapidfuzz.distance import Levenshtein


def distance_to_nearest(known, session, repeat_weight, near):
    def weights(events):
        return Counter({e: 1 + repeat_weight * log(n) for e, n in Counter(events).items()})

    own = weights(session)
    distances = sorted(1 - (own & weights(k)).total() / (own | weights(k)).total() for k in known)
    steps = (log1p(rank + 1) - log1p(rank) for rank in range(near))
    return sum(far * step for far, step in zip(distances[:near], steps, strict=True)) / log1p(near)


def rarity(known, session):
    holders = Counter(event for other in known for event in set(other))
    events = {*session, *(event for event in holders if 2 * holders[event] > len(known))}
    peers = min(sum((event in other) == (event in session) for other in known) for event in events)
    return -log((peers + 0.5) / (len(known) + 1))


def excess(known, session):
    ratios = [1]
    for event, count in Counter(session).items():
        counts = sorted((other.count(event) for other in known if event in other), reverse=True)
        ratios += [count / counts[len(counts) // 20]] if counts else []
    return log(max(ratios))


def runs(session, length):
    return {tuple(session[at : at + length]) for at in range(len(session) - length + 1)}


def foreignness(histories, user, session, borrowed, neutral):
    total = 0
    for length in (1, 2):
        usage = {
            name: Counter(run for known in sessions for run in runs(known, length))
            for name, sessions in histories.items()
        }
        for run in runs(session, length):
            shares = {name: held[run] / held.total() for name, held in usage.items() if held[run]}
            if shares:
                ratio = shares.get(user, 0) / (sum(shares.values()) / len(usage))
                evidence = log(len(usage) / len(shares)) * (-1 if user in shares else 1)
                evidence -= log(borrowed + (1 - borrowed) * ratio)
                total += evidence / (len(runs(session, length)) + neutral)
    return total


def votes(known, session, length, edits):
    """The share of the session's windows that are near one of the known sessions'."""

    def windows(events):
        return [events[at : at + length] for at in range(max(len(events) - length + 1, 1))]

    theirs = [window for other in known for window in windows(other)]
    near = [
        any(Levenshtein.distance(own, other) <= edits * len(own) / length for other in theirs)
        for own in windows(session)
    ]
    return sum(near) / len(near)


def cut(keys, times, gap, length):
    """Each session's rows."""
    sessions = []
    for key in set(keys):
        streams = []
        for row in (row for row in range(len(keys)) if keys[row] == key):
            if not streams or (gap and abs(times[row] - times[streams[-1][-1]]) > gap * 1e6):
                streams.append([])
            streams[-1].append(row)
        for rows in streams:
            size = length or len(rows)
            sessions += [rows[: start + size][-size:] for start in range(0, len(rows), size)]
    return sorted(sessions)
