import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unbraid as ub
from unbraid.api.events import recording
from unbraid.cli.main import run
from unbraid.core.model_files import ModelFile
from unbraid.io import input_file

EXAMPLE = Path(__file__).parents[2] / "examples" / "app.log"
MIXED = ub.datasets.mixture(6000, sources=2, symbols=8, rates=[0.6, 0.4], seed=3)
NUMBERS = np.asarray(MIXED.symbols)
NAMES = [f"E{number}" for number in NUMBERS]


@pytest.fixture(scope="module")
def of_log():
    return ub.split(EXAMPLE)


@pytest.mark.parametrize(
    "data",
    [
        NAMES,
        NUMBERS,
        NUMBERS.astype(np.uint8),
        np.repeat(NUMBERS.astype(np.uint8), 2)[::2],
        "".join(chr(0x430 + number) for number in NUMBERS),
        [(name, 1) for name in NAMES],
        pl.Series(NAMES),
        pd.Series(NAMES),
        pl.DataFrame({"Activity": NAMES, "other": 1}),
        pl.LazyFrame({"only": NUMBERS}),
        pd.DataFrame({"message": NAMES}),
    ],
    ids=range(11),
)
def test_every_container_gives_the_true_sources(data):
    result = ub.split(data)
    assert np.array_equal(result.labels, MIXED.labels)
    assert result.to_frame()["source"].to_list() == list(MIXED.labels)


def test_the_result_speaks_in_the_users_symbols():
    result = ub.split(NUMBERS.astype(np.uint8))
    assert result.alphabets == list(map(set, MIXED.alphabets))
    assert result.to_frame().columns == ["event", "source", "workflow", "confidence"]
    assert result.to_frame()["event"].to_list() == NUMBERS.tolist()
    assert (result.verdict, next(iter(result.evidence))) == ("split", "order")
    assert "2 sources in 6,000 events, told apart by the order of events" in repr(result)


def test_a_logs_frame_splits_as_the_log_does(of_log):
    events = ub.read_events(EXAMPLE)
    assert events.columns == ["line", "time", "template", "text"]
    assert "\n".join(events["text"]).split() == EXAMPLE.read_text().split()
    assert ub.split(events).to_frame().equals(of_log.to_frame())
    assert np.array_equal(of_log.model.apply(events).labels, of_log.labels)


def test_chunks_workers_and_compression_change_nothing(of_log, tmp_path, monkeypatch):
    (tmp_path / "app.log.1.gz").write_bytes(gzip.compress(EXAMPLE.read_bytes()))
    monkeypatch.setattr(input_file, "CHUNK_BYTES", 30_000)
    assert ub.split(tmp_path / "app.log.1.gz", workers=3).to_frame().equals(of_log.to_frame())


def test_labels_stay_with_their_rows_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(input_file, "CHUNK_BYTES", 3000)
    monkeypatch.setattr(recording, "BLOCK_EVENTS", 700)
    (tmp_path / "events.log").write_text("\n".join(NAMES) + "\n\n")
    assert run(["split", str(tmp_path / "events.log"), "-o", str(tmp_path / "out.parquet")]) == 0
    for table in (
        ub.split(tmp_path / "events.log").to_frame(),
        pl.read_parquet(tmp_path / "out.parquet"),
    ):
        assert table["event"].to_list() == NAMES
        assert np.array_equal(table["source"], MIXED.labels)


def test_an_empty_cell_keeps_its_row_and_gets_no_source():
    frame = ub.split(pl.DataFrame({"event": [None, "", *NAMES], "source": "mine"})).to_frame()
    assert frame["unbraid_source"].to_list() == [None, None, *MIXED.labels]
    assert set(frame["source"]) == {"mine"}


@pytest.mark.parametrize("messages", [[None, "job 1 done", "", "job 2 done"], [None, ""]])
def test_an_empty_message_gets_no_source(messages):
    result = ub.split(pl.DataFrame({"text": messages}), message="text")
    assert result.labels.tolist() == [0 if message else -1 for message in messages]


