"""q-gram vectors, the distance between them, and the de Bruijn graph that they are paths in."""

from __future__ import annotations

import json
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, TypeAlias

from unbraid.core.checks import whole_number

Gram: TypeAlias = Any  # A piece of a string or of bytes, or a tuple of tokens.


def qgram_vector(sequence: Iterable[Hashable], q: int) -> Counter[Gram]:
    """How often each run of `q` symbols occurs.

    >>> dict(qgram_vector("banana", 2))
    {'ba': 1, 'an': 2, 'na': 2}
    """
    return Counter(_grams(sequence, q))


def qgram_distance(first: Iterable[Hashable], second: Iterable[Hashable], q: int) -> int:
    """The L1 distance between two q-gram vectors. It is at most `2 q` times the edit distance.

    >>> qgram_distance("banana", "bandana", 2)
    3
    """
    difference = qgram_vector(first, q)
    difference.subtract(qgram_vector(second, q))
    return sum(map(abs, difference.values()))


@dataclass(frozen=True, slots=True)
class Detour:
    """A longest stretch of one path along edges that the other path never takes.

    Attributes:
        kind: A `loop` leaves the other path and comes back to it, a `fork` meets it at one end
            only, and a path that shares no edge is `apart`.
        path: 0 for the first sequence, 1 for the second.
        start, end: The edges of the stretch, as positions in that path.
    """

    kind: Literal["loop", "fork", "apart"]
    path: int
    start: int
    end: int


class DeBruijnGraph:
    """The part of B(alphabet, q) that one or two sequences walk.

    Nodes are (q-1)-grams. Each q-gram is an edge from its prefix to its suffix, so a sequence is a
    path, and the q-gram distance counts the edges by which two paths differ.

    >>> graph = DeBruijnGraph("abcdefghi", "abcdXfghi", q=3)
    >>> graph.distance, [detour.kind for detour in graph.detours]
    (6, ['loop', 'loop'])
    """

    def __init__(
        self, first: Iterable[Hashable], second: Iterable[Hashable] = (), *, q: int
    ) -> None:
        self.q = whole_number("q", q, 2)
        self.paths = _grams(first, q), _grams(second, q)

    @property
    def edges(self) -> dict[Gram, tuple[int, int]]:
        """How often each path takes each edge."""
        first, second = map(Counter, self.paths)
        return {gram: (first[gram], second[gram]) for gram in first | second}

    @property
    def nodes(self) -> list[Gram]:
        """The (q-1)-grams that either path visits."""
        return list(dict.fromkeys(end for gram in self.edges for end in (gram[:-1], gram[1:])))

    @property
    def distance(self) -> int:
        """The q-gram distance between the two sequences."""
        return sum(abs(first - second) for first, second in self.edges.values())

    @property
    def detours(self) -> list[Detour]:
        """Where each path leaves the other, those of the first path first."""
        found = []
        for number, path in enumerate(self.paths):
            other, start = set(self.paths[1 - number]), 0
            for is_shared, run in groupby(path, other.__contains__):
                end = start + len(list(run))
                if not is_shared:
                    junctions = (start > 0) + (end < len(path))
                    found.append(Detour(_KINDS[junctions], number, start, end))
                start = end
        return found

    @property
    def cycles(self) -> tuple[int, int]:
        """For each path, how many times it comes back to a node that it has visited."""
        first, second = (
            len(path) + 1 - len({path[0][:-1], *(gram[1:] for gram in path)}) if path else 0
            for path in self.paths
        )
        return first, second

    def to_dot(self) -> str:
        """The graph for Graphviz. Edges of the first path alone are blue, of the second red."""
        lines = ["digraph {", "  rankdir=LR"]
        for gram, (first, second) in self.edges.items():
            color = "black" if first and second else "blue" if first else "red"
            tail, head = (json.dumps(str(end), ensure_ascii=False) for end in (gram[:-1], gram[1:]))
            lines.append(f'  {tail} -> {head} [color={color}, label="{first}/{second}"]')
        return "\n".join([*lines, "}"])

    def __repr__(self) -> str:
        return f"DeBruijnGraph(q={self.q}, {len(self.edges):,} edges, distance {self.distance:,})"


_KINDS: Sequence[Literal["loop", "fork", "apart"]] = ("apart", "fork", "loop")


def _grams(sequence: Iterable[Hashable], q: int) -> list[Gram]:
    q = whole_number("q", q, 1)
    symbols: Sequence[Any]
    if isinstance(sequence, str):
        symbols = unicodedata.normalize("NFC", sequence)
    else:
        symbols = sequence if isinstance(sequence, bytes) else tuple(sequence)
    return [symbols[start : start + q] for start in range(len(symbols) - q + 1)]
