import gzip
import json
from datetime import date

import polars as pl
import pytest

import unbraid as ub
from unbraid.api.events import coding
from unbraid.api.events.reading import EventInput


@pytest.fixture
def read(tmp_path):
    def read_(content, name="in.log", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ub.read_events(tmp_path / name, **options)

    return read_


def test_one_token_to_a_line_is_a_symbol_with_its_digits(read):
    assert read("007\n7\n\nE12\r\nNA\n").rows() == [(1, "007"), (2, "7"), (4, "E12"), (5, "NA")]
    assert read("7\n8\n", format="log")["template"].n_unique() == 1


def test_a_stack_trace_is_one_event_and_new_year_is_two_seconds(read):
    events = read(
        "Dec 31 23:59:59 web app[1]: VM Started\n\tat a.b(C.java:1)\n"
        "Jan  1 00:00:01 web app[1]: VM Paused\n"
    )
    assert events["line"].to_list() == [1, 3]
    assert events["template"].to_list() == ["VM Started", "VM Paused"]
    assert events["time"].diff()[1].total_seconds() == 2
    assert events["text"][0].endswith("Started\n\tat a.b(C.java:1)")


@pytest.mark.parametrize("name", ["abc-json.log", "piped"])
def test_json_logs_are_raw_logs(read, name):
    records = [
        {"log": f"job {n} done\n", "stream": "stdout", "time": f"2024-03-01T10:00:0{n}.5Z"}
        for n in range(3)
    ]
    events = read("".join(json.dumps(r, separators=(",", ":")) + "\n" for r in records), name)
    assert events.columns == ["line", "time", "template", "text"]
    assert (events["template"].n_unique(), events["time"].dt.second().to_list()) == (1, [0, 1, 2])


def test_a_logs_frame_gives_the_engine_only_first_lines(read):
    events = read(" \r\n10:00:00 query (\r\n    id 1234567\r\n10:00:01 done\r\n")
    examples = coding.record(EventInput.open(events)).wording.examples
    assert {examples[row] for row in range(len(examples))} == {"query (", "done"}


@pytest.mark.parametrize(
    "header",
    [
        "info: Shop.Cart[0]\r\n      ",
        "web-1  | info: Shop.Cart[0]\nweb-1  |       ",
        "Mar 05, 2024 10:11:12 AM shop.Cart add\nINFO: ",
    ],
)
def test_a_message_may_be_on_the_line_after_its_header(read, header):
    events = read(f"{header}cart 1 opened\n{header}cart 1 closed\n")
    assert events.select("line", "template").rows() == [
        (1, "cart <*> opened"),
        (3, "cart <*> closed"),
    ]
    assert coding.record(EventInput.open(events)).vocabulary.texts == list(events["template"])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_long_log_with_no_years_ends_before_it_was_saved(read, pack):
    days = pl.date_range(date(2021, 1, 1), date(2022, 12, 31), eager=True).dt.to_string("%b %e")
    events = read(pack("".join(f"{day} 00:00:00 web cron: tick\n" * 150 for day in days).encode()))
    assert events["time"].is_sorted()
    assert -2 < (date.today() - events["time"].max().date()).days <= 366


def test_a_log_in_utf_16_reads_as_in_utf_8(read):
    text = "2024-03-01 10:00:00 INFO café opened\r\n2024-03-01 10:00:01 INFO café closed\r\n"
    assert read(text.encode("utf-16")).equals(read(text))
    assert read("\ufeff" + text).equals(read(text))


def test_an_empty_log_has_the_columns_and_no_rows(read):
    assert read("").shape == (0, 4)


@pytest.mark.parametrize(
    ("columns", "kind", "column"),
    [
        ({"time": [1], "Message": ["job 1 done"], "truth": ["x"]}, "messages", "Message"),
        ({"event": ["a b 1"], "message": ["job 1 done"]}, "symbols", "event"),
        ({"time": [1], "what": ["job 1 done"]}, "messages", "what"),
        ({"time": [1], "what": ["E12"]}, "symbols", "what"),
        ({"event_id": range(30), "action": "open"}, "symbols", "action"),
        ({"event_id": range(30), "message": "job 1 done"}, "messages", "message"),
        ({"Event ID": [4624, 4634] * 15, "message": "logged on"}, "symbols", "Event ID"),
    ],
)
def test_the_event_column_is_found(columns, kind, column):
    input = EventInput.open(pl.DataFrame(columns))
    assert (input.kind, input.column) == (kind, column)


def test_messages_may_be_bytes_but_not_lists():
    frame = pl.DataFrame({"a": [b"job 1 \xff", None], "b": [[1], [2]]})
    assert coding.record(EventInput.open(frame, message="a")).vocabulary.texts == ["job <*> \ufffd"]
    with pytest.raises(ub.InputError, match="'b' holds List"):
        coding.record(EventInput.open(frame, message="b"))


def test_times_can_be_left_out():
    frame = pl.DataFrame({"time": ["soon"], "event": ["a"]})
    assert next(iter(coding.record(EventInput.open(frame, time="none")))).times is None


def test_too_many_symbols_are_refused(monkeypatch):
    monkeypatch.setattr(coding, "MAX_SYMBOLS", 10)
    with pytest.raises(ub.LimitError, match="--message"):
        ub.split(pl.DataFrame({"event": range(11)}))
