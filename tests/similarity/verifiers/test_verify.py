from random import Random

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from tests.naive import similarity as naive
from unbraid.similarity.coding import Coder
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.verifiers.verify import verify


def check(queries, items, cutoff, distance=Levenshtein.distance):
    coder = Coder()
    coded = coder.learn(items)
    rows = np.arange(len(items), dtype=np.int32)
    found = verify(coder.encode(queries), coded, rows, rows, cutoff, coded.longest).sorted()
    pairs = zip(queries, items, strict=True)
    measured = [(row, distance(*pair), max(map(len, pair))) for row, pair in enumerate(pairs)]
    expected = [(row, edits) for row, edits, longer in measured if edits <= cutoff.budget(longer)]
    assert list(zip(found.left.tolist(), found.distance.tolist(), strict=True)) == expected
    return len(expected)


@pytest.mark.parametrize("alphabet", naive.ALPHABETS, ids=len)
def test_against_the_textbook_table(alphabet):
    random = Random(1)
    texts = naive.families(random, alphabet, 280, range(22), edits=9, founders=5)
    for distance in (naive.edit_distance, Levenshtein.distance):
        assert check(texts[:140], texts[140:], Cutoff(1000), distance) == 140


@pytest.mark.parametrize("alphabet", naive.ALPHABETS, ids=len)
@pytest.mark.parametrize("boundary", [0, 8, 13, 16, 32, 64, 128, 256, 1024])
def test_mixed_lengths_near_word_boundaries(alphabet, boundary):
    random, kept = Random(boundary), 0
    for cutoff in (*map(Cutoff, (0, 1, 2, 3, 7, 8, 31, 32, 33, 64, 10**6)), Cutoff(0, 1, 5)):
        lengths = range(random.choice([0, max(boundary - 3, 0)]), boundary + 4)
        queries = [naive.random_text(random, alphabet, random.choice(lengths)) for _ in range(140)]
        most = min(2 * cutoff.budget(boundary) + 1, boundary + 2)
        items = [naive.edited(random, alphabet, q, random.randint(0, most)) for q in queries]
        items[::9] = queries[1::9]
        kept += check(queries, items, cutoff)
    assert 400 < kept < 12 * 140


def test_edits_in_one_run_use_the_edge_of_the_band():
    random = Random(2)
    text, run = naive.random_text(random, "ACGT", 700), "N" * 40
    others = [
        run + text,
        text + run,
        text[40:],
        text[:-40],
        run[:20] + text[:-20],
        text[20:] + run[:20],
    ]
    for edits, expected in ((39, 0), (40, 12)):
        assert check([text] * 6 + others, others + [text] * 6, Cutoff(edits)) == expected


@pytest.mark.parametrize("alphabet", ["ACGT", naive.IDEOGRAPHS], ids=len)
def test_a_few_long_pairs_with_many_edits(alphabet):
    random = Random(3)
    queries = [naive.random_text(random, alphabet, 9000) for _ in range(3)]
    items = [
        naive.edited(random, alphabet, q, n) for q, n in zip(queries, (5, 2000, 9000), strict=True)
    ]
    assert check(queries, items, Cutoff(2500)) == 2


def test_a_pair_that_takes_several_calls_of_the_kernel():
    random = Random(4)
    first, second = (naive.random_text(random, "ACGT", 170_000) for _ in range(2))
    assert check([first], [second], Cutoff(170_000)) == 1
