"""`unbraid index`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from unbraid.cli.match_options import COMPARISON, CUTOFFS, Column, Comparison, Cutoffs, read_side
from unbraid.cli.options import COMMON, OUTPUT, Common, Input, TextColumn
from unbraid.cli.terminal import Terminal, counted
from unbraid.core.errors import UsageError


def index(
    input: Input,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"], group=OUTPUT, metavar="INDEX")],
    cutoffs: Cutoffs = CUTOFFS,
    comparison: Comparison = COMPARISON,
    text: TextColumn = None,
    id: Column = None,
    common: Common = COMMON,
) -> None:
    """Index items for unbraid search.

    The input is lines, a table's column, FASTA or FASTQ. Its columns are saved in the index.
    The cutoff becomes the default of every search.

    Example: unbraid index words.txt --max-edits 2 -o words.index

    Args:
        output: The file to save.
        id: The column whose values a search gives as each match, in place of positions.
    """
    from unbraid.api.matching.edit_index import EditIndex
    from unbraid.io.output_file import STANDARD, check_outputs

    if output == STANDARD:
        raise UsageError("An index is saved in a file; give -o a path.")
    check_outputs([output], [input])
    with Terminal(common) as terminal:
        side = read_side(input, text, id, common, terminal)
        built = EditIndex(
            side.items,
            **cutoffs.keywords,
            **comparison.keywords,
            records=side.records,
            id=side.id_column,
            workers=common.workers,
        )
        built.save(output)
        summary = built.describe()
        cutoff = f"for {summary['cutoff']}" if cutoffs.is_set else "with no cutoff"
        terminal.finish(f"Indexed {counted(len(built), 'item')} {cutoff} in {output}.", summary)
