import logging
from random import Random

import pandas as pd
import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein

import unbraid as ub
from tests.naive import duplicates as naive
from tests.naive.similarity import IDEOGRAPHS, LETTERS, edited, random_text
from unbraid.api.duplicates import reading as document_input
from unbraid.api.duplicates import store as document_store
from unbraid.similarity.documents import forecast, grouping, leaders, links, piles


@pytest.fixture
def tiny_shards(monkeypatch):
    """A few hundred texts then take every path that millions do."""
    monkeypatch.setattr(grouping, "SHARD_SYMBOLS", 20_000)
    monkeypatch.setattr(grouping, "LOAD_SYMBOLS", 9_000)
    monkeypatch.setattr(links, "LOAD_SYMBOLS", 9_000)
    monkeypatch.setattr(links, "FEW_SYMBOLS", 9_000)
    monkeypatch.setattr(links, "_MORE_IF_FILTERED", 1)
    monkeypatch.setattr(piles, "TASK_SYMBOLS", 5_000)
    monkeypatch.setattr(piles, "_SMALL_PILE", 10_000)
    monkeypatch.setattr(leaders, "_MOST_CANDIDATES", 100)
    monkeypatch.setattr(document_input, "_IN_MEMORY", 10_000)
    monkeypatch.setattr(document_input, "_BYTES_CODED_AT_ONCE", 5_000)
    monkeypatch.setattr(document_store, "_PART_BYTES", 7_000)


def groups(texts, **options):
    return ub.dedup(texts, **options)["group"].to_list()


@pytest.mark.parametrize("alphabet", ["ACGT", LETTERS + "éÿЖж😀", IDEOGRAPHS])
@pytest.mark.parametrize("cutoff", [{"min_similarity": 0.9}, {"max_edits": 3}])
@pytest.mark.parametrize("is_sharded", [False, True])
def test_groups_are_the_naive_ones(request, alphabet, cutoff, is_sharded):
    if is_sharded:
        request.getfixturevalue("tiny_shards")
    texts = [*naive.chains(Random(1), 300, (0, 3, 20, 64, 130, 600), alphabet), None, None]
    table = ub.dedup(texts, workers=1 + 2 * is_sharded, **cutoff)
    assert table["group"].to_list() == naive.groups(texts, **cutoff)
    for row, (group, keep, similarity) in enumerate(table.rows()):
        assert keep == (group == row)
        expected = Levenshtein.normalized_similarity(texts[row] or "", texts[group] or "")
        assert similarity == pytest.approx(expected)


@pytest.mark.parametrize("method", ["partition", "counts", "scan"])
def test_every_exact_method_agrees(method):
    texts = naive.chains(Random(2), 200, (10, 100, 300))
    assert groups(texts, method=method) == naive.groups(texts, min_similarity=0.9)


@pytest.mark.usefixtures("tiny_shards")
@pytest.mark.parametrize("prefer", ["last", "longest", "shortest"])
def test_another_precedence(prefer):
    texts = naive.chains(Random(3), 200, (30, 300))
    rank = {
        "last": lambda r: -r,
        "longest": lambda r: -len(texts[r]),
        "shortest": lambda r: len(texts[r]),
    }
    order = sorted(range(len(texts)), key=rank[prefer])
    assert groups(texts, prefer=prefer) == naive.groups(texts, order=order, min_similarity=0.9)


@pytest.mark.usefixtures("tiny_shards")
@pytest.mark.parametrize("within", [True, False])
@pytest.mark.parametrize("approximate", [False, True])
def test_against_another_collection(within, approximate):
    both = naive.chains(Random(4), 300, (40, 500))
    texts, tests = both[:200], [None, *both[200:]]
    table = ub.dedup(texts, against=tests, within=within, approximate=approximate)
    expected = naive.groups(texts, tests, within=within, min_similarity=0.9)
    assert table["group"].to_list() == expected
    assert table["against"].to_list() == [g - 200 if g >= 200 else None for g in expected]


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [
        ([], {}, []),
        ([None], {}, [0]),
        (["", None, None, ""], {}, [0, 1, 2, 0]),
        (["+", "-"], {}, [0, 1]),
        (["cat", "dog", "cat"], {}, [0, 1, 0]),
        (["caf\u00e9", "cafe\u0301"], {"min_similarity": 1}, [0, 0]),
        (["м", "г", "a😀", "a"], {"max_edits": 0}, [0, 1, 2, 3]),
        (["a😀", "a"], {"max_edits": 1}, [0, 0]),
        (["AAAA", "AAAT", "AATT"], {"max_edits": 1}, [0, 0, 2]),
        (["0123456789", "012345678x"], {}, [0, 0]),
        (["a\0b", "a\0c", "a\0b"], {}, [0, 1, 0]),
        (["Straße", "STRASSE", "Cat", "cAT"], {"ignore_case": True}, [0, 0, 2, 2]),
        (["a", "zzzz"], {"min_similarity": 0}, [0, 0]),
        (pd.Series(["a", None, "a"]), {}, [0, 1, 0]),
        (pl.Series(["a", "b", "a"], dtype=pl.Categorical), {}, [0, 1, 0]),
        (iter(["a", "a"]), {"approximate": True}, [0, 0]),
    ],
)
def test_awkward_texts(texts, options, expected):
    assert groups(texts, **options) == expected


