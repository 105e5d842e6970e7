from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unbraid as ub
from tests.naive import similarity as naive


def pairs(*inputs, **options):
    return naive.rows_of(ub.join(*inputs, **options))


@pytest.mark.parametrize(
    ("first", "second", "distance"),
    [
        ("м", "г", 1),
        ("a😀", "a", 1),
        ("caf\u00e9", "cafe\u0301", 0),
        ("+", "-", 1),
        ("", "", 0),
        ("", "abc", 3),
        ("a\0b", "ab", 1),
        ("a\0e\u0301", "a\0\u00e9\0", 1),
        ("\ud800", "\ud801", 1),
        ("a\nb", "a b", 1),
        ("\u0100", "\0", 1),
        (b"\xd0\xbc\0", b"\xd0\xb3\0", 1),
        (["a"], [97], 1),
        (["ls", "cd", None], ("ls", "cd", "rm"), 1),
        (np.array([7, 8]), [7, 8], 0),
    ],
)
def test_distances(first, second, distance):
    assert pairs([first, second], max_edits=3) == [(0, 1, distance)]
    assert pairs([first], [second], max_edits=3) == [(0, 0, distance)]


def test_the_table():
    table = ub.join(["AAAA", "AAAT", "AATT"], max_edits=1)
    assert table.rows() == [(0, 1, 1, 0.75), (1, 2, 1, 0.75)]
    assert table.columns == ["left", "right", "distance", "similarity"]
    for nothing in ([], ["a"], [None, None], ["a", "xyz"]):
        assert ub.join(nothing, max_edits=1).equals(table.clear())
        assert ub.join(nothing, [], max_edits=1).schema == table.schema
        assert ub.join([], nothing, max_edits=1).schema == table.schema


TEXTS = ["", None, None, "a", ""]
TOKENS = [[], None, None, ["a"], []]


@pytest.mark.parametrize(
    "items",
    [
        TEXTS,
        tuple(TEXTS),
        np.array(TEXTS, object),
        ["", float("nan"), pd.NA, "a", ""],
        [b"", None, None, bytearray(b"a"), b""],
        pl.Series(TEXTS),
        pl.Series(TEXTS, dtype=pl.Categorical),
        pl.Series(TEXTS).cast(pl.Binary),
        pd.Series(TEXTS, index=range(10, 15)),
        pd.Series(TEXTS, dtype="string"),
        pd.Series(TEXTS, dtype="category"),
        TOKENS,
        pl.Series(TOKENS),
    ],
    ids=lambda items: type(items).__name__,
)
def test_missing_is_not_empty(items):
    assert ub.join(items, max_edits=1).rows() == [(0, 3, 1, 0), (0, 4, 0, 1), (3, 4, 1, 0)]


def test_matrices_and_generators():
    windows = np.array([[1, 2, 3], [2, 3, 4], [9, 9, 9]])
    for items in (windows, pl.Series(windows), iter(windows), (str(n) for n in (123, 234, 999))):
        assert pairs(items, max_edits=2) == [(0, 1, 2)]


def test_all_256_bytes_and_a_large_vocabulary_stay_apart():
    assert pairs([bytes([value]) * 2 for value in range(256)], max_edits=1) == []
    assert pairs([[token] * 2 for token in range(3000)], max_edits=1) == []
    assert pairs([[token] for token in range(3000)], [[2999]], max_edits=0) == [(2999, 0, 0)]


def test_case_folding_and_words():
    assert pairs(["Straße", "STRASSE", "ΟΔΟΣ", "οδος"], max_edits=0) == []
    assert len(pairs(["Straße", "STRASSE", "ΟΔΟΣ", "οδος"], max_edits=0, ignore_case=True)) == 2
    assert pairs([b"ACGT", b"acgt"], max_edits=0, ignore_case=True) == [(0, 1, 0)]
    subscripts = ["\u1fb4", "\u03b1\u0345\u0301", "\u1fbc\u0301"]
    assert len(pairs(subscripts, max_edits=0, ignore_case=True)) == 3
    lines = ["git  commit -a", None, "GIT push -a"]
    assert pairs(lines, max_edits=1, words=True, ignore_case=True) == [(0, 2, 1)]


@pytest.mark.parametrize(
    ("similarity", "length", "edits"),
    [
        (0.9, 10, 1),
        (0.9, 30, 3),
        (0.7, 10, 3),
        (0.93, 100, 7),
        (0.55, 100, 45),
        (2 / 3, 3, 1),
        (1, 5, 0),
    ],
)
def test_a_pair_exactly_at_the_threshold_matches(similarity, length, edits):
    items = ["a" * length, "a" * (length - edits), "b" * (edits + 1) + "a" * (length - edits - 1)]
    table = ub.join(items[:1], items[1:], min_similarity=similarity)
    assert table.rows() == [(0, 0, edits, similarity)]
    assert len(ub.join(items[1:], items[:1], min_similarity=np.float64(similarity))) == 1


def test_a_million_symbols():
    random = Random(0)
    text = naive.random_text(random, "ACGT", 1_000_000)
    items = [text, text[:400_000] + "NN" + text[400_001:-1], text[::-1], ""]
    assert pairs(items, max_edits=5) == pairs(items, min_similarity=0.99) == [(0, 1, 3)]


def test_results_past_the_limit_are_refused():
    with pytest.raises(ub.LimitError, match="100,000,000"):
        ub.join(["x"] * 400_000, max_edits=1)
    with pytest.raises(ub.LimitError, match="100,000,000"):
        ub.join(["x"] * 400_000, ["x"] * 400_000, max_edits=1)
    with pytest.raises(ub.LimitError, match="more than 2 "):
        ub.join(["ab", "ac", "bc", "b"], max_edits=1, max_pairs=2)
    with pytest.raises(ub.LimitError, match="16,777,216"):
        ub.join(["a" * (2**24 + 1)], max_edits=1)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_edits": -1},
        {"max_edits": 0.9},
        {"max_edits": True},
        {"max_edits": "2"},
        {"min_similarity": 90},
        {"min_similarity": -0.1},
        {"min_similarity": float("nan")},
        {"max_edits": 1, "min_similarity": 0.9},
        {"max_edits": 1, "workers": 0},
        {"max_edits": 1, "method": "fast"},
        {"max_edits": 1, "method": "scan", "approximate": True},
        {"max_edits": 1, "seed": -1},
        {"max_edits": 1, "max_pairs": -1},
    ],
    ids=str,
)
def test_bad_arguments(options):
    with pytest.raises(ub.UsageError):
        ub.join(["a", "b"], **options)


@pytest.mark.parametrize(
    "inputs",
    [
        ["abc"],
        [5],
        [[1, 2]],
        [["a", 1]],
        [["a", b"a"]],
        [[["a"], "a"]],
        [[{"a"}]],
        [[[["a"]]]],
        [{"a": "b"}],
        [pl.DataFrame({"a": ["b"]})],
        [pd.DataFrame({"a": ["b"]})],
        [["a"], [b"a"]],
    ],
)
def test_bad_items(inputs):
    with pytest.raises(ub.InputError):
        ub.join(*inputs, max_edits=1)


def test_showing_edits():
    assert ub.show_edits("a" * 50 + "b", "a" * 50) == f"{'a' * 12}…{'a' * 12}[-b]"
    assert ub.show_edits(["a"], [97]) == "[a>97]"
    assert ub.show_edits(b"a\xff", b"a") == r"a[-\xff]"
    assert ub.show_edits("Ls -l", "ls -a", ignore_case=True, words=True) == "ls [-l>-a]"
