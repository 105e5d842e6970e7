"""Give one spelling to text that Unicode or JSON lets a program write in several ways."""

import json
import re
import unicodedata
from functools import lru_cache

from unbraid.core.arrays import Ints
from unbraid.core.texts import Texts
from unbraid.templates.hashing import pack, unpack

# Escaped ASCII stays as it is: an escaped quote must not end its string.
_ESCAPE = rb"\\u(?!00[0-7])[0-9A-Fa-f]{4}"
_ESCAPES = re.compile(rb"%s(?:%s)*" % (_ESCAPE, _ESCAPE))  # A literal start is found much sooner.


def respelled(lines: Texts, samples: Ints) -> Texts:
    """The lines in NFC, with letters for `\\u` escapes; the same object if the samples are so."""
    shown = b"\n".join(unpack(lines.take(samples)))
    # The digits of an escape are not part of a line's shape, so a sample may hide a letter's.
    if b"\\u" in shown:
        shown = lines.data[lines.starts.min() : lines.ends.max()].tobytes()
    if not _ESCAPES.search(shown) and _composed(shown) == shown:
        return lines
    return pack([_composed(_ESCAPES.sub(_letters, line)) for line in unpack(lines)])


def _composed(text: bytes) -> bytes:
    if text.isascii():
        return text
    composed = unicodedata.normalize("NFC", text.decode(errors="surrogateescape"))
    return composed.replace("\N{NARROW NO-BREAK SPACE}", " ").encode(errors="surrogateescape")


def _letters(escapes: re.Match[bytes]) -> bytes:
    return _unescaped(escapes[0])


@lru_cache(maxsize=4096)
def _unescaped(escapes: bytes) -> bytes:
    letters: str = json.loads(b'"%s"' % escapes)
    return letters.encode(errors="replace")
