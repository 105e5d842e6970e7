"""How well recovered cases match the true ones."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from unbraid.core.alphabet import Alphabet
from unbraid.core.arrays import Bools, Codes
from unbraid.core.errors import UsageError


@dataclass(frozen=True, slots=True)
class CaseScores:
    """A link joins an event to the one before it in its case.

    Attributes:
        link_f1: The harmonic mean of the next two.
        link_precision: The share of the links found that are true.
        link_recall: The share of the true links that were found.
        exact_cases: The share of true cases found with all their events and no other, or None if
            no case starts among the scored events.

    >>> case_scores("abab", "xyxy")
    CaseScores(link_f1=1.0, link_precision=1.0, link_recall=1.0, exact_cases=1.0)
    """

    link_f1: float
    link_precision: float
    link_recall: float
    exact_cases: float | None


def case_scores(
    truth: Iterable[Hashable], found: Iterable[Hashable], scored: ArrayLike | None = None
) -> CaseScores:
    """Compare two labelings of events in time order, whatever the cases are called.

    Args:
        scored: True for the events that count: their links, and the cases that they start.

    >>> scores = case_scores("abab", [1, 2, 1, 3])
    >>> scores.link_precision, scores.link_recall, scores.exact_cases
    (1.0, 0.5, 0.5)
    """
    true_cases, found_cases = Alphabet().learn(truth), Alphabet().learn(found)
    chosen = np.ones(len(true_cases), np.bool_) if scored is None else np.asarray(scored, np.bool_)
    if not len(true_cases) == len(found_cases) == len(chosen):
        raise UsageError("Pass one true case, one found case and one flag for every event.")
    return score_links(true_cases, predecessors(true_cases), predecessors(found_cases), chosen)


def score_links(cases: Codes, true: Codes, found: Codes, scored: Bools) -> CaseScores:
    """`case_scores`, given the true cases and each event's true and found predecessor."""
    right = int(np.count_nonzero(scored & (true == found) & (true >= 0)))
    wanted, made = (int(np.count_nonzero(scored & (links >= 0))) for links in (true, found))
    wrong = true != found
    is_spoiled = np.zeros(len(cases) and cases.max() + 1, np.bool_)
    is_spoiled[cases[wrong]] = is_spoiled[cases[found[wrong & (found >= 0)]]] = True
    started = cases[scored & (true < 0)]
    return CaseScores(
        2 * right / (wanted + made) if wanted + made else 1.0,
        right / made if made else 1.0,
        right / wanted if wanted else 1.0,
        float(np.mean(~is_spoiled[started])) if len(started) else None,
    )


def predecessors(cases: Codes) -> Codes:
    """The position of the previous event of each event's case, or -1. A negative case is none."""
    order = np.argsort(cases, kind="stable")
    grouped = cases[order]
    follows = (grouped[1:] == grouped[:-1]) & (grouped[1:] >= 0)
    before = np.full(len(cases), -1, np.int32)
    before[order[1:][follows]] = order[:-1][follows]
    return before
