"""Read a table's column of times, however they are spelled."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from unbraid.core.arrays import Bytes, Floats, Ints
from unbraid.core.errors import InputError
from unbraid.io.table import Block, Table
from unbraid.io.text_table import TextBlock
from unbraid.io.time_formats import format_of, zone_hours
from unbraid.templates.calendars import Calendar, first_time
from unbraid.templates.times import DATED, NO_DATE, NO_TIME, NO_YEAR, SECOND, read_iso_times

_MISSING = ["", "-", "n/a", "na", "nan", "nat", "none", "null"]
_NUMBER = re.compile(r"(?!(19|20)\d{12}$)[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
_UNORDERED = r"\b(\d\d?)[-/](\d\d?)[-/]\d\d"
_CLOCK = r"^\s*\d\d?:\d\d"
_DATE = r"^\s*(\d+[-/.]\w+[-/.]\d+|\w+\.? \w+,? \d{4})\s*$"
# Each takes a pass over a block.
_MOST_SPELLINGS = 100
_LAST_MICROSECOND = 253_402_300_799e6  # Of the year 9999.

# A spreadsheet counts days from the end of 1899. These are 1970, and the years 2000 to 2049.
_SERIAL_1970, _LIKELY_SERIALS = 25_569, (36_526, 54_789)
_SERIAL_SAMPLE = 1000
_UNITS = ("days", "seconds")
# Windows' FILETIME counts 100 ns from 1601, and .NET's ticks from the year 1. These are their 1970.
_TICKS_1970, _TICKS_IN_A_YEAR = (116_444_736e9, 621_355_968e9), 315_569_520e6

Stamps = tuple[Ints, Bytes]


class Clock:
    """The times of one pass over a table, in microseconds. A time with no zone is UTC.

    A number is seconds, a finer unit if it is too large for that, or a spreadsheet's serial day.
    A missing time is the one before it. `format` is for strptime, or `days` or `seconds`.
    """

    def __init__(self, table: Table, column: str, format: str | None = None) -> None:
        self._table, self._column = table, column
        self._unit = format if format in _UNITS else None
        self._format = None if self._unit else format
        self._calendar: Calendar | None = None

    def parse(self, block: Block) -> Stamps:
        """Read a block's times, on any thread. Pass the result to `complete`."""
        is_text = isinstance(block, TextBlock) or block.column(self._column).dtype == pl.String
        if is_text and not self._format and (stamps := read_iso_times(block.texts(self._column))):
            return stamps
        column = self._values(block)
        times, kinds = np.zeros(len(block), np.int64), np.full(len(block), NO_TIME, np.uint8)
        rows = np.arange(len(block))
        if column.dtype.is_float():
            column = column.fill_nan(None)
        if column.has_nulls():
            rows, column = rows[column.is_not_null().to_numpy()], column.drop_nulls()
        spellings = 0
        while len(column):
            spellings += 1
            read, kind = self._like_first(column)
            found = read.is_not_null().to_numpy()
            if not found[0] or spellings > _MOST_SPELLINGS:
                raise InputError(
                    f"{block.place(int(rows[0]))}: cannot read {str(column[0])[:60]!r} as a time;"
                    " pass --time-format, another --time column, or --time none."
                )
            times[rows[found]], kinds[rows[found]] = read.drop_nulls().to_numpy(), kind
            rows, column = rows[~found], column.filter(~found)
        return times, kinds

    def complete(self, stamps: Stamps) -> Ints | None:
        """Fill in missing times, years and days, block after block. None until a time is seen."""
        if self._calendar is None and (stamps[1] != NO_TIME).any():
            self._calendar = Calendar(first_time(*stamps))
        return self._calendar.complete(*stamps) if self._calendar else None

    def _like_first(self, column: pl.Series) -> tuple[pl.Series, int]:
        """Read the values that are spelled like the first one, and say what such values tell."""
        if column.dtype == pl.Time:
            return column.to_physical() // 1000, NO_DATE
        if column.dtype == pl.Duration:
            return column.dt.total_microseconds(), DATED
        if column.dtype.is_temporal():
            return column.dt.epoch("us"), DATED
        if column.dtype.is_numeric():
            return self._from_numbers(column), DATED
        first: str = column[0]
        if first.lower() in _MISSING:
            missing = column.str.to_lowercase().is_in(_MISSING)
            return missing.replace_strict({True: 0, False: None}, return_dtype=pl.Int64), NO_TIME
        if not self._format and _NUMBER.fullmatch(first):
            return self._from_numbers(column), DATED
        if first.startswith("/Date("):  # As PowerShell and .NET write milliseconds in JSON.
            return column.str.extract(r"^/Date\((-?\d{1,14})\b").cast(pl.Int64) * 1000, DATED
        return self._from_text(column)

    def _from_numbers(self, column: pl.Series) -> pl.Series:
        numbers, unit = _as_numbers(column), self._unit_of_numbers
        if unit == "dates":
            return _as_dates(numbers).dt.epoch("us")
        if unit == "days":  # A spreadsheet keeps milliseconds; the rest is rounding.
            numbers = ((numbers - _SERIAL_1970) * 86_400).round(3)
        return _from_seconds(numbers, may_be_finer=unit is None)

    def _from_text(self, column: pl.Series) -> tuple[pl.Series, int]:
        format, kind = self._format, DATED
        if format is None:
            if column[0].split(" ") != column[0].split():
                column = column.str.replace_all(r"\s+", " ")
            format = format_of(column[0][:100], lambda: self._is_day_first) or "%+"
        if not re.search("%[YyGFDs+c]", format):
            has_day = re.search("%-?[dej]", format)
            kind, start = (NO_YEAR, "2000 ") if has_day else (NO_DATE, "1970-01-01 ")
            column, format = start + column, ("%Y " if has_day else "%F ") + format
        try:
            times = column.str.to_datetime(format, time_unit="us", strict=False, cache=False)
        except (pl.exceptions.PolarsError, ValueError):
            return pl.Series(dtype=pl.Int64).clear(len(column)), kind
        return times.dt.epoch("us") - int(zone_hours(format) * 3600) * SECOND, kind

    def _values(self, block: Block) -> pl.Series:
        column = block.column(self._column).alias("")
        if not (column.dtype.is_temporal() or column.dtype.is_numeric()):
            column = column if column.dtype == pl.String else block.strings(self._column)
            column = column.alias("").str.strip_chars()
        if self._date_column is None:
            return column
        dates = block.strings(self._date_column).alias("").str.strip_chars()
        times = column.cast(pl.String)
        return (dates + " " + times).zip_with(times.str.contains(_CLOCK), times)

    @cached_property
    def _date_column(self) -> str | None:
        """The column that has the days, where the times are only clocks."""
        names = [name for name in self._table.columns if name.lower() in ("date", "day")]
        block = self._table.first_block() if names and not self._format else None
        if block and _starts_like(block.column(self._column), _CLOCK):
            return next((name for name in names if _starts_like(block.column(name), _DATE)), None)
        return None

    @cached_property
    def _is_day_first(self) -> bool:
        """Look for a date that settles what 01/02/2024 means. One lone date need not be settled."""
        dates: dict[tuple[int, int], str] = {}
        for block in self._blocks_ahead():
            values = self._values(block).cast(pl.String)
            parts = values.str.extract_groups(_UNORDERED)
            pairs = parts.struct.unnest().cast(pl.Int64).with_row_index().drop_nulls()
            for row, first, second in (
                pairs.unique(pairs.columns[1:], keep="first").sort("index").rows()
            ):
                if max(first, second) > 12:
                    return bool(first > 12)
                example = f"{block.place(row)}: {values[row]!r}"
                dates.setdefault((first, second), example)
        unclear = [example for (first, second), example in dates.items() if first != second]
        if len(dates) > 1 and unclear:
            raise InputError(
                f"{unclear[0]} could be day first or month first; say which with --time-format,"
                " such as '%d/%m/%Y %H:%M:%S'."
            )
        return False

    @cached_property
    def _unit_of_numbers(self) -> str | None:
        """`days`, `dates`, `seconds` or None for any part of a second.

        46089.25 might be a spreadsheet's day, or the seconds since midnight.
        """
        if self._unit:
            return self._unit
        days = np.empty(0)
        for block in self._blocks_ahead():
            numbers = _as_numbers(block.column(self._column)).drop_nans().drop_nulls().to_numpy()
            days = np.append(days, numbers[: _SERIAL_SAMPLE - len(days)])
            if len(days) == _SERIAL_SAMPLE:
                break
        if len(days) and not _as_dates(pl.Series(days)).has_nulls():
            return "dates"
        if not len(days) or days.min() < _LIKELY_SERIALS[0] or days.max() >= _LIKELY_SERIALS[1]:
            return None
        # Many decimals that all come to whole milliseconds of a day are no accident.
        if _are_whole(days * 86_400_000) and not _are_whole(days * 1000):
            return "days"
        raise InputError(
            f"{self._table.name}: times such as {days[0]:.15g} could be a spreadsheet's days or"
            " seconds; pass --time-format days or --time-format seconds."
        )

    def _blocks_ahead(self) -> Iterator[Block]:
        table = self._table
        return filter(None, [table.first_block()]) if table.live else table.blocks()


