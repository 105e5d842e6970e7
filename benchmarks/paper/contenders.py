"""The methods under test. Each takes an array of symbols."""

import numpy as np

import unbraid as ub
from unbraid.core.events import Events
from unbraid.markov.pairs import count_pairs
from unbraid.separation.paper.methods import find_alphabets
from unbraid.separation.paper.window import fit_window

DEFAULT = "default, k unknown"


def counts_of(symbols):
    return count_pairs([Events(symbols)], int(symbols.max()) + 1, workers=1)


def paper(method, sources=None, epsilon=None):
    """The function that gives the alphabets which one of the paper's methods finds."""
    return lambda symbols: find_alphabets(
        method, counts_of(symbols), sources=sources, epsilon=epsilon, seed=0
    )


def labeling(find):
    """The function that labels each event from those alphabets, by section 6 where they overlap."""
    return lambda symbols: fit_window(counts_of(symbols), find(symbols)).decode(symbols)[0]


def default_alphabets(symbols):
    return ub.split(symbols).alphabets


def default_labels(symbols):
    return ub.split(symbols).labels


def alphabet_error(find, mix):
    """A symbol that a short sequence lacks cannot be found, and is not held against a method."""
    seen = set(np.flatnonzero(np.bincount(mix.symbols)).tolist())
    return ub.metrics.alphabet_error([each & seen for each in mix.alphabets], find(mix.symbols))


def is_exact(find, mix):
    return alphabet_error(find, mix) == 0
