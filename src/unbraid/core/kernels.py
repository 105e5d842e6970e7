"""The one way to compile a hot loop.

Numba's own cache notices a change only in the file that defines a function, so a caller keeps
running the old code of a callee from another file. Here the cache folder is named by a hash of
the kernel's module and of every unbraid module that it imports from, however indirectly.
"""

import hashlib
import os
import pickle
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Inside a kernel, an unsigned index skips the test for counting from the end.
unsigned = cast(Callable[[Any], int], np.uint64)
# Numba widens a narrow or unsigned integer with this, where `int()` would keep its type.
signed = cast(Callable[[Any], int], np.int64)

_PACKAGE = Path(__file__).parent.parent
_OWN_IMPORT = re.compile(rb"^from unbraid\.([\w.]+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, free of the GIL, and keep the code on disk."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    if folder := _cache_folder(Path(function.__code__.co_filename)):
        dispatcher._cache = _Cache(function, folder)
    return cast(Function, dispatcher)


def subkernel(function: Function) -> Function:
    """Mark a function that only kernels call. With no Python wrapper it compiles sooner."""
    dispatcher = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return cast(Function, dispatcher(function))


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], folder: str) -> None:
        # Numba reads this setting once, here; other libraries keep theirs.
        usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = usual_folder

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports its whole compiler, which is a sixth of a short run."""
        rtsys.initialize(context)
        # What a crash or a full disk left unreadable is compiled again.
        try:
            return self._load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run time, not this one its result.
            super().save_overload(signature, compiled)


@cache
def _cache_folder(module: Path) -> str:
    """A writable folder for this version of the module's code, or "" when there is none."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(_sources_behind(module)):
        digest.update(source.read_bytes())
    for root in _cache_roots():
        folder = Path(root, f"{module.stem}-{digest.hexdigest()[:16]}")
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return str(folder)
    return ""


def _cache_roots() -> Iterator[str | Path]:
    """The user's cache folder and then, for a container with a read-only home, a temporary one."""
    yield os.environ.get("UNBRAID_CACHE_DIR") or platformdirs.user_cache_dir("unbraid")
    if hasattr(os, "geteuid"):
        with suppress(OSError):
            spare = Path(tempfile.gettempdir(), f"unbraid-cache-{os.geteuid()}")
            spare.mkdir(0o700, exist_ok=True)
            # What is kept there is run, so nobody else may have been able to write it.
            status = spare.lstat()
            if status.st_uid == os.geteuid() and status.st_mode & 0o777 == 0o700:
                yield spare


def _sources_behind(module: Path) -> set[Path]:
    found, pending = set(), [module]
    while pending:
        source = pending.pop()
        if source not in found and source.is_file():
            found.add(source)
            for name in _OWN_IMPORT.findall(source.read_bytes()):
                pending.append(_PACKAGE.joinpath(*name.decode().split(".")).with_suffix(".py"))
    return found
