"""The paper's methods by name, and the options that each takes."""

import numpy as np

from unbraid.core.arrays import Codes
from unbraid.core.errors import UsageError
from unbraid.markov.pairs import PairCounts
from unbraid.separation.paper.attraction import attraction_alphabets
from unbraid.separation.paper.colt04 import colt04_alphabets
from unbraid.separation.paper.known_k import known_k_alphabets
from unbraid.separation.paper.overlap import overlap_alphabets
from unbraid.separation.paper.robust import robust_alphabets

METHODS = ("known-k", "attraction", "robust", "overlap", "colt04")

_NEED_SOURCES = ("known-k", "robust")
_FIND_SOURCES = ("attraction", "colt04")


def check_options(method: str, *, sources: int | None, epsilon: float | None) -> None:
    """Refuse what can be refused before any input is read."""
    if method not in METHODS:
        raise UsageError(f"There is no method {method!r}; use auto, {', '.join(METHODS)}.")
    if method in _NEED_SOURCES and sources is None:
        raise UsageError(f"The method {method} needs the number of sources; give --sources.")
    if method in _NEED_SOURCES and epsilon is not None:
        raise UsageError(f"The method {method} has no threshold; leave out --epsilon.")
    if method in _FIND_SOURCES and sources is not None:
        raise UsageError(f"The method {method} counts the sources itself; leave out --sources.")
    if sources is not None and sources < 1:
        raise UsageError(f"sources must be 1 or more, not {sources}.")
    if epsilon is not None and not epsilon >= 0:
        raise UsageError(f"epsilon must be 0 or more, not {epsilon}.")


def find_alphabets(
    method: str, counts: PairCounts, *, sources: int | None, epsilon: float | None, seed: int
) -> list[Codes]:
    """Each source's codes. A code is in at least one alphabet if it occurs, and else in none.

    `epsilon` is a threshold on `|#uv - #vu|` for "attraction" and "overlap", and on
    `|P(uv) - P(u)P(v)|` for "colt04". "overlap" may find fewer than `sources` alphabets.
    """
    check_options(method, sources=sources, epsilon=epsilon)
    codes = np.flatnonzero(counts.symbols).astype(np.int32)
    if not len(codes):
        return []
    counts = counts.compact()
    if method == "overlap":
        alphabets = overlap_alphabets(counts, sources, epsilon)
    elif sources is None:
        find = attraction_alphabets if method == "attraction" else colt04_alphabets
        alphabets = find(counts, epsilon)
    elif sources > len(codes):
        raise UsageError(
            f"{sources:,} sources need as many distinct symbols, and the input has "
            f"{len(codes):,}; ask for fewer."
        )
    elif method == "known-k":
        alphabets = known_k_alphabets(counts, sources)
    else:
        alphabets = robust_alphabets(counts, sources, seed)
    return [codes[alphabet] for alphabet in alphabets]
