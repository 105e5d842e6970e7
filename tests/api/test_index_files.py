from dataclasses import replace
from random import Random

import numpy as np
import pytest

import unbraid as ub
from tests.naive import similarity as naive
from unbraid.core.model_files import ModelFile

WORDS = naive.families(Random(0), naive.LETTERS, 12_000, range(7, 11), edits=2, founders=4000)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("index") / "words.index"
    ub.EditIndex([*WORDS, "x" * 500], max_edits=1, method="partition").save(path)
    return path


def test_a_loaded_index_is_mapped_and_ready(saved):
    file = ModelFile.read(saved)
    assert "shelf0_entries" in file.arrays
    assert not any(array.flags.owndata for array in file.arrays.values())
    index = ub.load(saved)
    for edits in (1, 2):
        expected = naive.matches(WORDS[:200], WORDS, max_edits=edits)
        assert naive.rows_of(index.within(WORDS[:200], max_edits=edits)) == expected


@pytest.mark.parametrize(
    ("items", "options"),
    [
        ([], {}),
        ([None], {}),
        (["Straße", None, "STRASE", "\ud800", ""], {"ignore_case": True}),
        ([naive.IDEOGRAPHS, naive.IDEOGRAPHS[1:], "\0"], {}),
        ([b"a\xff", b"a", None, b""], {}),
        ([["ls", 7, "7", (1, 2)], ["ls", 7, 7, (1, 2)]], {}),
        (["a b c", "a c"], {"words": True}),
    ],
)
def test_every_kind_of_item_survives_and_can_grow(items, options, tmp_path):
    path = tmp_path / "index"
    index = ub.EditIndex(items, min_similarity=0.5, **options)
    index.save(path)
    loaded = ub.load(path)
    assert loaded.describe() == index.describe()
    assert loaded.records.equals(index.records)
    assert loaded.within(items).equals(index.within(items))
    loaded.add(items)
    loaded.save(path)
    assert len(ub.load(path).within(items)) == 2 * len(index.within(items))


def test_damage_is_noticed(saved, tmp_path):
    whole, path = saved.read_bytes(), tmp_path / "index"
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    for content in (b"", whole[:100], whole[:-1], flipped):
        path.write_bytes(content)
        with pytest.raises(ub.ModelFileError):
            ub.load(path)


def forged(saved, path, fields=(), **arrays):
    file = ModelFile.read(saved)
    replace(file, fields={**file.fields, **dict(fields)}, arrays={**file.arrays, **arrays}).write(
        path
    )
    return ub.load(path)


@pytest.mark.parametrize(
    "fields",
    [
        {"cutoff": [1, 0, 0]},
        {"cutoff": [-1, 0, 1]},
        {"cutoff": "1"},
        {"symbols": [-5]},
        {"symbols": [2**40]},
        {"items": "x"},
        {"search": {}},
        {"search": {"method": {"tables": 0}, "approximate": True, "seed": 0}},
    ],
    ids=str,
)
def test_forged_fields_are_refused(saved, tmp_path, fields):
    with pytest.raises(ub.ModelFileError):
        forged(saved, tmp_path / "index", fields)


def test_forged_arrays_are_refused_or_harmless(saved, tmp_path):
    random, outcomes = np.random.default_rng(0), set()
    for name, array in ModelFile.read(saved).arrays.items():
        extremes = np.iinfo(array.dtype).min, np.iinfo(array.dtype).max
        variants = [array[:-1], array[:0], array[::-1], np.zeros_like(array)]
        for value in (*extremes, 0, 200, min(len(WORDS), extremes[1])):
            variants.append(np.where(random.random(array.shape) < 0.2, value, array))
        for variant in variants:
            try:
                index = forged(saved, tmp_path / "index", **{name: variant.astype(array.dtype)})
                found = index.within([*WORDS[:40], "x" * 64], max_edits=2)
                assert found["match"].is_between(0, len(index.records) - 1).all()
                outcomes.add("answered")
            except ub.ModelFileError:
                outcomes.add("refused")
    assert outcomes == {"answered", "refused"}


def test_filters_of_another_layout_are_built_anew(saved, tmp_path):
    nonsense = {"shelf0_classes": np.zeros(1, np.int64)}
    index = forged(saved, tmp_path / "index", {"filter_layout": 0}, **nonsense)
    assert index.within(WORDS[:50]).equals(ub.load(saved).within(WORDS[:50]))
