"""Decode a stream of any length in chunks, with whichever decoder suits its sources."""

from typing import NamedTuple

import numpy as np

from unbraid.core.arrays import Codes, Floats
from unbraid.core.workers import chunks
from unbraid.separation.beam import Beam
from unbraid.separation.chains import Chains, Estimate
from unbraid.separation.two_sources import TwoSources

# Events read on each side of a chunk, by when what lay beyond them no longer matters.
MARGIN = 128


class Decoded(NamedTuple):
    """Each event's likeliest member (-1 for an unknown symbol) and its posterior probability."""

    members: Codes
    confidence: Floats


class Decoder:
    def __init__(self, chains: Chains, estimate: Estimate) -> None:
        self._beam = Beam(chains, estimate)
        self._pair = TwoSources(chains, estimate) if TwoSources.suits(chains) else None

    def decode(self, codes: Codes, pauses: Codes) -> Decoded:
        engine = self._pair if self._pair and self._pair.knows(codes) else self._beam
        decoded = Decoded(np.empty(len(codes), np.int32), np.empty(len(codes)))
        for chunk in chunks(len(codes), engine.capacity - 2 * MARGIN):
            wide = slice(max(chunk.start - MARGIN, 0), chunk.stop + MARGIN)
            own = slice(chunk.start - wide.start, chunk.stop - wide.start)
            members, confidence = engine.decode(codes[wide], pauses[wide])
            decoded.members[chunk], decoded.confidence[chunk] = members[own], confidence[own]
        return decoded


def expect(chains: Chains, estimate: Estimate, codes: Codes, pauses: Codes) -> tuple[Chains, float]:
    """EM's expected counts, and the entropy of the posterior over who wrote what."""
    beam, counts = Beam(chains, estimate), Chains.empty(chains.owns, len(chains.turns))
    parts = chunks(len(codes), beam.capacity)
    likelihood = sum(beam.add_expected(codes[part], pauses[part], counts) for part in parts)
    completed = counts.steps @ np.log(estimate.steps) + np.vdot(
        counts.turns, np.log(estimate.turns)
    )
    return counts, likelihood - float(completed)
