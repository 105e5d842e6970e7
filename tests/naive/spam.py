"""The spam filter's parts, on sets and dictionaries."""

import re
from collections import defaultdict


def closed_up(text):
    spread = rb"(?<![^ ])[a-z]([-._* ])[a-z](?:\1[a-z]){2,}(?![a-z])"
    return re.sub(spread, lambda word: word[0][::2], b" ".join(text.split()))


def grams(text):
    return {text[at : at + 4] for at in range(len(text) - 3)}


def jaccard(first, second):
    return len(grams(first) & grams(second)) / max(len(grams(first) | grams(second)), 1)


def resemblance(first, second):
    filled = [(a, b) for a, b in zip(first, second, strict=True) if a or b]
    return sum(a == b for a, b in filled) / max(len(filled), 1)


class Linear:
    def __init__(self):
        self.weights, self.precisions = defaultdict(float), defaultdict(lambda: 1.0)

    def values(self, views):
        return {
            (number, gram): (len(grams(view)) + 30) ** -0.5
            for number, view in enumerate(views)
            for gram in grams(view)
        }

    def score(self, views):
        return sum(self.weights[key] * value for key, value in self.values(views).items())

    def learn(self, views, spam):
        label, score, values = 1 if spam else -1, self.score(views), self.values(views)
        if label * score < 1:
            doubt = sum(value**2 / self.precisions[key] for key, value in values.items())
            for key, value in values.items():
                self.weights[key] += (label - score) / (doubt + 0.1) * value / self.precisions[key]
                self.precisions[key] += 3 * value**2
