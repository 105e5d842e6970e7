"""Which columns a file of JSON objects has, and of which types."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from unbraid.io.json.members import BOOLEAN, FLOAT, INTEGER, NULL, OBJECT, WIDE_INTEGER, KeyPath

# An object with more keys than this is a mapping from data to data, and stays one column.
MOST_SPREAD = 64

Schema = dict[str, pl.DataType]


@dataclass(slots=True)
class Keys:
    """A tree of the keys seen so far, each with the kinds of its values."""

    kinds: int = 0
    within: dict[str, Keys] = field(default_factory=dict)

    def note(self, kinds_by_path: Mapping[KeyPath, int]) -> None:
        for path, kinds in kinds_by_path.items():
            node = self
            for key in path:
                if node is not self and len(node.within) > MOST_SPREAD:
                    break
                node = node.within.setdefault(key, Keys())
            else:
                node.kinds |= kinds

    def columns(self) -> dict[str, int]:
        """The kinds of each column. `{"user": {"name": ...}}` has the column `user.name`."""
        kinds: dict[str, int] = {}
        for name, kind in self._leaves(""):
            kinds[name] = kinds.get(name, 0) | (kind & ~NULL)
        return kinds

    def schema(self) -> Schema:
        """A column has a type if all its values are of one simple type. Any other is text."""
        return {name: _type_of(kinds) for name, kinds in self.columns().items()}

    def _leaves(self, prefix: str) -> Iterator[tuple[str, int]]:
        for key, node in self.within.items():
            if node.kinds & ~NULL == OBJECT and 0 < len(node.within) <= MOST_SPREAD:
                yield from node._leaves(f"{prefix}{key}.")
            else:
                yield prefix + key, node.kinds


def _type_of(kinds: int) -> pl.DataType:
    if kinds == BOOLEAN:
        return pl.Boolean()
    if kinds and not kinds & ~(INTEGER | WIDE_INTEGER):
        return pl.Int64()
    return pl.Float64() if kinds in (FLOAT, FLOAT | INTEGER) else pl.String()
