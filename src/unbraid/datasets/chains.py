"""Random transition matrices, for the sources and for the switch between them."""

from collections.abc import Sequence

import numpy as np

from unbraid.core.arrays import Bools, Floats
from unbraid.core.errors import LimitError, UsageError

MAX_TRANSITIONS = 50_000_000


def random_chains(
    random: np.random.Generator,
    count: int,
    symbols: int,
    order: int,
    successors: int | None,
    reversible: bool,
) -> Floats:
    """`count` chains whose rows are Dirichlet(1), with shape (count, contexts, symbols)."""
    if successors is not None and not 1 <= successors <= symbols:
        raise UsageError(f"successors must be from 1 to symbols ({symbols}), not {successors}.")
    if reversible and order > 1:
        raise UsageError("Reversible sources are of order 1; drop `reversible` or `order`.")
    if count * float(symbols) ** min(order + 1, 30) > MAX_TRANSITIONS:
        raise LimitError(
            f"These sources have over {MAX_TRANSITIONS:,} transitions; lower symbols or order."
        )
    weights = random.standard_exponential((count, symbols**order, symbols))
    for chain in weights:
        if reversible:
            chain[:] = np.triu(chain) + np.triu(chain, 1).T
        if successors is not None:
            allowed = _sparse_moves(random, len(chain), symbols, successors)
            chain *= allowed | allowed.T if reversible else allowed
    weights /= weights.sum(axis=2, keepdims=True)
    return weights


def _sparse_moves(
    random: np.random.Generator, contexts: int, symbols: int, successors: int
) -> Bools:
    """Each context's successors. One follows a cycle through all symbols, so none dies out."""
    cycle = random.permutation(symbols)
    next_in_cycle = np.roll(cycle, -1)[cycle.argsort()]
    lots = random.random((contexts, symbols))
    lots[np.arange(contexts), np.resize(next_in_cycle, contexts)] = -1
    return lots <= np.sort(lots, axis=1)[:, [successors - 1]]


def source_shares(sources: int, rates: Sequence[float] | None) -> Floats:
    weights = np.ones(sources) if rates is None else np.array(rates, np.float64)
    if weights.shape != (sources,) or not (np.isfinite(weights) & (weights > 0)).all():
        raise UsageError(f"rates must be {sources} positive numbers, one per source.")
    shares: Floats = weights / weights.sum()
    return shares


def switch_chain(shares: Floats, stay: float | None) -> Floats:
    """The chain that keeps its source a fraction `stay` of the time and still has these shares.

    It either holds on to the source or tosses the paper's coin, which may pick the same one.
    """
    coin = np.tile(shares, (len(shares), 1))
    if stay is None or len(shares) == 1:
        return coin
    repeat_by_chance = shares @ shares
    hold = (stay - repeat_by_chance) / (1 - repeat_by_chance)
    switch: Floats = hold * np.eye(len(shares)) + (1 - hold) * coin
    if not (stay < 1 and switch.min() > -1e-12):
        raise UsageError(f"No switch with these rates has stay={stay}; try a value nearer to 0.9.")
    return switch.clip(min=0)
