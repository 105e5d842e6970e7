"""Take out of lines what no reader sees: color codes, NULs, byte-order marks, Docker's JSON.

These only make lines shorter, so each is rewritten at its own place in a second buffer.
"""

from collections.abc import Callable

import numpy as np

from unbraid.core.arrays import Bytes, Ints
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates.hashing import index, load_word
from unbraid.templates.spelling import respelled

_ESCAPE, _BRACKET, _QUOTE, _BACKSLASH, _U = b'\x1b["\\u'
_BOM = np.uint64(int.from_bytes(b"\xef\xbb\xbf", "little"))
_DOCKER_START = np.uint64(int.from_bytes(b'{"log":"', "little"))
_DOCKER_TIME = np.uint64(int.from_bytes(b'"time":"', "little"))
# Docker cuts longer lines into parts of this size.
_DOCKER_PART = 16 * 1024
_CRI_FIELDS = np.array(list(b" stdout F "), np.uint8)
_UNESCAPED = np.arange(256, dtype=np.uint8)
_UNESCAPED[list(b"tnrbf")] = list(b"\t\n   ")

_WRAPPED, _INVISIBLE, _FOREIGN = 1, 2, 4
# Text with no byte from here on lies below U+0300, where all is in NFC.
_FIRST_MARK = 0xCC


def cleaned(lines: Texts, samples: Ints) -> Texts:
    """The lines as a reader sees them; the same object if the sample rows need no change."""
    faults = _find_faults(lines.data, lines.starts[samples], lines.ends[samples])
    if faults & _WRAPPED:
        lines = _rewritten(lines, _unwrap_docker)
    if faults & _FOREIGN and (plain := respelled(lines, samples)) is not lines:
        lines, faults = plain, _INVISIBLE
    return _rewritten(lines, _erase_invisible) if faults & (_WRAPPED | _INVISIBLE) else lines


def _rewritten(lines: Texts, rewrite: Callable[[Bytes, Ints, Ints, Bytes], None]) -> Texts:
    first = lines.starts.min()
    data = lines.data[first : lines.ends.max()]
    copy = Texts(data.copy(), lines.starts - first, lines.ends - first)
    rewrite(data, copy.starts, copy.ends, copy.data)
    return copy


@kernel
def _find_faults(data: Bytes, starts: Ints, ends: Ints) -> int:
    faults = 0
    for row in range(len(starts)):
        if load_word(data, starts[row], ends[row]) == _DOCKER_START:
            faults |= _WRAPPED
        invisible = foreign = slashed = False
        for position in range(starts[row], ends[row]):
            byte = data[index(position)]
            invisible |= (byte == 0) | (byte == _ESCAPE) | (byte == 0xEF) | (byte == 0xC2)
            foreign |= byte >= _FIRST_MARK
            slashed |= byte == _BACKSLASH
        for position in range(starts[row], ends[row] - 1 if slashed else 0):
            foreign |= (data[position] == _BACKSLASH) & (data[position + 1] == _U)
        faults |= _INVISIBLE * invisible | _FOREIGN * foreign
    return faults


@kernel
def _erase_invisible(data: Bytes, starts: Ints, ends: Ints, copy: Bytes) -> None:
    for row in range(len(starts)):
        position = written = starts[row]
        end = ends[row]
        while position < end:
            byte = data[index(position)]
            if byte == _ESCAPE and position + 1 < end and data[position + 1] == _BRACKET:
                position += 2
                while position < end and 32 <= data[position] < 64:
                    position += 1
            elif byte == 0xEF and load_word(data, position, min(end, position + 3)) == _BOM:
                position += 2
            elif byte == 0xC2 and position + 1 < end and data[position + 1] == 0xA0:
                copy[written] = 32  # For a no-break space.
                written, position = written + 1, position + 1
            elif byte:
                copy[index(written)] = byte
                written += 1
            position += 1
        ends[row] = written


@kernel
def _unwrap_docker(data: Bytes, starts: Ints, ends: Ints, copy: Bytes) -> None:
    """Turn `{"log":"TEXT\\n",...,"time":"TIME"}` into CRI's `TIME stdout F TEXT`."""
    for row in range(len(starts)):
        written, end = starts[row], ends[row]
        if load_word(data, written, end) != _DOCKER_START:
            continue
        position, time_key = written + 8, end - 8
        while time_key >= position and load_word(data, time_key, end) != _DOCKER_TIME:
            time_key -= 1
        if time_key < position:
            continue
        for at in range(time_key + 8, end):
            if data[at] == _QUOTE:
                break
            copy[written] = data[at]
            written += 1
        for at in range(len(_CRI_FIELDS)):
            copy[written + at] = _CRI_FIELDS[at]
        text = written = written + len(_CRI_FIELDS)
        while position < time_key and data[position] != _QUOTE:
            byte = data[position]
            if byte == _BACKSLASH:
                position += 1
                byte = _UNESCAPED[data[position]]
                if byte == _U:
                    high, low = data[position + 3], data[position + 4]
                    if data[position + 1] == data[position + 2] == 48 and high < 56:
                        byte = np.uint8((high & 7) << 4 | (low & 15) + 9 * (low >> 6))
                        position += 4
                    else:  # Past ASCII, the escape is left to `respelled`.
                        byte, position = _BACKSLASH, position - 1
            copy[written] = byte
            written += 1
            position += 1
        if copy[written - 1] != 10 and written - text >= _DOCKER_PART:
            copy[text - 2] = 80  # P, for partial.
        ends[row] = written - 1 if copy[written - 1] == 10 else written
