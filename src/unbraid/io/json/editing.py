"""Set one member of a JSON object, and leave the rest of its text as it was written."""

import json
import re

_DECODER = json.JSONDecoder(parse_int=str)  # Values are only skipped, so any length will do.
_BETWEEN = re.compile(r"[\s:,]*")


def with_member(record: str, key: str, value: str) -> str:
    """`record` is the text of a valid object, and `value` that of any JSON value.

    >>> print(with_member('{"a": {"id": 1.50}, "id": null}', "id", '"x"'))
    {"a": {"id": 1.50}, "id": "x"}
    >>> print(with_member(' { } ', "id", "7"))
    {"id":7}
    """
    at = record.index("{") + 1
    while record[at := _skip(record, at)] != "}":
        name, at = _DECODER.raw_decode(record, at)
        start = _skip(record, at)
        at = _DECODER.raw_decode(record, start)[1]
        if name == key:
            return record[:start] + value + record[at:]
    return appended(record, f"{json.dumps(key)}:{value}")


def appended(record: str, member: str) -> str:
    opened = record.strip().removesuffix("}").rstrip()
    return f"{opened}{'' if opened == '{' else ','}{member}}}"


def _skip(record: str, at: int) -> int:
    return match.end() if (match := _BETWEEN.match(record, at)) else at
