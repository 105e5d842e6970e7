"""Options and wording that `index`, `search` and `join` share."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from unbraid.cli.options import INPUT, OUTPUT, Common, Seed
from unbraid.cli.terminal import Terminal, harmless
from unbraid.core.errors import UsageError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from unbraid.api.matching.files import MatchWriter, Side
    from unbraid.similarity.recall import Recall

MATCHING = Group("Matching", sort_key=1)

# A column whose help is in the command's docstring.
Column = Annotated[str | None, Parameter(group=INPUT, metavar="COLUMN")]

_CELL_WIDTH = 40
_DISTANCES_LISTED = 8


def _matching(help: str, metavar: str | None = None) -> Parameter:
    return Parameter(group=MATCHING, help=help, metavar=metavar)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Cutoffs:
    max_edits: Annotated[int | None, _matching("Match within this many edits.", "K")] = None
    min_similarity: Annotated[
        float | None, _matching("Match where 1 - distance / longer length reaches this.", "S")
    ] = None

    def __post_init__(self) -> None:
        if self.max_edits is not None and self.min_similarity is not None:
            raise UsageError("Give --max-edits or --min-similarity, not both.")

    @property
    def is_set(self) -> bool:
        return self.max_edits is not None or self.min_similarity is not None

    @property
    def keywords(self) -> dict[str, Any]:
        return asdict(self)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Comparison:
    ignore_case: Annotated[bool, _matching("Compare after case folding.")] = False
    words: Annotated[bool, _matching("Count edits of whole words.")] = False
    approximate: Annotated[
        bool, _matching("Faster on many long items; may miss pairs, and reports its recall.")
    ] = False
    method: Annotated[
        Literal["auto", "partition", "counts", "scan", "slides"],
        _matching("Force one exact strategy, or use the slides' hash, which misses pairs."),
    ] = "auto"
    seed: Seed = 0

    @property
    def keywords(self) -> dict[str, Any]:
        return asdict(self)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Showing:
    edits: Annotated[bool, Parameter(group=OUTPUT, help="Spell out the edits of each pair.")] = (
        False
    )
    pairs_only: Annotated[
        bool, Parameter(group=OUTPUT, help="Leave the inputs' own columns out of the table.")
    ] = False
    max_pairs: Annotated[
        int, Parameter(group=OUTPUT, metavar="N", help="Stop with an error past this many pairs.")
    ] = 2_000_000_000


CUTOFFS, COMPARISON, SHOWING = Cutoffs(), Comparison(), Showing()


def read_side(
    path: Path,
    text: str | None,
    id: str | None,
    common: Common,
    terminal: Terminal,
    is_alone: bool = True,
) -> Side:
    from unbraid.api.matching.files import Side

    side = Side.read(path, text, id, is_alone=is_alone, **common.reading)
    if side.choice:
        terminal.note(side.choice)
    return side


def report_recall(recall: Recall | None, terminal: Terminal) -> dict[str, Any]:
    """Tell the user, and return the entries for the summary."""
    if recall is None:
        return {}
    if recall.is_poor:
        terminal.warn(f"{recall} The exact search finds them all.")
    else:
        terminal.note(str(recall))
    return {"recall": recall.estimate, "recall_sample": asdict(recall)}


def details(writer: MatchWriter) -> Iterator[RenderableType]:
    """The first pairs with their texts, and how many lie at each distance."""
    from rich.table import Table

    if not writer.preview:
        return
    table = Table(box=None, padding=(0, 0, 0, 2))
    for name, value in writer.preview[0].items():
        is_number = isinstance(value, int | float)
        table.add_column(name, justify="right" if is_number else "left", overflow="fold")
    for row in writer.preview:
        table.add_row(*(_cell(name, value) for name, value in row.items()))
    yield from ("", table)
    if (total := writer.by_distance.total()) > len(writer.preview):
        yield f"\nThese are the first {len(writer.preview)} of {total:,}; -o FILE writes them all."
        if len(writer.by_distance) <= _DISTANCES_LISTED:
            counts = sorted(writer.by_distance.items())
            yield "By distance: " + ", ".join(f"{count:,} at {edits}" for edits, count in counts)


def _cell(name: str, value: object) -> str:
    if name == "similarity":
        return f"{value:.3f}"
    return harmless(value, 4 * _CELL_WIDTH if name == "edits" else _CELL_WIDTH)
