"""The bytes of a file or a pipe: decompressed, in UTF-8, and readable more than once."""

import errno
import io
import os
import queue
import shutil
import stat
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, cast

from unbraid.core.errors import InputError
from unbraid.io.compression import DAMAGE, compression_of, decompressed
from unbraid.io.encodings import Encoding
from unbraid.templates import GLIMPSE_BYTES, HEAD_BYTES

PathLike = str | os.PathLike[str]

# Larger chunks cost memory for each worker; smaller ones cost Python's overhead for each block.
CHUNK_BYTES, _CHUNK_LINES = 1 << 20, 1 << 16
# How long a live stream may be silent before the record held back for more lines is let go.
IDLE_SECONDS = 0.2
# A plain file is looked into at so many places. Any other must be read through, up to a point.
_GLIMPSES, _MOST_CHUNKS_GLIMPSED = 256, 1024

_PARQUET_MAGIC = b"PAR1"


class InputFile:
    """An open input. It is closed when nothing refers to it any more.

    Every pass sees the file as it was when opened, though a program may be appending to it or
    rotate it away. A pipe is copied to a temporary file, unless `live` is set: then it is read
    once, as its lines arrive.

    Attributes:
        path: None for standard input.
        head: The first bytes, decompressed and in UTF-8.
        size: Bytes on disk, or None when live.
        position: How many of them the latest pass has read.
    """

    def __init__(self, path: PathLike, encoding: str | None = None, *, live: bool = False) -> None:
        self.path = None if os.fspath(path) == "-" else Path(path)
        self.name = str(self.path or "standard input")
        self._file = self._own(_open(self.path))
        status = os.fstat(self._file.fileno())
        is_pipe = not stat.S_ISREG(status.st_mode) or not status.st_size
        self.live = live and is_pipe
        if is_pipe and not live:
            self._file = self._own(_spooled(self._file))
        self.size = None if self.live else os.fstat(self._file.fileno()).st_size
        self.modified = None if is_pipe else datetime.fromtimestamp(status.st_mtime, UTC)
        self.position = 0
        self._lock = threading.Lock()
        stream = self._from_start()
        self.compression = compression_of(stream)
        with self._naming_damage():
            text = decompressed(stream)
            self._raw_head = _read_head(text, self.live)
            self._rest = text if self.live else None
            self.encoding = Encoding.of(self._raw_head, encoding)
            self.head = self.encoding.decoder()(self._raw_head)

    @property
    def is_parquet(self) -> bool:
        return self._raw_head.startswith(_PARQUET_MAGIC + b"\x15")

    def chunks(self) -> Iterator[bytes]:
        """The text from its start. When live, an empty chunk says that the writer has paused."""
        with self._naming_damage():
            yield from map(self.encoding.decoder(), self._raw_chunks())

    def glimpses(self) -> Iterator[bytes]:
        """Short pieces of the text, in order, from after the head to the end; none when live."""
        if self.size is None or len(self._raw_head) < HEAD_BYTES:
            return
        if self.compression or self.encoding != Encoding():
            done = 0
            for chunk in islice(self.chunks(), _MOST_CHUNKS_GLIMPSED):
                done += len(chunk)
                if done > len(self.head):
                    yield chunk[-GLIMPSE_BYTES:]
            return
        step = max(CHUNK_BYTES, self.size // _GLIMPSES)
        for end in reversed(range(self.size, len(self.head), -step)):
            piece = bytearray(GLIMPSE_BYTES)
            self._read_at(end - GLIMPSE_BYTES, memoryview(piece))
            yield bytes(piece)

    def seekable(self) -> IO[bytes]:
        """The decompressed bytes as a real file, for a format that is not read front to back."""
        if not self.compression and not self.live:
            self._file.seek(0)
            return self._file
        copy = self._own(tempfile.TemporaryFile())  # noqa: SIM115
        with self._naming_damage():
            copy.writelines(self._raw_chunks())
        copy.seek(0)
        return copy

    def _raw_chunks(self) -> Iterator[bytes]:
        if self._rest:
            return chain([self._raw_head], _as_they_come(self._rest))
        stream = decompressed(self._from_start())
        line_bytes = len(self._raw_head) // (self._raw_head.count(b"\n") + 1) + 1
        size = min(CHUNK_BYTES, _CHUNK_LINES * line_bytes)
        return iter(lambda: stream.read(size), b"")

    def _from_start(self) -> io.BufferedReader:
        return io.BufferedReader(_Pass(self._read_at))

    def _read_at(self, position: int, buffer: memoryview) -> int:
        file = cast(io.RawIOBase, self._file)
        if self.size is None:
            return file.readinto(buffer) or 0
        wanted = buffer[: self.size - position]
        with self._lock:
            file.seek(position)
            count = file.readinto(wanted) or 0
        if wanted and not count:
            raise InputError(f"{self.name} shrank while it was being read; work on a copy.")
        self.position = position + count
        return count

    def _own(self, file: IO[bytes]) -> IO[bytes]:
        weakref.finalize(self, file.close)
        return file

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise InputError(f"{self.name} is not in this encoding; check --encoding.") from None
        except DAMAGE as error:
            if getattr(error, "errno", None):  # The system's fault; bz2 raises a bare OSError.
                raise
            raise InputError(
                f"{self.name} is damaged or cut short ({error}); copy or compress it again."
            ) from None


class _Pass(io.RawIOBase):
    """One reading of a file, with a position of its own."""

    def __init__(self, read_at: Callable[[int, memoryview], int]) -> None:
        self._read_at = read_at
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._read_at(self._position, memoryview(buffer))
        self._position += count
        return count


def _open(path: Path | None) -> IO[bytes]:
    if path:
        return path.open("rb", buffering=0)
    if sys.stdin is None:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF), "standard input")
    return open(sys.stdin.fileno(), "rb", buffering=0, closefd=False)


def _spooled(pipe: IO[bytes]) -> IO[bytes]:
    spool = tempfile.TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(pipe, spool, CHUNK_BYTES)
    spool.flush()
    return spool


def _read_head(stream: io.BufferedIOBase, live: bool) -> bytes:
    """Enough to tell the format. A live stream is not kept waiting past its first line."""
    head = stream.read1(HEAD_BYTES) if live else stream.read(HEAD_BYTES)
    while b"\n" not in head and len(head) < 4 * HEAD_BYTES and (more := stream.read1()):
        head += more
    return head


def _as_they_come(stream: io.BufferedIOBase) -> Iterator[bytes]:
    # A pipe hands over 64 KB at a time. The queue gathers what arrives while a block is worked on.
    arrivals: queue.Queue[bytes | Exception] = queue.Queue(CHUNK_BYTES >> 16)

    def listen() -> None:
        try:
            while chunk := stream.read1(1 << 16):
                arrivals.put(chunk)
            arrivals.put(b"")
        except Exception as error:
            arrivals.put(error)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            batch = [arrivals.get(timeout=IDLE_SECONDS)]
        except queue.Empty:
            yield b""
            continue
        batch += [arrivals.get() for _ in range(arrivals.qsize())]
        yield b"".join(part for part in batch if isinstance(part, bytes))
        if isinstance(batch[-1], Exception):
            raise batch[-1]
        if not batch[-1]:
            return
