import random
from datetime import UTC, date, datetime, time, timedelta, timezone

import numpy as np
import polars as pl
import pytest

from unbraid import InputError
from unbraid.io.formats import open_table
from unbraid.io.times import Clock

MOMENT = datetime(2024, 3, 25, 15, 4, 5, tzinfo=UTC).timestamp()


def seconds(values, format=None, **others):
    table = open_table(pl.DataFrame({"time": values, **others}))
    clock = Clock(table, "time", format)
    return np.concatenate([clock.complete(clock.parse(block)) for block in table.blocks()]) / 1e6


@pytest.mark.parametrize(
    ("value", "offset"),
    [
        ("2024-03-25T15:04:05Z", 0),
        ("2024-03-25T15:04:05.250+00:00", 0.25),
        ("2024-03-25 20:34:05+0530", 0),
        ("2024-03-25 10:04:05-05:00", 0),
        ("2024-03-25 16:04:05 +01", 0),
        (" 2024-03-25 15:04:05,500 ", 0.5),
        ("2024-03-25 15:04:05 UTC", 0),
        ("2024-03-25 17:04:05 CEST", 0),
        ("2024-03-25 16:04:05 +0100 CET", 0),
        ("2024-03-25T16:04:05+01:00[Europe/Paris]", 0),
        ("2024-W13-1T15:04:05", 0),
        ("2024-085T15:04:05Z", 0),
        ("/Date(1711379045250+0100)/", 0.25),
        ("20240325", -54245),
        (20240325, -54245),
        (b"2024-03-25T15:04:05Z", 0),
        ("2024/3/25 15:04", -5),
        ("25.03.2024 15:04:05", 0),
        ("25/03/2024 15:04:05", 0),
        ("3/25/2024 3:04:05 PM", 0),
        ("3/25/24 3:04\u202fpm", -5),
        ("25/Mar/2024:15:04:05 +0000", 0),
        ("25-Mar-24 15:04:05", 0),
        ("Mon, 25 Mar 2024 15:04:05 GMT", 0),
        ("Mon Mar 25 15:04:05 2024", 0),
        ("March 25, 2024 3:04:05 PM", 0),
        ("Mar 25, 2024 @ 15:04:05.000", 0),
        ("25 March 2024", -54245),
        ("2024-03-25", -54245),
        ("20240325T150405Z", 0),
        ("20240325150405", 0),
        ("1711379045", 0),
        ("1711379045,5", 0.5),
        ("1711379045250", 0.25),
        (1711379045_000_000_000, 0),
        ("133558526450000000", 0),
        (638469758450000000, 0),
        (datetime(2024, 3, 25, 15, 4, 5), 0),
        (date(2024, 3, 25), -54245),
    ],
)
def test_spellings(value, offset):
    assert seconds([value])[0] == MOMENT + offset


@pytest.mark.parametrize(
    "values",
    [
        ["Dec 31 23:59:59", "Jan  1 00:00:01"],
        ["23:59:59", "00:00:01"],
        [time(23, 59, 59), time(0, 0, 1)],
        ["01/02/2024 10:00:00", "01/02/2024 10:00:02"],
        ["2024-03-25T15:04:05Z", "25.03.2024 15:04:07"],
        [0.5, 2.5],
    ],
)
def test_two_seconds_apart(values):
    assert np.diff(seconds(values)).tolist() == [2]


@pytest.mark.parametrize("zone", ["", "Z", "+00:00"])
def test_fractions_may_vary_in_length(zone):
    fractions = [".125", ".5", "", ".25", ".015625", ".062500000", ".0625", ".375"]
    times = seconds([f"2024-03-25T15:04:05{fraction}{zone}" for fraction in fractions])
    assert (times - MOMENT).tolist() == [float(f"0{fraction}") for fraction in fractions]


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-03-25", "2024-03-27"],
        ["25/03/2024", "27/03/2024"],
        [date(2024, 3, 25), date(2024, 3, 27)],
    ],
)
def test_a_clock_takes_its_day_from_the_column_of_dates(dates):
    assert (seconds(["15:04:05"] * 2, Date=dates) - MOMENT).tolist() == [0, 2 * 86_400]


def test_a_column_of_days_alone_is_no_date():
    assert np.diff(seconds(["23:59:59", "00:00:01"], Date=["14", "15"])).tolist() == [2]


def test_iso_times_agree_with_the_standard_library():
    rng = random.Random(0)
    zones = [timezone(timedelta(minutes=minutes)) for minutes in (0, 330, -480)]
    moments = [
        datetime.fromtimestamp(rng.randrange(-(2**33), 2**33) + rng.choice([0, 0.25]), zone)
        for zone in zones * 300
    ]
    times = seconds([moment.isoformat(rng.choice("T ")) for moment in moments])
    assert times.tolist() == [moment.timestamp() for moment in moments]


def test_a_missing_time_is_the_one_before():
    assert seconds([None, "5", "", "NA", "7", None]).tolist() == [5, 5, 5, 5, 7, 7]


def test_a_late_date_settles_the_order_of_day_and_month():
    times = seconds(["01/02/2024"] * 70_000 + ["02/02/2024", "13/02/2024"])
    assert (np.diff(times[-3:]) / 86_400).tolist() == [1, 11]


def test_unsettled_dates_are_refused_until_the_format_is_given():
    values = ["01/02/2024", "02/02/2024"]
    with pytest.raises(InputError, match=r"row 1: '01/02/2024' could be day first.*--time-format"):
        seconds(values)
    assert np.diff(seconds(values, "%d/%m/%Y")).tolist() == [86_400]


@pytest.mark.parametrize(
    "value",
    [
        "soon",
        "2024-13-45",
        "2024-13-01T10:00:00",
        "2024-02-30 10:00:00",
        "req7 10:00",
        "1e400",
        "9" * 500,
    ],
)
def test_what_is_no_time_is_named(value):
    with pytest.raises(InputError, match="row 2: cannot read"):
        seconds(["2024-03-25", value])


@pytest.mark.parametrize(
    "values",
    [
        ["45376.6278356481", "45376.6278587963"],
        ["45376,6278356481", " 45376,6278587963"],
        ["45376.6278356481", "2024-03-25 15:04:07"],
        [45376 + 54245 / 86400, 45376 + 54247 / 86400],
    ],
)
def test_a_spreadsheets_serial_days_are_dates(values):
    assert seconds(values).tolist() == [MOMENT, MOMENT + 2]


@pytest.mark.parametrize("values", [["45376.25", "45376.5"], [45376, 45377], [45376.123456, 45377]])
def test_numbers_that_may_be_days_or_seconds_are_refused_until_the_unit_is_given(values):
    with pytest.raises(InputError, match="--time-format days or --time-format seconds"):
        seconds(pl.Series(values, strict=False))
    gap = float(values[1]) - float(values[0])
    for unit, length in [("seconds", 1), ("days", 86400)]:
        times = seconds(pl.Series(values, strict=False), unit)
        assert times[1] - times[0] == pytest.approx(gap * length, abs=1e-3)


def test_seconds_that_only_pass_through_the_range_of_serial_days_stay_seconds():
    assert seconds([10.5, 45376.6278356481]).tolist() == [10.5, 45376.627836]


def test_serial_days_are_judged_across_blocks(tmp_path):
    (tmp_path / "in.csv").write_text("time\n45376.25\n45376.2500231481\n")
    table = open_table(tmp_path / "in.csv")
    clock = Clock(table, "time")
    times = np.concatenate([clock.complete(clock.parse(block)) for block in table.blocks()])
    assert np.diff(times).tolist() == [2_000_000]
