"""Where results go: a file written whole or not at all, or standard output."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from unbraid.core.errors import UsageError
from unbraid.core.files import replacing
from unbraid.io.compression import compressor

STANDARD = Path("-")


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """A stream to `path`, compressed if its extension says so. `-` is standard output."""
    if path == STANDARD:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(path) as stream:
        packer = compressor(stream, path)
        if packer is None:
            yield stream
        else:
            with packer:
                yield packer


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Before any work, refuse an output that is an input or another output, or has no folder."""
    read = [Path("/dev/stdin") if path == STANDARD else path for path in inputs if path]
    written: set[Path] = set()
    for path in outputs:
        if path is None or path == STANDARD:
            continue
        if path.is_file() and any(other.exists() and path.samefile(other) for other in read):
            raise UsageError(f"{path} is also an input; write to another file.")
        if path.resolve() in written:
            raise UsageError(f"{path} is named for two outputs; give each its own file.")
        if path.is_dir():
            raise UsageError(f"{path} is a folder; name a file.")
        if not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent}; create it first.")
        written.add(path.resolve())
