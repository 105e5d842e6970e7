"""Saved models: arrays in a safetensors file, the rest as JSON in its header. Never a pickle.

A checksum catches damage. It cannot stop a crafted file, so whoever loads a model checks every
array that a kernel will index with, through `ModelFile.array` and `ModelFile.require`.
"""

from __future__ import annotations

import json
import mmap
import zlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from unbraid.core.errors import ModelFileError, UsageError
from unbraid.core.files import replacing

FORMAT_VERSION = 1

Scalar = TypeVar("Scalar", bound=np.generic)
Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class ModelFile:
    """What one file holds: the kind of model, its JSON fields and its arrays.

    Attributes:
        mapped: Reading maps the arrays into memory instead of copying them, so that a large file
            opens at once and processes share it. It may be replaced while open, not rewritten.
    """

    kind: str
    fields: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]
    mapped: bool = False

    def write(self, path: Path) -> None:
        # safetensors writes a strided array's memory as if it were contiguous.
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        fields = json.dumps(self.fields, sort_keys=True)
        header = {
            "version": FORMAT_VERSION,
            "kind": self.kind,
            "fields": fields,
            "checksum": _checksum(fields, arrays),
        } | ({"mapped": True} if self.mapped else {})
        with replacing(path) as stream:
            stream.write(safetensors.numpy.save(arrays, {"unbraid": json.dumps(header)}))

    @classmethod
    def read(cls, path: Path) -> ModelFile:
        path.open("rb").close()  # The system's own words for a missing or forbidden file.
        try:
            with safetensors.safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})["unbraid"])
                if header["version"] > FORMAT_VERSION:
                    raise ModelFileError(
                        f"{path} was saved by a later unbraid; upgrade to open it."
                    )
                mapped = header.get("mapped") is True
                names = file.keys()
                arrays = _map(path) if mapped else {name: file.get_tensor(name) for name in names}
            if header["checksum"] != _checksum(header["fields"], arrays):
                raise ModelFileError(f"{path} is damaged; copy or save it again.")
            return cls(str(header["kind"]), dict(json.loads(header["fields"])), arrays, mapped)
        except ModelFileError:
            raise
        except (safetensors.SafetensorError, *_MALFORMED_HEADER):
            raise ModelFileError(
                f"{path} is not an unbraid model, or is cut short; save it again."
            ) from None

    def require(self, condition: bool | np.bool_, part: str) -> None:
        if not condition:
            raise ModelFileError(f"This {self.kind} model has an invalid {part}; save it again.")

    def field(self, name: str, expected: type[Value]) -> Value:
        value: Any = self.fields.get(name)
        self.require(isinstance(value, expected), name)
        return value  # type: ignore[no-any-return]

    def array(
        self,
        name: str,
        dtype: type[Scalar],
        shape: tuple[int | None, ...] = (None,),
        within: tuple[float, float] | None = None,
    ) -> NDArray[Scalar]:
        """An array checked for its type, its shape (None fits any size) and its closed range."""
        self.require(name in self.arrays, name)
        array = self.arrays[name]
        self.require(array.dtype == dtype and array.ndim == len(shape), name)
        sizes = zip(shape, array.shape, strict=True)
        self.require(all(wanted in (None, size) for wanted, size in sizes), name)
        if within and array.size:
            self.require(within[0] <= array.min() and array.max() <= within[1], name)
        return array

    def symbols(self, name: str) -> list[Hashable]:
        """A field written by `symbols_to_json`."""
        try:
            return [_symbol_from_json(value) for value in self.field(name, list)]
        except _MALFORMED_HEADER:
            raise ModelFileError(f"This {self.kind} model has invalid {name}.") from None


_MALFORMED_HEADER = (AttributeError, KeyError, RecursionError, TypeError, ValueError)


def symbols_to_json(symbols: Iterable[Hashable]) -> list[Any]:
    """Symbols as JSON values that keep `7`, `"7"`, `b"7"` and `(7,)` apart."""
    return [_symbol_to_json(symbol) for symbol in symbols]


def _symbol_to_json(symbol: Hashable) -> Any:
    if isinstance(symbol, str | int | float | None):
        return symbol
    if isinstance(symbol, tuple):
        return symbols_to_json(symbol)
    if isinstance(symbol, bytes):
        return {"bytes": symbol.hex()}
    raise UsageError(
        f"Symbols of type {type(symbol).__name__} cannot be saved; use strings, numbers or tuples."
    )


def _symbol_from_json(value: Any) -> Hashable:
    if isinstance(value, list):
        return tuple(map(_symbol_from_json, value))
    return bytes.fromhex(value["bytes"]) if isinstance(value, dict) else value


def _map(path: Path) -> dict[str, NDArray[Any]]:
    """Views of a safetensors file. They are writable, as kernels expect, but never write to it."""
    with path.open("rb") as stream:
        pages = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
    data_start = 8 + int.from_bytes(pages[:8], "little")
    arrays = {}
    for name, entry in json.loads(pages[8:data_start]).items():
        if name != "__metadata__":
            start, end = entry["data_offsets"]
            kind, bits = entry["dtype"][0].lower(), int(entry["dtype"][1:])
            view = np.frombuffer(pages, np.uint8, end - start, data_start + start)
            array = view.view(f"<{kind}{bits // 8}").reshape(entry["shape"])
            arrays[name] = np.require(array, requirements="A")
    return arrays


def _checksum(fields: str, arrays: Mapping[str, NDArray[Any]]) -> int:
    checksum = zlib.crc32(fields.encode())
    for name in sorted(arrays):
        array = arrays[name]
        label = f"{name} {array.dtype.name} {' '.join(map(str, array.shape))}\n"
        checksum = zlib.crc32(array.data, zlib.crc32(label.encode(), checksum))
    return checksum
