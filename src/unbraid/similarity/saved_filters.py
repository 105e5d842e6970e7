"""Built filters as parts of an index file, so that its first search need not build them.

They only save time. A release that changes how any of them is laid out or hashed raises `LAYOUT`,
and the filters in older files are then ignored.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.model_files import ModelFile, Scalar
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.strategies.anchors import LONGEST_GRAM, AnchorPostings, Anchors
from unbraid.similarity.strategies.chunk_filter import TILE, ChunkFilter
from unbraid.similarity.strategies.counts import CountFilter
from unbraid.similarity.strategies.partition import Partition
from unbraid.similarity.strategies.postings import Postings
from unbraid.similarity.strategy import Strategy
from unbraid.similarity.vectors import LANES

LAYOUT = 1


def filter_parts(
    built: Strategy, cutoff: Cutoff
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]] | None:
    """Its name and settings, and its arrays; None for a strategy that is not saved."""
    arrays: dict[str, NDArray[Any]]
    match built:
        case Partition(postings=(classes, directory, entries, _)):
            settings, arrays = {}, {"classes": classes, "directory": directory, "entries": entries}
        case CountFilter():
            settings, arrays = {"gram_size": built.gram_size}, {"sketches": built.sketches}
        case ChunkFilter() if built.cutoff == cutoff:
            settings = {"chunk_size": built.chunk_size, "sharing": built.sharing}
            arrays = {"tiles": built.tiles}
        case Anchors(postings=(directory, entries, _, _, unanchored)):
            settings = {"gram_size": built.gram_size, "salt": built.salt}
            arrays = {"directory": directory, "entries": entries, "unanchored": unanchored}
        case _:
            return None
    return {"name": built.name, **settings}, arrays


@dataclass(frozen=True)
class SavedFilter:
    """What `filter_parts` gave for one shelf. Its arrays' names start with `prefix`."""

    file: ModelFile
    prefix: str
    settings: dict[str, Any]
    shelf: Shelf
    cutoff: Cutoff

    def restore(self) -> Strategy:
        """Checks everything that a kernel would index with."""
        restorers: dict[str, Callable[[], Strategy]] = {
            Partition.name: self._partition,
            CountFilter.name: self._counts,
            ChunkFilter.name: self._chunks,
            Anchors.name: self._anchors,
        }
        name = str(self.settings.get("name"))
        self._require(name in restorers)
        return restorers[name]()

    def _partition(self) -> Partition:
        postings = Postings(
            self._array("classes", np.int64, (None, 5)),
            self._array("directory", np.uint32),
            self._array("entries", np.int64),
            len(self.shelf.items),
        )
        self._require(postings.is_sound())
        return Partition(self.shelf, postings)

    def _counts(self) -> CountFilter:
        sketches = self._array("sketches", np.int32, (len(self.shelf), None))
        self._require(sketches.shape[1] >= LANES and sketches.shape[1].bit_count() == 1)
        return CountFilter(self.shelf, self._number("gram_size", 8), sketches)

    def _chunks(self) -> ChunkFilter:
        size, sharing = self._number("chunk_size", 8), self._number("sharing", TILE)
        tiles = self._array("tiles", np.int32, (-(-len(self.shelf) // (sharing * TILE)), None))
        self._require(tiles.shape[1] % LANES == 0 and 1 < tiles.shape[1] // LANES <= 1 << 16)
        return ChunkFilter(self.shelf, self.cutoff, size, sharing, tiles)

    def _anchors(self) -> Anchors:
        shelf, entries = self.shelf, self._array("entries", np.int32, (None, 3))
        directory = self._array("directory", np.int64, within=(0, len(entries)))
        unanchored = self._array("unanchored", np.int64, within=(0, len(shelf) - 1))
        self._require(len(directory) > 1 and np.all(directory[:-1] <= directory[1:]))
        self._require(np.all(unanchored[:-1] < unanchored[1:]))
        self._require(np.all(entries[:, 1].view(np.uint32) < len(shelf)))
        postings = AnchorPostings(
            directory, entries, shelf.members, shelf.items.offsets, unanchored
        )
        gram_size, salt = self._number("gram_size", LONGEST_GRAM), self._number("salt", 1 << 31, 0)
        return Anchors(shelf, gram_size, salt, postings)

    def _array(
        self,
        name: str,
        dtype: type[Scalar],
        shape: tuple[int | None, ...] = (None,),
        within: tuple[int, int] | None = None,
    ) -> NDArray[Scalar]:
        return self.file.array(self.prefix + name, dtype, shape, within)

    def _number(self, name: str, most: int, least: int = 1) -> int:
        value: Any = self.settings.get(name)
        self._require(type(value) is int and least <= value <= most)
        return int(value)

    def _require(self, condition: bool | np.bool_) -> None:
        self.file.require(condition, "filter")
