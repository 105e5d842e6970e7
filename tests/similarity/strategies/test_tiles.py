from random import Random

import pytest

import unbraid as ub
from tests.naive import similarity as naive
from unbraid.similarity.strategies.automata import MOST_EDITS
from unbraid.similarity.strategies.tiles import TILE


@pytest.mark.parametrize("edits", range(MOST_EDITS + 2))
def test_every_automaton_equals_brute_force(edits):
    items = naive.families(Random(edits), "abc", 500, range(30), edits=edits + 2, founders=40)
    items += ["", "a" * 64]
    found = ub.join(items[::2], items[1::2], max_edits=edits, method="scan")
    assert naive.rows_of(found) == naive.matches(items[::2], items[1::2], max_edits=edits)


@pytest.mark.parametrize("count", [TILE - 1, TILE, TILE + 1, TILE + 33])
def test_full_tiles_in_which_everything_matches(count):
    items = [format(number, "03x") for number in range(count)]
    found = ub.join(items[-150:], items, max_edits=3, method="scan")
    assert naive.rows_of(found) == naive.matches(items[-150:], items, max_edits=3)


def test_a_similarity_sends_long_queries_to_the_other_scan():
    items = naive.families(Random(0), "ACGT", 600, range(5, 55), edits=9, founders=30)
    expected = naive.matches(items, items, min_similarity=0.8, later_only=True)
    assert naive.rows_of(ub.join(items, min_similarity=0.8, method="scan")) == expected
    assert max(distance for _, _, distance in expected) > MOST_EDITS
