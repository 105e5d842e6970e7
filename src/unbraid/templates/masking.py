"""Reduce a line to its pattern: its words and punctuation, less all that is plainly a value.

A pattern is `layout TAG_MARK tag | gap | word | gap | word | ... | gap`, with `PIECE` for each bar.
A gap is the punctuation between two words. A value is an empty word, and a list of values is one.
"""

from __future__ import annotations

import string

import numpy as np

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates.hashing import index
from unbraid.templates.headers import MAX_LAYOUT, MESSAGE, TAG, Headers, column
from unbraid.templates.lexicon import MONTH, UNIT, WEEKDAY, ZONE, look_up

PIECE, TAG_MARK = b"\x01", b"\x02"
# What follows the first bytes of a message is one value: it is a payload, not a wording.
MAX_MESSAGE = 1024
MAX_TAG = 128

_PIECE, _TAG_MARK, _SPACE = PIECE[0], TAG_MARK[0], 32
_METHOD, _SECTION, _STATUS = map(column, ("method", "section", "status"))

# An access log says little in words, so its pattern is a stencil: one for a success, which keeps
# the first part of the path, one for other statuses, and one for a request that is not HTTP. A
# byte of 128 or more stands for the group in that column, less 128.
_STENCILS = (
    np.array(
        [
            b'"|%c| /|%c|||" |%c| ||' % (128 + _METHOD, 128 + _SECTION, 128 + _STATUS),
            b'"|%c| /||" |%c| ||' % (128 + _METHOD, 128 + _STATUS),
            b'"||" |%c| ||' % (128 + _STATUS),
        ],
        "S32",
    )
    .view(np.uint8)
    .reshape(3, -1)
)
_STENCILS[ord("|") == _STENCILS] = _PIECE

(_IN_WORD, _IN_PATH, _TRAILING, _LETTER, _UPPER, _NOT_HEX) = (1 << bit for bit in range(6))
(_DIGIT, _DOT, _SLASH, _ADDRESS, _WIDE, _HIGH) = (1 << bit for bit in range(6, 12))


def _byte_traits() -> Codes:
    traits = np.zeros(256, np.int32)
    letters, joiners = string.ascii_letters, "_-./\\@$%#+*~&?!^"
    for members, trait in {
        letters + string.digits + joiners: _IN_WORD | _IN_PATH,
        "=:": _IN_PATH,
        ".-*#?!:": _TRAILING,
        letters: _LETTER,
        string.ascii_uppercase: _UPPER,
        letters[6:26] + letters[32:] + joiners.replace("-", ""): _NOT_HEX,
        string.digits: _DIGIT,
        ".": _DOT,
        "/": _SLASH,
        "@\\": _ADDRESS,
    }.items():
        traits[list(members.encode())] |= trait
    traits[0x80:] = _IN_PATH | _LETTER | _NOT_HEX | _HIGH
    traits[0x80:0xE3] |= _IN_WORD
    # From U+3000 on, scripts put no spaces around values, so their runs are words of their own.
    traits[0xE3:] |= _WIDE
    return traits


_TRAITS = _byte_traits()


def mask(data: Bytes, starts: Ints, shapes: Ints, headers: Headers) -> Texts:
    """The pattern of the line at each start, whose header is row `shapes[i]` of `headers`."""
    lengths = headers.spans[shapes, MESSAGE + 1] - headers.spans[shapes, MESSAGE]
    room = 3 * np.minimum(lengths, MAX_MESSAGE).sum() + (MAX_LAYOUT + MAX_TAG + 32) * len(starts)
    patterns, offsets = np.empty(room, np.uint8), np.zeros(len(starts) + 1, np.int64)
    layouts = headers.layouts
    _mask_lines(
        data,
        starts,
        shapes,
        headers.spans,
        layouts.data,
        layouts.starts,
        layouts.ends,
        patterns,
        offsets,
    )
    return Texts(patterns[: offsets[-1]].copy(), offsets[:-1], offsets[1:])


@kernel
def _mask_lines(
    data: Bytes,
    starts: Ints,
    shapes: Ints,
    spans: Codes,
    layouts: Bytes,
    layout_starts: Ints,
    layout_ends: Ints,
    out: Bytes,
    offsets: Ints,
) -> None:
    for row in range(len(starts)):
        line, shape = starts[row], shapes[row]
        parts = spans[shape]
        written = _copy(layouts, layout_starts[shape], layout_ends[shape], out, offsets[row])
        out[written] = _TAG_MARK
        start, end = line + parts[TAG], line + min(parts[TAG + 1], parts[TAG] + MAX_TAG)
        while end > start and data[end - 1] == _SPACE:
            end -= 1
        written = _copy(data, start, end, out, written + 1)
        out[written] = _PIECE
        written += 1
        if parts[_STATUS] < 0:
            start, end = line + parts[MESSAGE], line + parts[MESSAGE + 1]
            written = _mask_message(data, start, end, out, written)
        else:
            stencil = 2 if parts[_METHOD] < 0 else 0 if data[line + parts[_STATUS]] == 50 else 1
            for at in range(_STENCILS.shape[1]):
                byte = _STENCILS[stencil, at]
                if byte >= 128:
                    start, end = line + parts[byte - 128], line + parts[byte - 127]
                    written = _copy(data, start, min(end, start + MAX_TAG), out, written)
                elif byte:
                    out[written] = byte
                    written += 1
        offsets[row + 1] = written


