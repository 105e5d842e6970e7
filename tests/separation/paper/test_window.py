import numpy as np
import pytest

import unbraid as ub
from tests.naive import paper as naive
from unbraid.core.events import Events
from unbraid.core.model_files import ModelFile
from unbraid.markov.pairs import count_pairs
from unbraid.separation.paper.window import WindowDecoder, fit_window


def fitted(mix, radius):
    counts = count_pairs([Events(mix.symbols)], mix.symbols.max() + 2)
    return fit_window(counts, [np.array(sorted(each), np.int32) for each in mix.alphabets], radius)


@pytest.mark.parametrize(("sources", "radius"), [(2, 0), (2, 1), (2, 3), (3, 2)])
@pytest.mark.parametrize("length", [0, 1, 2, 40])
def test_decoding_matches_trying_every_mapping(sources, radius, length):
    mix = ub.datasets.mixture(20_000, sources=sources, symbols=5, shared=2, shared_by="neighbors")
    decoder, codes = fitted(mix, radius), mix.symbols[:length]
    expected = list(naive.window(codes.tolist(), decoder.shares, decoder.transitions, radius))
    found, confidence = decoder.decode(codes)
    assert found.tolist() == [source for source, _ in expected]
    assert confidence == pytest.approx([chance for _, chance in expected], rel=1e-5)


def test_unknown_codes_get_no_source_and_disturb_nothing():
    mix = ub.datasets.mixture(5000, symbols=8, shared=4)
    decoder, codes = fitted(mix, 3), mix.symbols[:50]
    sources, confidence = decoder.decode(np.insert(codes, 20, [-1, 12, 999]))
    assert sources[20:23].tolist() == [-1] * 3
    assert confidence[20:23].tolist() == [0] * 3
    assert np.array_equal(np.delete(sources, [20, 21, 22]), decoder.decode(codes)[0])


def test_sources_with_no_pure_symbol_still_decode():
    mix = ub.datasets.mixture(500, symbols=3, shared=3)
    _, confidence = fitted(mix, 2).decode(mix.symbols)
    assert confidence == pytest.approx(0.5)


def test_a_saved_decoder_gives_the_same_answers(tmp_path):
    mix = ub.datasets.mixture(2000, symbols=8, shared=4)
    decoder = fitted(mix, 2)
    ModelFile("split", {}, decoder.to_arrays()).write(tmp_path / "model")
    loaded = WindowDecoder.from_file(ModelFile.read(tmp_path / "model"))
    np.testing.assert_equal(loaded.decode(mix.symbols), decoder.decode(mix.symbols))


@pytest.mark.parametrize(
    "damage",
    [
        {"window_radius": np.array([-1])},
        {"window_transitions": np.zeros((2, 3, 3))},
        {"window_shares": np.full((2, 13), np.nan)},
    ],
)
def test_an_inconsistent_model_is_refused(damage):
    arrays = fitted(ub.datasets.mixture(2000, symbols=8, shared=4), 2).to_arrays()
    with pytest.raises(ub.ModelFileError):
        WindowDecoder.from_file(ModelFile("split", {}, arrays | damage))


def test_windows_with_too_many_mappings_are_refused():
    mix = ub.datasets.mixture(2000, sources=6, symbols=8, shared=6)
    with pytest.raises(ub.LimitError, match="lower the radius"):
        fitted(mix, 5)
    with pytest.raises(ub.UsageError, match="radius must be"):
        fitted(mix, -1)
