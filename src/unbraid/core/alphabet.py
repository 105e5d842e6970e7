"""The mapping between a user's symbols and the dense codes that kernels work on."""

from __future__ import annotations

import sys
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl

from unbraid.core.arrays import Codes
from unbraid.core.errors import InputError

UNKNOWN = -1

# Integers within this range of each other are coded through a table instead of a hash.
_DIRECT_RANGE = 1 << 20


class Alphabet:
    """Symbols numbered from 0 in order of first appearance.

    A symbol is any hashable value. Strings are compared after NFC normalization, and every
    missing value (None, NaN, a null) is the one symbol `None`.

    >>> alphabet = Alphabet()
    >>> alphabet.learn(["open", "read", "open"]).tolist()
    [0, 1, 0]
    >>> alphabet.encode(["read", "close"]).tolist()
    [1, -1]
    """

    def __init__(self, symbols: Iterable[Hashable] = ()) -> None:
        self._codes: dict[Hashable, int] = {}
        self._symbols: list[Hashable] = []
        for symbol in symbols:
            self._add(_canonical(symbol))

    def learn(self, sequence: Iterable[Hashable]) -> Codes:
        """The codes of a sequence; its new symbols join the alphabet."""
        distinct, ranks = _factorize(sequence)
        return np.array([self._add(_canonical(symbol)) for symbol in distinct], np.int32)[ranks]

    def encode(self, sequence: Iterable[Hashable]) -> Codes:
        """The codes of a sequence, with `UNKNOWN` for symbols outside the alphabet."""
        distinct, ranks = _factorize(sequence)
        codes = [self._codes.get(_canonical(symbol), UNKNOWN) for symbol in distinct]
        return np.array(codes, np.int32)[ranks]

    def __len__(self) -> int:
        return len(self._symbols)

    def __getitem__(self, code: int) -> Hashable:
        return self._symbols[code]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._symbols)

    def __repr__(self) -> str:
        return f"Alphabet of {len(self):,} symbols"

    def _add(self, symbol: Hashable) -> int:
        code = self._codes.setdefault(symbol, len(self._symbols))
        if code == len(self._symbols):
            self._symbols.append(symbol)
        return code


def _canonical(symbol: Any) -> Hashable:
    if isinstance(symbol, np.generic):
        symbol = symbol.item()
    if isinstance(symbol, str):
        return unicodedata.normalize("NFC", symbol)
    pandas = sys.modules.get("pandas")
    if pandas and (symbol is pandas.NA or symbol is pandas.NaT):
        return None
    return None if isinstance(symbol, float) and symbol != symbol else symbol


def _factorize(sequence: Any) -> tuple[list[Any], Codes]:
    """The distinct values in order of first appearance, and each element's rank among them."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(sequence, pandas.Series | pandas.Index):
        ranks, distinct = sequence.factorize(use_na_sentinel=False)
        values = [None if pandas.isna(value) is True else value for value in distinct]
        return values, ranks.astype(np.int32)
    if isinstance(sequence, str):
        text = unicodedata.normalize("NFC", sequence).encode("utf-32-le", "surrogatepass")
        points, ranks = _factorize(np.frombuffer(text, np.uint32))
        return [chr(point) for point in points], ranks
    if isinstance(sequence, bytes | bytearray):
        sequence = np.frombuffer(sequence, np.uint8)
    if isinstance(sequence, np.ndarray):
        if sequence.ndim != 1:
            raise InputError(f"A sequence has one dimension, not {sequence.ndim}; pass one column.")
        sequence = pl.Series(sequence) if sequence.dtype.kind in "biuf" else sequence.tolist()
    if isinstance(sequence, pl.Series):
        return _factorize_column(sequence)
    return _factorize_objects(sequence)


def _factorize_column(column: pl.Series) -> tuple[list[Any], Codes]:
    if column.dtype.is_nested() or column.dtype == pl.Object:
        return _factorize_objects(column.to_list())
    distinct = column.unique(maintain_order=True)
    if len(distinct) < 2:
        return distinct.to_list(), np.zeros(len(column), np.int32)
    if column.dtype.is_integer() and not distinct.has_nulls():
        values = distinct.to_numpy()
        if values.min() >= 0 and values.max() < _DIRECT_RANGE:
            table = np.zeros(int(values.max()) + 1, np.int32)
            table[values] = np.arange(len(values))
            return distinct.to_list(), table[column.to_numpy()]
    ranks = column.replace_strict(distinct, range(len(distinct)), return_dtype=pl.Int32)
    return distinct.to_list(), ranks.to_numpy()


def _factorize_objects(sequence: Iterable[Any]) -> tuple[list[Any], Codes]:
    try:
        values = sequence if isinstance(sequence, list) else list(sequence)
        ranks = {value: rank for rank, value in enumerate(dict.fromkeys(values))}
    except TypeError as error:
        raise InputError(
            f"Expected one sequence of symbols such as strings or numbers ({error})."
        ) from None
    return list(ranks), np.fromiter(map(ranks.__getitem__, values), np.int32, len(values))
