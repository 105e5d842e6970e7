"""Spell look-alike characters one way, so that a distorted word equals the plain one."""

import re
import unicodedata

import numpy as np

from unbraid.core.arrays import Bytes
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel, unsigned

# Each letter, then what spammers write for it. `l` joins `i`, since `1` and `|` stand for both.
_LOOK_ALIKES = {
    "a": "@4аα", "b": "68вьβ", "c": "сς¢", "e": "3еε€", "g": "9", "h": "н", "i": "l1|!іιı¡",
    "j": "ј", "k": "кκ", "m": "м", "n": "η", "o": "0оοø", "p": "рρ", "s": "5$ѕ", "t": "7тτ",
    "u": "υμ", "v": "ν", "x": "хχ×", "y": "у",
}  # fmt: skip
_PLAIN = {ord(odd): letter for letter, odds in _LOOK_ALIKES.items() for odd in odds}
_ACCENTS_AND_INVISIBLES = (
    *range(0x300, 0x370), *range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x2065),
    *range(0xFE00, 0xFE10), 0xAD, 0xFEFF,
)  # fmt: skip
_PLAIN |= dict.fromkeys(_ACCENTS_AND_INVISIBLES, "")
_PLAIN |= dict.fromkeys(b"\0\t\n\v\f\r", " ")
_PLAIN_ASCII = bytes(range(128)).decode().translate(_PLAIN).encode() + bytes(range(128, 256))
_UNUSUAL = re.compile("[^\x00-\x7f]+")
_SPACE, _A, _Z = b" az"
_SPREADERS = tuple(b"-._* ")
# Fewer single letters in a row may be initials.
_SPREAD_LETTERS = 4


def fold(text: str) -> bytes:
    """Lower case, with no accents, look-alikes, invisible characters or spread-out words.

    >>> fold("6uy  V.1.Á.G.R.A, m0rtg@ge") == fold("buy viagra, mortgage")
    True
    """
    plain = unicodedata.normalize("NFKD", text).lower()
    if not plain.isascii():
        plain = _UNUSUAL.sub(lambda run: run[0].translate(_PLAIN), plain)
    data = bytearray(plain.encode().translate(_PLAIN_ASCII))
    return bytes(data[: _close_up(np.frombuffer(data, np.uint8))])


@inlined
def _is_letter(data: Bytes, at: int, end: int) -> bool:
    return bool(at < end and _A <= data[at] <= _Z)


@inlined
def _spread_letters(data: Bytes, start: int, end: int) -> int:
    """How many lone letters stand from `start` on, with one and the same byte between them."""
    at = start
    while _is_letter(data, at, end) and not _is_letter(data, at + 1, end):
        at += 2
        if at > end or data[at - 1] != data[start + 1]:
            break
    return (at - start) // 2


@kernel
def _close_up(data: Bytes) -> int:
    """Leave one space between words and none within. It works in place, and returns the length."""
    end, last = 0, _SPACE
    for byte in data:
        data[unsigned(end)] = byte
        end += (byte != _SPACE) | (last != _SPACE)
        last = byte
    end -= end > 0 and last == _SPACE
    at, length, last = 0, 0, _SPACE
    while at < end:
        byte, after = data[unsigned(at)], data[unsigned(min(at + 1, end - 1))]
        if (last == _SPACE) & (after < _A) and after in _SPREADERS:
            letters = _spread_letters(data, at, end)
            for _ in range(letters - 1 if letters >= _SPREAD_LETTERS else 0):
                data[length] = data[at]
                at, length = at + 2, length + 1
            byte = data[at]
        data[unsigned(length)] = last = byte
        at, length = at + 1, length + 1
    return length
