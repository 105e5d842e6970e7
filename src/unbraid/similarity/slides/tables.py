"""The (k1, k2) nearest-neighbor search: L tables, each addressed by K hashes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from unbraid.core.arrays import Codes, Ints, offsets_of
from unbraid.core.checks import whole_number
from unbraid.core.errors import UsageError
from unbraid.core.kernels import kernel
from unbraid.core.workers import chunks, ordered_map
from unbraid.similarity.bits import GOLDEN
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import Items
from unbraid.similarity.planner import Plan
from unbraid.similarity.shelves import Shelf
from unbraid.similarity.slides.cauchy import CauchyHash
from unbraid.similarity.slides.embedding import SMALLEST_WINDOW, WindowEmbedding
from unbraid.similarity.strategy import Batch, Filter

# The theorem's K and L grow without bound as p2 nears 1 or p1; left to it, they stop here.
MOST_DERIVED_HASHES, MOST_DERIVED_TABLES = 32, 64
_MOST_FUNCTIONS = 1 << 20
_TRIAL_MEMBERS, _TRIAL_FUNCTIONS = 64, 64
_HASHES_PER_TASK = 1 << 18


@dataclass(frozen=True, kw_only=True)
class HashSearch:
    """The slides' search, for `method=` of `EditIndex` and `join`.

    Every distance it reports is exact, but it misses matches, often most of them.

    Attributes:
        near_edits: k1, the distance at which a neighbor should be found; the cutoff if unset.
        far_edits: k2, the distance from which items should not collide; the length if unset.
        hashes: K, the hashes that address a table; by the theorem if unset.
        tables: L; by the theorem if unset.
        candidates: How many distinct items to verify for a query; 2L if unset.
        window: w; the square root of the length if unset.
        width: r; the number of q-grams in a window if unset.

    >>> import unbraid as ub
    >>> reads = ["ACGTTGCAACGTAGCT", "TTTTGGGGCCCCAAAA", "ACGTTGCAACGTAGCA"]
    >>> ub.join(reads, max_edits=1, method=HashSearch(hashes=2, tables=8)).rows()
    [(0, 2, 1, 0.9375)]
    """

    is_exact: ClassVar[bool] = False

    near_edits: int | None = None
    far_edits: int | None = None
    hashes: int | None = None
    tables: int | None = None
    candidates: int | None = None
    window: int | None = None
    width: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        least = {
            "near_edits": 0,
            "far_edits": 0,
            "hashes": 1,
            "tables": 1,
            "candidates": 1,
            "seed": 0,
        }
        for name, value in (least | {"window": SMALLEST_WINDOW}).items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, whole_number(name, getattr(self, name), value))
        if self.width is not None:
            object.__setattr__(self, "width", float(self.width))
        if (self.hashes or MOST_DERIVED_HASHES) * (self.tables or 1) > _MOST_FUNCTIONS:
            raise UsageError(f"hashes times tables may be {_MOST_FUNCTIONS:,} at most.")

    @staticmethod
    def shape(items: int, p1: float, p2: float) -> tuple[int, int]:
        """The theorem's K and L, given the chances that a near and a far pair collide.

        >>> HashSearch.shape(10_000, p1=0.9, p2=0.5)
        (14, 5)
        """
        if not 0 < p2 < p1 <= 1:
            raise UsageError(f"The theorem needs 0 < p2 < p1 <= 1, not p1={p1} and p2={p2}.")
        hashes = math.ceil(math.log(items) / -math.log(p2))
        return max(hashes, 1), math.ceil(items ** (math.log(p1) / math.log(p2)))

    def plans(
        self, corpus: Corpus, cutoff: Cutoff, queries: int, workers: int | None
    ) -> list[Plan]:
        """How the engine searches each shelf with these settings; not for use from outside."""
        key = (self, None if self.hashes and self.tables else cutoff)
        plans = []
        for number, planner in enumerate(corpus.planners):
            build = partial(HashTables.build, planner.shelf, cutoff, self, workers)
            plans.append(corpus.impose((key, number), build, cutoff))
        return plans


@dataclass(frozen=True, eq=False)
class HashTables(Filter):
    """Row `j` of `addresses` is sorted, and the same row of `items` says who lives at each."""

    name = "slides"
    is_exact = False

    settings: HashSearch
    functions: CauchyHash
    addresses: Ints
    items: Codes

    @classmethod
    def build(
        cls, shelf: Shelf, cutoff: Cutoff, settings: HashSearch, workers: int | None = 1
    ) -> HashTables:
        length = max(shelf.longest, settings.window or SMALLEST_WINDOW)
        embedding = WindowEmbedding(length, settings.window)
        hashes, tables = settings.hashes, settings.tables
        if not (hashes and tables):
            derived = _derive_shape(shelf, cutoff, settings, embedding)
            hashes, tables = hashes or derived[0], tables or derived[1]
        candidates = min(settings.candidates or 2 * tables, len(shelf))
        settings = replace(settings, hashes=hashes, tables=tables, candidates=candidates)
        functions = CauchyHash(embedding, hashes * tables, settings.width, settings.seed)
        addresses = _addresses(functions, tables, shelf.items, shelf.members, workers)
        order = np.argsort(addresses, axis=1, kind="stable")
        addresses = np.take_along_axis(addresses, order, axis=1)
        return cls(shelf, settings, functions, addresses, shelf.members[order])

    def propose(self, queries: Items, batch: Batch, cutoff: Cutoff) -> Iterator[Codes]:
        most = self.settings.candidates or 0
        for part in chunks(len(batch.rows), _HASHES_PER_TASK // max(most, len(self.items)) + 1):
            rows, floors = batch.rows[part], batch.floors[part]
            wanted = _addresses(self.functions, len(self.items), queries, rows)
            cells = np.array(
                [
                    [np.searchsorted(table, keys, side) for side in ("left", "right")]
                    for table, keys in zip(self.addresses, wanted, strict=True)
                ]
            )
            pairs = np.empty((2, len(rows) * most), np.int32)
            taken = np.full(len(self.shelf.items), -1, np.int32)
            yield pairs[:, : _collect(Batch(rows, floors), cells, self.items, most, taken, pairs)]


def _addresses(
    functions: CauchyHash, tables: int, items: Items, rows: Codes, workers: int | None = 1
) -> Ints:
    """For each table and row, its K hashes as one number."""
    weights = np.cumprod(np.full(len(functions.starts) // tables, GOLDEN))

    def address(part: slice) -> Ints:
        hashes = functions.of_items(items, rows[part]).reshape(-1, tables, len(weights))
        return np.asarray(hashes @ weights)

    parts = chunks(len(rows), _HASHES_PER_TASK // len(functions.starts) + 1)
    return np.concatenate(list(ordered_map(address, parts, workers))).T


def _derive_shape(
    shelf: Shelf, cutoff: Cutoff, settings: HashSearch, embedding: WindowEmbedding
) -> tuple[int, int]:
    """K and L from p1 and p2, measured on members against copies with random edits."""
    near = cutoff.budget(shelf.longest) if settings.near_edits is None else settings.near_edits
    far = shelf.longest if settings.far_edits is None else settings.far_edits + 1
    random = np.random.default_rng(settings.seed)
    sample = random.choice(shelf.members, _TRIAL_MEMBERS)
    functions = CauchyHash(embedding, _TRIAL_FUNCTIONS, settings.width, settings.seed)
    original, rows = functions.of_items(shelf.items, sample), np.arange(len(sample), dtype=np.int32)

    def collisions(edits: int) -> float:
        copies = [_edited(shelf.items[item], edits, random) for item in sample]
        lengths = np.array([len(copy) for copy in copies])
        edited = Items.of_codes(np.concatenate(copies), offsets_of(lengths))
        return float(np.clip((functions.of_items(edited, rows) == original).mean(), 1e-3, 0.999))

    p1, p2 = collisions(near), collisions(far)
    hashes, tables = HashSearch.shape(len(shelf), max(p1, p2 + 1e-6), p2)
    return min(hashes, MOST_DERIVED_HASHES), min(tables, MOST_DERIVED_TABLES)


def _edited(codes: Codes, edits: int, random: np.random.Generator) -> Codes:
    """A copy in which `edits` places are changed, dropped or doubled with another symbol."""
    places = random.permutation(len(codes))[:edits]
    changed, dropped, inserted = (places[kind::3] for kind in random.permutation(3))
    repeats = np.ones(len(codes), np.int64)
    repeats[dropped], repeats[inserted] = 0, 2
    copy = np.repeat(codes, repeats)
    fresh = offsets_of(repeats)[np.concatenate([changed, inserted])]
    copy[fresh] = np.iinfo(np.int32).max
    return copy


@kernel
def _collect(batch: Batch, cells: Ints, items: Codes, most: int, taken: Codes, pairs: Codes) -> int:
    """Take up to `most` distinct items for each query from its cells, table by table."""
    count = 0
    for index in range(len(batch.rows)):
        end = count + most
        for table in range(len(cells)):
            # Backward, since a cell ascends and the items below the floor are of no use.
            for place in range(cells[table, 1, index] - 1, cells[table, 0, index] - 1, -1):
                item = items[table, place]
                if count == end or item < batch.floors[index]:
                    break
                if taken[item] != index:
                    taken[item] = index
                    pairs[0, count], pairs[1, count] = batch.rows[index], item
                    count += 1
    return count
