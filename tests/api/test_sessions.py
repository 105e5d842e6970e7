"""How tables and logs become sessions."""

import re
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import unbraid as ub
from unbraid.api.listener import Listener


def sessions(events, *columns, **options):
    return ub.score(events, **options).select("session", *columns, "events").rows()


def written(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def job_log(jobs, step="copied 5 files"):
    steps = ("started now", step, "finished well")
    return "".join(f"2024-01-01 10:00:00 INFO job {job} {text}\n" for job in jobs for text in steps)


def test_lines_of_event_numbers_are_sessions(tmp_path):
    train = written(tmp_path, "train", "5 22 5 11 \r\n5 22\r\n" * 20)
    test = written(tmp_path, "test.txt", "5 22\n5\n\n5 22 9\n")
    lists = ub.Profiles.learn([["5", "22", "5", "11"], ["5", "22"]] * 20)
    scores = ub.Profiles.learn(train).score(test)
    assert scores.equals(lists.score([["5", "22"], ["5"], [], ["5", "22", "9"]]))
    assert scores["session"].to_list() == [0, 1, 3]
    assert "new event '9'" in scores["reason"][-1]


def test_ids_that_look_like_numbers_or_nulls_stay_distinct(tmp_path):
    path = written(tmp_path, "a.csv", "session,event\n007,a\n7,a\nNA,b\n 007 ,b\n")
    assert sessions(path) == [("007", 2), ("7", 1), ("NA", 1)]


def test_a_table_as_people_save_it(tmp_path):
    clean = written(tmp_path, "a.csv", "session,user,event\n1,x,a\n1,x,é\n2,x,é\n")
    saved = "\ufeffExport\r\n\r\n SESSION ; User;Event\r\n1;x;a\r\n\r\n1; x;e\u0301\r\n2;x; é\r\n"
    assert (
        ub.score(written(tmp_path, "b.csv", saved))
        .drop("line", "reason")
        .equals(ub.score(clean).drop("line", "reason"))
    )


def test_an_id_is_its_users_own_and_a_missing_user_is_the_sessions():
    frame = pl.DataFrame(
        {"session": [1, 1, 1, 2], "user": [None, "x", "y", None], "event": [*"abab"]}
    )
    assert sessions(frame, "user") == [(1, "x", 2), (1, "y", 1), (2, None, 1)]
    assert sessions(frame, user="none") == [(1, 3), (2, 1)]


def test_pandas_with_missing_ids_and_events():
    frame = pd.DataFrame({"session": [1, None, 1, 2, 2], "event": ["a", "b", "b", None, "a"]})
    with pytest.warns(UserWarning, match="Left out 2 of 5 rows"):
        assert sessions(frame) == [(1, 2), (2, 1)]


@pytest.mark.parametrize("gap", ["1m", "60", 60, "0.02 hours", timedelta(minutes=1)])
def test_a_gap_ends_each_users_session(gap):
    frame = pl.DataFrame({"time": [0, 30, 50, 130, 200], "user": [*"xyxxy"], "event": [*"aaaaa"]})
    assert sessions(frame, "user", gap=gap) == [(0, "x", 2), (1, "y", 1), (2, "x", 1), (3, "y", 1)]


def test_new_year_is_no_gap(tmp_path):
    log = "Dec 31 23:59:59 web cron[1]: began\nJan  1 00:00:01 web cron[1]: ended\n"
    log += "Jan  1 00:00:05 web cron[1]: began\n"
    assert sessions(written(tmp_path, "a.log", log), gap=3) == [(0, 2), (1, 1)]


def test_equal_times_keep_their_order():
    frame = pl.DataFrame({"time": [at // 2 * 100 for at in range(100)], "event": [*"BA" * 50]})
    profiles = ub.Profiles.learn(frame, gap=10)
    assert profiles.score(["BA", "AB"])["alarm"].to_list() == [False, True]


def steps(count):
    rows = [(job, step) for job in range(count) for step in ("open", "read", "close")]
    return pl.DataFrame(rows, ["session", "event"], orient="row").with_row_index("time")


@pytest.mark.parametrize("options", [{}, {"length": 4}, {"length": 4, "gap": "5s"}])
def test_a_table_that_runs_newest_first_is_turned_around(options):
    frame = steps(30).filter(~pl.col("time").is_between(40, 49))
    forward, backward = ub.score(frame, **options), ub.score(frame.reverse(), **options)
    assert backward.drop("row", "reason").equals(forward.drop("row", "reason"))
    assert backward["row"][0] == len(frame) - 1


def test_newest_sessions_first_is_no_reason_to_turn_their_events():
    frame = (
        steps(30).with_columns(time=pl.col("session")).sort(-pl.col("time"), maintain_order=True)
    )
    assert not ub.Profiles.learn(steps(30)).score(frame)["alarm"].any()


def test_sessions_that_the_input_cuts_off_are_marked():
    mixed = steps(60).sort(pl.col("time") + 4 * (pl.col("time") % 3), maintain_order=True)
    new = mixed.filter(pl.col("time") != 92).head(-1)
    reasons = dict(ub.Profiles.learn(mixed).score(new).filter("alarm")["session", "reason"].rows())
    assert {job: "cut off" in text for job, text in reasons.items()} == {30: False, 59: True}


def test_a_stump_of_a_window_is_judged_only_by_new_events():
    profiles = ub.Profiles.learn(pl.Series([*"abcdefgh"] * 300))
    familiar, strange = (
        profiles.score(pl.Series([*text])).row(0, named=True) for text in ("ab", "az")
    )
    assert (familiar["alarm"], strange["alarm"]) == (False, True)
    assert familiar["reason"] == "too short to judge by anything but new events"


@pytest.mark.parametrize("column", [pl.Series, pd.Series, np.array])
def test_a_column_is_one_stream_of_events(column):
    assert sessions(column(["open", "read"] * 6), length=6) == [(0, 6), (1, 6)]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (["\u00e9", "x", " e\u0301"], ["\u00e9", "x"]),
        ([b"\xff", b"a", b"\xff"], ["ff", "61"]),
        ([1.5, 2.0, 1.5], [1.5, 2.0]),
        ([2**63, 1, 2**63], [2**63, 1]),
    ],
)
def test_ids_of_every_type(ids, expected):
    found = sessions(pl.DataFrame({"session": ids, "event": "a"}))
    assert found == list(zip(expected, (2, 1), strict=True))


@pytest.mark.parametrize("workers", [1, 4])
def test_sessions_and_their_columns_span_blocks(workers, monkeypatch):
    monkeypatch.setattr("unbraid.io.frames.BLOCK_ROWS", 7)
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.integers(9, size=(300, 2)), ["session", "user"]).cast(pl.String)
    frame = frame.with_columns(event=pl.lit("a"), host="user", late=pl.int_range(300) == 299)
    expected = frame.group_by("session", "user", "host", maintain_order=True).len()
    assert sessions(frame, "user", "host", workers=workers) == expected.rows()
    assert "late" not in ub.score(frame, workers=workers)


def test_an_empty_message_is_no_new_event():
    frame = steps(30).select("session", message=pl.col("event") + " the file")
    holes = pl.DataFrame({"session": [3, 4], "message": [None, ""]})
    with pytest.warns(UserWarning, match="Left out 2 of 92"):
        assert not ub.Profiles.learn(frame).score(pl.concat([frame, holes]))["alarm"].any()


def test_windows_within_a_session():
    frame = pl.DataFrame({"session": [*"sssssst"], "event": [*"abcabca"]})
    assert sessions(frame, session="session", length=4) == [("s#0", 4), ("s#1", 4), ("t#0", 1)]


@pytest.mark.parametrize(("pattern", "ids"), [(r"blk_\d+", ["blk_1", "blk_2"]), (r"k_(\d+)", "12")])
def test_a_line_belongs_to_every_id_it_names(pattern, ids):
    messages = ["got blk_1 from blk_1", "delete blk_2 and blk_1", "idle for now"]
    with pytest.warns(UserWarning, match="Left out 1 of 3 rows"):
        found = sessions(pl.DataFrame({"message": messages}), session_pattern=pattern)
    assert found == [(ids[0], 2), (ids[1], 1)]


def test_columns_that_describe_sessions_are_carried_and_none_is_overwritten():
    frame = pl.DataFrame(
        {"session": [1, 2, 1], "event": [*"aab"], "score": [7, 8, 7], "n": [1, 2, 3]}
    )
    result = ub.score(frame)
    assert result["score"].to_list() == [7, 8]
    assert "unbraid_score" in result
    assert "n" not in result


def test_a_model_remembers_how_to_read():
    frame = pl.DataFrame({"who": "x", "visit": [1, 1, 2], "page": [*"aba"], "event": "view"})
    profiles = ub.Profiles.learn(frame, user="who", session="visit", event="page")
    result = profiles.score(frame.with_columns(page=pl.lit("z")))
    assert result.select("session", "user").rows() == [(1, "x"), (2, "x")]
    assert "'z'" in result["reason"][0]
    with pytest.raises(ub.InputError, match="'visit'"):
        profiles.score(frame.drop("visit"))


def test_a_model_remembers_which_columns_not_to_use():
    days = [f"0{day}/01/2024" for day in (1, 2, 4, 5)]
    frame = pl.DataFrame({"session": [*"abcd"], "user": [*"xyxy"], "event": "e", "day": days})
    profiles = ub.Profiles.learn(frame, user="none", gap="1d", time="day", time_format="%d/%m/%Y")
    assert profiles.score(frame).select("session", "events").rows() == [(0, 2), (1, 2)]


def test_times_in_days_get_a_warning():
    said, frame = [], pl.DataFrame({"time": [12.1, 12.6], "event": [*"ab"]})
    ub.score(frame, gap="30m", listener=Listener(warn=said.append))
    assert "within 0.5 seconds" in said[0]


def test_users_are_not_taken_for_events():
    with pytest.raises(ub.InputError, match="no column of events"):
        ub.score(pl.DataFrame({"user": [*"xy"]}))


def test_data_of_another_kind_gets_a_warning():
    said = []
    ub.Profiles.learn(["abab"] * 20).score(["xyz" * 50], listener=Listener(warn=said.append))
    assert "new to the model" in said[0]


def test_numbers_in_a_frame_are_the_same_users_and_events_as_in_a_file(tmp_path):
    frame = pl.DataFrame({"user": [1, 1, 2, 2] * 9, "session": [at // 2 for at in range(36)]})
    frame = frame.with_columns(event=pl.Series([5, 22, 5, 9] * 9))
    frame.write_csv(tmp_path / "a.csv")
    result = ub.Profiles.learn(frame).score(tmp_path / "a.csv")
    assert result.select("profile", "reason").unique().rows() == [("user", "")]


def test_new_messages_are_named_quoted_and_can_be_learned(tmp_path):
    train = written(tmp_path, "a.log", job_log(range(50)))
    trace = "crashed \xff badly\n\tat Main.run(Main.java:1)"
    new = written(tmp_path, "b.log", (job_log([1]) + job_log([2], trace)).encode("latin-1"))
    ub.Profiles.learn(train, session_pattern=r"job (\d+)").save(tmp_path / "m")
    first, second = ub.load(tmp_path / "m").score(new).to_dicts()
    assert (first["alarm"], second["alarm"], second["events"]) == (False, True, 3)
    assert re.match(r"new event 'job <\*> crashed \S+ badly' \(line 5\)", second["reason"])
    assert second["evidence"].startswith("line 5: 2024-01-01 10:00:00 INFO job 2 crashed")


def test_templates_learned_by_adapting_travel_in_the_model(tmp_path):
    def log(first, words):
        rows = [
            (job, f"{word} went {job}") for job in range(first, first + 60) for word in words(job)
        ]
        return pl.DataFrame(rows, ["session", "message"], orient="row")

    def varied(job):
        return ["alpha one", "beta two"] * 20 + [
            f"{chr(97 + job % 26) * 3} {'x' * (job // 26 + 1)}y"
        ]

    profiles = ub.Profiles.learn(log(0, varied))
    later = log(100, lambda job: ["alpha one", "beta two"] * 20 + ["brand new kind of thing"])
    assert "new event" in profiles.score(later)["reason"][0]
    profiles.score(later, adapt=True)
    profiles.save(tmp_path / "m")
    assert not ub.load(tmp_path / "m").score(later)["reason"].str.contains("new event").any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gap": "soon"}, "such as 90s"),
        ({"gap": 5}, "needs times"),
        ({"length": 0}, "whole number"),
        ({"session_pattern": "("}, "no regular expression"),
        ({"session_pattern": "blk"}, "Every row"),
        ({"session_pattern": "a", "session": "event"}, "not both"),
        ({"user": "login"}, "no column 'login'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ub.UnbraidError, match=message):
        ub.score(pl.DataFrame({"event": [*"ab"]}), **options)
