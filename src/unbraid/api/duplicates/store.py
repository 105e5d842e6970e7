"""Documents, in memory while they are few and in a scratch folder beyond that.

Parts are written on different machines, and so hold UTF-8. Once all parts are known, the code
points get dense codes, the commonest first, so that most collections are compared at one byte a
symbol.
"""

from __future__ import annotations

import secrets
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Ints, offsets_of
from unbraid.core.texts import Texts
from unbraid.similarity.bits import PADDING
from unbraid.similarity.coding import Coder
from unbraid.similarity.documents.grouping import Stashed
from unbraid.similarity.documents.utf8 import ASCII, Codebook, census, decode
from unbraid.similarity.items import Items

MISSING = -1

_PART_BYTES = 1 << 24
_EXCERPT = 200


@dataclass(frozen=True, slots=True)
class _InMemory:
    array: NDArray[Any]

    def open(self) -> NDArray[Any]:
        return self.array


@dataclass(frozen=True, slots=True)
class _OnDisk:
    path: Path
    dtype: str
    shape: tuple[int, ...]

    def open(self) -> NDArray[Any]:
        # Mapped copy-on-write, since kernels are compiled for writable arrays.
        return np.asarray(np.memmap(self.path, self.dtype, "c", shape=self.shape))


def _stash(array: NDArray[Any], folder: Path | None) -> Stashed:
    if folder is None or not array.size:
        return _InMemory(array)
    # A task that runs twice never writes to a file that another may be reading.
    path = folder / secrets.token_hex(12)
    try:
        path.write_bytes(array.data)
    except OSError as error:
        error.filename = str(folder)
        raise
    return _OnDisk(path, array.dtype.str, array.shape)


class Piece(NamedTuple):
    """Texts as they are compared, end to end, with each one's bytes, and symbols or `MISSING`."""

    text: Bytes
    sizes: Ints
    lengths: Codes

    @classmethod
    def of(cls, texts: pl.Series, ignore_case: bool) -> Piece:
        if texts.str.len_bytes().sum() == texts.str.len_chars().sum():
            ascii = Texts.of(texts.str.to_lowercase() if ignore_case else texts)
            text, sizes = ascii.data, ascii.ends - ascii.starts
            lengths = sizes.astype(np.int32)
        else:
            strings = list(map(Coder(ignore_case).symbols_of, texts.fill_null("").to_list()))
            encoded = list(map(str.encode, strings))
            text = np.frombuffer(b"".join(encoded), np.uint8)
            sizes = np.fromiter(map(len, encoded), np.int64, len(texts))
            lengths = np.fromiter(map(len, strings), np.int32, len(texts))
        lengths[texts.is_null().to_numpy()] = MISSING
        return cls(text, sizes, lengths)


@dataclass(frozen=True, slots=True)
class Part:
    """Consecutive documents. `bounds` has a row of their offsets in bytes, and one in symbols."""

    count: int
    text: Stashed
    bounds: Stashed
    census: Stashed


def store(
    pieces: Iterable[Piece], folder: Path | None, in_memory: int = 0
) -> tuple[list[Part], Codes]:
    """The parts, and each document's length or `MISSING`. The first `in_memory` bytes stay."""
    parts, every_length = [], [np.empty(0, np.int32)]
    for some in _gathered(pieces):
        text = np.concatenate([*(piece.text for piece in some), np.zeros(PADDING, np.uint8)])
        sizes = np.concatenate([piece.sizes for piece in some])
        lengths = np.concatenate([piece.lengths for piece in some])
        arrays = text, np.stack([offsets_of(sizes), offsets_of(lengths.clip(0))]), census(text)
        in_memory -= len(text)
        home = folder if in_memory < 0 else None
        parts.append(Part(len(sizes), *(_stash(array, home) for array in arrays)))
        every_length.append(lengths)
    return parts, np.concatenate(every_length)


def _gathered(pieces: Iterable[Piece]) -> Iterator[Sequence[Piece]]:
    waiting, size = [], 0
    for piece in pieces:
        waiting.append(piece)
        size += len(piece.text)
        if size >= _PART_BYTES:
            yield waiting
            waiting, size = [], 0
    if waiting:
        yield waiting


@dataclass(frozen=True)
class DocumentStore:
    """The `Documents` that grouping reads. With all parts on disk it is small enough to send."""

    parts: list[Part]
    folder: Path | None
    points: Ints  # The code point of each code.

    @classmethod
    def of(cls, parts: list[Part], folder: Path | None) -> DocumentStore:
        counts = np.zeros(sys.maxunicode + 1, np.int64)
        for points, own in (part.census.open() for part in parts):
            counts[points] += own
        others = np.flatnonzero(counts)
        others = others[np.argsort(-counts[others], kind="stable")]
        return cls(parts, folder, np.append(np.arange(ASCII), others))

    def stash(self, array: NDArray[Any]) -> Stashed:
        return _stash(array, self.folder)

    def text(self, row: int) -> str:
        """A document, as it is compared."""
        points = self.points[self.take(np.array([row], np.int32))[0]]
        return points.astype("<u4").tobytes().decode("utf-32-le", "replace")

    def excerpt(self, row: int) -> str:
        return self.text(row)[:_EXCERPT]

    def take(self, rows: Codes) -> Items:
        order = np.argsort(rows, kind="stable")
        cuts = np.searchsorted(rows[order], self._firsts)
        used = {
            number: order[cuts[number] : cuts[number + 1]] for number in np.diff(cuts).nonzero()[0]
        }
        spans, lengths = np.empty((2, len(rows)), np.int64), np.empty(len(rows), np.int64)
        for number, chosen in used.items():
            places, symbols = self.parts[number].bounds.open()
            own = rows[chosen] - self._firsts[number]
            spans[:, chosen] = places[own], places[own + 1]
            lengths[chosen] = symbols[own + 1] - symbols[own]
        offsets = offsets_of(lengths)
        data = np.zeros(offsets[-1] + PADDING, np.uint8)
        wide = np.zeros(len(data) if len(self.points) > 256 else 0, np.int32)
        for number, chosen in used.items():
            decode(self.parts[number].text.open(), chosen, spans, offsets, self._book, data, wide)
        return Items(data, offsets, np.ones(len(rows), np.bool_), wide if len(wide) else None)

    @cached_property
    def _firsts(self) -> Ints:
        return offsets_of(np.array([part.count for part in self.parts]))

    @cached_property
    def _book(self) -> Codebook:
        return Codebook.of(self.points)
