"""Cut a stream into sessions. A session is a list of the stream's rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from unbraid.behavior.sessions import copied, run_starts, spans
from unbraid.core.arrays import Codes, Ints, offsets_of


@dataclass(frozen=True, slots=True)
class Cuts:
    """Session `i` is `rows[offsets[i]:offsets[i + 1]]`, and part `parts[i]` of group `keys[i]`."""

    rows: Codes
    offsets: Ints
    keys: Codes
    parts: Ints


def cut(
    rows: Codes, keys: Codes, times: Ints | None, gap: float | None, length: int | None
) -> Cuts:
    """Group rows by key, end a session at each idle gap, then cut it into windows.

    Sessions are in the order of their first rows. The last window of a stream reaches back into
    the one before it, because a stump would look odd for its length alone.

    Args:
        rows: Ascending. One that belongs to several keys is repeated.
        times: For every row of the stream, in microseconds. `gap` is in seconds.

    >>> cuts = cut(np.arange(5, dtype="i4"), np.zeros(5, "i4"), None, None, 2)
    >>> cuts.rows.tolist(), cuts.parts.tolist()
    ([0, 1, 2, 3, 3, 4], [0, 1, 2])
    """
    if (keys[1:] < keys[:-1]).any():
        pairs = keys.astype(np.int64)  # Sorting values is several times quicker than `argsort`.
        pairs <<= 32
        pairs |= rows
        pairs.sort()
        rows, keys = pairs.astype(np.int32), np.right_shift(pairs, 32, out=pairs).astype(np.int32)
    starts = run_starts(keys)
    if gap is not None and times is not None:
        # A log that runs newest first has its gaps too.
        pauses = 1 + np.flatnonzero(np.abs(np.diff(times[rows])) > gap * 1e6)
        starts = np.sort(np.append(starts, pauses))
        starts = starts[run_starts(starts)]
    sizes = np.diff(starts, append=len(rows))
    if length is not None:
        counts = -(-sizes // length)
        lasts = np.repeat(starts + np.maximum(sizes - length, 0), counts)
        starts = np.minimum(np.repeat(starts, counts) + length * _numbering(counts), lasts)
        sizes = np.repeat(np.minimum(sizes, length), counts)
    parts = _numbering(np.diff(run_starts(keys[starts]), append=len(starts)))
    order = np.argsort(rows[starts], kind="stable")
    starts, sizes = starts[order], sizes[order]
    return Cuts(copied(rows, starts, sizes), offsets_of(sizes), keys[starts], parts[order])


def _numbering(counts: Ints) -> Ints:
    """0, 1, 2 and so on, from the start again for each count."""
    return spans(np.zeros_like(counts), counts)