@inlined
def _copy(data: Bytes, start: int, end: int, out: Bytes, written: int) -> int:
    while start < end:
        out[index(written)] = max(data[index(start)], _SPACE)
        start += 1
        written += 1
    return written


@inlined
def _mask_message(data: Bytes, position: int, full_end: int, out: Bytes, written: int) -> int:
    end = min(full_end, position + MAX_MESSAGE)
    first = gap = written
    after_value = False
    while position < end:
        byte = data[index(position)]
        if not _TRAITS[byte] & (_IN_WORD | _WIDE):
            if byte == 10 and written > first:
                full_end = end
                break
            if byte > _SPACE or (written > first and out[written - 1] != _SPACE):
                out[index(written)] = max(byte, _SPACE)
                written += 1
            position += 1
            continue
        stop, traits = _scan_word(data, position, end)
        if not traits & (_LETTER | _DIGIT | _SLASH):
            written = _copy(data, position, stop, out, written)
        else:
            # Values form a list when nothing but a space, a comma or a colon comes between them.
            listed = after_value and written - gap <= 2
            for at in range(gap, written if listed else gap):
                listed &= out[at] == _SPACE or out[at] == 44 or out[at] == 58
            after_value = _is_value(data, position, stop, full_end, traits, listed) or (
                stop == end < full_end
            )
            if after_value and listed:
                written = gap
            else:
                out[written] = _PIECE
                written = _copy(data, position, position if after_value else stop, out, written + 1)
                out[written] = _PIECE
                written += 1
                gap = written
        position = stop
    if end < full_end and not (after_value and written == gap):
        out[written] = out[written + 1] = _PIECE
        written += 2
    return written - 1 if out[written - 1] == _SPACE else written


@inlined
def _scan_word(data: Bytes, start: int, end: int) -> tuple[int, int]:
    """Where the word, path or URL at `start` ends, and the traits of its bytes."""
    within = _HIGH if _TRAITS[data[start]] & _WIDE else _IN_PATH if data[start] == 47 else _IN_WORD
    stop, traits, pending, last = start, 0, 0, start
    while stop < end:
        byte = data[index(stop)]
        if not _TRAITS[byte] & within:
            if byte != 58 or stop + 1 == end or (data[stop + 1] != 47 and data[stop + 1] != 92):
                break
            within, pending = _IN_PATH, pending | _ADDRESS  # After `https:` or `C:`.
        elif (
            byte == 46
            and pending & _DOT
            and data[stop - 1] == 46
            and last > start
            and within == _IN_WORD
        ):
            break  # Dots that lead from a name to its value.
        stop += 1
        pending |= _TRAITS[byte]
        if not _TRAITS[byte] & _TRAILING:
            traits, last = pending, stop
    return (last, traits) if last > start else (stop, 0)


@inlined
def _is_value(data: Bytes, start: int, stop: int, end: int, traits: int, listed: bool) -> bool:
    if traits & (_DIGIT | _ADDRESS):
        return True
    following = data[stop] if stop < end else 0
    if traits & _SLASH:  # A path, but not `I/O`.
        slashes = 0
        for at in range(start, stop):
            slashes += data[at] == 47
        return bool(slashes > 1 or traits & _DOT or data[start] == 47)
    if traits & _DOT:  # A host or a file, but not a class, a call or `user.login`.
        suffix = stop
        while data[suffix - 1] != 46:
            suffix -= 1
        return stop - suffix <= 3 and not traits & _UPPER and following != 40
    if not traits & _NOT_HEX and stop - start >= 8:
        return True
    if not traits & _NOT_HEX and stop - start in (2, 4):  # Part of a MAC or IPv6 address.
        in_address = following == 58 and stop + 1 < end and data[stop + 1] > _SPACE
        if (listed and data[start - 1] == 58) or (in_address and stop - start == 2):
            return True
    capital = _TRAITS[data[start]] & _UPPER
    if not (listed or capital):
        return False
    kinds = (MONTH | WEEKDAY if capital else 0) | (UNIT if listed else 0)
    return bool(look_up(data, start, stop) & (kinds | (ZONE if listed and capital else 0)))
