"""Edit distance, joins and the slides' formulas, done the slow and obvious way."""

from collections import Counter
from fractions import Fraction

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

LETTERS = "abcdefghijklmnopqrstuvwxyz"
# More symbols than a byte can tell apart.
IDEOGRAPHS = "".join(map(chr, range(0x4E00, 0x4E00 + 900)))
ALPHABETS = ("ab", "ACGT", LETTERS, IDEOGRAPHS)


def edit_distance(first, second):
    row = list(range(len(second) + 1))
    for i, old in enumerate(first, 1):
        above, row = row, [i]
        for j, new in enumerate(second, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (old != new)))
    return row[-1]


def matches(queries, items, max_edits=None, min_similarity=None, later_only=False):
    """Rows of query, item and distance. RapidFuzz measures; a test ties it to `edit_distance`."""
    distances = cdist(
        [q or "" for q in queries], [i or "" for i in items], scorer=Levenshtein.distance
    )
    longer = np.maximum.outer(*([len(x or "") for x in side] for side in (queries, items)))
    keep = np.logical_and.outer(*([x is not None for x in side] for side in (queries, items)))
    if max_edits is not None:
        keep &= distances <= max_edits
    if min_similarity is not None:
        least = Fraction(str(min_similarity))
        keep &= (longer - distances) * least.denominator >= longer * least.numerator
    left, right = np.nonzero(np.triu(keep, 1) if later_only else keep)
    return list(zip(left.tolist(), right.tolist(), distances[left, right].tolist(), strict=True))


def nearest(queries, items, count, **cutoff):
    def badness(row):
        query, item, distance = row
        longer = max(len(queries[query]), len(items[item]), 1)
        return query, Fraction(distance, longer if "min_similarity" in cutoff else 1), item

    taken, rows = Counter(), []
    for row in sorted(matches(queries, items, **cutoff), key=badness):
        taken[row[0]] += 1
        rows += [row] * (taken[row[0]] <= count)
    return rows


def rows_of(table):
    return table.select(table.columns[:3]).rows()


def random_text(random, alphabet, length):
    return "".join(random.choices(alphabet, k=length))


def edited(random, alphabet, text, edits):
    symbols = list(text)
    for _ in range(edits):
        place = random.randrange(len(symbols) + 1)
        dropped, added = random.choice([(1, 1), (1, 0), (0, 1)])
        symbols[place : place + dropped] = random.choices(alphabet, k=added)
    return "".join(symbols)


def families(random, alphabet, count, lengths, edits, founders=12):
    """Texts that descend from a few founders, by up to `edits` edits each."""
    roots = [random_text(random, alphabet, random.choice(lengths)) for _ in range(founders)]
    return [
        edited(random, alphabet, random.choice(roots), random.randint(0, edits))
        for _ in range(count)
    ]


def window_distance(first, second, window, q1, q2):
    """The slides' D(x, y), straight from its definition."""
    total, windows = 0, len(first) - window + 1
    for start in range(windows):
        for q in range(q1, q2 + 1):
            places = range(start, start + window - q + 1)
            ours, theirs = (Counter(x[at : at + q] for at in places) for x in (first, second))
            total += (ours - theirs).total() + (theirs - ours).total()
    return total / (windows * (q2 - q1 + 1))
