"""Cut bytes into lines. A line ends at a line feed, which a carriage return may come before."""

import numpy as np

from unbraid.core.arrays import Bytes, Ints
from unbraid.core.errors import LimitError
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates.intrinsics import line_feed_bits, trailing_zeros

LINE_FEED, _CARRIAGE_RETURN = b"\n\r"
# Room is made for lines of this length. With shorter ones the search runs a second time.
_SHORT_LINE = 32
MAX_RECORD_LINES = 1_000_000


def require_record_size(record: bytearray, most_bytes: int, place: str) -> None:
    """Refuse a record, still unfinished, that would take memory without end."""
    if len(record) > most_bytes:
        size = f"{most_bytes >> 20} MB"
    elif len(record) > MAX_RECORD_LINES and record.count(b"\n") > MAX_RECORD_LINES:
        size = f"{MAX_RECORD_LINES:,} lines, blank ones included"
    else:
        return
    raise LimitError(
        f"{place} has a record of over {size}; check the format, the encoding and any open quote."
    )


def split_lines(data: Bytes) -> tuple[Texts, Ints]:
    """The lines without their ends; and where each starts, then where the data ends."""
    count, room = len(data) // _SHORT_LINE + 1, 0
    while count > room:
        room = count
        offsets, ends = np.empty((2, room + 1), np.int64)
        count = _find_lines(data, offsets, ends)
    return Texts(data, offsets[:count], ends[:count]), offsets[: count + 1]


@kernel
def _find_lines(data: Bytes, offsets: Ints, ends: Ints) -> int:
    """Count the lines, and record them if there is room."""
    count = start = offsets[0] = 0
    for stretch in range(0, len(data), 64):
        if stretch + 64 < len(data):
            bits = line_feed_bits(data, stretch)
        else:  # The last byte ends a line, whatever it is.
            bits = np.uint64(1) << np.uint64(len(data) - 1 - stretch)
            for position in range(stretch, len(data)):
                bits |= np.uint64(data[position] == LINE_FEED) << np.uint64(position - stretch)
        while bits:
            last = stretch + int(np.int64(trailing_zeros(bits)))
            bits &= bits - np.uint64(1)
            count += 1
            if count < len(offsets):
                end = last + (data[last] != LINE_FEED)
                offsets[count] = last + 1
                ends[count - 1] = end - (end > start and data[end - 1] == _CARRIAGE_RETURN)
            start = last + 1
    return count
