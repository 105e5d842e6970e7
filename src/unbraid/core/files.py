"""Write a file whole or not at all."""

import atexit
import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

# A failed write does not say which file it was to.
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` only if the block ends without an error.

    The new file keeps the permissions of the one it replaces. A device or a named pipe cannot
    be replaced, so it is written directly.
    """
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        stream = draft.open("xb")
        with _finally(partial(draft.unlink, missing_ok=True)):
            with stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
            draft.replace(target)
    except OSError as error:
        if error.filename == str(draft) or (error.filename is None and error.errno in _NO_ROOM):
            error.filename = str(path)
        raise


@contextmanager
def scratch_folder(parent: str | os.PathLike[str] | None = None) -> Iterator[Path]:
    """A folder for work in progress. It is hidden, in case `parent` is being read."""
    folder = Path(tempfile.mkdtemp(prefix=".unbraid-", dir=parent)).absolute()
    with _finally(partial(shutil.rmtree, folder, ignore_errors=True)):
        yield folder


@contextmanager
def _finally(remove: Callable[[], None]) -> Iterator[None]:
    """Like `finally`, but also if the program has to exit while the block is still running."""
    atexit.register(remove)
    try:
        yield
    finally:
        remove()
        atexit.unregister(remove)
