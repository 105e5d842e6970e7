from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unbraid as ub
from unbraid.core.model_files import ModelFile
from unbraid.linking import rounds
from unbraid.metrics.links import predecessors

LOG = ub.datasets.checkouts(400, seed=3)
TRUTH, ROWS = LOG["request"], np.arange(len(LOG))
LATE = len(LOG) // 2 <= ROWS
BARE = LOG.drop("request")


def blind(log=LOG, hidden=LATE):
    return log.with_columns(case=pl.when(pl.Series(~hidden)).then("request")).drop("request")


def f1(result, hidden=None, truth=TRUTH):
    return ub.metrics.case_scores(truth, result.cases, hidden).link_f1


@pytest.fixture(scope="module")
def result():
    return ub.cases(blind())


def test_fills_the_empty_cells_and_nothing_else(result):
    frame = result.to_frame()
    assert frame.columns == ["time", "message", "case", "confidence"]
    assert frame["time", "message"].equals(BARE)
    assert (frame["case"] == TRUTH).filter(~LATE).all()
    assert (result.confidence[~LATE] == 1).all()
    assert f1(result, LATE) > 0.95


def test_measures_itself_beside_the_timeout_rule(result):
    summary = result.summary()
    assert summary["verdict"] == "recovered"
    assert summary["estimated_link_f1"] == pytest.approx(f1(result, LATE), abs=0.03)
    assert summary["trial"]["link_f1"] > summary["trial"]["timeout_rule"]["link_f1"] + 0.2


def test_says_when_a_log_cannot_be_recovered():
    log = ub.datasets.checkouts(500, at_once=100, seed=1)
    log = log.select("time", "request", event=pl.col("message").str.slice(0, 4))
    hidden = np.arange(len(log)) >= len(log) // 2
    result = ub.cases(blind(log, hidden))
    assert result.verdict == "not recoverable"
    assert result.estimated_link_f1 == pytest.approx(f1(result, hidden, log["request"]), abs=0.1)


def test_confidence_is_the_chance_of_being_right():
    log = ub.datasets.checkouts(1500, at_once=25, seed=1)
    hidden = np.arange(len(log)) >= len(log) // 2
    result = ub.cases(blind(log, hidden))
    found, true = (
        predecessors(ids.rank("dense").to_numpy()) for ids in (result.cases, log["request"])
    )
    for low, high in ((0.2, 0.7), (0.7, 0.95), (0.95, 1)):
        rows = hidden & (low < result.confidence) & (result.confidence <= high)
        assert (found == true)[rows].mean() == pytest.approx(
            result.confidence[rows].mean(), abs=0.1
        )


def test_lines_without_an_id_rejoin_their_case():
    hidden = np.random.default_rng(0).random(len(LOG)) < 0.5
    result = ub.cases(blind(hidden=hidden))
    assert (result.cases == TRUTH).filter(~hidden).all()
    assert (result.cases == TRUTH).filter(hidden).mean() > 0.92


def test_types_that_never_have_an_id_are_filled_but_not_vouched_for():
    hidden = LOG["message"].str.contains("cart|charging|closed").to_numpy()
    result = ub.cases(blind(hidden=hidden))
    assert (result.verdict, result.estimated_link_f1) == ("unmeasured", None)
    assert (result.cases == TRUTH).filter(hidden).mean() > 0.9


def test_a_few_whole_cases_are_enough():
    hidden = ~TRUTH.str.ends_with("0").to_numpy()
    assert f1(ub.cases(blind(hidden=hidden)), hidden) > 0.93


def test_learns_that_a_queue_is_served_in_order(monkeypatch):
    random = np.random.default_rng(0)
    arrivals, free, rows = np.cumsum(random.exponential(10, 1500)), 0, []
    for ticket, arrival in enumerate(arrivals):
        free = max(free, arrival) + random.exponential(8)
        rows += [(arrival, "filed", ticket), (free, "solved", ticket)]
    log = pl.DataFrame(rows, ["time", "event", "request"], orient="row").sort("time")
    hidden = np.arange(len(log)) >= len(log) // 2
    with_places = f1(ub.cases(blind(log, hidden)), hidden, log["request"])
    monkeypatch.setattr(rounds, "places_in_line", lambda _, pairs, *rest: pairs.earlier * 0)
    assert with_places > f1(ub.cases(blind(log, hidden)), hidden, log["request"]) + 0.1


