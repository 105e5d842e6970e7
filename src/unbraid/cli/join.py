"""`unbraid join`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from unbraid.cli.match_options import (
    COMPARISON,
    CUTOFFS,
    SHOWING,
    Comparison,
    Cutoffs,
    Showing,
    details,
    read_side,
    report_recall,
)
from unbraid.cli.options import COMMON, INPUT, Common, IdColumn, Input, Output, TextColumn
from unbraid.cli.terminal import Terminal, counted
from unbraid.core.errors import UsageError

RightColumn = Annotated[str | None, Parameter(group=INPUT, metavar="COLUMN")]


def join(
    left: Input,
    right: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    cutoffs: Cutoffs = CUTOFFS,
    comparison: Comparison = COMPARISON,
    text: TextColumn = None,
    id: IdColumn = None,
    right_text: RightColumn = None,
    right_id: RightColumn = None,
    output: Output = None,
    showing: Showing = SHOWING,
    common: Common = COMMON,
) -> None:
    """List the near pairs within one input, or between two.

    Inputs are lines, a table's column, FASTA or FASTQ.

    Example: unbraid join names.csv --text name --max-edits 2 -o pairs.csv

    Args:
        right: A second input. Without it, each pair within the first comes once.
        right_text: --text for the second input, if it differs.
        right_id: --id for the second input, if it differs.
    """
    if not cutoffs.is_set:
        raise UsageError("Give a cutoff: --max-edits 2 or --min-similarity 0.9, for example.")
    if right is None and (right_text or right_id):
        raise UsageError("--right-text and --right-id need a second input.")

    from unbraid.api.join import join_blocks
    from unbraid.api.match_files import MatchWriter, check_files
    from unbraid.similarity.cutoff import Cutoff

    cutoff = Cutoff.of(**cutoffs.keywords)
    check_files(output, [left, right])
    with Terminal(common, output) as terminal:
        first = read_side(left, text, id, common, terminal, right is None)
        second = right and read_side(
            right, right_text or text, right_id or id, common, terminal, False
        )
        summary: dict[str, Any] = {"left": len(first.records)}
        summary |= {"right": len(second.records)} if second else {}
        among = " and ".join(f"{count:,}" for count in summary.values())
        tables = join_blocks(
            first.items,
            second.items if second else None,
            **cutoffs.keywords,
            **comparison.keywords,
            on_recall=lambda recall: summary.update(report_recall(recall, terminal)),
            max_pairs=showing.max_pairs,
            workers=common.workers,
            progress=terminal.progress,
        )
        options = {"ignore_case": comparison.ignore_case, "words": comparison.words}
        sides = {"left": first, "right": second or first}
        writer = MatchWriter(sides, options if showing.edits else None, showing.pairs_only)
        writer.write(tables, output)
        summary |= {"cutoff": str(cutoff), **writer.summary()}
        place = f"between {among} items" if second else f"among {counted(summary['left'], 'item')}"
        finding = f"{counted(summary['pairs'], 'pair')} {place}, with {cutoff}."
        terminal.finish(finding, summary, lambda: details(writer))
