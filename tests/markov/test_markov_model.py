from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unbraid as ub
from tests.naive import markov as naive
from unbraid.core.model_files import ModelFile


def random_texts(seed, count, letters="aaabbcd", longest=40):
    random = np.random.default_rng(seed)
    sizes = random.integers(longest, size=count)
    return ["".join(random.choice(list(letters), size)) for size in sizes]


@pytest.mark.parametrize("order", [0, 1, 2, 5])
@pytest.mark.parametrize("seed", range(3))
def test_surprise_matches_the_definition(order, seed):
    training, new = random_texts(seed, 12), random_texts(seed + 9, 3, "aabbcdz", 20)
    found = ub.MarkovModel(order).fit(training).surprise(new)
    for text, bits in zip(new, found, strict=True):
        assert bits == pytest.approx(naive.surprise(training, order, text))


def test_scoring_between_updates_equals_one_fit():
    texts, model = random_texts(0, 150), ub.MarkovModel(4).fit(["abcd"])
    for count, text in enumerate(texts, 1):
        stepwise = model.update([text]).surprise(["abzcab"])[0]
        if count % 30 == 0:
            whole = ub.MarkovModel(4).fit(["abcd", *texts[:count]])
            assert stepwise == pytest.approx(whole.surprise(["abzcab", *texts])[0])


def test_fit_forgets():
    assert ub.MarkovModel().fit(["ab"]).fit(["cd"]).symbols == ["c", "d"]


def test_chunks_and_workers_change_nothing():
    data = np.random.default_rng(0).integers(5, size=200_000)
    model, parts = ub.MarkovModel(3).fit([data[:5000]]), [data[:65_537], data[:0], data[65_537:]]
    one, many = (np.concatenate(model.surprise(parts, workers=count)) for count in (1, 4))
    assert np.array_equal(one, many)
    assert one[131_000:131_200] == pytest.approx(model.surprise([data[130_990:131_200]])[0][10:])
    assert one[65_537:65_600] == pytest.approx(model.surprise([data[65_537:65_600]])[0])


@pytest.mark.parametrize("context", ["", "a", "abca", "zz", "dddddddd"])
def test_predictions_and_the_unseen_sum_to_one(context):
    model = ub.MarkovModel(3).fit(random_texts(1, 20))
    unseen = 2 ** -model.surprise([context + "z"])[0][-1]
    assert sum(model.predict(context).values()) + unseen == pytest.approx(1)


def test_samples_follow_the_predictions():
    model = ub.MarkovModel(2).fit(random_texts(2, 10))
    text = "".join(model.sample(100_000, seed=1))
    after = Counter(text[at + 2] for at in range(len(text) - 2) if text[at : at + 2] == "ab")
    for symbol, chance in model.predict("ab").items():
        assert after[symbol] / after.total() == pytest.approx(chance, abs=0.02)
    assert model.sample(50, seed=1) == list(text[:50]) != model.sample(50, seed=2)
    assert ub.MarkovModel().fit(["abc" * 500]).sample(3, context="abcab") == ["c", "a", "b"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: [bytes(row) for row in rows],
        lambda rows: ["".join(map(chr, row)) for row in rows],
        lambda rows: [np.array(row) for row in rows],
        lambda rows: [pl.Series(row, dtype=pl.Int64) for row in rows],
        lambda rows: [pd.Series(row) for row in rows],
        lambda rows: (iter(row) for row in rows),
        pl.Series,
        pd.Series,
    ],
)
def test_every_kind_of_sequence(convert):
    rows = [[5, 22, 5, 0], [], [22, 5]]
    expected = ub.MarkovModel().fit(rows).surprise(rows)
    found = ub.MarkovModel().fit(convert(rows)).surprise(convert(rows))
    assert [bits.tolist() for bits in found] == [bits.tolist() for bits in expected]


def test_accents_compose_within_a_text_but_not_across_texts():
    model = ub.MarkovModel().fit(["e\u0301\u00e9e", "\u0301"])
    assert model.symbols == ["\u00e9", "e", "\u0301"]


def test_a_saved_model_goes_on_learning(tmp_path):
    first, second = random_texts(3, 30), random_texts(4, 30, "abcdef")
    ub.MarkovModel(3).fit(first).save(tmp_path / "m")
    loaded = ub.load(tmp_path / "m").update(second)
    whole = ub.MarkovModel(3).fit(first + second)
    assert loaded.surprise(["abfz"])[0] == pytest.approx(whole.surprise(["abfz"])[0])


@pytest.mark.parametrize("column", range(4))
def test_a_damaged_trie_is_refused(tmp_path, column):
    ub.MarkovModel(2).fit(["abcab"]).save(tmp_path / "m")
    file = ModelFile.read(tmp_path / "m")
    file.arrays["nodes"][2, column] = 7
    file.write(tmp_path / "m")
    with pytest.raises(ub.ModelFileError, match="invalid trie"):
        ub.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ub.MarkovModel(-1), "max_order"),
        (lambda: ub.MarkovModel(2.5), "max_order"),
        (lambda: ub.MarkovModel().fit("abab"), "list of sequences"),
        (lambda: ub.MarkovModel().fit([1, 2]), "list of sequences"),
        (lambda: ub.MarkovModel().fit(pl.DataFrame({"a": [1]})), "list of sequences"),
        (lambda: ub.MarkovModel().fit([]).surprise(["a"]), "call fit"),
        (lambda: ub.SuffixTree().surprise(["a"]), "call fit"),
        (lambda: ub.MarkovModel().fit(["a"]).sample(-1), "0 or more"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ub.UnbraidError, match=message):
        call()
