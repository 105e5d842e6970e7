"""A raw log's rows as CSV, straight from its bytes.

This is the commonest large output, and it takes several times as long by way of a frame. The bytes
are those that the table writer gives; a block that needs more than quoting is left to it.
"""

import codecs

import numpy as np

from unbraid.core.arrays import Bytes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.texts import Texts
from unbraid.io.logs import LogBlock
from unbraid.templates.times import DAY, SECOND

_NEWLINE, _RETURN, _QUOTE, _ZERO = b'\n\r"0'
_MAY_BE_FORMULA = np.isin(np.arange(256), list(b"'=+-@"))
_CLOCK = np.array(list(b"T00:00:00.000000Z"), np.uint8)
_DATE_BYTES = 10
# A line number, a time, two quotes, four separators and a line end.
_ROW_BYTES = 64
# Years that take four digits.
_FIRST_TIME, _END_TIME = np.array(["1000", "10000"], "M8[us]").astype(np.int64).tolist()

_Spans = tuple[Bytes, Ints, Ints]


def log_rows(block: LogBlock, templates: Texts, rests: Texts, separator: str) -> memoryview | None:
    """Each record's line, time, template, text and rest. Templates and rests come as CSV."""
    times = np.empty(0, np.int64) if block.times is None else np.ascontiguousarray(block.times)
    if not _is_plain(block.data) or ((times < _FIRST_TIME) | (times >= _END_TIME)).any():
        return None
    days = times // DAY
    runs = days[np.flatnonzero(np.diff(days, prepend=days[:1] - 1))]
    dates = runs.astype("M8[D]").astype(f"S{_DATE_BYTES}").view(np.uint8)
    ready = sum(int((texts.ends - texts.starts).sum()) for texts in (templates, rests))
    out = np.empty(2 * len(block.data) + ready + _ROW_BYTES * len(block), np.uint8)
    records, *spans = (_spans(texts) for texts in (block.records(), templates, rests))
    size = _write_rows(block.lines, times, dates, spans[0], records, spans[1], ord(separator), out)
    return out[:size].data if size else None


def _spans(texts: Texts) -> _Spans:
    return texts.data, np.ascontiguousarray(texts.starts), np.ascontiguousarray(texts.ends)


def _is_plain(data: Bytes) -> bool:
    """Whether this is valid UTF-8 with no byte-order mark."""
    try:
        return data.max() < 0x80 or "\ufeff" not in codecs.utf_8_decode(data.data, None, True)[0]
    except UnicodeDecodeError:
        return False


@kernel
def _write_rows(
    lines: Ints,
    times: Ints,
    dates: Bytes,
    templates: _Spans,
    records: _Spans,
    rests: _Spans,
    separator: int,
    out: Bytes,
) -> int:
    """The size of the rows, or 0 if a text might need guarding from a spreadsheet."""
    data, at, date = records[0], 0, 0
    for row in range(len(lines)):
        width, bound = 1, 10
        while lines[row] >= bound:
            width, bound = width + 1, bound * 10
        _digits(lines[row], out, at, width)
        out[at + width] = separator
        at += width + 1
        if len(times):
            day, micros = divmod(times[row], DAY)
            date += _DATE_BYTES * (row > 0 and day != times[row - 1] // DAY)
            at = _clock(micros, out, _copy(dates, date, date + _DATE_BYTES, out, at))
        out[at] = separator
        at = _copy(templates[0], templates[1][row], templates[2][row], out, at + 1)
        out[at] = separator
        start, end = records[1][row], records[2][row]
        while start < end and (data[start] == _NEWLINE or data[start] == _RETURN):
            start += 1
        while start < end and (data[end - 1] == _NEWLINE or data[end - 1] == _RETURN):
            end -= 1
        if start < end and _MAY_BE_FORMULA[data[start]]:
            return 0
        at = _cell(data, start, end, separator, out, at + 1)
        out[at] = separator
        at = _copy(rests[0], rests[1][row], rests[2][row], out, at + 1) + 1
        out[at - 1] = _NEWLINE
    return at


@inlined
def _copy(data: Bytes, start: int, end: int, out: Bytes, at: int) -> int:
    for offset in range(end - start):
        out[unsigned(at + offset)] = data[unsigned(start + offset)]
    return at + end - start


@inlined
def _digits(number: int, out: Bytes, at: int, width: int) -> None:
    rest, ten = unsigned(number), unsigned(10)
    for place in range(width):
        out[unsigned(at + width - 1 - place)] = unsigned(_ZERO) + rest % ten
        rest //= ten


@inlined
def _clock(micros: int, out: Bytes, at: int) -> int:
    seconds = micros // SECOND
    for offset in range(len(_CLOCK)):
        out[unsigned(at + offset)] = _CLOCK[offset]
    _digits(seconds // 3600, out, at + 1, 2)
    _digits(seconds // 60 % 60, out, at + 4, 2)
    _digits(seconds % 60, out, at + 7, 2)
    _digits(micros % SECOND, out, at + 10, 6)
    return at + len(_CLOCK)


@inlined
def _cell(data: Bytes, start: int, end: int, separator: int, out: Bytes, at: int) -> int:
    has_quote = breaks = False
    for offset in range(end - start):
        byte = data[unsigned(start + offset)]
        has_quote |= byte == _QUOTE
        breaks |= (byte == np.uint8(separator)) | (byte == _NEWLINE) | (byte == _RETURN)
    quoted = has_quote | breaks | (start == end)
    out[at] = _QUOTE
    at += quoted
    if has_quote:
        for position in range(start, end):
            byte = data[unsigned(position)]
            out[unsigned(at)], out[unsigned(at + 1)] = byte, _QUOTE
            at += 1 + (byte == _QUOTE)
    else:
        at = _copy(data, start, end, out, at)
    out[at] = _QUOTE
    return at + quoted
