"""The things compared, as the kernels read them: one byte per symbol, end to end.

An alphabet of more than 256 symbols is folded: its rarer symbols share the bytes from
`FIRST_SHARED_BYTE` up. Folding never raises a distance, so every filter stays exact, and only a
match in which both items hold a shared byte is measured again on the full codes.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Bools, Bytes, Codes, Ints
from unbraid.core.errors import LimitError
from unbraid.core.inlining import inlined
from unbraid.core.kernels import kernel
from unbraid.similarity.bits import PADDING
from unbraid.similarity.vectors import CHUNK, aligned_zeros, copy_chunk

MAX_LENGTH = 1 << 24
MAX_ITEMS = (1 << 31) - 1
FIRST_SHARED_BYTE = 192
LONGEST_ON_CARD = CHUNK - 1


class Packed(NamedTuple):
    """Item `i` is `data[offsets[i]:offsets[i + 1]]`."""

    data: Bytes
    offsets: Ints


@inlined
def span(packed: Packed, item: int) -> tuple[int, int]:
    """An item's start and length."""
    start = packed.offsets[np.uint32(item)]
    return start, packed.offsets[np.uint32(item + 1)] - start


@dataclass(frozen=True)
class Items:
    """Coded items. `data` and `wide` end in `PADDING` spare entries.

    Attributes:
        present: False for a missing item, which is stored as empty and matches nothing.
        wide: The full codes, or None when the bytes are the codes.
    """

    data: Bytes
    offsets: Ints
    present: Bools
    wide: Codes | None = None

    def __post_init__(self) -> None:
        if len(self) > MAX_ITEMS:
            raise LimitError(f"At most {MAX_ITEMS:,} items can be compared; split the input.")
        if len(self.data) > MAX_LENGTH and self.longest > MAX_LENGTH:
            raise LimitError(
                f"Item {self.lengths.argmax():,} has {self.longest:,} symbols and the limit "
                f"is {MAX_LENGTH:,}; cut it into parts."
            )

    @classmethod
    def of_codes(cls, codes: Codes, offsets: Ints, present: Bools | None = None) -> Items:
        """Items from codes of 0 or more, best with the frequent symbols lowest."""
        wide = np.concatenate([codes, np.zeros(PADDING, np.int32)], dtype=np.int32)
        present = np.ones(len(offsets) - 1, np.bool_) if present is None else present
        if wide.max() < 256:
            return cls(wide.astype(np.uint8), offsets, present)
        return cls(fold(wide), offsets, present, wide)

    @classmethod
    def join(cls, parts: Iterable[Items]) -> Items:
        """One or more parts, end to end. Each can be freed as soon as it has been taken."""
        data, wide, offsets, present = bytearray(), None, bytearray(8), []
        for part in parts:
            if wide is None and part.wide is not None:
                wide = bytearray(np.array(data, np.int32).data)
            if wide is not None:
                wide += part.codes[:-PADDING].data
            offsets += (part.offsets[1:] + len(data)).data
            data += part.data[:-PADDING].data
            present.append(part.present)
        data += bytes(PADDING)
        if wide is not None:
            wide += bytes(4 * PADDING)
        return cls(
            np.frombuffer(data, np.uint8),
            np.frombuffer(offsets, np.int64),
            np.concatenate(present),
            None if wide is None else np.frombuffer(wide, np.int32),
        )

    @cached_property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def longest(self) -> int:
        return int(self.lengths.max(initial=0))

    @cached_property
    def highest_byte(self) -> int:
        return int(self.data.max())

    @cached_property
    def present_rows(self) -> Codes:
        return np.arange(len(self), dtype=np.int32)[self.present]

    @cached_property
    def cards(self) -> Bytes:
        """`CHUNK` bytes for each item, ending in its length, or in 0 if it does not fit."""
        cards = aligned_zeros(len(self) * CHUNK // 4)
        _write_cards(self.packed, cards, cards.view(np.uint8))
        return cards.view(np.uint8)

    @cached_property
    def capped_lengths(self) -> Bytes:
        """Up to 255. Looked up at random, these stay in the cache."""
        return np.minimum(self.lengths, 255).astype(np.uint8)

    @cached_property
    def codes(self) -> Codes:
        return self.data.astype(np.int32) if self.wide is None else self.wide

    @property
    def packed(self) -> Packed:
        return Packed(self.data, self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Codes:
        source = self.data if self.wide is None else self.wide
        return source[self.offsets[index] : self.offsets[index + 1]].astype(np.int32)


def fold(codes: Codes) -> Bytes:
    return np.where(codes < 256, codes, codes | FIRST_SHARED_BYTE).astype(np.uint8)


@kernel
def _write_cards(items: Packed, cards: Codes, card_bytes: Bytes) -> None:
    for item in range(len(items.offsets) - 1):
        start, length = span(items, item)
        copy_chunk(items.data, start, cards, item)
        card_bytes[item * CHUNK + LONGEST_ON_CARD] = length if length <= LONGEST_ON_CARD else 0
