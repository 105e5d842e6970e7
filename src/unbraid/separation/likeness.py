"""How alike the messages of two groups of templates are."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.events import Wording
from unbraid.separation.groups import Group
from unbraid.separation.sample import Sample
from unbraid.templates.ids import find_ids

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Characters of a message that are compared. Its start says most about who wrote it.
_PREFIX = 300
# Squared likeness that a template must gather from others before it counts as having kin.
_LONELY = 0.05

_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]{2,}|[A-Z]{2,}(?![a-z])")
_SHAPES = [
    (re.compile(pattern), mark)
    for pattern, mark in (
        (r"[^\W\d_A-Z]+", "a"),
        (r"[A-Z]+", "A"),
        (r"(Aa){2,}", "C"),  # ClassName
        (r"a(Aa|C)", "c"),  # methodName
        (r"Aa", "T"),  # Title
    )
]


def words(text: str) -> set[str]:
    """
    >>> sorted(words("getHTTPStatus for <*>"))
    ['for', 'get', 'http', 'status']
    """
    return {word.lower() for word in _WORD.findall(text[:_PREFIX])}


def shape(text: str) -> str:
    """A message's punctuation and capitals, which are its author's habits.

    >>> shape("Closed dbPool: size=0")
    '^T c: a=0$'
    """
    for pattern, mark in _SHAPES:
        text = pattern.sub(mark, text)
    return f"^{text.strip()}$"


@dataclass(frozen=True, slots=True)
class Voice:
    """A group's templates, weighted, and how each template of the sample relates to them."""

    members: Ints
    weights: Floats
    nearest_shape: Floats
    nearest_spelling: Floats
    kinship: Floats
    shape_kinship: Floats
    phrases: Floats
    ids: Floats

    def mean(self, values: Floats) -> float:
        return float(values[self.members] @ self.weights)

    def sum(self, values: Floats) -> float:
        return float(values[self.members].sum())


class Likeness:
    """Tables of likeness between all templates of a sample, and their summaries for groups."""

    def __init__(self, wording: Wording, sample: Sample) -> None:
        _, firsts = np.unique(wording.example_codes, return_index=True)
        examples = [wording.examples[row][:_PREFIX] for row in firsts[sample.symbols]]
        texts = [re.sub(r"\d+", "0", example) for example in examples]
        self._weights = np.log1p(sample.counts)
        self._shapes = _cosines([_grams(form, 2) | _grams(form, 3) for form in map(shape, texts)])
        self._spellings = _cosines([_grams(text, 4) for text in texts])
        vocabulary = _cosines([words(wording.templates[code]) for code in sample.symbols])
        self._kinship = _kinship((self._shapes + self._spellings + vocabulary) / 3)
        self._shape_kinship = _kinship(self._shapes)
        self._phrases, self._phrase_counts = _exclusive([_grams(text, 8) for text in texts])
        self._ids, self._id_counts = _exclusive(_ids(wording, sample.symbols))

    def voice(self, group: Group) -> Voice:
        members = np.array(sorted(group.symbols))
        weights = self._weights[members] / self._weights[members].sum()
        return Voice(
            members,
            weights,
            self._shapes[members].max(axis=0),
            self._spellings[members].max(axis=0),
            weights @ self._kinship[members],
            weights @ self._shape_kinship[members],
            self._phrases[members].sum(axis=0),
            self._ids[members].sum(axis=0),
        )

    def compare(self, left: Voice, right: Voice) -> dict[str, float]:
        """Signs of one author. Each is taken from the side of the group that shows it most."""
        sides = (left, right), (right, left)
        kinship = sum(other.sum(one.kinship) for one, other in sides)
        by_chance = (len(left.members) + len(right.members)) / len(self._weights)
        phrases = min(left.sum(self._phrase_counts), right.sum(self._phrase_counts))
        ids = min(left.sum(self._id_counts), right.sum(self._id_counts))
        return {
            "shape": math.sqrt(max(one.mean(other.nearest_shape) for one, other in sides)),
            "spelling": math.sqrt(max(one.mean(other.nearest_spelling) for one, other in sides)),
            "kinship": math.log((kinship + 0.02) / (by_chance + 0.02)),
            # Of a group's kin outside itself, the part that is in the other group.
            "outside_kin": max(
                other.sum(one.shape_kinship) / (1.02 - one.sum(one.shape_kinship))
                for one, other in sides
            ),
            "outside_part": max(
                len(other.members) / (len(self._weights) - len(one.members)) for one, other in sides
            ),
            "phrases": math.sqrt(right.sum(left.phrases) / (phrases + 5)),
            # One value in common, such as a host's own address, proves nothing.
            "ids": max(right.sum(left.ids) - 1, 0) / (ids + 3),
        }


def _grams(text: str, length: int) -> set[str]:
    return {text[start : start + length] for start in range(max(len(text) - length, 0) + 1)}


def _ids(wording: Wording, symbols: Codes) -> list[set[int]]:
    found = find_ids(wording.examples)
    ids: dict[int, set[int]] = {code: set() for code in symbols.tolist()}
    codes = wording.example_codes[found.rows].tolist()
    for code, value in zip(codes, found.hashes.tolist(), strict=True):
        if code in ids:
            ids[code].add(value)
    return list(ids.values())


def _incidence(bags: Sequence[Iterable[Hashable]]) -> tuple[Ints, Ints, Ints]:
    """For each item of each bag: the bag, the item's number, and how many bags hold it."""
    numbers: dict[Hashable, int] = {}
    # Sorted, because the order of a set of strings differs from one process to the next.
    items = [[numbers.setdefault(item, len(numbers)) for item in sorted(bag)] for bag in bags]  # type: ignore[type-var]
    rows = np.repeat(np.arange(len(bags)), [len(bag) for bag in items])
    columns = np.array([item for bag in items for item in bag], np.int64)
    return rows, columns, np.bincount(columns)[columns]


def _products(values: Floats, rows: Ints, columns: Ints, size: int) -> Floats:
    from scipy.sparse import csr_array

    matrix: csr_array[np.float64, tuple[int, int]]
    matrix = csr_array((values, (rows, columns)), shape=(size, len(columns) + 1))
    return (matrix @ matrix.T).toarray()


def _cosines(bags: Sequence[set[str]]) -> Floats:
    """TF-IDF cosines between all bags."""
    rows, columns, holders = _incidence(bags)
    rarity = np.log((len(bags) + 1) / (holders + 0.5))
    norms = np.sqrt(np.bincount(rows, rarity**2))
    return _products(rarity / norms[rows], rows, columns, len(bags))


def _exclusive(bags: Sequence[Iterable[Hashable]]) -> tuple[Floats, Floats]:
    """What bags have in common and the others lack, and how much each bag has.

    Summed over two groups of bags, an item adds 1 if they halve it between them.
    """
    rows, columns, holders = _incidence(bags)
    counts = np.bincount(rows, 1 / holders, len(bags)).astype(np.float64)
    return _products(2 / holders, rows, columns, len(bags)), counts


def _kinship(likeness: Floats) -> Floats:
    """How each template divides itself among the others that resemble it."""
    pull = likeness**2
    np.fill_diagonal(pull, 0)
    parts: Floats = pull / (pull.sum(axis=1, keepdims=True) + _LONELY)
    return parts
