"""What the pictures and pages are made from, each against a plain count."""

import random
from collections import Counter

import numpy as np
import pytest

import unbraid as ub
from unbraid.behavior.findings import Finding, Kind
from unbraid.core.events import Events
from unbraid.report.differences import differences
from unbraid.report.excerpts import excerpt
from unbraid.report.pair_matrix import PairMatrix
from unbraid.report.reasons import clauses
from unbraid.report.sketch import OTHERS, UNKNOWN, Sketch

NOON = np.datetime64("2026-03-02T12:00", "us").astype(np.int64)


def sketch_of(codes, sources, times=None, block=1 << 16):
    sketch, events = Sketch(), Events(codes, times)
    for start in range(0, len(codes), block):
        sketch.add(events[start : start + block], sources[start : start + block])
    return sketch


@pytest.mark.parametrize(("count", "pause"), [(1, 0), (50, 0), (500, 40_000), (300_000, 900)])
def test_bars_hold_exactly_their_events(count, pause):
    rng = np.random.default_rng(count)
    sources = rng.integers(-1, 12, count)
    times = NOON + np.cumsum(rng.integers(-pause // 2, pause + 1, count))  # It steps back, too.
    activity = sketch_of(np.zeros(count, np.int32), sources, times).activity()
    assert activity.timed == bool(pause)
    moments = times if pause else np.arange(count)
    lanes = np.where(sources < 0, UNKNOWN, np.minimum(sources, OTHERS))
    for lane, counts in enumerate(activity.counts):
        assert counts.tolist() == np.histogram(moments[lanes == lane], activity.edges)[0].tolist()
    assert activity.counts.sum() == count
    assert activity.counts.shape[1] <= 162


def test_stamps_in_whole_seconds_leave_no_false_gaps():
    times = NOON + np.repeat(np.arange(30), 10) * 10**6
    zeros = np.zeros(300, np.int32)
    assert sketch_of(zeros, zeros, times).activity().counts[0].tolist() == [10] * 30


def test_a_wild_time_is_counted_and_does_not_squeeze_the_rest():
    times, zeros = NOON + np.arange(1000) * 10**6, np.zeros(1000, np.int32)
    times[500] = 0
    activity = sketch_of(zeros, zeros, times).activity()
    assert (activity.left_out, activity.start, activity.width) == (1, NOON, 10 * 10**6)


@pytest.mark.parametrize("block", [1000, 1 << 18])
def test_stretches_are_few_and_evenly_spaced_whatever_the_blocks(block):
    codes = np.arange(400_000, dtype=np.int32)
    stretches = sketch_of(codes, codes % 3, block=block).stretches
    assert [stretch.first for stretch in stretches] == list(range(0, 400_000, 8192))
    for stretch in stretches:
        assert stretch.codes.tolist() == list(range(stretch.first, stretch.first + 2048))
        assert (stretch.lanes == stretch.codes % 3).all()


def test_the_matrix_shows_evidence_within_sources_and_not_between():
    mixed = ub.datasets.mixture(30_000, sources=3, symbols=10, seed=1)
    codes = np.unique(mixed.symbols, return_inverse=True)[1].astype(np.int32)
    matrix = PairMatrix.of(sketch_of(codes, mixed.labels))
    assert matrix.lanes.tolist() == sorted(matrix.lanes.tolist())
    assert set(zip(matrix.codes, matrix.lanes, strict=True)) == set(
        zip(codes, mixed.labels, strict=True)
    )
    within, sizes = matrix.lanes[:, None] == matrix.lanes, np.abs(matrix.residuals)
    assert sizes[within].mean() > 5 > 1.5 > sizes[~within].mean()


def test_an_excerpt_of_a_long_session_has_every_finding_and_counts_the_rest():
    codes = np.arange(5000, dtype=np.int32) % 7
    codes[1000:1030], codes[4000] = 8, 9
    found = [
        Finding(Kind.NEW, 9, 4000),
        Finding(Kind.MISSING, 3, 0),
        Finding(Kind.REPEATED, 8, 1000),
        Finding(Kind.STEP, 2, 2501),
    ]
    runs, rest = excerpt(codes, found, most=12)
    marked = [(run.position, run.times, run.mark) for run in runs if run.mark]
    assert marked == [(1000, 30, "repeated"), (2501, 1, "unlikely step"), (4000, 1, "new")]
    assert (len(runs), sum(run.times + run.skipped for run in runs) + rest) == (12, 5000)


def test_only_the_first_run_of_a_marked_event_is_named():
    runs, _ = excerpt(np.array([1, 0, 1, 0, 1], np.int32), [Finding(Kind.NEW, 1, 0)], most=5)
    assert [(run.mark, run.is_first) for run in runs[::2]] == [("new", True), *[("new", False)] * 2]


@pytest.mark.parametrize("name", ["ls", "id = '<*>'", "pass; user (unknown", "'a' or 'b'", "to 5"])
def test_a_real_reason_falls_into_its_clauses_and_names(name):
    profiles = ub.Profiles.learn([["open", "read", "close"]] * 100)
    found = clauses(profiles.score([["open", name, "close"]])["reason"][0])
    assert [clause[:2] for clause in found[:2]] == [
        ["new event ", name],
        ["missing event ", "read"],
    ]


def test_differences_spell_out_both_texts():
    rng = random.Random(1)
    for _ in range(2000):
        letters = rng.choice(["ab ", "abcdefgh .", "ACGT", "é😀м \n"])
        old = "".join(rng.choices(letters, k=rng.randrange(60)))
        new = list(old)
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(new) + 1)
            new[at : at + rng.randrange(3)] = rng.choices(letters, k=rng.randrange(3))
        pieces = differences(old, "".join(new))
        assert "".join(text for kind, text in pieces if kind != "new") == old
        assert "".join(text for kind, text in pieces if kind != "old") == "".join(new)


def test_differences_of_long_texts_are_short_and_say_what_is_left_out():
    words = [f"w{number}" for number in range(100_000)]
    other = [*words[:50_000], "changed", *words[50_001:]]
    pieces = differences(" ".join(words), " ".join(other))
    assert [piece for piece in pieces if piece.kind in ("old", "new")] == [
        ("old", "w50000"),
        ("new", "changed"),
    ]
    assert sum(len(piece.text) for piece in pieces) < 200
    other[90_000] = "too"
    pieces = differences(" ".join(words), " ".join(other))
    assert Counter(piece.kind for piece in pieces)["new"] == 1
    assert "further differences" in pieces[-1].text
