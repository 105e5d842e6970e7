"""Work out the strptime format of a time from how it is spelled."""

import re
from collections.abc import Callable

from unbraid.templates.lexicon import ZONE_HOURS

# Applied in turn to one value, these rewrite it into its own strptime format.
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), format)
    for pattern, format in [
        (r"^\d{8}(T?)\d{6}", r"%Y%m%d\1%H%M%S"),
        (r"^\d{4}-W\d\d-\d", "%G-W%V-%u"),
        (r"^\d{4}-\d{3}(?=T|$)", "%Y-%j"),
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
        (r"(%M.*?)[+-]\d\d(:?\d\d)?", r"\1%#z"),
        (r"\b\d{4}\b", "%Y"),
    ]
]


def format_of(value: str, is_day_first: Callable[[], bool]) -> str | None:
    """None if this is no time. `is_day_first` is asked only about dates such as 01/02/2024.

    >>> format_of("3/25/24 3:04 PM", lambda: False)
    '%m/%d/%y %I:%M %p'
    """
    format = value.replace("%", "%%")
    for pattern, replacement in _REWRITES:
        format = pattern.sub(replacement, format, count=1)
    if "%<" in format:
        first, second = ("%d", "%m") if is_day_first() else ("%m", "%d")
        format = format.replace("%<", first).replace("%>", second)
    is_understood = re.search("%[dMju]", format) and not re.search(r"(?<!%)\d", format)
    return format if is_understood else None


def zone_hours(format: str) -> float:
    """How far east of UTC the zone is that a format spells out, such as CEST."""
    if re.search("%[#:]*z", format):
        return 0
    names = re.findall(r"(?<!%)\b[A-Z]{3,4}\b", format)
    return sum(ZONE_HOURS.get(name.lower(), 0) for name in names)
