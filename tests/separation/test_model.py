from dataclasses import replace

import numpy as np
import pytest

import unbraid as ub
from unbraid.core.events import Events
from unbraid.core.model_files import ModelFile
from unbraid.datasets import mixture
from unbraid.separation.fit import SplitOptions, fit_sources
from unbraid.separation.model import SourceModel

MIXED = mixture(60_000, symbols=8, shared=4, rates=(2, 1), stay=0.7, seed=3)


@pytest.fixture(scope="module", params=["disjoint", "shared", "window"])
def model(request):
    options = {
        "disjoint": SplitOptions(sources=2, overlap=False),
        "shared": SplitOptions(),
        "window": SplitOptions(method="overlap", radius=3),
    }[request.param]
    symbols = (
        mixture(2_000_000, symbols=8, shared=4).symbols if options.radius == 3 else MIXED.symbols
    )
    found = fit_sources([Events(symbols)], 13, None, options)
    assert bool(len(found.shared)) == (request.param != "disjoint")
    return found


def labels_in_blocks(label, codes, size):
    parts = list(label(Events(codes[start : start + size]) for start in range(0, len(codes), size)))
    return np.concatenate([p.sources for p in parts]), np.concatenate([p.confidence for p in parts])


def test_labels_do_not_depend_on_the_blocks(model):
    codes = MIXED.symbols[:3_000]
    whole, pieces = (labels_in_blocks(model.label, codes, size) for size in (3_000, 37))
    assert pieces[0].tolist() == whole[0].tolist()
    assert pieces[1] == pytest.approx(whole[1], abs=1e-4)


def test_live_labels_come_before_the_next_block_is_read(model):
    def blocks():
        yield Events(MIXED.symbols[:10])
        raise AssertionError("It read ahead.")

    assert len(next(model.label_live(blocks())).sources) == 10


def test_unknown_symbols_have_no_source(model):
    labels = next(model.label([Events(np.array([0, -1, 12, 1], np.int32))]))
    assert (labels.sources == -1).tolist() == [False, True, True, False]
    assert labels.confidence[1:3].tolist() == [0, 0]


def test_a_saved_model_labels_alike(model, tmp_path):
    ModelFile("split", *model.to_arrays()).write(tmp_path / "model")
    loaded = SourceModel.from_file(ModelFile.read(tmp_path / "model"))
    before, after = (labels_in_blocks(m.label, MIXED.symbols[:500], 500) for m in (model, loaded))
    assert np.array_equal(before, after)


def test_no_crafted_array_gets_past_the_loader(model):
    file = ModelFile("split", *model.to_arrays())
    for name, array in file.arrays.items():
        for crafted in (array[:-1] if name != "turns" else array[:, :1], -1 - array, array + 2e18):
            arrays = {**file.arrays, name: crafted}
            with pytest.raises(ub.ModelFileError):
                SourceModel.from_file(replace(file, arrays=arrays))


def test_the_learned_chains_are_the_true_ones_and_sample_like_them():
    model = fit_sources([Events(MIXED.symbols)], 12, None, SplitOptions())
    assert model.shares == pytest.approx(MIXED.rates, abs=0.02)
    codes, sources = model.sample(200_000, seed=1)
    assert np.mean(sources[1:] == sources[:-1]) == pytest.approx(0.7, abs=0.02)
    for source, alphabet in enumerate(MIXED.alphabets):
        assert model.alphabet(source).tolist() == sorted(alphabet)
        learned = model.transitions(source).toarray()
        assert np.abs(learned - MIXED.transitions[source]).mean() < 0.02
        own = np.searchsorted(sorted(alphabet), codes[sources == source])
        steps = np.zeros((8, 8))
        np.add.at(steps, (own[:-1], own[1:]), 1)
        assert steps / steps.sum(axis=1, keepdims=True) == pytest.approx(learned, abs=0.03)


@pytest.mark.parametrize(
    "options",
    [
        {"sources": 0},
        {"sources": 2.5},
        {"sources": 1, "overlap": True},
        {"method": "magic"},
        {"method": "known-k"},
        {"method": "attraction", "overlap": True},
        {"epsilon": 0.1},
        {"radius": 3},
        {"seed": -1},
    ],
)
def test_contradictory_options_are_refused(options):
    with pytest.raises(ub.UsageError):
        SplitOptions(**options)


def test_source_0_has_most_labels_even_when_symbols_are_shared():
    for seed in range(4):
        counts = np.bincount(
            ub.split(mixture(60_000, symbols=8, shared=4, seed=seed).symbols).labels
        )
        assert counts[0] >= counts[1]
