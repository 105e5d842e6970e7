"""From a user's texts, bytes or sequences of tokens to coded items."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import chain, starmap
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.core.alphabet import Alphabet
from unbraid.core.arrays import Bools, Ints, offsets_of
from unbraid.core.errors import InputError
from unbraid.core.kernels import kernel, unsigned
from unbraid.core.workers import chunks, ordered_map
from unbraid.similarity.bits import PADDING
from unbraid.similarity.items import Items, fold

Kind: TypeAlias = Literal["text", "bytes", "tokens"]
Column: TypeAlias = "list[Any] | pl.Series | NDArray[Any]"

# Texts are coded this many symbols at a time, so that the copies on the way stay in the cache.
_SYMBOLS_AT_ONCE = 1 << 19
# Symbols are ranked by their frequency among this many.
_RANKING_SAMPLE = 1 << 17
_STRETCH = 32  # Points that are coded by a simpler loop if no text ends among them.
_NO_POINT = sys.maxunicode + 1
_USUAL_TYPES = {"text": (str,), "bytes": (bytes, bytearray), "tokens": (list, tuple, np.ndarray)}
# Only the Greek iota subscript makes case folding depend on composition (Unicode 3.13, D145).
_IOTA_SUBSCRIPT = re.compile("[\u0345\u1f80-\u1ffc]")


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
        self._code_of_point = _tabulate(() if kind == "tokens" else self.alphabet)

    def learn(self, items: Iterable[Any], workers: int | None = 1) -> Items:
        """Code items; their new symbols join the alphabet."""
        return self._code(as_column(items), True, workers)

    def encode(self, items: Iterable[Any], workers: int | None = 1) -> Items:
        """Code items that will be compared only with learned ones."""
        return self._code(as_column(items), False, workers)

    def symbols_of(self, item: Any) -> Any:
        """One item as it is compared: a string, bytes or a list of tokens."""
        if _kind_of_item(item) == "tokens":
            return [self._normalize(token) for token in item]
        text = self._normalize(item if isinstance(item, str) else bytes(item))
        return text.split() if self.words else text

    def _code(self, column: Column, learning: bool, workers: int | None) -> Items:
        kind, is_folded = _kind_of(column), not self.ignore_case
        if self.words and kind in ("text", "bytes"):
            texts, present = _fill_missing(column, kind, "")
            column = [
                self._normalize(text).split() if is_present else None
                for text, is_present in zip(texts, present.tolist(), strict=True)
            ]
            kind, is_folded = "tokens", True
        if kind is None:
            nothing = np.zeros(len(column) + 1, np.int64)
            return Items.of_codes(np.empty(0, np.int32), nothing, np.zeros(len(column), np.bool_))
        if self.kind not in (None, kind):
            raise InputError(f"Cannot compare {kind} with {self.kind}; convert one of them.")
        if kind == "tokens":
            items = self._code_tokens(column, learning, is_folded)
        else:
            items = self._code_texts(column, kind, learning, workers)
        if learning:
            self.kind = kind
        return items

    def _code_tokens(self, column: Column, learning: bool, is_folded: bool) -> Items:
        tokens, lengths, present = _flatten_tokens(column)
        if not is_folded:
            tokens = list(map(self._normalize, tokens))
        codes = self.alphabet.learn(tokens) if learning else self.alphabet.encode(tokens)
        return Items.of_codes(codes + 1, offsets_of(lengths), present)

    def _code_texts(self, column: Column, kind: Kind, learning: bool, workers: int | None) -> Items:
        def attempt(part: slice) -> tuple[_Joined, Items, Bools]:
            return self._attempt(column[part], kind)

        def settle(joined: _Joined, items: Items, unknown: Bools) -> Items:
            """Symbols are learned on one thread, in order, so their codes are always the same."""
            if not (learning and unknown.any()):
                return items
            self._learn_points(joined, unknown)
            return joined.coded(self._code_of_point)[0]

        rows = _rows_at_once(column)
        if rows >= len(column):
            return settle(*attempt(slice(None)))
        if learning:  # So that a sorted list does not rank symbols by its first letters.
            settle(*attempt(slice(None, None, 8 * len(column) // rows)))
        attempts = ordered_map(attempt, chunks(len(column), rows), workers)
        return Items.join(starmap(settle, attempts))

    def _learn_points(self, joined: _Joined, unknown: Bools) -> None:
        points, new = joined.points, np.flatnonzero(unknown[:-1])
        if unknown[-1]:
            beyond = points[(points >= len(unknown) - 1) & (points != joined.gap)]
            new = np.concatenate([new, np.flatnonzero(np.bincount(beyond))])
        counts = np.bincount(points[:_RANKING_SAMPLE], minlength=new[-1] + 1)[new]
        self.alphabet.learn(new[np.argsort(-counts, kind="stable")].tolist())
        self._code_of_point = _tabulate(self.alphabet)

    def _attempt(self, column: Column, kind: Kind) -> tuple[_Joined, Items, Bools]:
        """The texts joined, and what `_Joined.coded` makes of them with the symbols known now."""
        text, column, present = _concatenate(column, kind)
        text = self._normalize(text)
        try:
            points = np.frombuffer(text if kind == "bytes" else text.encode("latin-1"), np.uint8)
        except UnicodeEncodeError:
            points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        joined = _Joined(points, 0, present)
        items, unknown = joined.coded(self._code_of_point)
        if items.offsets[-1] == len(items.data) - PADDING:
            return joined, items, unknown
        # Some item holds a zero of its own.
        gaps = np.cumsum([len(self._normalize(text)) + 1 for text in column])[:-1] - 1
        points = points.astype(np.uint32)
        points[gaps] = _NO_POINT
        joined = _Joined(points, _NO_POINT, present)
        return joined, *joined.coded(self._code_of_point)

    def _normalize(self, text: Any) -> Any:
        if not isinstance(text, str):
            return (
                text.lower() if self.ignore_case and isinstance(text, bytes | bytearray) else text
            )
        if self.ignore_case:
            is_tricky = not text.isascii() and _IOTA_SUBSCRIPT.search(text)
            text = (unicodedata.normalize("NFD", text) if is_tricky else text).casefold()
        return unicodedata.normalize("NFC", text)


class _Joined(NamedTuple):
    """The code points of some texts, with `gap` between one text and the next."""

    points: NDArray[Any]
    gap: int
    present: Bools

    def coded(self, table: NDArray[Any]) -> tuple[Items, Bools]:
        """The items, and for each entry of the table whether it was used and holds no code."""
        unknown, offsets = np.zeros(len(table), np.bool_), np.empty(len(self.present) + 1, np.int64)
        # Large `zeros` would hand the interpreter to a thread that is about to hold it for long.
        codes = np.empty(len(self.points) - len(self.present) + 1 + PADDING, table.dtype)
        offsets[0] = 0
        _look_up(self.points, self.gap, table, codes, offsets[1:], unknown)
        if table.dtype == np.uint8:
            return Items(codes, offsets, self.present), unknown
        return Items(fold(codes), offsets, self.present, codes), unknown


def _tabulate(alphabet: Iterable[Any]) -> NDArray[Any]:
    """The code of each code point. The last entry stands for all that are higher."""
    points = np.array(list(alphabet), np.int64)
    table = np.zeros(points.max(initial=255) + 2, np.uint8 if len(points) < 256 else np.int32)
    table[points] = np.arange(1, len(points) + 1)
    return table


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
    filled = list(column)
    plain = {own for own in set(map(type, filled)) if issubclass(own, _USUAL_TYPES[kind])}
    present = np.fromiter(map(plain.__contains__, map(type, filled)), np.bool_, len(filled))
    for place in np.flatnonzero(~present).tolist():
        if is_missing(filled[place]):
            filled[place] = empty
        elif (other := _kind_of_item(filled[place])) != kind:
            raise InputError(f"The items mix {kind} and {other}; convert them to one kind.")
        else:
            present[place] = True
    return filled, present


def _rows_at_once(column: Column) -> int:
    stride = len(column) // 32 + 1
    symbols = stride * sum(len(item) for item in column[::stride] if isinstance(item, str | bytes))
    return len(column) * _SYMBOLS_AT_ONCE // (symbols + 1) + 1


def _concatenate(column: Column, kind: Kind) -> tuple[Any, Column, Bools]:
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
    points: NDArray[Any],
    gap: int,
    table: NDArray[Any],
    codes: NDArray[Any],
    ends: Ints,
    unknown: Bools,
) -> None:
    """Write the code of each point and the end of each text, and flag the points with no code."""
    count = text = 0
    beyond = unsigned(len(table) - 1)
    for start in range(0, len(points), _STRETCH):
        is_plain = start + _STRETCH <= len(points)
        if is_plain:
            for index in range(_STRETCH):
                is_plain &= points[unsigned(start + index)] != gap
        if is_plain:
            for index in range(_STRETCH):
                entry = min(unsigned(points[unsigned(start + index)]), beyond)
                code = codes[unsigned(count + index)] = table[entry]
                if code == 0:
                    unknown[entry] = True
            count += _STRETCH
            continue
        for place in range(unsigned(start), unsigned(min(start + _STRETCH, len(points)))):
            is_gap, entry = points[place] == gap, min(unsigned(points[place]), beyond)
            # A gap is written too and then overwritten, since a branch would often be misguessed.
            code = codes[unsigned(count)] = table[entry]
            count += not is_gap
            ends[unsigned(text)] = count
            text = min(text + is_gap, len(ends) - 1)
            if code + is_gap == 0:
                unknown[entry] = True
    ends[text] = count
    for index in range(count, len(codes)):
        codes[index] = 0
