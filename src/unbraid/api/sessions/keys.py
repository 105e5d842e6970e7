"""Ids and users as numbers, with no Python object for any of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from unbraid.core.arrays import Bools, Codes
from unbraid.core.errors import InputError

MISSING = -1


@dataclass(frozen=True, slots=True)
class Keys:
    """A number for each cell, from 0 in order of first appearance, or `MISSING`."""

    numbers: Codes
    values: pl.Series

    def __getitem__(self, chosen: Bools) -> Keys:
        return Keys(self.numbers[chosen], self.values)

    def named(self, numbers: Codes) -> pl.Series:
        return self.values.gather(pl.Series(numbers).replace(MISSING, None))


class KeyCoder:
    """Numbers one column, block by block. Equal neighbors, the usual case, are looked up once."""

    def __init__(self) -> None:
        self._shared = pl.Categorical(pl.Categories.random())

    def pack(self, cells: pl.Series) -> pl.DataFrame:
        """A block's runs of equal cells. Any thread may call this."""
        kind = cells.dtype
        if kind.is_nested() or kind in (pl.Object, pl.Duration):
            raise InputError(f"The column {cells.name!r} must hold text or numbers.")
        if kind.is_integer() or kind.is_float() or kind.is_temporal():
            return cells.rle().struct.unnest()
        texts = cells.bin.encode("hex") if kind == pl.Binary else cells.cast(pl.String)
        return texts.rle().struct.unnest().cast({"value": self._shared})

    def finish(self, blocks: Sequence[pl.DataFrame]) -> Keys:
        runs = pl.concat(blocks or [self.pack(pl.Series(dtype=pl.String))])
        numbers, values = _numbered(runs["value"])
        cleaned = _cleaned(values)
        same = cleaned.str.normalize("NFC") if cleaned.dtype == pl.String else cleaned
        if same.has_nulls() or not same.equals(values.cast(same.dtype)):
            merged, _ = _numbered(same)
            numbers = np.append(merged, np.int32(MISSING))[numbers]
            cleaned = cleaned.gather(_firsts(merged))
        return Keys(np.repeat(numbers, runs["len"].to_numpy()), cleaned)


def _numbered(values: pl.Series) -> tuple[Codes, pl.Series]:
    is_coded = isinstance(values.dtype, pl.Categorical)
    dense = values.to_physical() if is_coded else values.rank("dense") - 1
    numbers = dense.cast(pl.Int32).fill_null(MISSING).to_numpy()
    # Threads take their codes in any order, and that must not show.
    firsts = np.sort(_firsts(numbers))
    ordered = np.full(len(firsts) + 1, MISSING, np.int32)
    ordered[numbers[firsts]] = np.arange(len(firsts))
    return ordered[numbers], values.gather(firsts)


def _firsts(numbers: Codes) -> Codes:
    """Where each number first appears."""
    firsts = np.zeros(numbers.max(initial=MISSING) + 2, np.int32)
    firsts[numbers[::-1]] = np.arange(len(numbers), dtype=np.int32)[::-1]
    return firsts[:-1]


def _cleaned(values: pl.Series) -> pl.Series:
    """Without padding, and null where empty. pandas turns whole numbers beside a gap to floats."""
    if isinstance(values.dtype, pl.Categorical):
        return values.cast(pl.String).str.strip_chars().replace("", None)
    if values.dtype.is_float():
        values = values.fill_nan(None)
        whole = values.cast(pl.Int64, strict=False)
        return whole if whole.eq_missing(values).all() else values
    return values
