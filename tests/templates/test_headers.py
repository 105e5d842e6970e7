import random
import re
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from unbraid.core.texts import Texts
from unbraid.templates import Dialect, read_log, template_log, template_messages
from unbraid.templates.hashing import pack, unpack
from unbraid.templates.lines import Lines

NEAR = datetime(2024, 6, 1, tzinfo=UTC)
ROWS = Path(__file__).with_name("formats.txt").read_text("utf-8").splitlines()[1:]
FORMATS = [row.split("§") for row in ROWS]


def learn(*lines):
    return template_log("\n".join(lines).encode(), near=NEAR)


def times_of(*lines):
    return [str(time) for time in learn(*lines)[0].times.astype("M8[us]").astype("M8[s]")]


@pytest.mark.parametrize(("line", "tag", "message"), FORMATS)
def test_a_header_is_known_by_its_shape(line, tag, message):
    _, learned = learn(line)
    assert (learned.templates.tags, learned.wording.examples[0]) == ([tag], message)
    assert times_of(line) == ["2024-03-05T10:11:12"]


def test_a_line_is_parsed_the_same_alone_and_among_others():
    """Lines of one shape share a parse, as do lines that begin alike. That must never show."""
    rng = random.Random(0)

    def varied(line):
        line = re.sub("[0-9]", lambda _: rng.choice("0129"), line) + f" {rng.getrandbits(80):020x}"
        at = rng.randrange(len(line))
        damaged = line[:at] + rng.choice([*' :[]"\\a7\x00\x1bé', ""]) + line[at + 1 :]
        return rng.choice([line] * 6 + [damaged, line[:at]]).encode()

    def parts(lines):
        patterns, numbers, _ = lines.patterns()
        times = lines.times("year-first")[0].tolist()
        return [*zip(unpack(patterns.take(numbers)), unpack(lines.messages()), times, strict=True)]

    lines = [varied(line) for line, _, _ in FORMATS for _ in range(50)]
    alone = [parts(Lines.parse(pack([line]), ()))[0] for line in lines]
    assert parts(Lines.parse(pack(lines), ())) == alone


def test_a_layout_ignores_level_pid_thread_month_and_padding():
    _, learned = learn(
        "Mar  5 10:11:12 web sshd[1]: one",
        "Nov 15 10:11:12 db-7 kernel: two",
        "2024-03-05 10:11:12,123 INFO  [main] a.B: three",
        "2024-11-15 10:11:12,007 ERROR [pool-1 thread 22] a.C: four",
        "2024-03-05 10:11:12.123 UTC [7] LOG:  five",
        "2024-07-05 10:11:12.123 CEST [12345] app@shop FATAL:  six",
        "1:M 05 Mar 2024 10:11:12.123 * seven",
        "123:C 15 Nov 2024 10:11:12.123 # eight",
        "2024/03/05 10:11:12 [warn] 1#1: nine",
        "2024/11/15 10:11:12 [error] 22#22: *7 ten",
    )
    layouts = learned.templates.layouts
    assert layouts[::2] == layouts[1::2]
    assert len(set(layouts)) == 5


MESSAGES = [
    "ERROR IN CONTACTING RM.",
    "error: Received disconnect from 10.0.0.1",
    "Input split: hdfs://a/b",
    "onReceive action: wake",
    "[client 10.0.0.1] Directory index forbidden",
    "job-7 finished at 2024-03-05 10:11:12 as planned",
    "job-7 began at 2024-03-05 10:11:12 as planned",
    "Connection error occurred",
    "level=5 reached",
    "3 workers idle",
    "System halted",
    *(f"{word} happened" for word in ["nothing much", "a big thing", "Something quite odd"]),
]


