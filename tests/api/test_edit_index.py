import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from random import Random

import polars as pl
import pytest

import unbraid as ub
from tests.naive import similarity as naive

WORDS = naive.families(Random(0), "abcdef", 3000, range(2, 14), edits=3, founders=200)
QUERIES = [*WORDS[:150], None, "", "zzzzzzzzzzzzzzzzzzzz", "é"]


def test_a_cutoff_beyond_the_indexs_gets_the_whole_answer():
    index = ub.EditIndex(WORDS, max_edits=1)
    assert naive.rows_of(index.within(QUERIES)) == naive.matches(QUERIES, WORDS, max_edits=1)
    for cutoff in ({"max_edits": 0}, {"max_edits": 4}, {"min_similarity": 0.6}):
        expected = naive.matches(QUERIES, WORDS, **cutoff)
        assert naive.rows_of(index.within(QUERIES, **cutoff)) == expected


@pytest.mark.parametrize(
    "cutoff", [{}, {"max_edits": 2}, {"min_similarity": 0.6}, {"min_similarity": 0}], ids=str
)
@pytest.mark.parametrize("count", [1, 5])
def test_nearest(cutoff, count):
    queries = QUERIES[-30:]
    index, expected = ub.EditIndex(WORDS, **cutoff), naive.nearest(queries, WORDS, count, **cutoff)
    assert naive.rows_of(index.nearest(queries, count=count)) == expected
    alone = [
        (row, *found[1:])
        for row, q in enumerate(queries)
        for found in naive.rows_of(index.nearest([q], count))
    ]
    assert alone == expected


def test_nearest_among_long_items_and_fewer_than_asked():
    items = naive.families(Random(1), "ACGT", 40, range(100, 900), edits=60, founders=8)
    for count in (3, 10**12):
        found = ub.EditIndex(items[10:]).nearest(items[:10], count)
        assert naive.rows_of(found) == naive.nearest(items[:10], items[10:], count)


@pytest.mark.parametrize("cutoff", [{}, {"max_edits": 13}, {"min_similarity": 0}], ids=str)
def test_nearest_for_queries_far_from_everything(cutoff):
    random = Random(3)
    items = [naive.random_text(random, "abcdefgh", random.randint(5, 40)) for _ in range(4200)]
    queries = [naive.random_text(random, "abcdxyz", length) for length in range(4, 60, 5)]
    for count in (1, 4, 100):
        found = ub.EditIndex(items, **cutoff).nearest(queries, count)
        assert naive.rows_of(found) == naive.nearest(queries, items, count, **cutoff)


def test_nearest_in_a_flood_of_equal_items():
    index = ub.EditIndex(["x"] * 400_000 + ["y"], max_edits=1)
    assert index.nearest(["x", "y"] * 500, 2)["match"].to_list() == [0, 1, 400_000, 0] * 500


@pytest.mark.parametrize("cutoff", [{"max_edits": 2}, {"min_similarity": 0.7}], ids=str)
def test_adding_equals_building_at_once(cutoff):
    # The alphabet outgrows a byte on the way.
    later = naive.families(Random(2), naive.IDEOGRAPHS, 150, [4, 5], edits=1, founders=70)
    items = [*WORDS[:900], None, *later, *WORDS[:5]]
    index, queries, done = ub.EditIndex(**cutoff), [*WORDS[:4], *later[:4]], 0
    for end in (0, 1, 880, 881, 882, 901, 910, 1040, 1041, len(items)):
        index.add(items[done:end])
        done = end
        if done:
            assert naive.rows_of(index.within(queries)) == naive.matches(
                queries, items[:end], **cutoff
            )
            expected = naive.nearest(queries, items[:end], 3, **cutoff)
            assert naive.rows_of(index.nearest(queries, 3)) == expected
    assert len(index) == len(items)
    assert index.records["text"].to_list() == items


def test_a_refused_addition_changes_nothing():
    index = ub.EditIndex(["ab"], max_edits=1)
    for items, records in (
        ([b"ab"], None),
        (["ac", 5], None),
        (["ac"], pl.DataFrame({"a": [1, 2]})),
    ):
        with pytest.raises(ub.UnbraidError):
            index.add(items, records=records)
    index.add("ad")
    assert index.within("ab")["match"].to_list() == [0, 1]
    assert index.records["text"].to_list() == ["ab", "ad"]


def test_the_index_does_not_follow_the_callers_list():
    items = ["ab"]
    index = ub.EditIndex(items, max_edits=0)
    items[0] = "xy"
    assert (len(index.within("ab")), index.records.item()) == (1, "ab")


def test_threads_may_share_an_index():
    index = ub.EditIndex(WORDS, max_edits=2)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda k: index.within(QUERIES, max_edits=k % 4), range(8)))
    for edits, table in enumerate(found):
        assert naive.rows_of(table) == naive.matches(QUERIES, WORDS, max_edits=edits % 4)


def test_an_infinite_cutoff_lifts_the_indexs():
    index = ub.EditIndex(["a", "abcdefgh"], max_edits=1)
    assert index.nearest("a", 2)["distance"].to_list() == [0]
    assert index.nearest("a", 2, max_edits=math.inf)["distance"].to_list() == [0, 7]


def test_an_index_can_be_sent_to_another_process():
    index = ub.EditIndex(WORDS, max_edits=1, ignore_case=True)
    assert pickle.loads(pickle.dumps(index)).within(QUERIES).equals(index.within(QUERIES))


def test_mistakes():
    index = ub.EditIndex(["a"])
    assert repr(index) == "EditIndex of 1 item, no cutoff"
    with pytest.raises(ub.UsageError, match="no cutoff"):
        index.within(["a"])
    with pytest.raises(ub.UsageError, match="count"):
        index.nearest(["a"], count=0)
    with pytest.raises(ub.InputError, match="tokens with text"):
        index.nearest([["a"]])
