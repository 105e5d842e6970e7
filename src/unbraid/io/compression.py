"""Compressed streams. Input is known by its first bytes, output by its extension."""

import bz2
import lzma
import re
import sys
from io import BufferedIOBase, BufferedReader
from pathlib import PurePath
from typing import IO, Any

from isal import igzip, isal_zlib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE: tuple[Any, ...] = (EOFError, OSError, lzma.LZMAError, isal_zlib.error, zstd.ZstdError)

_MODULES: dict[str, Any] = {"gz": igzip, "xz": lzma, "zst": zstd, "bz2": bz2}
_MAGIC = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<xz>\xfd7zXZ\0)|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))"
)


def compression_of(stream: BufferedReader) -> str | None:
    match = _MAGIC.match(stream.peek(10))
    return match and match.lastgroup


def decompressed(stream: BufferedReader) -> BufferedIOBase:
    kind = compression_of(stream)
    return _MODULES[kind].open(stream) if kind else stream


def compressor(stream: IO[bytes], path: PurePath) -> IO[bytes] | None:
    """A stream that compresses into `stream`, if the extension of `path` asks for one."""
    kind = path.suffix[1:].lower()
    if kind == "gz":  # With no name or time in its header, the same rows give the same bytes.
        return _MODULES[kind].GzipFile("", "wb", fileobj=stream, mtime=0)  # type: ignore[no-any-return]
    return _MODULES[kind].open(stream, "wb") if kind in _MODULES else None


def uncompressed_name(path: PurePath) -> PurePath:
    """`app.log` for `app.log.gz`."""
    return path.with_suffix("") if path.suffix[1:].lower() in _MODULES else path
