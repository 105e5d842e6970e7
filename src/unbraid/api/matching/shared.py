"""What `EditIndex` and `join` share: choosing a method, and gathering a result of bounded size."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

import polars as pl

from unbraid.core.checks import whole_number
from unbraid.core.errors import LimitError, UsageError
from unbraid.similarity.coding import Coder
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.methods import Approximate, Exact, Fixed, Method
from unbraid.similarity.recall import Recall, measure_recall
from unbraid.similarity.search import Search
from unbraid.similarity.slides.tables import HashSearch

MethodChoice: TypeAlias = str | HashSearch

# A table of this many pairs takes 3.2 GB.
MAX_PAIRS = 100_000_000

METHODS = ("auto", *Fixed.NAMES, "slides")


def choose_method(method: MethodChoice, approximate: bool, seed: int) -> Method:
    seed = whole_number("The seed", seed, 0)
    if isinstance(method, HashSearch):
        return method
    if method not in METHODS:
        raise UsageError(f"Unknown method {method!r}; choose from {', '.join(METHODS)}.")
    if method == "auto":
        return Approximate(seed) if approximate else Exact()
    if method == "slides":
        return HashSearch(seed=seed)
    if approximate:
        raise UsageError(f"The method {method!r} is exact; drop it, or drop approximate.")
    return Fixed(method)


def method_to_json(method: Method) -> dict[str, Any]:
    """The arguments of `choose_method`, with the slides' settings in place of their name."""
    if isinstance(method, HashSearch):
        return {"method": asdict(method), "approximate": True, "seed": method.seed}
    if isinstance(method, Approximate):
        return {"method": "auto", "approximate": True, "seed": method.seed}
    name = method.name if isinstance(method, Fixed) else "auto"
    return {"method": name, "approximate": False, "seed": 0}


def method_from_json(fields: dict[str, Any]) -> Method:
    method = fields["method"]
    choice = HashSearch(**method) if isinstance(method, dict) else method
    return choose_method(choice, fields["approximate"], fields["seed"])


def too_many(max_pairs: int) -> LimitError:
    return LimitError(
        f"There are more than {max_pairs:,} matching pairs; tighten the cutoff, remove equal "
        "items first, or raise max_pairs (--max-pairs)."
    )


def checked_limit(max_pairs: int | None) -> int:
    return sys.maxsize if max_pairs is None else whole_number("max_pairs", max_pairs, 0)


def limited(tables: Iterable[pl.DataFrame], max_pairs: int) -> Iterator[pl.DataFrame]:
    pairs = 0
    for table in tables:
        pairs += len(table)
        if pairs > max_pairs:
            raise too_many(max_pairs)
        yield table


def gathered(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    parts = list(tables)
    return parts[0] if len(parts) == 1 else pl.concat(parts, rechunk=False)


@dataclass(frozen=True)
class JoinSettings:
    """All that decides the result of a join, on one machine or on many."""

    cutoff: Cutoff
    method: Method
    ignore_case: bool
    words: bool
    max_pairs: int
    seed: int

    @classmethod
    def of(
        cls,
        cutoff: Cutoff,
        max_pairs: int | None,
        *,
        ignore_case: bool,
        words: bool,
        approximate: bool,
        method: MethodChoice,
        seed: int,
    ) -> "JoinSettings":
        chosen = choose_method(method, approximate, seed)
        return cls(cutoff, chosen, ignore_case, words, checked_limit(max_pairs), seed)

    def search(
        self, left: Iterable[Any], right: Iterable[Any] | None = None, workers: int | None = 1
    ) -> Search:
        coder = Coder(self.ignore_case, self.words)
        corpus = Corpus(coder.learn(left if right is None else right, workers), workers=workers)
        queries = corpus.items if right is None else coder.encode(left, workers)
        search = Search(corpus, queries, self.cutoff, self.method, later_only=right is None)
        if search.has_more_equal_pairs_than(self.max_pairs):
            raise too_many(self.max_pairs)
        return search

    def recall(self, search: Search, workers: int) -> Recall | None:
        return measure_recall(search, seed=self.seed, workers=workers)
