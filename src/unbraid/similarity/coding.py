"""From a user's texts, bytes or sequences of tokens to coded items."""

from __future__ import annotations

import sys
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import chain
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.core.alphabet import Alphabet
from unbraid.core.arrays import Bools, Codes, Ints, offsets_of
from unbraid.core.errors import InputError
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.workers import chunks
from unbraid.similarity.bits import PADDING
from unbraid.similarity.items import Items, fold

Kind: TypeAlias = Literal["text", "bytes", "tokens"]
Column: TypeAlias = "list[Any] | pl.Series | NDArray[Any]"

# Texts are coded this many symbols at a time, so that the copies on the way stay in the cache.
_SYMBOLS_AT_ONCE = 1 << 19
# Symbols are ranked by their frequency among this many.
_RANKING_SAMPLE = 1 << 17


class Coder:
    """Numbers symbols from 1, frequent ones first. Code 0 stands for every unknown symbol.

    Attributes:
        words: Whether a text is taken as the sequence of its words.
        kind: What the items are; None until the first one that is not missing.
        alphabet: The tokens, or for text and bytes the code points, in the order of their codes.
    """

    def __init__(
        self,
        ignore_case: bool = False,
        words: bool = False,
        kind: Kind | None = None,
        symbols: Iterable[Hashable] = (),
    ) -> None:
        self.ignore_case = ignore_case
        self.words = words
        self.kind = kind
        self.alphabet = Alphabet(symbols)
        self._code_of_point = np.zeros(1, np.int32)
        if kind != "tokens":
            self._tabulate(0)

    def learn(self, items: Iterable[Any]) -> Items:
        """Code items; their new symbols join the alphabet."""
        return self._code(as_column(items), learning=True)

    def encode(self, items: Iterable[Any]) -> Items:
        """Code items that will be compared only with learned ones."""
        return self._code(as_column(items), learning=False)

    def symbols_of(self, item: Any) -> Any:
        """One item as it is compared: a string, bytes or a list of tokens."""
        if _kind_of_item(item) == "tokens":
            return [self._normalize(token) for token in item]
        text = self._normalize(item if isinstance(item, str) else bytes(item))
        return text.split() if self.words else text

    def _code(self, column: Column, learning: bool) -> Items:
        kind = _kind_of(column)
        if self.words and kind in ("text", "bytes"):
            texts, present = _fill_missing(column, kind, "")
            column = [t.split() if here else None for t, here in zip(texts, present, strict=True)]
            kind = "tokens"
        if kind is None:
            nothing = np.zeros(len(column) + 1, np.int64)
            return Items.of_codes(np.empty(0, np.int32), nothing, np.zeros(len(column), np.bool_))
        if self.kind not in (None, kind):
            raise InputError(f"Cannot compare {kind} with {self.kind}; convert one of them.")
        if kind == "tokens":
            items = self._code_tokens(column, learning)
        elif (rows := _rows_at_once(column)) >= len(column):
            items = self._code_texts(column, kind, learning)
        else:
            if learning:  # So that a sorted list does not rank symbols by its first letters.
                self._code_texts(column[:: 8 * len(column) // rows], kind, learning)
            parts = chunks(len(column), rows)
            items = Items.join(self._code_texts(column[part], kind, learning) for part in parts)
        if learning:
            self.kind = kind
        return items

    def _code_tokens(self, column: Column, learning: bool) -> Items:
        tokens, lengths, present = _flatten_tokens(column)
        if self.ignore_case:
            tokens = list(map(self._normalize, tokens))
        codes = self.alphabet.learn(tokens) if learning else self.alphabet.encode(tokens)
        return Items.of_codes(codes + 1, offsets_of(lengths), present)

    def _code_texts(self, column: Column, kind: Kind, learning: bool) -> Items:
        points, offsets, present = self._flatten_texts(column, kind)
        if learning:
            self._tabulate(int(points.max(initial=0)))
        while True:
            table = self._code_of_point
            unknown = np.zeros(len(table), np.bool_)
            is_wide = len(self.alphabet) > 255
            codes = np.zeros(offsets[-1] + PADDING, np.int32 if is_wide else np.uint8)
            _look_up(points, offsets, table, codes, unknown)
            if not learning or not unknown.any():
                break
            new = np.flatnonzero(unknown)
            counts = np.bincount(points[:_RANKING_SAMPLE], minlength=len(table))[new]
            new = new[np.argsort(-counts, kind="stable")]
            table[new] = self.alphabet.learn(new.tolist()) + 1
        if is_wide:
            return Items(fold(codes), offsets, present, codes)
        return Items(codes.view(np.uint8), offsets, present)

    def _flatten_texts(self, column: Column, kind: Kind) -> tuple[NDArray[Any], Ints, Bools]:
        """The code points with a zero between items, and the offsets that they have without."""
        joined, column, present = _join(column, kind)
        joined = self._normalize(joined)
        try:
            points = np.frombuffer(
                joined if kind == "bytes" else joined.encode("latin-1"), np.uint8
            )
        except UnicodeEncodeError:
            points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
        gaps = (points == 0).nonzero()[0]
        if len(gaps) >= len(column):  # Some item holds a zero of its own.
            lengths = np.array([len(self._normalize(text)) for text in column])
            return points, offsets_of(lengths), present
        offsets = np.zeros(len(column) + 1, np.int64)
        np.subtract(gaps, np.arange(len(gaps)), out=offsets[1:-1])
        offsets[-1] = len(points) - len(gaps)
        return points, offsets, present

    def _normalize(self, text: Any) -> Any:
        if not isinstance(text, str):
            return (
                text.lower() if self.ignore_case and isinstance(text, bytes | bytearray) else text
            )
        if self.ignore_case:
            text = unicodedata.normalize("NFD", text).casefold()
        return unicodedata.normalize("NFC", text)

    def _tabulate(self, highest: int) -> None:
        """Make room for code points up to `highest`, and one more entry for all above."""
        if highest >= len(self._code_of_point) - 1:
            points = np.array(list(self.alphabet), np.int64)
            table = np.zeros(max(highest, points.max(initial=255)) + 2, np.int32)
            table[points] = np.arange(1, len(points) + 1)
            self._code_of_point = table


def as_column(items: Any) -> Column:
    """A user's collection of items as a list, a Polars column or a matrix of tokens."""
    if isinstance(items, list):
        return items
    if isinstance(items, pl.Series):
        if isinstance(items.dtype, pl.Categorical | pl.Enum):
            return items.cast(pl.String)
        if isinstance(items.dtype, pl.Array):
            return items.arr.to_list()
        return items if isinstance(items.dtype, pl.String | pl.List) else items.to_list()
    if isinstance(items, np.ndarray) and items.ndim in (1, 2):
        return items if items.ndim == 2 else items.tolist()
    if isinstance(items, str | bytes):
        raise InputError("Expected a collection of items, not one string; put it in a list.")
    is_table = isinstance(items, Mapping) or hasattr(type(items), "columns")
    if is_table or isinstance(items, np.ndarray) or not isinstance(items, Iterable):
        raise InputError(f"Expected a list or one column of items, not {type(items).__name__}.")
    return items.tolist() if hasattr(items, "tolist") else list(items)


def is_missing(item: Any) -> bool:
    pandas = sys.modules.get("pandas")
    is_nan = isinstance(item, float) and item != item
    return item is None or is_nan or (pandas is not None and item is pandas.NA)


def _kind_of(column: Column) -> Kind | None:
    if isinstance(column, pl.Series):
        if column.null_count() == len(column):
            return None
        return "text" if column.dtype == pl.String else "tokens"
    return next((_kind_of_item(item) for item in column if not is_missing(item)), None)


def _kind_of_item(item: Any) -> Kind:
    if isinstance(item, str):
        return "text"
    if isinstance(item, bytes | bytearray):
        return "bytes"
    if hasattr(item, "__len__") and not isinstance(item, Mapping | Set):
        return "tokens"
    raise InputError(
        f"An item is text, bytes or a sequence of tokens, not {type(item).__name__}; "
        "convert it, with str() for example."
    )


def _fill_missing(column: Iterable[Any], kind: Kind, empty: Any) -> tuple[list[Any], Bools]:
    filled, present = [], []
    for item in column:
        present.append(not is_missing(item))
        if present[-1] and (other := _kind_of_item(item)) != kind:
            raise InputError(f"The items mix {kind} and {other}; convert them to one kind.")
        filled.append(item if present[-1] else empty)
    return filled, np.array(present, np.bool_)


def _rows_at_once(column: Column) -> int:
    stride = len(column) // 32 + 1
    symbols = stride * sum(len(item) for item in column[::stride] if isinstance(item, str | bytes))
    return len(column) * _SYMBOLS_AT_ONCE // (symbols + 1) + 1


def _join(column: Column, kind: Kind) -> tuple[Any, Column, Bools]:
    """All texts with a zero between them, the texts with none missing, and which are present."""
    if isinstance(column, pl.Series):
        filled = column.fill_null("")
        return filled.str.join("\0").item(), filled, column.is_not_null().to_numpy(writable=True)
    gap: Any = "\0" if kind == "text" else b"\0"
    if kind == "text":
        try:
            return gap.join(column), column, np.ones(len(column), np.bool_)
        except TypeError:
            pass
    texts, present = _fill_missing(column, kind, gap[:0])
    return gap.join(texts), texts, present


def _flatten_tokens(column: Column) -> tuple[Any, Ints, Bools]:
    if isinstance(column, np.ndarray):
        rows, width = column.shape
        return column.ravel(), np.full(rows, width), np.ones(rows, np.bool_)
    if isinstance(column, pl.Series):
        lengths = column.list.len().fill_null(0).to_numpy().astype(np.int64)
        tokens = column.filter(lengths > 0).explode(empty_as_null=False)
        return tokens, lengths, column.is_not_null().to_numpy(writable=True)
    sequences, present = _fill_missing(column, "tokens", ())
    lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
    plain = (row.tolist() if isinstance(row, np.ndarray) else row for row in sequences)
    return list(chain.from_iterable(plain)), lengths, present


@kernel
def _look_up(
    points: NDArray[Any], offsets: Ints, table: Codes, codes: NDArray[Any], unknown: Bools
) -> None:
    """Write the code of each point, skipping the gaps, and flag the points that have none."""
    beyond = unsigned(len(table) - 1)
    for item in range(len(offsets) - 1):
        for index in range(unsigned(offsets[item]), unsigned(offsets[item + 1])):
            point = min(unsigned(points[unsigned(index) + unsigned(item)]), beyond)
            code = table[point]
            codes[index] = code
            if code == 0:
                unknown[point] = True
