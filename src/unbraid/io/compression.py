"""Compressed streams. Input is known by its first bytes, output by its extension."""

import bz2
import lzma
import re
import sys
from collections.abc import Callable
from io import BufferedIOBase, BufferedReader, RawIOBase
from pathlib import PurePath
from typing import IO, Any

from isal import igzip, isal_zlib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE: tuple[Any, ...] = (EOFError, OSError, lzma.LZMAError, isal_zlib.error, zstd.ZstdError)

_MODULES: dict[str, Any] = {"gz": igzip, "xz": lzma, "zst": zstd, "bz2": bz2}
_DECOMPRESSORS = {"xz": lzma.LZMADecompressor, "bz2": bz2.BZ2Decompressor}
_PACKED_BYTES = 1 << 16
_MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<xz>\xfd7zXZ\0)|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))"
)


def compression_of(stream: BufferedReader) -> str | None:
    match = _MAGIC.match(stream.peek(10))
    return match and match.lastgroup


def decompressed(stream: BufferedReader) -> BufferedIOBase:
    kind = compression_of(stream)
    if kind in _DECOMPRESSORS:
        return BufferedReader(_Streams(stream, _DECOMPRESSORS[kind]), _PACKED_BYTES)
    return _MODULES[kind].open(stream) if kind else stream


class _Streams(RawIOBase):
    """Compressed streams, end to end.

    The standard library's readers stop without a word at the NULs that xz allows between two
    streams, and at a later stream whose start is damaged.
    """

    def __init__(self, file: BufferedReader, start: Callable[[], Any]) -> None:
        self._file, self._start, self._stream = file, start, start()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        text = b""
        while not text:
            packed = b""
            if self._stream.eof:
                packed = self._stream.unused_data
                while not (packed := packed.lstrip(b"\0")):
                    if not (packed := self._file.read1(_PACKED_BYTES)):
                        return 0
                self._stream = self._start()
            elif self._stream.needs_input and not (packed := self._file.read1(_PACKED_BYTES)):
                raise EOFError("its end is missing")
            text = self._stream.decompress(packed, len(buffer))
        buffer[: len(text)] = text
        return len(text)


def compressor(stream: IO[bytes], path: PurePath) -> IO[bytes] | None:
    """A stream that compresses into `stream`, if the extension of `path` asks for one."""
    kind = path.suffix[1:].lower()
    if kind == "gz":  # With no name or time in its header, the same rows give the same bytes.
        return _MODULES[kind].GzipFile("", "wb", fileobj=stream, mtime=0)  # type: ignore[no-any-return]
    return _MODULES[kind].open(stream, "wb") if kind in _MODULES else None


def uncompressed_name(path: PurePath) -> PurePath:
    """`app.log` for `app.log.gz`."""
    return path.with_suffix("") if path.suffix[1:].lower() in _MODULES else path
