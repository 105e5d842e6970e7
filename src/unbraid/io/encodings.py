"""Text in any encoding becomes UTF-8 on the way in, and what it was on the way out."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass

from unbraid.core.errors import UsageError

Transcoder = Callable[[bytes], bytes]

# A byte-order mark is the file's own word on its encoding. UTF-32's begins like UTF-16's.
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_SWAP_LINE_ENDS = bytes.maketrans(b"\r\n", b"\n\r")


@dataclass(frozen=True, slots=True)
class Encoding:
    """How a file spells text.

    Attributes:
        name: The codec, with its byte order spelled out so that a mark is copied like any text.
        carriage_returns: Whether lines end in a bare CR, which readers then see as LF.
    """

    name: str = "utf-8"
    carriage_returns: bool = False

    @classmethod
    def of(cls, head: bytes, name: str | None) -> "Encoding":
        """The encoding of a file that starts with `head`, which the user says is in `name`."""
        try:
            "".encode(name or "utf-8")
        except LookupError:
            raise UsageError(f"Unknown encoding {name!r}; try utf-8, cp1252 or utf-16.") from None
        name = codecs.lookup(name or "utf-8").name
        name = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(name, name)
        name = next(
            (marked for marked in _MARKED if head.startswith("\ufeff".encode(marked))), name
        )
        return cls(name, b"\r" in head.rstrip(b"\r\0") and b"\n" not in head)

    def decoder(self) -> Transcoder:
        """Chunks of the file to UTF-8. An undefined byte stays invalid, and can be restored."""
        decode = codecs.getincrementaldecoder(self.name)("surrogateescape").decode
        if self.name == "utf-8":
            return self._swap
        return lambda chunk: self._swap(decode(chunk).encode(errors="surrogatepass"))

    def encoder(self) -> Transcoder:
        """The inverse of `decoder`, for whole records."""
        encode = codecs.getincrementalencoder(self.name)("surrogateescape").encode
        if self.name == "utf-8":
            return self._swap
        return lambda chunk: encode(self._swap(chunk).decode(errors="surrogatepass"))

    def _swap(self, chunk: bytes) -> bytes:
        return chunk.translate(_SWAP_LINE_ENDS) if self.carriage_returns else chunk
