"""`unbraid search`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from unbraid.cli.match_options import (
    CUTOFFS,
    MATCHING,
    SHOWING,
    Column,
    Cutoffs,
    Showing,
    details,
    read_side,
    report_recall,
)
from unbraid.cli.options import COMMON, Common, Input, Output, Seed, TextColumn
from unbraid.cli.terminal import Terminal


def search(
    index: Path,
    queries: Input,
    /,
    *,
    nearest: Annotated[int | None, Parameter(group=MATCHING, metavar="N")] = None,
    cutoffs: Cutoffs = CUTOFFS,
    text: TextColumn = None,
    id: Column = None,
    output: Output = None,
    showing: Showing = SHOWING,
    seed: Seed = 0,
    common: Common = COMMON,
) -> None:
    """Find each query's near matches in a saved index.

    The cutoff is the index's unless you give one, which may be wider.

    Example: unbraid search words.index typos.txt --nearest 3

    Args:
        index: The file that unbraid index saved.
        nearest: Keep only each query's N best matches within the cutoff.
        id: The queries' column whose values are given in place of their positions.
    """
    from unbraid.api.load import load
    from unbraid.api.matching.edit_index import KIND
    from unbraid.api.matching.files import MatchWriter, Side, check_files

    check_files(output, [index, queries])
    with Terminal(common, output) as terminal:
        saved = load(index, KIND)
        facts = saved.describe()
        side = read_side(queries, text, id, common, terminal)
        items = side.as_bytes() if facts["item_kind"] == "bytes" else side.items
        options = {**cutoffs.keywords, "workers": common.workers}
        tables = saved.blocks(
            items, count=nearest, **options, max_pairs=showing.max_pairs, progress=terminal.progress
        )
        summary = {"queries": len(items), "items": len(saved)}
        if cutoffs.is_set or facts["cutoff"]:
            summary |= report_recall(saved.recall(items, **options, seed=seed), terminal)
        sides = {
            "query": Side(side.records.with_columns(items), side.text_column, side.id_column),
            "match": Side(saved.records, facts["text_column"], facts["id_column"]),
        }
        comparison = {name: facts[name] for name in ("ignore_case", "words")}
        writer = MatchWriter(sides, comparison if showing.edits else None, showing.pairs_only)
        writer.write(tables, output)
        summary |= {"matched_queries": writer.matched, **writer.summary()}
        finding = (
            f"{writer.matched:,} of {len(items):,} queries have a match in {index}: "
            f"{summary['pairs']:,} in all."
        )
        terminal.finish(finding, summary, lambda: details(writer))
        wanted = min(nearest or 0, len(saved)) * (len(items) - items.null_count())
        if summary["pairs"] < wanted and (cutoffs.is_set or facts["cutoff"]):
            terminal.note(
                "Some queries have fewer matches than --nearest within the cutoff; "
                "a larger --max-edits looks further."
            )
