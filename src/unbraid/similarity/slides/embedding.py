"""The deterministic embedding of edit distance into L1, and the theorem about it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from unbraid.core.arrays import Codes, Ints
from unbraid.core.checks import whole_number
from unbraid.core.errors import LimitError, UsageError
from unbraid.core.kernels import kernel, signed
from unbraid.similarity.bits import slot_of, stir
from unbraid.similarity.coding import Coder
from unbraid.similarity.items import Items

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SMALLEST_WINDOW = 6
# Building this many entries of sparse vectors takes about 3 GB.
MAX_ENTRIES = 50_000_000


@dataclass(frozen=True, init=False)
class WindowEmbedding:
    """The q-gram vectors of every window of a string, for every q from `q1` to `q2`.

    Strings shorter than `length` are padded at the end with a reserved symbol.

    Args:
        length: The slides' n.
        window: The slides' w; by default the square root of the length, and 6 at least.

    >>> embedding = WindowEmbedding(10_000, window=465)
    >>> embedding.q1, embedding.dq, embedding.q2, embedding.Q, embedding.t
    (310, 21, 331, 506, 445)
    """

    length: int
    window: int

    def __init__(self, length: int, window: int | None = None) -> None:
        length = whole_number("The length", length, SMALLEST_WINDOW)
        window = max(SMALLEST_WINDOW, round(math.sqrt(length))) if window is None else window
        if whole_number("The window", window, SMALLEST_WINDOW) > length:
            raise UsageError(f"A window of {window:,} does not fit in a length of {length:,}.")
        object.__setattr__(self, "length", length)
        object.__setattr__(self, "window", int(window))

    @property
    def q1(self) -> int:
        """The shortest gram: two thirds of the window."""
        return 2 * self.window // 3

    @property
    def dq(self) -> int:
        """How much longer the longest gram is."""
        return (math.isqrt(57 + 16 * (self.window - self.q1)) - 7) // 2

    @property
    def q2(self) -> int:
        """The longest gram."""
        return self.q1 + self.dq

    @property
    def Q(self) -> int:  # noqa: N802
        """`(dq + 1)(dq + 2)`, a factor of the lower bound."""
        return (self.dq + 1) * (self.dq + 2)

    @property
    def t(self) -> int:
        """`window - dq + 1`, a factor of the lower bound."""
        return self.window - self.dq + 1

    @property
    def windows(self) -> int:
        """How many windows a string has."""
        return self.length - self.window + 1

    @property
    def grams_per_window(self) -> int:
        """Of all sizes together."""
        return sum(self.window - q + 1 for q in range(self.q1, self.q2 + 1))

    def applies(self, k1: int) -> bool:
        """Whether the theorem's conditions hold."""
        return k1 >= 1 and self.length > self.window * (k1 + 1) + 1

    def upper_bound(self, k1: int) -> float:
        """The most that `distance` can be for strings at most `k1` edits apart."""
        return 2 * k1 * (self.window**2 + self.length + 1) / self.windows

    def claimed_lower_bound(self, k2: int) -> float:
        """The least that the slides allow `distance` to be beyond `k2` edits.

        It fails when the edits sit at the ends, which few windows cover.
        """
        return self.Q * self.t * (k2 / (2 * (self.dq + 1)) - 2) / self._divisor

    def distance(self, first: Any, second: Any) -> float:
        """D(x, y): the q-gram distance between facing windows, averaged over windows and q.

        It takes time in proportion to `length * dq`.
        """
        total = 0
        for q, names in self._name_grams([first, second]):
            total += _slide(
                names, self.window - q + 1, self.windows, np.zeros(names.size, np.int32)
            )
        return total / self._divisor

    def vectors(self, strings: Iterable[Any]) -> csr_array[np.float64]:
        """One sparse row per string, scaled so that the L1 distance of two rows is `distance`.

        Only the (window, q-gram) pairs that occur get a column, so rows of different calls do not
        line up.
        """
        from scipy import sparse

        blocks, count = [], 0
        for q, names in self._name_grams(strings):
            count = len(names)
            if count * self.windows * self.grams_per_window > MAX_ENTRIES:
                raise LimitError(
                    f"These vectors would have over {MAX_ENTRIES:,} entries; use distance(), "
                    "fewer strings or a smaller window."
                )
            grams = np.lib.stride_tricks.sliding_window_view(names, self.window - q + 1, axis=1)
            keys = grams[:, : self.windows] + np.arange(self.windows)[:, None] * names.size
            used, columns = np.unique(keys.ravel(), return_inverse=True)
            rows = np.repeat(np.arange(count), self.windows * (self.window - q + 1))
            entries = np.ones(len(rows)), (rows, columns)
            blocks.append(sparse.csr_array(entries, shape=(count, len(used))))
        counts: Any = sparse.hstack(blocks, format="csr")
        return sparse.csr_array(counts / self._divisor)

    @property
    def _divisor(self) -> int:
        return self.windows * (self.dq + 1)

    def _name_grams(self, strings: Iterable[Any]) -> Iterator[tuple[int, Codes]]:
        """For each q, a number for the q-gram at each place: equal exactly where the grams are.

        Numbers for longer grams come from pairs of numbers for shorter ones.
        """
        names = self._padded(Coder().learn(strings))
        table, size = np.empty((2 * names.size + 1, 2), np.int64), 1
        while size < self.q2:
            step = min(size, self.q1 - size) if size < self.q1 else 1
            table.fill(-1)
            longer = np.zeros_like(names)
            _name_pairs(names.ravel(), step, table, longer.ravel())
            names, size = longer, size + step
            if size >= self.q1:
                yield size, names

    def _padded(self, items: Items) -> Codes:
        require_fit(items, self.length)
        codes = np.zeros((len(items), self.length), np.int32)
        codes[np.arange(self.length) < items.lengths[:, None]] = items.codes[: items.offsets[-1]]
        return codes


def require_fit(items: Items, length: int) -> None:
    if items.longest > length or not items.present.all():
        raise UsageError(f"Each string must be present and {length:,} symbols at most.")


@kernel
def _name_pairs(names: Codes, step: int, table: Ints, longer: Codes) -> None:
    """Number the distinct pairs `(names[i], names[i + step])` by where they first occur."""
    for place in range(len(names) - step):
        pair = signed(names[place]) << 32 | names[place + step]
        slot = slot_of(stir(pair), len(table))
        while table[slot, 0] >= 0 and table[slot, 0] != pair:
            slot = slot + 1 if slot + 1 < len(table) else 0
        if table[slot, 0] < 0:
            table[slot, 0], table[slot, 1] = pair, place
        longer[place] = table[slot, 1]


@kernel
def _slide(names: Codes, grams: int, windows: int, excess: Codes) -> int:
    """The sum over windows of the L1 distance between the two rows' counts of `grams` names."""
    total = distance = 0
    for place in range(grams + windows - 1):
        for row in range(2):
            for index, change in ((place, 1 - 2 * row), (place - grams, 2 * row - 1)):
                if index >= 0:
                    name = names[row, index]
                    distance += abs(excess[name] + change) - abs(excess[name])
                    excess[name] += change
        if place >= grams - 1:
            total += distance
    return total
