"""Spell look-alike characters one way, so that a distorted word equals the plain one."""

import re
import unicodedata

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
_PLAIN_ASCII = (" " + bytes(range(1, 128)).decode().translate(_PLAIN)).encode() + bytes(
    range(128, 256)
)
_UNUSUAL = re.compile("[^\x00-\x7f]+")
_SPREAD_OUT = re.compile(rb" [a-z]([-._* ])[a-z](?:\1[a-z]){2,}\b")


def fold(text: str) -> bytes:
    """Lower case, with no accents, look-alikes, invisible characters or spread-out words.

    >>> fold("6uy  V.1.Á.G.R.A, m0rtg@ge") == fold("buy viagra, mortgage")
    True
    """
    plain = unicodedata.normalize("NFKD", text).lower()
    if not plain.isascii():
        plain = _UNUSUAL.sub(lambda run: run[0].translate(_PLAIN), plain)
    words = b" ".join([b"", *plain.encode().translate(_PLAIN_ASCII).split()])
    return _SPREAD_OUT.sub(lambda word: b" " + word[0][1::2], words)[1:]