def test_does_not_guess_without_ids_or_hints():
    with pytest.raises(ub.InputError, match=r"No rows.*--examples.*--start"):
        ub.cases(BARE)
    with pytest.raises(ub.InputError, match="No two rows"):
        ub.cases(blind(hidden=~TRUTH.is_first_distinct().to_numpy()))


def test_hints_alone_give_an_unmeasured_result():
    result = ub.cases(BARE, start="checkout opened", end=["closed"])
    assert result.verdict == "unmeasured"
    assert f1(result) > 0.6
    assert result.cases.is_first_distinct().filter(LOG["message"].str.contains("opened")).all()
    assert result.cases.is_last_distinct().filter(LOG["message"].str.contains("closed")).all()


def test_columns_that_must_agree_do_even_across_empty_cells():
    shard = pl.Series(np.random.default_rng(0).integers(0, 4, len(LOG))).replace(0, None)
    log = blind().with_columns(shard=pl.when(pl.Series(LATE)).then(shard))
    frame = ub.cases(log, agree="Shard").to_frame()
    assert frame.group_by("case").agg(pl.col("shard").drop_nulls().n_unique())["shard"].max() == 1


def test_examples_and_their_saved_model_agree(tmp_path):
    staging = ub.datasets.checkouts(300, seed=9)
    taught = ub.cases(BARE, case="request", examples=staging)
    taught.model.save(tmp_path / "cases.model")
    again = ub.cases(BARE, case="request", model=ub.load(tmp_path / "cases.model"))
    assert f1(taught) > 0.95
    assert again.to_frame().equals(taught.to_frame())
    assert again.summary() == taught.summary()


@pytest.mark.parametrize(
    ("fields", "arrays"),
    [
        ({"facts_version": 99}, {}),
        ({"types": [1]}, {}),
        ({"columns": list("abcdefghijklmnopqrstuvwxyz")}, {}),
        ({"trial": {"hit_rates": []}}, {}),
        ({}, {"facts": np.array([1 << 30], np.int32)}),
        ({}, {"follows": np.ones((1, 1), np.uint8)}),
    ],
)
def test_a_bad_model_is_refused(result, tmp_path, fields, arrays):
    result.model.save(path := tmp_path / "cases.model")
    file = ModelFile.read(path)
    replace(file, fields={**file.fields, **fields}, arrays={**file.arrays, **arrays}).write(path)
    with pytest.raises(ub.ModelFileError):
        ub.load(path)


def test_a_model_names_what_an_input_lacks(result):
    with pytest.raises(ub.InputError, match="learned with times"):
        ub.cases(BARE.drop("time"), model=result.model)
    with pytest.raises(ub.InputError, match="learned from messages"):
        ub.cases(BARE, event="message", model=result.model)


def test_the_same_with_any_number_of_workers():
    log = ub.datasets.checkouts(1400, at_once=10)
    log = blind(log, np.arange(len(log)) >= 500)
    assert ub.cases(log, workers=1).to_frame().equals(ub.cases(log, workers=8).to_frame())


def test_rows_stay_in_place_whatever_their_order(result):
    assert ub.cases(blind().reverse()).to_frame().reverse().equals(result.to_frame())
    order = np.argsort(LOG["time"].dt.second().to_numpy(), kind="stable")
    assert ub.cases(blind()[order]).to_frame().equals(result.to_frame()[order])


def test_works_without_times():
    assert f1(ub.cases(blind(), time=False), LATE) > 0.85