@pytest.mark.parametrize(("data", "sources"), [([], 0), ("", 0), (["a"], 1), ("aaaa", 1)])
def test_nothing_to_work_on(data, sources):
    result = ub.split(data)
    assert len(result.alphabets) == sources
    assert len(result.to_frame()) == len(result.labels) == len(data)
    assert result.verdict != "split"
    assert "events" in repr(result) or "1 event" in repr(result)


def test_a_saved_model_keeps_its_numbering_and_marks_new_symbols(tmp_path):
    ub.split(NUMBERS).model.save(tmp_path / "m")
    model = ub.load(tmp_path / "m")
    smaller = NUMBERS[np.asarray(MIXED.labels) == 1][:50]
    result = model.apply([*map(str, smaller), "new"])
    assert result.labels.tolist() == [1] * 50 + [-1]
    assert result.to_frame()["event"][-1] == "new"


def test_a_saved_model_of_a_log_gives_the_same_answers(of_log, tmp_path):
    of_log.model.save(tmp_path / "m")
    assert ub.load(tmp_path / "m").apply(EXAMPLE).to_frame().equals(of_log.to_frame())


def test_the_model_shows_and_samples_each_chain():
    model = ub.split(NUMBERS).model
    order = np.argsort(model.alphabet(0))
    found = model.transitions(0).toarray()[np.ix_(order, order)]
    assert np.abs(found - MIXED.transitions[0]).mean() < 0.03
    assert model.shares == pytest.approx([0.6, 0.4], abs=0.02)
    drawn = model.sample(3000, seed=1)
    assert set(drawn.filter(source=1)["event"]) == model.alphabets[1]


def test_a_model_whose_symbols_do_not_fit_its_arrays_is_refused(tmp_path):
    ub.split(NAMES).model.save(tmp_path / "m")
    file = ModelFile.read(tmp_path / "m")
    ModelFile("split", {**file.fields, "symbols": ["a"]}, file.arrays).write(tmp_path / "m")
    with pytest.raises(ub.ModelFileError, match="number of symbols"):
        ub.load(tmp_path / "m")
    ModelFile("future", {}, {}).write(tmp_path / "m")
    with pytest.raises(ub.ModelFileError, match="upgrade"):
        ub.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (str(EXAMPLE), {}, "pass Path"),
        (NAMES, {"event": "x"}, "applies to a frame"),
        (NAMES, {"model": "app.model"}, "unbraid.load"),
        (NAMES, {"workers": 0}, "workers"),
        (EXAMPLE, {"event": "x"}, "no columns to pick"),
        (pl.DataFrame({"a": [1], "b": [2]}), {}, "the columns are 'a', 'b'"),
        (pl.DataFrame({"a": [1]}), {"event": "a", "message": "a"}, "not both"),
    ],
    ids=range(7),
)
def test_mistakes_are_named(data, options, message):
    with pytest.raises(ub.UnbraidError, match=message):
        ub.split(data, **options)


def test_a_list_of_log_lines_is_templated():
    lines = EXAMPLE.read_text().splitlines()
    truth = pl.read_csv(EXAMPLE.with_name("app.truth.csv"))[:, -1]
    result = ub.split(iter(lines))
    assert ub.metrics.adjusted_rand_index(truth, result.labels) > 0.85
    assert result.to_frame()["message"].to_list() == lines
    assert np.array_equal(result.model.apply(lines[:50]).labels, result.labels[:50])


def test_phrases_that_repeat_are_symbols():
    phrases = [f"step {symbol}" for symbol in MIXED.symbols]
    assert set().union(*ub.split(phrases).alphabets) == set(phrases)


@pytest.mark.parametrize("data", [{"event": [1, 2]}, {1, 2}, "absent.log", "absent.csv.gz"])
def test_what_only_looks_like_a_sequence_is_refused(data):
    with pytest.raises(ub.UsageError, match="pass"):
        ub.split(data)
