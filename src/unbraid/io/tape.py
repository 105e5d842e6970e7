"""An array that is written once and read many times, on disk when it grows large."""

import tempfile
import threading
import weakref
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)

_MEMORY_BYTES = 4 << 20


class Tape(Generic[Scalar]):
    """The file has no name, so nothing is left behind even if the process is killed."""

    def __init__(self, dtype: type[Scalar]) -> None:
        self._dtype = np.dtype(dtype)
        self._file = tempfile.SpooledTemporaryFile(_MEMORY_BYTES, buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        self._length = 0
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._length

    def append(self, values: NDArray[np.generic]) -> None:
        rest = np.ascontiguousarray(values, self._dtype).view(np.uint8).data
        with self._lock:
            self._file.seek(0, 2)
            try:
                while rest:
                    rest = rest[self._file.write(rest) :]
            except OSError as error:
                error.filename = tempfile.gettempdir()
                raise
            self._length += len(values)

    def __getitem__(self, rows: slice) -> NDArray[Scalar]:
        start, stop, _ = rows.indices(self._length)
        values = np.empty(stop - start, self._dtype)
        with self._lock:
            self._file.seek(start * self._dtype.itemsize)
            self._file.readinto(values.view(np.uint8).data)
        return values
