"""Which events a profile's sessions hold, and so which presence or absence is rare."""

from __future__ import annotations

import numpy as np

from unbraid.behavior.bags import Bags, distinct, places_in
from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.kernels import kernel

_EXCEEDING = 0.05


class Inventory:
    """Arrays follow `events`, and have one more entry that stands for every other event.

    Attributes:
        holders: How many sessions hold the event.
        high_counts: The count that few of those sessions exceed.
        usual: The places of the events that most sessions hold, commonest first.
    """

    def __init__(self, bags: Bags) -> None:
        self.session_count = len(bags)
        self.events = distinct(bags.items)
        places = self.places(bags.items)
        self.holders = np.bincount(places, minlength=len(self.events) + 1)
        places <<= 32
        places |= bags.counts
        places.sort()
        ranks = np.cumsum(self.holders) - 1 - (self.holders * _EXCEEDING).astype(np.int64)
        self.high_counts = np.append(places[ranks[:-1]] & 0xFFFFFFFF, np.inf)
        usual = np.flatnonzero(2 * self.holders > len(bags))
        self.usual = usual[np.argsort(-self.holders[usual], kind="stable")]

    def places(self, items: Codes) -> Ints:
        return places_in(self.events, items)

    def excess(self, bags: Bags) -> Floats:
        """The log of the most by which each bag outdoes an event's high count, or 0."""
        ratios = bags.counts / self.high_counts[self.places(bags.items)]
        excess: Floats = np.log(np.maximum.reduceat(ratios, bags.offsets[:-1]).clip(1))
        return excess

    def rarest(self, bags: Bags) -> tuple[Floats, Ints]:
        """Each bag's rarest trait: minus the log of the share of sessions that have it too.

        Also the trait itself: an event's place if it is there, or `~place` if it is missing.
        """
        peers, traits = np.empty((2, len(bags)), np.int64)
        _rarest(
            bags.offsets, self.places(bags.items), self.holders, self.usual, self.session_count,
            np.full(len(self.holders), -1), peers, traits,
        )  # fmt: skip
        return -np.log((peers + 0.5) / (self.session_count + 1)), traits


@kernel
def _rarest(
    offsets: Ints,
    places: Ints,
    holders: Ints,
    usual: Ints,
    session_count: int,
    last_seen: Ints,
    peers: Ints,
    traits: Ints,
) -> None:
    for row in range(len(peers)):
        fewest, trait = session_count + 1, 0
        for place in places[offsets[row] : offsets[row + 1]]:
            last_seen[place] = row
            # Events that always come together are one trait, whichever of them is first.
            if holders[place] < fewest or (holders[place] == fewest and place < trait):
                fewest, trait = holders[place], place
        for place in usual:
            if last_seen[place] != row:
                if session_count - holders[place] < fewest:
                    fewest, trait = session_count - holders[place], ~place
                break
        peers[row], traits[row] = fewest, trait
