"""Section 4.3: disjoint alphabets, by sums of discriminators that no single pair can sway."""

import numpy as np

from unbraid.core.arrays import Codes, Ints
from unbraid.markov.pairs import PairCounts


def robust_alphabets(counts: PairCounts, sources: int, seed: int = 0) -> list[Codes]:
    """Start each alphabet from one symbol, then add the others where they are pulled hardest."""
    pairs = counts.dense()
    gaps = np.abs(pairs - pairs.T)
    founders = _mutual_strangers(gaps, sources)
    alphabets = [[founder] for founder in founders]
    pulls = gaps[founders]  # The paper's f(y, V_i), at [i, y].
    for symbol in np.random.default_rng(seed).permutation(len(gaps)):
        if symbol not in founders:
            winner = pulls[:, symbol].argmax()
            alphabets[winner].append(int(symbol))
            pulls[winner] += gaps[symbol]
    return [np.array(sorted(alphabet), np.int32) for alphabet in alphabets]


def _mutual_strangers(gaps: Ints, count: int) -> list[int]:
    """Step 1: symbols with the least discriminator among them, in the hope of one per source."""
    costs = gaps.astype(np.float64)
    np.fill_diagonal(costs, np.inf)
    # The second symbol of the closest pair is the one that the loop picks next.
    chosen = [int(costs.min(axis=1).argmin())]
    totals = np.zeros(len(costs))
    while len(chosen) < count:
        totals += costs[chosen[-1]]
        chosen.append(int(totals.argmin()))
    return chosen
