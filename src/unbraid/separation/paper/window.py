"""Section 6: the source of each occurrence of a shared symbol, from a window around it.

Every mapping of the window's events to sources is scored, and the likeliest names the source of
the middle one. Beyond the paper's formula, the score includes each source's share of the events
and the chance of its first symbol. Only mappings that respect the alphabets are tried.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bools, Codes, Floats, Ints, offsets_of
from unbraid.core.errors import LimitError, UsageError
from unbraid.core.kernels import kernel
from unbraid.core.model_files import ModelFile
from unbraid.markov.pairs import PairCounts
from unbraid.separation.labels import NO_SOURCE
from unbraid.separation.paper.source_chains import estimate_chains

DEFAULT_RADIUS = 5
MAX_RADIUS = 12
MAX_TRANSITIONS = 20_000_000
# Mappings in an average window, and in one filled with the most widely shared symbol.
MAX_USUAL_MAPPINGS = 50_000
MAX_MAPPINGS = 50_000_000

# No step within an alphabet is ruled out, and the product over a window cannot underflow.
_LEAST_STEP = 1e-12


@dataclass(frozen=True, slots=True, eq=False)
class WindowDecoder:
    """Labels events by the window of `radius` events on each side.

    Attributes:
        shares: `shares[j, u]` is the share of all events that are code u from source j. It is 0
            exactly when u is not in that source's alphabet.
        transitions: `transitions[j, u, v]` is the chance that source j follows u with v.
    """

    shares: Floats
    transitions: Floats
    radius: int

    def __post_init__(self) -> None:
        if not 0 <= self.radius <= MAX_RADIUS:
            raise UsageError(f"radius must be from 0 to {MAX_RADIUS}, not {self.radius}.")
        choices, width = (self.shares > 0).sum(axis=0), 2 * self.radius + 1
        usual, most = (self.shares @ choices).sum(), float(choices.max(initial=0))
        if usual**width > MAX_USUAL_MAPPINGS or most**width > MAX_MAPPINGS:
            raise LimitError(
                f"With up to {most:.0f} sources per symbol, a window of radius {self.radius} has "
                "too many mappings to try; lower the radius or use the default method."
            )

    def decode(self, codes: Codes) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
        """Each event's source, and the probability of that source given the window.

        Windows are cut short at the ends, so a block of a longer stream needs a margin of
        `radius` events. A code in no alphabet gets `NO_SOURCE` and takes no place in a window.
        """
        members: Bools = self.shares > 0
        known = np.isin(codes, np.flatnonzero(members.any(axis=0)))
        stream = codes[known].astype(np.int32)
        found, trust = np.empty(len(stream), np.int16), np.empty(len(stream), np.float32)
        _slide(
            stream,
            self._steps(),
            offsets_of(members.sum(axis=0)),
            np.nonzero(members.T)[1].copy(),
            self.radius,
            np.empty((2, 2 * self.radius + 1), np.int64),
            np.empty(2 * self.radius + 2),
            np.full(len(members), members.shape[1]),
            np.empty(len(members)),
            found,
            trust,
        )
        sources = np.full(len(codes), NO_SOURCE, np.int16)
        confidence = np.zeros(len(codes), np.float32)
        sources[known], confidence[known] = found, trust
        return sources, confidence

    def _steps(self) -> Floats:
        """`[j, u, v]`: the chance that j is next and writes v after u. The last u is "nothing"."""
        rates = self.shares.sum(axis=1)[:, None, None]
        steps = np.concatenate([rates * self.transitions, self.shares[:, None, :]], axis=1)
        return steps.clip(_LEAST_STEP, 1)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "window_shares": self.shares,
            "window_transitions": self.transitions,
            "window_radius": np.array([self.radius], np.int64),
        }

    @classmethod
    def from_file(cls, file: ModelFile) -> WindowDecoder:
        shares = file.array("window_shares", np.float64, (None, None), (0, 1))
        sources, symbols = shares.shape
        file.require(sources <= np.iinfo(np.int16).max, "window_shares")
        shape = (sources, symbols, symbols)
        transitions = file.array("window_transitions", np.float64, shape, (0, 1))
        radius = file.array("window_radius", np.int64, (1,), (0, MAX_RADIUS))
        return cls(shares, transitions, int(radius[0]))


def fit_window(
    counts: PairCounts, alphabets: Sequence[Codes], radius: int = DEFAULT_RADIUS
) -> WindowDecoder:
    """A decoder whose source j has `alphabets[j]`."""
    sources, symbols = len(alphabets), len(counts.symbols)
    if sources * symbols**2 > MAX_TRANSITIONS:
        raise LimitError(
            f"{sources:,} sources over {symbols:,} symbols have more than {MAX_TRANSITIONS:,} "
            "transitions; use the default method."
        )
    members = np.zeros((sources, symbols), np.bool_)
    for source, alphabet in enumerate(alphabets):
        members[source, alphabet] = True
    return WindowDecoder(*estimate_chains(counts, members), radius)


@kernel
def _slide(
    codes: Codes,
    steps: Floats,
    owner_offsets: Ints,
    owners: Ints,
    radius: int,
    path: Ints,
    chances: Floats,
    latest: Ints,
    mass: Floats,
    sources: NDArray[np.int16],
    confidence: NDArray[np.float32],
) -> None:
    """Walk each window's tree of mappings depth first, so that mappings share their prefixes.

    Code u's sources are `owners[owner_offsets[u]:owner_offsets[u + 1]]`. By depth in the window,
    `path` holds the owner chosen and the code that it had written before, and `chances` the
    product so far. By source, `latest` holds its last code and `mass` the summed chance of the
    mappings that give it the middle event.
    """
    chosen, displaced = path[0], path[1]
    for middle in range(len(codes)):
        owner = owner_offsets[codes[middle]]
        if owner_offsets[codes[middle] + 1] == owner + 1:
            sources[middle], confidence[middle] = owners[owner], 1
            continue
        start, end = max(0, middle - radius), min(len(codes), middle + radius + 1)
        mass[:] = 0
        best = total = 0.0
        depth, owner, chances[0] = 0, owner_offsets[codes[start]], 1
        while depth >= 0:
            code, source = codes[start + depth], owners[owner]
            chance = chances[depth] * steps[source, latest[source], code]
            chosen[depth] = owner
            if start + depth + 1 < end:
                displaced[depth], latest[source] = latest[source], code
                depth += 1
                owner, chances[depth] = owner_offsets[codes[start + depth]], chance
                continue
            source = owners[chosen[middle - start]]
            mass[source] += chance
            total += chance
            if chance > best:
                best, sources[middle] = chance, source
            # Back up to the deepest event that has another owner to try.
            while depth >= 0 and chosen[depth] + 1 == owner_offsets[codes[start + depth] + 1]:
                depth -= 1
                if depth >= 0:
                    latest[owners[chosen[depth]]] = displaced[depth]
            owner = chosen[depth] + 1
        confidence[middle] = mass[sources[middle]] / total