@pytest.mark.parametrize(
    "stamp",
    ["", "2026-03-01T00:48:09.629Z ", "2026-03-01 00:48:09 ", "Mar  1 00:48:09 ", "1772326089\t"],
)
def test_messages_keep_their_first_words_with_or_without_a_stamp(stamp):
    _, bare = template_messages(Texts.of(MESSAGES))
    _, stamped = learn(*(stamp + message for message in MESSAGES))
    assert unpack(bare.wording.examples)[: len(MESSAGES)] == [text.encode() for text in MESSAGES]
    assert stamped.templates.texts == bare.templates.texts
    assert len(set(stamped.templates.layouts)) == 1


def test_a_stamped_line_is_an_event_even_if_it_reads_like_a_stack_trace():
    messages = ["failed", "java.io.IOException: gone", "Caused by: rain", "}", ""]
    assert len(learn(*(f"2026-03-01T00:48:09Z {message}" for message in messages))[0]) == 5


def test_a_word_before_a_colon_is_a_logger_only_if_most_lines_have_one():
    messages = ["Times: total = 4", "Got task", "Found block"]
    _, learned = learn(*(f"2024-03-05 10:11:12 INFO {message}" for message in messages))
    assert learned.templates.texts == ["Times: total = <*>", "Got task", "Found block"]


def test_stamps_with_no_year_cross_new_year_and_may_step_back():
    stamps = ["Dec 31 23:59:59", "Jan  1 00:00:01", "Dec 31 23:59:58", "Oct  1 00:00:00"]
    assert times_of(*(f"{stamp} web cron: tick" for stamp in stamps[:3])) == [
        "2023-12-31T23:59:59",
        "2024-01-01T00:00:01",
        "2023-12-31T23:59:58",
    ]
    assert times_of(f"{stamps[1]} a", f"{stamps[3]} b") == [
        "2023-01-01T00:00:01",
        "2023-10-01T00:00:00",
    ]


def test_a_log_with_no_years_does_not_end_in_the_future():
    months = ["Mar", "Jul", "Nov", "Feb", "Apr", "Aug"]
    times = times_of(*(f"{month} 20 10:00:00 web cron: tick" for month in months))
    assert (times[0][:10], times[-1][:10]) == ("2022-03-20", "2023-08-20")
    assert times_of("Jun  1 13:00:00 a zone ahead") == ["2024-06-01T13:00:00"]


def test_clocks_that_are_months_apart_do_not_add_a_year_at_each_turn():
    times = times_of(*(f"{day} 10:00:00 tick" for day in ["Jan  1", "Mar  9", "May 20"] * 50))
    assert {time[:4] for time in times} == {"2024"}


def test_a_missing_year_or_date_comes_from_the_other_lines():
    lines = ["Feb 28 23:00:00 web cron: a", "2019-02-28 23:30:00 b", "Mar  1 00:00:00 web cron: c"]
    assert times_of(*lines)[::2] == ["2019-02-28T23:00:00", "2019-03-01T00:00:00"]
    lines = ["2019-02-28 23:30:00 a", "23:59:59 b", "00:00:01 c"]
    assert times_of(*lines)[2] == "2019-03-01T00:00:01"


def test_a_leap_day_picks_a_leap_year():
    data = b"Feb 28 10:00:00 a\nFeb 29 10:00:00 b\nMar  1 10:00:00 c\n"
    events, _ = template_log(data, near=datetime(2026, 6, 1, tzinfo=UTC))
    assert np.diff(events.times).tolist() == [86_400_000_000] * 2


def test_day_and_month_are_ordered_so_that_time_flows():
    assert times_of("03/04/2024 23:59:59 a", "04/04/2024 00:00:01 b")[0][:10] == "2024-04-03"
    assert times_of("03/04/2024 23:59:59 a", "03/05/2024 00:00:01 b")[0][:10] == "2024-03-04"


def test_a_record_with_no_valid_stamp_takes_the_time_before_it():
    times = times_of("2024-03-05 10:11:12 a", "2024-03-45 99:11:12 b")
    assert times == ["2024-03-05T10:11:12"] * 2


def test_a_log_with_no_stamps_has_no_times():
    data = b"INFO:root:up\nplain words\n"
    assert next(read_log([data], Dialect.of_log(data))).times is None
