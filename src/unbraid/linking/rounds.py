"""Link a log in rounds. Each sees the chains of the round before, and looks further back."""

from __future__ import annotations

import numpy as np

from unbraid.core.arrays import Bools, Codes, Floats
from unbraid.core.kernels import kernel
from unbraid.linking.beliefs import Beliefs, balance, blank_beliefs
from unbraid.linking.candidates import Pairs, Search, find_candidates
from unbraid.linking.chains import choose_links
from unbraid.linking.context import ANCHOR, side_of
from unbraid.linking.log import NONE, CaseLog
from unbraid.linking.queues import places_in_line
from unbraid.linking.rules import Rules, anchors_allow, loose_ends, rules_of, successors
from unbraid.linking.scene import Scene, turns_and_crowds

# For each round: how many recent events, and how many per shared value, an event chooses from.
REACHES = ((16, 4), (32, 6), (32, 6), (32, 6))

_SWEEPS = 16
# A link stays a candidate above the first chance, lends its chain's history above the second,
# and above the third its two events look no further.
_POSSIBLE, _LIKELY, _SURE = 1e-3, 0.6, 0.9
# Weights for cutting a known case short, and for going against the anchors of a guessed chain.
_CUT_SHORT, _AGAINST_GUESS = 0.03, 0.1


class Round:
    """The candidate links of the current round, and all that is needed to weigh them."""

    pairs: Pairs
    beliefs: Beliefs
    scene: Scene

    def __init__(self, log: CaseLog, types: Codes, follows: Bools, workers: int | None = 1) -> None:
        self._log, self._types, self._follows, self._workers = log, types, follows, workers
        self._number, self._usage, self.rules = 0, turns_and_crowds(log.values), rules_of(log)
        self._begin(Pairs.none(len(log)), np.empty(0))

    def advance(self) -> None:
        """Go on to the next round, once this one is settled."""
        kept, chances = self.possible_links()
        del self.pairs, self.beliefs, self.scene  # The next round needs their memory.
        self._number += 1
        self._begin(kept, chances)

    def possible_links(self) -> tuple[Pairs, Floats]:
        is_kept = self.beliefs.chances > _POSSIBLE
        return self.pairs.where(is_kept), self.beliefs.chances[is_kept]

    def _begin(self, kept: Pairs, chances: Floats) -> None:
        types, values, rules = self._types, self._log.values, self.rules
        heads, tails = loose_ends(self._log, rules)
        heads[kept.later()[chances > _SURE]] = tails[kept.earlier[chances > _SURE]] = False
        before = choose_links(kept, chances, rules, _LIKELY)
        past = side_of(before, types, values, rules.anchors, 1)
        future = side_of(successors(before), types, values, rules.anchors, -1)
        reach, follows = REACHES[self._number], self._follows
        search = Search(kept, heads, tails, types, follows, past.values, future.values, *reach)
        self.pairs = find_candidates(search, rules, len(values.fields), self._workers)
        places = np.empty(0, np.int32)
        if self._number:
            states = types.astype(np.int64) << 16 | np.where(before == NONE, 0, types[before] + 1)
            places = places_in_line(states, self.pairs, kept, chances)
        about_values = values.fields, values.names, values.columns, *self._usage
        self.scene = Scene(types, self._log.times, *about_values, past, future, places)
        self.beliefs = blank_beliefs(self.pairs)

    def settle(self) -> None:
        """Once the pairs are weighed, heed the known cases and let the links compete."""
        rules, beliefs = self.rules, self.beliefs
        if (rules.anchors != NONE).any():
            behind = self.scene.past.facts[:, ANCHOR].astype(np.int32)
            ahead = self.scene.future.facts[:, ANCHOR].astype(np.int32)
            is_preceded, goes_on = rules.previous != NONE, rules.following < len(rules.following)
            beliefs.starting[(ahead != NONE) & is_preceded[ahead]] = _AGAINST_GUESS
            beliefs.ending[(behind != NONE) & goes_on[behind]] = _AGAINST_GUESS
            beliefs.starting[is_preceded] = beliefs.ending[goes_on] = _CUT_SHORT
            _doubt_crossings(self.pairs, rules, behind, ahead, beliefs.weights)
        balance(self.pairs, beliefs, _SWEEPS)


@kernel
def _doubt_crossings(
    pairs: Pairs, rules: Rules, behind: Codes, ahead: Codes, weights: Floats
) -> None:
    for later in range(len(ahead)):
        for pair in range(pairs.offsets[later], pairs.offsets[later + 1]):
            earlier = pairs.earlier[pair]
            if not anchors_allow(rules, earlier, later, behind[earlier], ahead[later]):
                weights[pair] *= _AGAINST_GUESS