def test_a_flood_of_equal_texts_is_one_group():
    assert ub.dedup(["x"] * 400_000)["keep"].sum() == 1


@pytest.mark.parametrize("against", [False, True])
def test_a_family_costs_a_verification_for_each_member(monkeypatch, against):
    random, measured = Random(5), []
    page = random_text(random, LETTERS, 600)
    family = [edited(random, LETTERS, page, 20) for _ in range(3000)]
    verify = leaders.verify
    monkeypatch.setattr(leaders, "verify", lambda *a: measured.append(len(a[2])) or verify(*a))
    table = ub.dedup(family[300:], against=family[:300] if against else None, workers=1)
    assert table["group"].n_unique() == 1
    assert sum(measured) < (20 if against else 1) * len(family)


@pytest.mark.usefixtures("tiny_shards")
@pytest.mark.parametrize("cutoff", [0.8, 0.85, 0.9, 0.95, 1])
def test_approximate_finds_random_edits_and_compares_little(monkeypatch, cutoff):
    random, compared = Random(6), []
    texts = [
        random_text(random, LETTERS, random.choice((45, 50, 100, 155, 165, 900)))
        for _ in range(600)
    ]
    texts += [edited(random, LETTERS, t, int(len(t) * (1 - cutoff))) for t in texts[:150]]
    for module, name in ((grouping, "lead"), (piles, "lead_among")):
        lead = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *a, f=lead: compared.append(len(a[0].data)) or f(*a)
        )
    found = groups(texts, min_similarity=cutoff, approximate=True, workers=3)
    assert 0 < sum(compared) < sum(map(len, texts)) * 0.6
    assert found == naive.groups(texts, min_similarity=cutoff)


@pytest.mark.usefixtures("tiny_shards")
@pytest.mark.parametrize("border", [48, 160, 400])
def test_approximate_finds_pairs_that_straddle_two_bands_of_length(monkeypatch, border):
    monkeypatch.setattr(links, "_BOOK", 400)
    random = Random(border)
    texts = [random_text(random, LETTERS, random.choice((100, border - 1))) for _ in range(400)]
    texts += [text + random_text(random, LETTERS, len(text) // 9) for text in texts]
    assert groups(texts, approximate=True) == [*range(400)] * 2


@pytest.mark.usefixtures("tiny_shards")
def test_edits_that_defeat_the_approximation_are_reported():
    random = Random(7)
    texts = [random_text(random, "ACGT", 994) for _ in range(1500)]
    texts += ["".join(text[at : at + 6] + "#" for at in range(0, 994, 7)) for text in texts]
    with pytest.warns(UserWarning, match="Recall is about"):
        assert ub.dedup(texts, min_similarity=0.85, approximate=True)["keep"].sum() > 1500


def test_the_slides_hash_drops_nothing_wrongly():
    texts = naive.chains(Random(8), 200, (200,))
    with pytest.warns(UserWarning, match="Recall is about"):
        table = ub.dedup(texts, method="slides").filter(keep=False)
    assert len(table)
    assert table["similarity"].min() >= 0.9


def test_a_long_exact_run_is_announced(monkeypatch, caplog):
    monkeypatch.setattr(forecast, "_NOT_WORTH_A_TRIAL", 0)
    monkeypatch.setattr(forecast, "LONG_SECONDS", 0)
    with caplog.at_level(logging.INFO, "unbraid"):
        ub.dedup(naive.chains(Random(9), 100, (300,)))
    assert "should take about 1 second; --approximate" in caplog.text


def test_the_forecast_knows_that_boilerplate_defeats_the_approximation(monkeypatch, caplog):
    monkeypatch.setattr(forecast, "_NOT_WORTH_A_TRIAL", 0)
    monkeypatch.setattr(forecast, "LONG_SECONDS", 0)
    monkeypatch.setattr(links, "FEW_SYMBOLS", 0)
    random = Random(10)
    menu = random_text(random, LETTERS, 400)
    with caplog.at_level(logging.INFO, "unbraid"):
        ub.dedup([menu + random_text(random, LETTERS, 100) for _ in range(200)])
    assert "--approximate would save little" in caplog.text


def test_a_frame_keeps_its_columns_and_names_the_kept():
    frame = pl.DataFrame({"key": ["007", "7", "NA"], "body": ["same", "same", None], "keep": 1})
    table = ub.dedup(frame, id="key")
    assert table.columns == [*frame.columns, "group", "unbraid_keep", "similarity", "duplicate_of"]
    assert table["duplicate_of"].to_list() == [None, "007", None]


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        ("just a text", {}, "put them in a list"),
        (["a", 7], {}, "not int"),
        (["\ud800"], {}, "surrogate"),
        (["a"], {"min_similarity": 90}, "between 0 and 1"),
        (["a"], {"prefer": "best"}, "first, last"),
        (["a"], {"within": False}, "--against"),
        (["a"], {"cluster": 8786}, "address"),
        (pl.DataFrame({"text": [[1]]}), {}, "not text"),
    ],
)
def test_mistakes_are_named(documents, options, message):
    with pytest.raises(ub.UnbraidError, match=message):
        ub.dedup(documents, **options)
