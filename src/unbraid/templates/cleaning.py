"""Take out of lines what no reader sees: color codes, NULs, byte-order marks, Docker's JSON.

Lines only get shorter, so they are rewritten in place in a copy of their buffer.
"""

from unbraid.core.arrays import Bytes, Ints
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts

_ESCAPE, _BOM = 0x1B, 0xEF


def cleaned(lines: Texts) -> Texts:
    """The lines without their invisible bytes."""
    if not len(lines):
        return lines
    data = lines.data
    if data.min(initial=1) and not (data == _ESCAPE).any() and data.max(initial=0) < _BOM:
        return lines
    copy = Texts(data.copy(), lines.starts, lines.ends.copy())
    _erase_invisible(data, copy.starts, copy.ends, copy.data)
    return copy


@kernel
def _erase_invisible(data: Bytes, starts: Ints, ends: Ints, copy: Bytes) -> None:
    for row in range(len(starts)):
        position = written = starts[row]
        end = ends[row]
        while position < end:
            byte = data[position]
            position += 1
            if byte == _ESCAPE and position < end and data[position] == 91:
                position += 1
                while position < end and 32 <= data[position] < 64:
                    position += 1
                position += 1
            elif (
                byte == _BOM
                and position + 1 < end
                and data[position] == 0xBB
                and data[position + 1] == 0xBF
            ):
                position += 2
            elif byte:
                copy[written] = byte
                written += 1
        ends[row] = written
