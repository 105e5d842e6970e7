"""Read a table's column of times, however they are spelled."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from unbraid.core.arrays import Bytes, Floats, Ints
from unbraid.core.errors import InputError
from unbraid.io.table import Block, Table
from unbraid.templates.calendars import Calendar
from unbraid.templates.dialect import first_time
from unbraid.templates.times import DATED, NO_DATE, NO_TIME, NO_YEAR

_MISSING = ["", "-", "n/a", "na", "nan", "nat", "none", "null"]
_NUMBER = re.compile(r"(?!(19|20)\d{12}$)[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
_UNORDERED = r"\b(\d\d?)[-/](\d\d?)[-/]\d\d"
_LAST_MICROSECOND = 253_402_300_799e6  # Of the year 9999.

# A spreadsheet counts days from the end of 1899. These are 1970, and the years 2000 to 2049.
_SERIAL_1970, _LIKELY_SERIALS = 25_569, (36_526, 54_789)
_SERIAL_SAMPLE = 1000
_UNITS = ("days", "seconds")

# Applied in turn to one value, these rewrite it into its own strptime format.
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), format)
    for pattern, format in [
        (r"^\d{8}(T?)\d{6}", r"%Y%m%d\1%H%M%S"),
        (r"\b\d{4}([-/.])\d\d?[-/.]\d\d?", r"%Y\1%m\1%d"),
        (r"\b\d\d?\.(\s?)\d\d?\.\s?\d{4}", r"%d.\1%m.\1%Y"),
        (r"\b\d\d?\.\d\d?\.\d\d\b", "%d.%m.%y"),
        (r"\b\d\d?([-/])\d\d?[-/]\d{4}", r"%<\1%>\1%Y"),
        (r"\b\d\d?([-/])\d\d?[-/]\d\d", r"%<\1%>\1%y"),
        (r"\b(mon|tue|wed|thu|fri|sat|sun)\b", "%a"),
        (r"\b[a-z]{3,6}day\b", "%A"),
        (r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b", "%b"),
        (r"\b(jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)[a-z]+", "%B"),
        (r"\b\d\d?(\.?[- /]%b[- /,]+)\d{4}", r"%d\1%Y"),
        (r"\b\d\d?(\.?[- /]%b[- /])\d\d\b(?!:)", r"%d\1%y"),
        (r"(%b) \d\d?\b(?!:)", r"\1 %d"),
        (r"\d\d?:\d\d:\d\d", "%H:%M:%S"),
        (r"(?<![-+\d])\d\d?:\d\d", "%H:%M"),
        (r"%S\.\d+", "%S%.f"),
        (r"%S([,:])\d{6}\b", r"%S\1%6f"),
        (r"%S([,:])\d{3}\b", r"%S\1%3f"),
        (r"%H(.*?)[ap]m\b", r"%I\1%p"),
        (r"(%M.*?)(Z$|[+-]\d\d(:?\d\d)?)", r"\1%#z"),
        (r"\b\d{4}\b", "%Y"),
    ]
]
_ISO = "%Y-%m-%dT%H:%M:%S%.f%#z"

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
        column = block.column(self._column).alias("")
        times, kinds = np.zeros(len(block), np.int64), np.full(len(block), NO_TIME, np.uint8)
        rows = np.arange(len(block))
        if column.dtype.is_float():
            column = column.fill_nan(None)
        if not (column.dtype.is_temporal() or column.dtype.is_numeric()):
            column = column.cast(pl.String).str.strip_chars()
        if column.has_nulls():
            rows, column = rows[column.is_not_null().to_numpy()], column.drop_nulls()
        while len(column):
            read, kind = self._like_first(column)
            found = read.is_not_null().to_numpy()
            if not found[0]:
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
        return self._from_text(column)

    def _from_numbers(self, column: pl.Series) -> pl.Series:
        numbers = _as_numbers(column)
        if self._counts_days:  # A spreadsheet keeps milliseconds; the rest is rounding.
            numbers = ((numbers - _SERIAL_1970) * 86_400).round(3)
        return _from_seconds(numbers, may_be_finer=not (self._unit or self._counts_days))

    def _from_text(self, column: pl.Series) -> tuple[pl.Series, int]:
        format, kind = self._format, DATED
        if format is None:
            if column[0].split(" ") != column[0].split():
                column = column.str.replace_all(r"\s+", " ")
            format = self._format_of(column[0][:100])
        if not re.search("%[YyFDs+c]", format):
            kind, start = (NO_YEAR, "2000 ") if "%d" in format else (NO_DATE, "1970-01-01 ")
            column, format = start + column, ("%Y " if kind == NO_YEAR else "%F ") + format
        try:
            # Polars reads RFC 3339 faster under its own name.
            format = "%+" if format == _ISO and re.search(r"(Z|:\d\d)$", column[0]) else format
            times = column.str.to_datetime(format, time_unit="us", strict=False, cache=False)
        except (pl.exceptions.PolarsError, ValueError):
            return pl.Series(dtype=pl.Int64).clear(len(column)), kind
        return times.dt.epoch("us"), kind

    def _format_of(self, value: str) -> str:
        format = value.replace("%", "%%")
        for pattern, replacement in _REWRITES:
            format = pattern.sub(replacement, format, count=1)
        if "%<" in format:
            first, second = ("%d", "%m") if self._is_day_first else ("%m", "%d")
            format = format.replace("%<", first).replace("%>", second)
        is_understood = re.search("%[dM]", format) and not re.search(r"(?<!%)\d", format)
        return format if is_understood else _ISO

    @cached_property
    def _is_day_first(self) -> bool:
        """Look for a date that settles what 01/02/2024 means. One lone date need not be settled."""
        dates: dict[tuple[int, int], str] = {}
        for block in self._blocks_ahead():
            parts = block.column(self._column).cast(pl.String).str.extract_groups(_UNORDERED)
            pairs = parts.struct.unnest().cast(pl.Int64).with_row_index().drop_nulls()
            for row, first, second in (
                pairs.unique(pairs.columns[1:], keep="first").sort("index").rows()
            ):
                if max(first, second) > 12:
                    return bool(first > 12)
                example = f"{block.place(row)}: {block.column(self._column)[row]!r}"
                dates.setdefault((first, second), example)
        unclear = [example for (first, second), example in dates.items() if first != second]
        if len(dates) > 1 and unclear:
            raise InputError(
                f"{unclear[0]} could be day first or month first; say which with --time-format,"
                " such as '%d/%m/%Y %H:%M:%S'."
            )
        return False

    @cached_property
    def _counts_days(self) -> bool:
        """Whether numbers are serial days. 46089.25 might also be the seconds since midnight."""
        if self._unit:
            return self._unit == "days"
        days = np.empty(0)
        for block in self._blocks_ahead():
            numbers = _as_numbers(block.column(self._column)).drop_nans().drop_nulls().to_numpy()
            days = np.append(days, numbers[: _SERIAL_SAMPLE - len(days)])
            if len(days) == _SERIAL_SAMPLE:
                break
        if not len(days) or days.min() < _LIKELY_SERIALS[0] or days.max() >= _LIKELY_SERIALS[1]:
            return False
        # Many decimals that all come to whole milliseconds of a day are no accident.
        if _are_whole(days * 86_400_000) and not _are_whole(days * 1000):
            return True
        raise InputError(
            f"{self._table.name}: times such as {days[0]:.15g} could be a spreadsheet's days or"
            " seconds; pass --time-format days or --time-format seconds."
        )

    def _blocks_ahead(self) -> Iterator[Block]:
        table = self._table
        return filter(None, [table.first_block()]) if table.live else table.blocks()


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
    valid = pl.when(micros.abs() < _LAST_MICROSECOND).then(micros.round())
    return numbers.to_frame().select(valid.cast(pl.Int64)).to_series()
