"""`unbraid join`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from unbraid.cli.cluster_options import ONE_MACHINE, ClusterOptions
from unbraid.cli.match_options import (
    COMPARISON,
    CUTOFFS,
    SHOWING,
    Column,
    Comparison,
    Cutoffs,
    Showing,
    details,
    read_side,
    report_recall,
)
from unbraid.cli.options import COMMON, Common, Input, Output, TextColumn
from unbraid.cli.terminal import Terminal, counted
from unbraid.core.errors import UsageError


def join(
    left: Input,
    right: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    cutoffs: Cutoffs = CUTOFFS,
    comparison: Comparison = COMPARISON,
    text: TextColumn = None,
    id: Column = None,
    right_text: Column = None,
    right_id: Column = None,
    output: Output = None,
    showing: Showing = SHOWING,
    machines: ClusterOptions = ONE_MACHINE,
    common: Common = COMMON,
) -> None:
    """List the near pairs within one input, or between two.

    Inputs are lines, a table's column, FASTA or FASTQ.

    Example: unbraid join names.csv --text name --max-edits 2 -o pairs.csv

    Args:
        right: A second input. Without it, each pair within the first comes once.
        id: The column whose values are given in place of positions.
        right_text: --text for the second input, if it differs.
        right_id: --id for the second input, if it differs.
    """
    if not cutoffs.is_set:
        raise UsageError("Give a cutoff: --max-edits 2 or --min-similarity 0.9, for example.")
    if right is None and (right_text or right_id):
        raise UsageError("--right-text and --right-id need a second input.")

    from unbraid.api.matching.files import MatchWriter, Side, check_files
    from unbraid.api.matching.join import join_blocks
    from unbraid.api.matching.shared import JoinSettings
    from unbraid.similarity.cutoff import Cutoff

    cutoff = Cutoff.of(**cutoffs.keywords)
    check_files(output, [left, right])
    if machines.cluster is not None and Path("-") in (left, right):
        raise UsageError("A cluster's workers cannot read a pipe; save it to a shared file.")
    inputs = [(left, text, id), *([(right, right_text or text, right_id or id)] if right else [])]
    options = {"ignore_case": comparison.ignore_case, "words": comparison.words}
    writer = MatchWriter({}, options if showing.edits else None, showing.pairs_only)
    recall: dict[str, Any] = {}
    with Terminal(common, output) as terminal:
        if machines.cluster is None:
            sides = [read_side(*input, common, terminal, right is None) for input in inputs]
            counts = [len(side.records) for side in sides]
            writer.sides = {"left": sides[0], "right": sides[-1]}
            tables = join_blocks(
                sides[0].items,
                sides[1].items if right else None,
                **cutoffs.keywords,
                **comparison.keywords,
                on_recall=lambda measured: recall.update(report_recall(measured, terminal)),
                max_pairs=showing.max_pairs,
                workers=common.workers,
                progress=terminal.progress,
            )
            writer.write(tables, output)
        else:
            from unbraid.api.matching.sharded_files import join_files

            read = partial(Side.blocks, is_alone=right is None, **common.reading)
            measured, counts = join_files(
                [(path, partial(read, text=column, id=names)) for path, column, names in inputs],
                JoinSettings.of(cutoff, showing.max_pairs, **comparison.keywords),
                writer,
                output,
                machines.cluster,
                machines.scratch,
                terminal.progress,
                terminal.note,
            )
            recall = report_recall(measured, terminal)
        summary: dict[str, Any] = dict(zip(("left", "right"), counts, strict=False))
        summary |= {**recall, "cutoff": str(cutoff), **writer.summary()}
        among = " and ".join(f"{count:,}" for count in counts)
        place = f"between {among} items" if right else f"among {counted(counts[0], 'item')}"
        finding = f"{counted(summary['pairs'], 'pair')} {place}, with {cutoff}."
        terminal.finish(finding, summary, lambda: details(writer))
