"""Interleaved Markov sources: the model in section 2 of the paper, and harder relatives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.errors import LimitError, UsageError
from unbraid.core.kernels import kernel, subkernel
from unbraid.core.workers import chunks
from unbraid.datasets.chains import random_chains, source_shares, switch_chain

MAX_SOURCES = 1000

# Random numbers are drawn for this many events at a time, which keeps them in the cache.
_EVENTS_PER_DRAW = 1 << 15
# Events thrown away per source, so that the sequence is a window on a stream long under way.
_WARM_UP = 100


@dataclass(frozen=True, slots=True, eq=False)
class Mixture:
    """An interleaved sequence and the truth behind it.

    Attributes:
        symbols: The sequence. Symbols are numbered from 0 in an order that says nothing.
        labels: The source of each event.
        alphabets: The symbols of each source. A short sequence may lack some of them.
        transitions: `transitions[s][a, b]` is the chance that source `s` follows symbol `a` with
            `b`, both counted along `sorted(alphabets[s])`. Each higher order adds an axis in front.
        switch: `switch[s, t]` is the chance that an event of source `s` is followed by one of `t`.
        rates: Each source's long-run share of the events.

    >>> mixture(100, sources=3, symbols=4).transitions.shape
    (3, 4, 4)
    """

    symbols: Codes
    labels: NDArray[np.int16]
    alphabets: list[set[int]]
    transitions: Floats
    switch: Floats
    rates: Floats

    def __repr__(self) -> str:
        return (
            f"Mixture of {len(self.symbols):,} events from {len(self.alphabets)} sources "
            f"over {len(set().union(*self.alphabets)):,} symbols"
        )


def mixture(
    length: int,
    *,
    sources: int = 2,
    symbols: int = 10,
    shared: int = 0,
    shared_by: Literal["all", "neighbors", "pairs"] = "all",
    successors: int | None = None,
    reversible: bool = False,
    order: int = 1,
    rates: Sequence[float] | None = None,
    stay: float | None = None,
    noise: float = 0.0,
    seed: int = 0,
) -> Mixture:
    """Draw random Markov sources, run them and interleave what they write.

    With the same options and seed, a shorter sequence is the start of a longer one.

    Args:
        length: The number of events.
        sources: The number of sources.
        symbols: The size of each source's alphabet, shared symbols included.
        shared: How many symbols are common to all sources or, with `shared_by="neighbors"`, to
            each source and the next. With "pairs", each of them belongs to two random sources.
        successors: How many symbols may follow each context (at least that many, if
            `reversible`). By default all may. Either way their chances are Dirichlet(1).
        reversible: Make each source look the same run backward, which blinds the paper's
            discriminator.
        order: How many of its own past symbols a source remembers.
        rates: Relative weights of the sources; equal by default.
        stay: How often an event has the source of the one before. By default each event's source
            is an independent draw.
        noise: How often an event is misrecorded as a uniform draw from its source's alphabet.
            The source goes on from the true symbol, so what is seen is no longer Markov.

    >>> mixture(1000, sources=2, symbols=8, shared=4)
    Mixture of 1,000 events from 2 sources over 12 symbols
    """
    if length < 0 or min(sources, symbols, order) < 1:
        raise UsageError("length must be 0 or more, and sources, symbols and order 1 or more.")
    if sources > MAX_SOURCES:
        raise LimitError(f"A mixture has at most {MAX_SOURCES:,} sources, not {sources:,}.")
    if not 0 <= noise <= 1:
        raise UsageError(f"noise is a probability, from 0 to 1, not {noise}.")
    design, walk, errors = np.random.default_rng(seed).spawn(3)
    chains = random_chains(design, sources, symbols, order, successors, reversible)
    alphabets = _random_alphabets(design, sources, symbols, shared, shared_by)
    shares = source_shares(sources, rates)
    switch = switch_chain(shares, stay)

    warm_up = _WARM_UP * sources
    events, labels = np.empty(warm_up + length, np.int32), np.empty(warm_up + length, np.int16)
    contexts = walk.integers(symbols**order, size=sources)
    source = int(walk.choice(sources, p=shares))
    tables = _cumulative(switch), _cumulative(chains), alphabets
    for part in chunks(len(events), _EVENTS_PER_DRAW):
        draws = walk.random((part.stop - part.start, 2))
        source = _interleave(*tables, draws, source, contexts, events[part], labels[part])
        if noise:
            _misrecord(errors, noise, alphabets, events[part], labels[part])
    return Mixture(
        symbols=events[warm_up:],
        labels=labels[warm_up:],
        alphabets=[set(alphabet) for alphabet in alphabets.tolist()],
        transitions=chains.reshape(sources, *[symbols] * (order + 1)),
        switch=switch,
        rates=shares,
    )


def _random_alphabets(
    random: np.random.Generator, sources: int, symbols: int, shared: int, shared_by: str
) -> Codes:
    """One sorted row of symbols per source."""
    if shared_by not in ("all", "neighbors", "pairs"):
        raise UsageError(f'shared_by is "all", "neighbors" or "pairs", not {shared_by!r}.')
    most = symbols // 2 if shared_by == "neighbors" and sources > 2 else symbols
    if not 0 <= shared <= most:
        raise UsageError(f"With these sources shared must be from 0 to {most}, not {shared}.")
    slots = np.arange(symbols) + (symbols - shared) * np.arange(sources)[:, None]
    if shared_by == "all":
        slots[:, :shared] = np.arange(shared)
    if shared_by == "pairs":
        slots = np.arange(sources * symbols).reshape(sources, symbols)
        for column in range(shared if sources > 1 else 0):
            giver, taker = random.choice(sources, 2, replace=False)
            slots[taker, column] = slots[giver, column]
        slots = np.unique(slots, return_inverse=True)[1].reshape(slots.shape)
    names = random.permutation(int(slots.max()) + 1).astype(np.int32)
    return np.sort(names[slots], axis=1)


def _cumulative(chances: Floats) -> Floats:
    """Running sums that end at exactly 1, so that rounding never picks an impossible move."""
    sums: Floats = chances.cumsum(axis=-1)
    return sums / sums[..., -1:]


def _misrecord(
    random: np.random.Generator,
    noise: float,
    alphabets: Codes,
    events: Codes,
    labels: NDArray[np.int16],
) -> None:
    draws = random.random((len(events), 2))
    wrong = draws[:, 0] < noise
    events[wrong] = alphabets[labels[wrong], (draws[wrong, 1] * alphabets.shape[1]).astype(int)]


@kernel
def _interleave(
    switch: Floats,
    chains: Floats,
    alphabets: Codes,
    draws: Floats,
    source: int,
    contexts: Ints,
    events: Codes,
    labels: NDArray[np.int16],
) -> int:
    """Fill `events` and `labels`, move each source's context on, and return the last source."""
    _, context_count, symbols = chains.shape
    for position in range(len(events)):
        source = _pick(switch[source], draws[position, 0])
        state = _pick(chains[source, contexts[source]], draws[position, 1])
        contexts[source] = (contexts[source] * symbols + state) % context_count
        events[position] = alphabets[source, state]
        labels[position] = source
    return source


@subkernel
def _pick(cumulative: Floats, draw: float) -> int:
    """The first index whose running sum exceeds `draw`: a binary search with no branch."""
    first, size = 0, len(cumulative)
    while size > 1:
        half = size >> 1
        first += half * int(cumulative[first + half - 1] <= draw)
        size -= half
    return first
