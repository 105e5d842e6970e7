"""Choose links, likeliest first, so that they form cases which break no rule."""

from __future__ import annotations

import numpy as np

from unbraid.core.arrays import Codes, Floats
from unbraid.core.kernels import kernel
from unbraid.linking.candidates import Pairs
from unbraid.linking.log import NONE
from unbraid.linking.rules import Rules, anchors_allow, keys_agree

# The rows of the table of chains. The last three hold only at a chain's first and last event.
_BEFORE, _AFTER, _OTHER_END, _FIRST_ANCHOR, _LAST_ANCHOR = range(5)


def choose_links(pairs: Pairs, chances: Floats, rules: Rules, least: float) -> Codes:
    """Each event's predecessor, or `NONE`. No link is less likely than `least`."""
    likely = np.flatnonzero(chances >= least)
    order = likely[np.argsort(-chances[likely], kind="stable")]
    chains = np.full((5, len(rules.anchors)), NONE, np.int32)
    chains[_OTHER_END] = np.arange(len(rules.anchors))
    chains[_FIRST_ANCHOR] = chains[_LAST_ANCHOR] = rules.anchors
    _join(pairs.earlier[order], pairs.later()[order], rules, rules.keys.copy(), chains)
    return np.array(chains[_BEFORE], np.int32)


@kernel
def _join(tails: Codes, heads: Codes, rules: Rules, keys: Codes, chains: Codes) -> None:
    for link in range(len(tails)):
        tail, head = tails[link], heads[link]
        if chains[_AFTER, tail] != NONE or chains[_BEFORE, head] != NONE:
            continue
        first, last = chains[_OTHER_END, tail], chains[_OTHER_END, head]
        behind, ahead = chains[_LAST_ANCHOR, tail], chains[_FIRST_ANCHOR, head]
        one = rules.holders[behind] if behind != NONE else tail
        other = rules.holders[ahead] if ahead != NONE else head
        if not (anchors_allow(rules, first, last, behind, ahead) and keys_agree(keys, one, other)):
            continue
        chains[_AFTER, tail], chains[_BEFORE, head] = head, tail
        chains[_OTHER_END, first], chains[_OTHER_END, last] = last, first
        if behind == NONE:
            chains[_FIRST_ANCHOR, first] = ahead
        if ahead == NONE:
            chains[_LAST_ANCHOR, last] = behind
        for column in range(keys.shape[1]):
            key = max(keys[one, column], keys[other, column])
            keys[one, column] = keys[other, column] = keys[first, column] = keys[last, column] = key


def cases_of(before: Codes, known: Codes) -> Codes:
    """Each chain takes the case of its anchors. The others are numbered after the known cases."""
    firsts = np.where(before == NONE, np.arange(len(before)), before)
    while ((further := firsts[firsts]) != firsts).any():
        firsts = further
    cases = np.full(len(before), NONE, np.int32)
    cases[firsts[known != NONE]] = known[known != NONE]
    new = np.flatnonzero((before == NONE) & (cases == NONE))
    cases[new] = known.max(initial=NONE) + 1 + np.arange(len(new))
    return cases[firsts]
