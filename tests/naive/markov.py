"""Kneser-Ney smoothing and the prediction suffix tree, straight from their definitions."""

from collections import Counter
from math import log2


def runs(sequences, longest):
    """How often each run of up to `longest` symbols occurs."""
    return Counter(
        tuple(sequence[end - size : end])
        for sequence in sequences
        for end in range(1, len(sequence) + 1)
        for size in range(1, min(end, longest) + 1)
    )


def kneser_ney_counts(sequences, order):
    """The longest runs count occurrences; others, what comes before them, and each start."""
    raw = runs(sequences, order + 1)
    counts = Counter({run: count for run, count in raw.items() if len(run) == order + 1})
    counts.update(run[1:] for run in raw if len(run) > 1)
    for sequence in sequences:
        counts.update(tuple(sequence[:end]) for end in range(1, min(len(sequence), order) + 1))
    return counts


def discount(counts, size, count):
    count = min(count, 3)
    having = Counter(value for run, value in counts.items() if len(run) == size)
    once = having[1] / max(having[1] + 2 * having[2], 1)
    estimate = count - (count + 1) * once * having[count + 1] / max(having[count], 1)
    trust = having[count] / (having[count] + 20)
    return trust * min(max(estimate, 0), count) + (1 - trust) * (0.25 + 0.5 * count)


def surprise(training, order, sequence):
    counts = kneser_ney_counts(training, order)

    def probability(context, symbol):
        if context:
            shorter = probability(context[1:], symbol)
        else:
            shorter = 1 / (sum(len(run) == 1 for run in counts) + 1)
        after = {run[-1]: count for run, count in counts.items() if run[:-1] == context}
        if not after:
            return shorter
        taken = {key: discount(counts, len(context) + 1, count) for key, count in after.items()}
        kept = after.get(symbol, 0) - taken.get(symbol, 0)
        return (kept + sum(taken.values()) * shorter) / sum(after.values())

    return [
        -log2(probability(tuple(sequence[max(at - order, 0) : at]), symbol))
        for at, symbol in enumerate(sequence)
    ]


class Tree:
    """The slides' algorithm, with a queue of candidates."""

    def __init__(self, order, memory, min_frequency, min_ratio, smoothing):
        self.order, self.memory, self.smoothing = order, memory, smoothing
        self.min_frequency, self.min_ratio = min_frequency, min_ratio
        self.frequency, self.states = Counter(), {()}

    def conditional(self, context, symbol):
        total = sum(self.frequency[(*context, other)] for other in self.alphabet)
        return self.frequency[(*context, symbol)] / total if total else 0

    def learn(self, sequence):
        fresh, memory = runs([sequence], self.order + 1), self.memory if self.frequency else 0
        for run in fresh.keys() | self.frequency.keys():
            past = self.frequency[run]
            self.frequency[run] = memory * past + (1 - memory) * fresh[run] / len(sequence)
        self.alphabet = [run[0] for run in self.frequency if len(run) == 1]
        self.floor = self.smoothing / (len(self.alphabet) + 1)
        self.states = {s for s in self.states if not s or self.frequency[s] >= self.min_frequency}
        epsilon2 = (self.min_ratio - 1) / 3
        queue = [(symbol,) for symbol in self.alphabet]
        while queue:
            context = queue.pop()
            if len(context) > self.order or self.frequency[context] < self.min_frequency:
                continue
            for symbol in self.alphabet:
                own, shorter = (self.conditional(c, symbol) for c in (context, context[1:]))
                if own >= (1 + epsilon2) * self.floor and own > self.min_ratio * shorter:
                    self.states |= {context[start:] for start in range(len(context))}
            queue += [(symbol, *context) for symbol in self.alphabet]

    def surprise(self, sequence):
        bits = []
        for at, symbol in enumerate(sequence):
            state = tuple(sequence[:at])
            while state not in self.states:
                state = state[1:]
            bits.append(-log2((1 - self.smoothing) * self.conditional(state, symbol) + self.floor))
        return bits
