import numpy as np
import pytest

from unbraid.core.events import Events
from unbraid.separation.clock import pause_classes, steady_clock
from unbraid.separation.margins import with_margins
from unbraid.separation.sample import count_symbols, draw_sample

NO_JOINTS = np.empty(0, np.int64)


def blocks_of(codes, size):
    return [Events(codes[start : start + size]) for start in range(0, len(codes), size)]


def test_a_sample_is_bounded_and_still_has_late_and_rare_symbols():
    codes = np.random.default_rng(0).integers(5, size=500_000).astype(np.int32)
    codes[-50_000:] += 5
    codes[[1_234, 250_017]] = 10, 11
    samples = []
    for blocks in (blocks_of(codes, 7_001), blocks_of(codes, 500_000)):
        counts = count_symbols(blocks, 13, workers=2)
        assert counts.tolist() == np.bincount(codes, minlength=13).tolist()
        samples.append(draw_sample(blocks, counts, 6_400, seed=0))
    assert samples[0].symbols.tolist() == list(range(12))
    assert 6_400 < len(samples[0]) < 6_600
    assert samples[0].codes.tolist() == samples[1].codes.tolist()


def test_the_clock_rises_through_ties_late_lines_and_a_step_back():
    seconds = np.repeat(np.arange(400), 3)
    seconds[100] -= 5
    seconds[600:] -= 3_600
    clock = steady_clock(seconds * 10**6, NO_JOINTS, seed=0)
    assert np.all(np.diff(clock) > 0)
    assert np.diff(clock).max() < 2
    assert 380 < clock[-1] <= 400


def test_one_timestamp_for_all_is_no_clock():
    assert steady_clock(np.zeros(100, np.int64), NO_JOINTS, seed=0) is None


def test_time_between_windows_is_cut_out():
    times = np.concatenate([np.arange(50), 10**6 + np.arange(50)]) * 10**6
    assert steady_clock(times, np.array([50]), seed=0)[-1] < 101


def test_pause_classes_are_those_that_saved_models_use():
    times = np.cumsum([0, -5, 99, 100, 10**6, 10**12])
    assert pause_classes(Events(np.zeros(6, np.int32), times)).tolist() == [0, 1, 1, 2, 6, 8]


@pytest.mark.parametrize("size", [1, 3, 20])
@pytest.mark.parametrize("after", [0, 4])
def test_margins_hold_the_neighboring_events(size, after):
    codes = np.arange(50, dtype=np.int32)
    parts = list(with_margins(blocks_of(codes, size), 5, after))
    for start, (events, own) in zip(range(0, 50, size), parts, strict=True):
        assert events.codes[own].tolist() == codes[start : start + size].tolist()
        wanted = codes[max(start - 5, 0) : start + size + after]
        assert events.codes[: len(wanted)].tolist() == wanted.tolist()


def test_newest_first_keeps_its_gaps():
    times = np.cumsum(10 ** np.random.default_rng(0).integers(1, 8, 500))
    backward = Events(np.zeros(500, np.int32), times[::-1].copy())
    gaps = np.diff(steady_clock(backward.times, NO_JOINTS, seed=0))
    assert gaps == pytest.approx(np.diff(times)[::-1] / 1e6, abs=1e-5)
    forward = pause_classes(Events(backward.codes, times))
    assert pause_classes(backward)[1:].tolist() == forward[:0:-1].tolist()
