"""Coded documents, in memory while they are few and in a scratch folder beyond that.

Parts are written on different machines, and so hold code points: ASCII in a byte each, and the
others in a list beside. Once all parts are known, those others get dense codes, the commonest
first, so that most collections are compared at one byte a symbol.
"""

from __future__ import annotations

import secrets
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Ints, offsets_of
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.similarity.bits import PADDING
from unbraid.similarity.documents.grouping import Stashed
from unbraid.similarity.items import Items, fold

MISSING = -1

_PART_SYMBOLS = 1 << 24
_EXCERPT = 200
_ASCII = 128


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


@dataclass(frozen=True, slots=True)
class Part:
    """Consecutive documents.

    Attributes:
        data: A byte for each symbol. One beyond ASCII stands for the next entry of `others`.
        bounds: A row of the documents' offsets in `data`, and one of their offsets in `others`.
        census: A row of the distinct `others`, and one of their counts.
    """

    count: int
    data: Stashed
    others: Stashed
    bounds: Stashed
    census: Stashed


def coded(texts: pl.Series, ignore_case: bool) -> Items:
    """Texts as code points, after NFC and, if asked for, case folding."""
    present = texts.is_not_null().to_numpy(writable=True)
    if texts.str.len_bytes().sum() == texts.str.len_chars().sum():
        ascii = Texts.of(texts.str.to_lowercase() if ignore_case else texts)
        data = np.concatenate([ascii.data, np.zeros(PADDING, np.uint8)])
        return Items(data, np.append(0, ascii.ends), present)
    strings = texts.fill_null("").to_list()
    if ignore_case:
        strings = [unicodedata.normalize("NFD", text).casefold() for text in strings]
    strings = [unicodedata.normalize("NFC", text) for text in strings]
    points = np.frombuffer("".join(strings).encode("utf-32-le"), np.int32)
    return Items.of_codes(points, offsets_of(np.array(list(map(len, strings)), np.int64)), present)


def store(
    blocks: Iterable[Items], folder: Path | None, in_memory: int = 0
) -> tuple[list[Part], Codes]:
    """The parts, and each document's length or `MISSING`. The first `in_memory` symbols stay."""
    parts, lengths = [], [np.empty(0, np.int32)]
    for items in _gathered(blocks):
        in_memory -= len(items.data)
        home = folder if in_memory < 0 else None
        data = items.data[:-PADDING]
        places = np.flatnonzero(data >= _ASCII)
        others = (data if items.wide is None else items.wide)[places].astype(np.int32)
        bounds = np.stack([items.offsets, np.searchsorted(places, items.offsets)])
        counts = np.bincount(others)
        census = np.stack([np.flatnonzero(counts), counts[counts > 0]])
        arrays = data, others, bounds, census
        parts.append(Part(len(items), *(_stash(array, home) for array in arrays)))
        lengths.append(np.where(items.present, items.lengths, MISSING).astype(np.int32))
    return parts, np.concatenate(lengths)


def _gathered(blocks: Iterable[Items]) -> Iterator[Items]:
    waiting, symbols = [], 0
    for items in blocks:
        waiting.append(items)
        symbols += len(items.data)
        if symbols >= _PART_SYMBOLS:
            yield Items.join(waiting)
            waiting, symbols = [], 0
    if waiting:
        yield Items.join(waiting)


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
        return cls(parts, folder, np.append(np.arange(_ASCII), others))

    def stash(self, array: NDArray[Any]) -> Stashed:
        return _stash(array, self.folder)

    def text(self, row: int) -> str:
        """A document, as it is compared."""
        points = self.points[self.take(np.array([row], np.int32))[0]]
        return points.astype("<u4").tobytes().decode("utf-32-le", "replace")

    def excerpt(self, row: int) -> str:
        return self.text(row)[:_EXCERPT]

    def take(self, rows: Codes) -> Items:
        firsts = offsets_of(np.array([part.count for part in self.parts]))
        order = np.argsort(rows, kind="stable")
        cuts = np.searchsorted(rows[order], firsts)
        used = {
            number: order[cuts[number] : cuts[number + 1]] for number in np.diff(cuts).nonzero()[0]
        }
        starts, ends = np.empty((2, 2, len(rows)), np.int64)
        for number, chosen in used.items():
            bounds, own = self.parts[number].bounds.open(), rows[chosen] - firsts[number]
            starts[:, chosen], ends[:, chosen] = bounds[:, own], bounds[:, own + 1]
        offsets, other_offsets = map(offsets_of, ends - starts)
        data, others = (
            np.zeros(offsets[-1] + PADDING, np.uint8),
            np.empty(other_offsets[-1], np.int32),
        )
        for number, chosen in used.items():
            part = self.parts[number]
            _copy(part.data.open(), 1, chosen, starts[0], offsets, data)
            if len(others):
                source = part.others.open().view(np.uint8)
                _copy(source, 4, chosen, starts[1], other_offsets, others.view(np.uint8))
        wide = None
        if len(others):
            code_of = np.zeros(self.points.max() + 1, np.int32)
            code_of[self.points] = np.arange(len(self.points))
            codes, places = code_of[others], data >= _ASCII
            data[places] = fold(codes)
            if codes.max() > 255:
                wide = data.astype(np.int32)
                wide[places] = codes
        return Items(data, offsets, np.ones(len(rows), np.bool_), wide)


@kernel
def _copy(
    source: Bytes, width: int, rows: Ints, starts: Ints, offsets: Ints, target: Bytes
) -> None:
    """Bring each row's symbols, of `width` bytes, from its start to its offset."""
    for row in rows:
        symbols = source[width * starts[row] :]
        place = target[width * offsets[row] : width * offsets[row + 1]]
        for at in range(len(place)):
            place[at] = symbols[at]
