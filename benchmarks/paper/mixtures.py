"""Sections 7 and 8: recovering the alphabets of random Markov sources."""

from dataclasses import replace

import numpy as np

import unbraid as ub
from benchmarks.paper.charts import Chart, mean_curves
from benchmarks.paper.contenders import DEFAULT, alphabet_error, default_alphabets, is_exact, paper

EXACT = "Problems solved exactly"
KNOWN_K = {"4.1, k given": paper("known-k", 2)}
ROBUST = {"4.3, k given": paper("robust", 2)}


def beside_default(methods, with_default):
    return methods | {DEFAULT: default_alphabets} if with_default else methods


def by_length(**options):
    return lambda length, seed: ub.datasets.mixture(length, seed=seed, **options)


def error_by_length(with_default):
    """Section 7.1."""
    methods = {"section 5": paper("overlap"), "section 5, k given": paper("overlap", 2)}
    methods = beside_default(methods, with_default)
    lengths = [1000, 4000, 16_000, 64_000, 250_000, 1_000_000]
    errors = mean_curves(methods, lengths, by_length(symbols=8, shared=4), alphabet_error, 20)
    title = "Two sources of 8 symbols, 4 of them shared"
    return [Chart(title, "Events", "Mean alphabet error", lengths, errors, "{:.2f}")]


def against_colt04(with_default):
    """Section 7.2."""
    epsilons = [0.0005, 0.001, 0.0015, 0.002, 0.004]
    methods = KNOWN_K | {f"COLT04, ε = {e}": paper("colt04", epsilon=e) for e in epsilons}
    lengths = [500, 1000, 2000, 5000, 10_000, 20_000]
    exact = mean_curves(beside_default(methods, with_default), lengths, by_length(), is_exact, 50)
    return [Chart("Two sources of 10 symbols", "Events", EXACT, lengths, exact)]


def higher_orders(with_default):
    methods = beside_default(KNOWN_K | ROBUST | {"4.2": paper("attraction")}, with_default)
    lengths = [1000, 4000, 16_000, 64_000, 250_000, 1_000_000]
    return [
        Chart(
            f"Sources of order {order}",
            "Events",
            EXACT,
            lengths,
            mean_curves(methods, lengths, by_length(order=order), is_exact, 10),
        )
        for order in (2, 3)
    ]


def noisy_sources(with_default):
    """Section 8 names no kind of noise, so here are two."""
    methods = beside_default(KNOWN_K | ROBUST | {"COLT04": paper("colt04")}, with_default)
    kinds = [
        ("Misrecorded symbols", "Share of events", [0, 0.1, 0.2, 0.3, 0.4, 0.5], misrecorded),
        ("Crosstalk", "Chance of an echo", [0, 0.05, 0.1, 0.2, 0.3, 0.4], with_crosstalk),
    ]
    return [
        Chart(
            title,
            setting,
            EXACT,
            levels,
            mean_curves(methods, levels, problem, is_exact, 10),
            scale="linear",
        )
        for title, setting, levels, problem in kinds
    ]


def misrecorded(noise, seed):
    return ub.datasets.mixture(50_000, noise=noise, seed=seed)


def with_crosstalk(chance, seed):
    """One symbol of the first source sometimes sets off an echo: a symbol of the second."""
    mix = ub.datasets.mixture(50_000, seed=seed)
    trigger, echo = map(min, mix.alphabets)
    after = np.flatnonzero(mix.symbols == trigger) + 1
    after = after[np.random.default_rng(seed).random(len(after)) < chance]
    symbols, labels = np.insert(mix.symbols, after, echo), np.insert(mix.labels, after, 1)
    return replace(mix, symbols=symbols, labels=labels)
