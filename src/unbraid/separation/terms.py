"""What a group of symbols gains, in nats, by being modeled as one source.

Every term is a log Bayes factor against the same null: symbols drawn independently, at random
times. So the terms of a partition's groups add up, and any two partitions can be compared.
"""

import math

import numpy as np

from unbraid.core.arrays import Codes, Floats
from unbraid.core.kernels import kernel, signed, subkernel, unsigned

# A row's prior weighs this many events for each possible outcome. The best is taken, to cover
# nearly uniform rows and nearly fixed ones alike; each one more costs time.
_CONCENTRATIONS = (4.0, 1.0, 0.25, 0.02)
# Gaps are binned by powers of two of the whole span; the shortest share the last bin.
_GAP_BINS = 40
# A group's own gaps outweigh the prior over bins after this many.
_GAP_PRIOR = 2.0
_SCATTER = 0x1E3779B97F4A7C15


@kernel
def group_terms(
    positions: Codes, codes: Codes, clock: Floats, span: float, scratch: Codes, order: int
) -> tuple[float, float, float]:
    """The order, switching and gap evidence of the events at `positions`.

    `scratch` holds -1 for every symbol, and does so again afterwards. `order` is 1 or 2.
    """
    length = len(positions)
    local = np.empty(length, np.int32)
    size = stays = 0
    for index in range(length):
        symbol = np.uint32(codes[np.uint32(positions[index])])
        if scratch[symbol] < 0:
            scratch[symbol] = size
            size += 1
        local[index] = scratch[symbol]
        stays += index > 0 and positions[index] == positions[index - 1] + 1
    for position in positions:
        scratch[np.uint32(codes[np.uint32(position)])] = -1
    switching = turn_evidence(stays, length, len(codes))
    gaps = _gap_evidence(positions, local, size, clock, span) if len(clock) else 0.0
    return _order_evidence(local, size, order), switching, gaps


@kernel
def turn_evidence(stays: int, length: int, total: int) -> float:
    """A group keeps its turn with a probability of its own, against one equal to its share."""
    if length >= total:
        return 0.0
    share, leaves = length / total, length - stays
    learned = math.lgamma(stays + 0.5) + math.lgamma(leaves + 0.5) - math.lgamma(length + 1.0)
    return learned - math.log(math.pi) - stays * math.log(share) - leaves * math.log(1 - share)


@subkernel
def _order_evidence(local: Codes, size: int, order: int) -> float:
    """A chain against independent draws, plus a second order against the first if that gains."""
    if size < 2:
        return 0.0
    pairs = np.empty(len(local) - 1, np.int32)
    evidence, chances = _context_evidence(
        local[:-1], size, local[1:], _shares(local, size), size, pairs
    )
    if order > 1 and len(pairs) > 1:
        triples = np.empty(len(pairs) - 1, np.int32)
        deeper, _ = _context_evidence(pairs[:-1], len(chances), pairs[1:], chances, size, triples)
        evidence += max(deeper, 0.0)
    return evidence


@subkernel
def _gap_evidence(positions: Codes, local: Codes, size: int, clock: Floats, span: float) -> float:
    """Gaps with a learned law, which may depend on the symbol that ends them, against Poisson."""
    length = len(positions)
    bins = np.empty(length - 1, np.int32)
    seen = np.zeros(_GAP_BINS, np.int32)
    for index in range(length - 1):
        gap = clock[np.uint32(positions[index + 1])] - clock[np.uint32(positions[index])]
        exponent = -math.frexp(gap / span)[1]
        bins[index] = min(max(exponent, 0), _GAP_BINS - 1)
        seen[bins[index]] += 1
    evidence = length * (1 - math.log(length)) - _log_rising(_GAP_PRIOR, length - 1)
    used = 0
    for halvings in range(_GAP_BINS):
        if seen[halvings]:
            width = 0.5 ** (halvings + 1)
            poisson = math.exp(-length * width) - math.exp(-2 * length * width)
            prior = _GAP_PRIOR * (poisson + 1 / _GAP_BINS) / 2
            evidence += _log_rising(prior, seen[halvings]) - seen[halvings] * math.log(width)
            used += 1
    if size > 1:
        cells = np.empty(length - 1, np.int32)
        by_symbol, _ = _context_evidence(
            local[1:], size, bins, _shares(bins, _GAP_BINS), used, cells
        )
        evidence += max(by_symbol, 0.0)
    return evidence


@subkernel
def _shares(outcomes: Codes, width: int) -> Floats:
    shares = np.zeros(width, np.float64)
    for outcome in outcomes:
        shares[np.uint32(outcome)] += 1
    for outcome in range(width):
        shares[outcome] /= len(outcomes)
    return shares


@subkernel
def _context_evidence(
    contexts: Codes, rows: int, outcomes: Codes, chances: Floats, choices: int, cells: Codes
) -> tuple[float, Floats]:
    """Outcomes drawn from a Dirichlet row per context, against drawn by `chances` alone.

    Each row's prior is centered on `chances`, and is weighed for `choices` possible outcomes.
    Fills `cells` with the number of each event's (context, outcome) pair, and also returns each
    such pair's probability within its row.
    """
    firsts, counts = _tally(contexts, rows, outcomes, len(chances), cells)
    totals = np.zeros(rows, np.int32)
    for cell in range(len(counts)):
        totals[contexts[firsts[cell]]] += counts[cell]
    null = 0.0
    within_row = np.empty(len(counts), np.float64)
    for cell in range(len(counts)):
        null += counts[cell] * math.log(chances[outcomes[firsts[cell]]])
        within_row[cell] = counts[cell] / totals[contexts[firsts[cell]]]
    best = -math.inf
    for concentration in _CONCENTRATIONS:
        weight = concentration * choices
        likelihood = 0.0
        for cell in range(len(counts)):
            likelihood += _log_rising(weight * chances[outcomes[firsts[cell]]], counts[cell])
        for total in totals:
            likelihood -= _log_rising(weight, int(total))
        if likelihood < best:
            break
        best = likelihood
    return best - null, within_row


@subkernel
def _tally(
    contexts: Codes, rows: int, outcomes: Codes, width: int, cells: Codes
) -> tuple[Codes, Codes]:
    """Number the distinct (context, outcome) pairs: where each first occurs, and how often."""
    length = len(contexts)
    direct = rows * width <= 8 * length
    slots = 2
    while slots < (rows * width if direct else 2 * length):
        slots *= 2
    table = np.zeros(slots, np.int32)
    firsts, counts = np.empty(length, np.int32), np.zeros(length, np.int32)
    distinct = 0
    for index in range(length):
        slot = contexts[index] * width + outcomes[index]
        if not direct:
            slot = signed(unsigned(slot) * unsigned(_SCATTER)) >> 32 & (slots - 1)
            while table[slot]:
                first = firsts[table[slot] - 1]
                if contexts[first] == contexts[index] and outcomes[first] == outcomes[index]:
                    break
                slot = (slot + 1) & (slots - 1)
        if not table[np.uint64(slot)]:
            firsts[distinct] = index
            distinct += 1
            table[slot] = distinct
        cell = table[np.uint64(slot)] - 1
        cells[index] = cell
        counts[np.uint32(cell)] += 1
    return firsts[:distinct], counts[:distinct]


@subkernel
def _log_rising(start: float, steps: int) -> float:
    """The log of `start * (start + 1) * ...`, with `steps` factors."""
    if steps > 12:
        return math.lgamma(start + steps) - math.lgamma(start)
    product = 1.0
    for step in range(steps):
        product *= start + step
    return math.log(product)