def test_a_column_that_only_known_rows_have_is_not_compared():
    log = blind().with_columns(copy=pl.col("case"), host=pl.Series(ROWS % 2), row=pl.Series(ROWS))
    assert ub.cases(log).model.columns == ("host",)


def tiny(ids, **columns):
    return pl.DataFrame({"event": list("ab" * 9)[: len(ids)], "case": ids, **columns})


@pytest.mark.parametrize(
    ("known", "new"),
    [
        (["007", "007", "7", "7", "NA", "NA"], "unbraid-1"),
        (["unbraid-1", "unbraid-1", "unbraid-9", " unbraid-9", "x", "x"], "unbraid-10"),
        ([7, 7, 8, 8, 9, 9], 10),
        (pl.Series([1, 1, 2, 2, 255, 255], dtype=pl.UInt8), 256),
        (pl.Series(list("xxyyzz"), dtype=pl.Categorical), "unbraid-1"),
    ],
)
def test_known_ids_are_kept_and_new_ones_equal_none_of_them(known, new):
    ids = pl.Series(known).extend_constant(None, 2)
    result = ub.cases(tiny(ids))
    assert result.cases.to_list() == [*known, new, new]
    assert result.summary()["known_cases"] == 3


def test_pandas_blanks_and_clashes():
    frame = pd.DataFrame({"event": list("abababab"), "case": [1, 1, 2, 2, 3, 3, None, None]})
    assert ub.cases(frame).cases.to_list()[-3:] == [3, 4, 4]
    frame = ub.cases(tiny([*"xxyyzz", "", " "], confidence=["mine"] * 8)).to_frame()
    assert frame.columns == ["event", "case", "confidence", "unbraid_confidence"]
    assert frame["case"][-2:].to_list() == ["unbraid-1"] * 2


@pytest.mark.parametrize(
    ("frame", "options", "cases"),
    [
        (tiny([]), {}, 0),
        (tiny(["x", "x"]), {}, 1),
        (tiny(["x"]), {}, 1),
        (tiny([None]), {"start": "a"}, 1),
        (pl.DataFrame({"event": ["a"] * 5}), {"start": "a"}, 5),
        (pl.DataFrame({"event": ["a", None, "a", None], "case": [1, 1, None, None]}), {}, 2),
    ],
)
def test_next_to_nothing(frame, options, cases):
    result = ub.cases(frame, **options)
    assert (len(result.to_frame()), result.cases.n_unique()) == (len(frame), cases)
    assert result.cases.null_count() == 0


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"case": "ticket"}, "no column 'ticket'"),
        ({"case": "message"}, "cannot hold both"),
        ({"start": "reboot"}, "No event matches --start 'reboot'"),
        ({"agree": "shard"}, "no column 'shard' for --agree"),
        ({"ignore": "shard"}, "no column 'shard' for --ignore"),
        ({"case_pattern": "("}, "no regular expression"),
        ({"min_confidence": 2}, "from 0 to 1"),
        ({"seed": -1}, "--seed"),
        ({"model": "cases.model"}, "unbraid.load"),
    ],
)
def test_mistakes_are_named(options, complaint):
    with pytest.raises(ub.UsageError, match=complaint):
        ub.cases(blind(), **options)


def test_a_raw_log_keeps_its_order_when_its_clock_steps_back(tmp_path):
    times = LOG["time"] - pl.Series([timedelta(minutes=2) * (row > 2000) for row in ROWS.tolist()])
    tags = [f" req={id}" * (not late) for id, late in zip(TRUTH, LATE.tolist(), strict=True)]
    lines = times.dt.to_string("%F %T%.3f INFO ") + LOG["message"] + pl.Series(tags)
    (tmp_path / "app.log").write_text("\n".join(lines))
    result = ub.cases(tmp_path / "app.log", case_pattern=r"req=(\w+)")
    assert result.to_frame().columns == ["line", "time", "template", "text", "case", "confidence"]
    assert result.to_frame()["text"].to_list() == lines.to_list()
    assert f1(result, LATE) > 0.9