def _starts_like(column: pl.Series, pattern: str) -> bool:
    return any(re.match(pattern, str(first)) for first in column.drop_nulls().head(1))


def _as_dates(numbers: pl.Series) -> pl.Series:
    """20240325 as a date."""
    digits = numbers.cast(pl.String).str.extract(r"^((?:19|20)\d{6})\.0$")
    return digits.str.to_date("%Y%m%d", strict=False)


def _are_whole(values: Floats) -> bool:
    return bool(np.abs(values - values.round()).max() < 0.01)


def _as_numbers(column: pl.Series) -> pl.Series:
    if not column.dtype.is_numeric():
        column = column.cast(pl.String).str.strip_chars().str.replace(",", ".", literal=True)
    return column.cast(pl.Float64, strict=False)


def _from_seconds(numbers: pl.Series, *, may_be_finer: bool) -> pl.Series:
    # Seconds since 1970 reach 1e11 in the year 5138; milliseconds passed it in 1973.
    value = pl.first()
    size = value.abs()
    scale = pl.when(size < 1e11).then(1e6).when(size < 1e14).then(1e3).when(size < 1e17).then(1.0)
    micros = value * (scale.otherwise(1e-3) if may_be_finer else 1e6)
    for origin in _TICKS_1970 if may_be_finer else ():
        # The years 2000 to 2049. As nanoseconds they would be 1974 or 1990.
        are_ticks = ((value - origin) / _TICKS_IN_A_YEAR).is_between(30, 80)
        micros = pl.when(are_ticks).then((value - origin) / 10).otherwise(micros)
    valid = pl.when(micros.abs() < _LAST_MICROSECOND).then(micros.round())
    return numbers.to_frame().select(valid.cast(pl.Int64)).to_series()
