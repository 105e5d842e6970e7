"""Number lines by their shape: the line with its digits and long hexadecimal ids disregarded.

Lines of one shape have the same header and the same pattern, so only one needs to be parsed.
"""

import numpy as np

from unbraid.core.arrays import Bytes, Ints, offsets_of
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates.hashing import DIGITS_ALIKE, index, number_distinct

# Ids are looked for only if, in a trial on this many shapes, less than this share stays distinct.
_TRIAL_SIZE, _WORTHWHILE = 256, 0.7
# No word or stamp is this long a run of both digits and the letters a to f.
_ID_LENGTH = 16

_DASH, _DIGIT, _LETTER = 1, 2, 4
_HEX = np.zeros(256, np.uint8)
_HEX[list(b"-0123456789abcdefABCDEF")] = [_DASH] + [_DIGIT] * 10 + [_LETTER] * 12


def number_shapes(lines: Texts) -> tuple[Ints, Ints]:
    """Each line's shape, in order of first appearance, and the first line of each shape."""
    shapes, firsts = number_distinct(lines, DIGITS_ALIKE)
    if len(firsts) < 4 * _TRIAL_SIZE:
        return shapes, firsts
    trial = firsts[:: len(firsts) // _TRIAL_SIZE]
    if len(_number_blurred(lines.take(trial))[1]) > _WORTHWHILE * len(trial):
        return shapes, firsts
    coarser, kept = _number_blurred(lines.take(firsts))
    return coarser[shapes], firsts[kept]


def _number_blurred(lines: Texts) -> tuple[Ints, Ints]:
    offsets = offsets_of(lines.ends - lines.starts)
    blurred = Texts(np.empty(offsets[-1], np.uint8), offsets[:-1], offsets[1:])
    _blur_ids(lines.data, lines.starts, offsets, blurred.data)
    return number_distinct(blurred, DIGITS_ALIKE)


@kernel
def _blur_ids(source: Bytes, starts: Ints, offsets: Ints, data: Bytes) -> None:
    """Copy the lines end to end, with ones for all but the dashes of each id."""
    for row in range(len(starts)):
        origin, line, end = starts[row], offsets[row], offsets[row + 1]
        for offset in range(end - line):
            data[index(line + offset)] = source[index(origin + offset)]
        # An id cannot hide between two probes this far apart.
        probe = line + _ID_LENGTH - 1
        while probe < end:
            start, stop, traits = probe, probe, 0
            while stop < end and _HEX[data[index(stop)]]:
                traits |= _HEX[data[index(stop)]]
                stop += 1
            while stop > probe and start > line and _HEX[data[index(start - 1)]]:
                start -= 1
                traits |= _HEX[data[index(start)]]
            if stop - start >= _ID_LENGTH and traits & _DIGIT and traits & _LETTER:
                for position in range(start, stop):
                    data[index(position)] = 45 if data[index(position)] == 45 else 1
            probe = stop + _ID_LENGTH
