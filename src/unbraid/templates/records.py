"""Cut a log into records, each with its time, its message and its pattern."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from unbraid.core.arrays import Bytes, Ints
from unbraid.core.texts import Texts
from unbraid.core.workers import ordered_map
from unbraid.templates.calendars import Calendar, first_time
from unbraid.templates.dialect import Dialect
from unbraid.templates.hashing import pack, unpack
from unbraid.templates.line_ends import require_record_size, split_lines
from unbraid.templates.lines import Lines
from unbraid.templates.times import NO_TIME

MAX_RECORD_BYTES = 128 << 20
# The end of a block is searched for the last record's start, first over this many bytes.
_TAIL_BYTES = 2048


@dataclass(frozen=True, slots=True)
class Records:
    """Consecutive records of a log, or cells of a column.

    Attributes:
        texts: The bytes of each whole record. In a log they include line ends and omit nothing.
        lines: Each record's first line or row, from 1.
        line_count: How many lines the records span.
        times: Microseconds since 1970, or None if the log has no stamps.
        messages: Each record's first line, without its header and color codes.
        patterns: The distinct masked messages, in order of first appearance.
        pattern_numbers: Each record's place in `patterns`.
        pattern_firsts: The first record of each pattern.
    """

    texts: Texts
    lines: Ints
    line_count: int
    times: Ints | None
    messages: Texts
    patterns: Texts
    pattern_numbers: Ints
    pattern_firsts: Ints

    def __len__(self) -> int:
        return len(self.lines)


def read_cells(cells: Texts, dialect: Dialect, second_lines: Texts | None = None) -> Records:
    """One record for each cell of a column of messages, or of a log's first and second lines."""
    lines = Lines.parse(cells, dialect.headers_end_at)
    if second_lines is not None and lines.headers.has("partial").any():
        pairs = zip(unpack(cells), unpack(second_lines), strict=True)
        both = Lines.parse(pack([*chain.from_iterable(pairs)]), dialect.headers_end_at)
        lines = both.finished(dialect.headers_end_at).take(np.arange(0, 2 * len(cells), 2))
    rows = np.arange(1, len(cells) + 1)
    return Records(cells, rows, len(cells), None, lines.messages(), *lines.patterns())


def read_log(
    chunks: Iterable[bytes], dialect: Dialect, workers: int | None = None
) -> Iterator[Records]:
    """The records of a log whose bytes come in chunks, cut anywhere.

    An empty chunk says that a pipe is idle: the complete lines so far come out at once. With more
    than one worker, they still wait for the blocks that the threads read ahead.
    """
    calendar = None if dialect.start is None else Calendar(dialect.start)
    line_count = 0
    blocks = _whole_records(chunks, dialect)
    for records, kinds in ordered_map(partial(_read_block, dialect=dialect), blocks, workers):
        times = records.times
        if times is not None:
            if calendar is None and (kinds != NO_TIME).any():
                calendar = Calendar(first_time(times, kinds))
            times = calendar.complete(times, kinds) if calendar else times
        yield replace(records, lines=records.lines + line_count, times=times)
        line_count += records.line_count


def _read_block(data: Bytes, dialect: Dialect) -> tuple[Records, Bytes]:
    raw, offsets = split_lines(data)
    lines = Lines.parse(raw, dialect.headers_end_at)
    line_count = len(offsets) - 1
    opens = ~dialect.continuations(lines)
    # Blank lines at the very start go with the first record instead of being one.
    opens[lines.blank().argmin()] = True
    firsts, lines = np.flatnonzero(opens), lines.finished(dialect.headers_end_at)
    if len(firsts) < line_count:
        lines, offsets = lines.take(firsts), np.concatenate([[0], offsets[firsts[1:]], [len(data)]])
    times, kinds = lines.times(dialect.date_order) if dialect.timed else (None, data[:0])
    texts = Texts(data, offsets[:-1], offsets[1:])
    return Records(texts, firsts + 1, line_count, times, lines.messages(), *lines.patterns()), kinds


def _whole_records(chunks: Iterable[bytes], dialect: Dialect) -> Iterator[Bytes]:
    """Recut chunks so that no record spans two. The last record waits: more lines may join it."""
    held = bytearray()
    searched = 0
    for chunk in chunks:
        held += chunk
        if chunk and len(held) < searched * 5 // 4:  # Keeps the search in a huge record linear.
            continue
        cut = _last_record_start(held, dialect) if chunk else held.rfind(b"\n") + 1
        if cut:
            block, held = held, held[cut:]
            yield np.frombuffer(block, np.uint8, cut)
        searched = len(held)
        require_record_size(held, MAX_RECORD_BYTES, "This log")
    if held:
        yield np.frombuffer(held, np.uint8)


def _last_record_start(held: bytearray, dialect: Dialect) -> int:
    """Where the last record that has a complete line starts, or 0 if it is the first."""
    end = held.rfind(b"\n") + 1
    start, reach = end, _TAIL_BYTES
    while start:
        start = held.rfind(b"\n", 0, max(end - reach, 0)) + 1
        raw, offsets = split_lines(np.frombuffer(held[start:end], np.uint8))
        lines = Lines.parse(raw, dialect.headers_end_at)
        # A line is judged with the one before it, and blank lines alone are no record.
        first = int(lines.blank().argmin()) + 1
        opens = np.flatnonzero(~dialect.continuations(lines)[first:])
        if len(opens):
            return start + int(offsets[first + opens[-1]])
        reach *= 8
    return 0
