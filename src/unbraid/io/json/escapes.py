"""Turn the escapes in JSON strings into UTF-8."""

import numpy as np

from unbraid.core.arrays import Bools, Bytes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.texts import Texts

_BACKSLASH, _U = b"\\u"
_SHORT = np.zeros(256, np.uint8)
_SHORT[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -1, np.int64)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]
_HIGH, _LOW, _PAST_LOW, _REPLACEMENT = 0xD800, 0xDC00, 0xE000, 0xFFFD


def unescaped(values: Texts, is_string: Bools) -> tuple[Texts, int | None]:
    """The values with their strings decoded, and the first with an invalid escape, if any."""
    text = np.empty((values.ends - values.starts).sum(), np.uint8)
    offsets = np.zeros(len(values) + 1, np.int64)
    done = _unescape(values.data, values.starts, values.ends, is_string, text, offsets)
    return Texts(text, offsets[:-1], offsets[1:]), done if done < len(values) else None


@kernel
def _unescape(
    data: Bytes, starts: Ints, ends: Ints, is_string: Bools, text: Bytes, offsets: Ints
) -> int:
    size = 0
    for row in range(len(starts)):
        at, end, escape = starts[row], ends[row], _BACKSLASH if is_string[row] else -1
        while at < end:
            byte = data[unsigned(at)]
            if byte != escape:
                text[unsigned(size)] = byte
                at, size = at + 1, size + 1
            elif at + 1 < end and _SHORT[data[at + 1]]:
                text[size] = _SHORT[data[at + 1]]
                at, size = at + 2, size + 1
            else:
                point, low, at = _unit(data, at, end), _unit(data, at + 6, end), at + 6
                if point < 0:
                    return row
                if _HIGH <= point < _LOW <= low < _PAST_LOW:
                    point, at = 0x10000 + (point - _HIGH << 10) + low - _LOW, at + 6
                elif _HIGH <= point < _PAST_LOW:  # Programs cut strings short amid an emoji.
                    point = _REPLACEMENT
                size = _encode(point, text, size)
        offsets[row + 1] = size
    return len(starts)


@inlined
def _unit(data: Bytes, at: int, end: int) -> int:
    r"""The number in the `\uXXXX` at `at`; negative if there is none."""
    if at + 6 > end or data[at] != _BACKSLASH or data[at + 1] != _U:
        return -1
    unit = 0
    for digit in range(at + 2, at + 6):
        unit = unit << 4 | _HEX[data[digit]]
    return unit


@inlined
def _encode(point: int, text: Bytes, at: int) -> int:
    more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    text[at] = (0xFF80 >> more & 0xFF if more else 0) | point >> 6 * more
    for place in range(1, more + 1):
        text[at + place] = 0x80 | point >> 6 * (more - place) & 0x3F
    return at + more + 1
