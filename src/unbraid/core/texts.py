"""Many texts in one buffer of bytes, the form in which kernels read them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from unbraid.core.arrays import Bools, Bytes, Ints, offsets_of


@dataclass(frozen=True, slots=True)
class Texts:
    """Text `i` is `data[starts[i]:ends[i]]`: UTF-8, though a raw log may hold stray bytes.

    The arrays are writable, because a read-only one would compile each kernel a second time.
    """

    data: Bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, texts: pl.Series | Iterable[str]) -> Texts:
        """Pack strings. A null becomes an empty text."""
        column = texts if isinstance(texts, pl.Series) else pl.Series(list(texts), dtype=pl.String)
        binary = column.cast(pl.Binary).fill_null(b"")
        offsets = offsets_of(binary.bin.size().to_numpy())
        data = binary.cast(pl.List(pl.UInt8)).explode(empty_as_null=False).to_numpy(writable=True)
        return cls(data, offsets[:-1], offsets[1:])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> str:
        return self.data[self.starts[index] : self.ends[index]].tobytes().decode(errors="replace")

    def take(self, rows: Ints | Bools) -> Texts:
        """The chosen texts, still in this buffer."""
        return Texts(self.data, self.starts[rows], self.ends[rows])
