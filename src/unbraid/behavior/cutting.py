"""Cut a stream into sessions. A session is a list of the stream's rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from unbraid.behavior.sessions import run_starts, spans
from unbraid.core.arrays import Ints, offsets_of


@dataclass(frozen=True, slots=True)
class Cuts:
    """Session `i` is `rows[offsets[i]:offsets[i + 1]]`, and part `parts[i]` of group `keys[i]`."""

    rows: Ints
    offsets: Ints
    keys: Ints
    parts: Ints

    @property
    def first_rows(self) -> Ints:
        return self.rows[self.offsets[:-1]]


def cut(rows: Ints, keys: Ints, times: Ints | None, gap: float | None, length: int | None) -> Cuts:
    """Group rows by key, end a session at each idle gap, then cut it into windows.

    Sessions are in the order of their first rows. The last window of a stream reaches back into
    the one before it, because a stump would look odd for its length alone.

    Args:
        rows: Ascending. One that belongs to several keys is repeated.
        times: For every row of the stream, in microseconds. `gap` is in seconds.

    >>> cuts = cut(np.arange(5), np.zeros(5, int), None, None, 2)
    >>> cuts.rows.tolist(), cuts.parts.tolist()
    ([0, 1, 2, 3, 3, 4], [0, 1, 2])
    """
    order = np.argsort(keys, kind="stable")
    rows, keys = rows[order], keys[order]
    starts = run_starts(keys)
    if gap is not None and times is not None:
        # A log that runs newest first has its gaps too.
        starts = np.union1d(starts, 1 + np.flatnonzero(np.abs(np.diff(times[rows])) > gap * 1e6))
    sizes = np.diff(starts, append=len(rows))
    if length is not None:
        counts = -(-sizes // length)
        lasts = np.repeat(starts + np.maximum(sizes - length, 0), counts)
        starts = np.minimum(np.repeat(starts, counts) + length * _numbering(counts), lasts)
        sizes = np.repeat(np.minimum(sizes, length), counts)
    parts = _numbering(np.diff(run_starts(keys[starts]), append=len(starts)))
    order = np.argsort(rows[starts], kind="stable")
    starts, sizes = starts[order], sizes[order]
    return Cuts(rows[spans(starts, sizes)], offsets_of(sizes), keys[starts], parts[order])


def _numbering(counts: Ints) -> Ints:
    """0, 1, 2 and so on, from the start again for each count."""
    return spans(np.zeros_like(counts), counts)
