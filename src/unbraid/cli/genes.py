"""`unbraid genes learn` and `find`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from unbraid.cli.options import COMMON, OUTPUT, Common, Seed
from unbraid.cli.terminal import Terminal, counted
from unbraid.core.errors import UsageError

genes = App(
    name="genes",
    help="Learn from known genes, and find the coding regions of DNA."
    "\n\nExample: unbraid genes find contigs.fa --model species.model -o genes.gff3",
)

Sequences = Annotated[
    Path, Parameter(allow_leading_hyphen=True, help="A FASTA or GenBank file, or - for stdin.")
]
_OUTPUT = Parameter(name=["--output", "-o"], group=OUTPUT, allow_leading_hyphen=True)
_FEW_GENES = 50


@genes.command(sort_key=0)
def learn(
    sequences: Sequences,
    /,
    *,
    output: Annotated[Path, _OUTPUT],
    annotation: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    method: Literal["auto", "slides"] = "auto",
    skip_mismatches: bool = False,
    seed: Seed = 0,
    common: Common = COMMON,
) -> None:
    """Learn what a species' genes look like. A few hundred whole genes are enough.

    Example: unbraid genes learn known.fa --annotation known.gff3 -o species.model

    Args:
        output: The model to save.
        annotation: GFF3 or GTF with CDS rows. GenBank needs none.
        method: slides lets known exons vote, and is far less accurate.
        skip_mismatches: Leave out genes that do not fit their sequence, instead of stopping.
    """
    from unbraid.api.genes.finder import GeneFinder
    from unbraid.io.output_file import STANDARD, check_outputs

    if output == STANDARD:
        raise UsageError("A model is saved in a file; give -o a path.")
    check_outputs([output], [sequences, annotation])
    with Terminal(common) as terminal:
        finder = GeneFinder.learn(
            sequences, annotation, method=method, skip_mismatches=skip_mismatches, seed=seed,
            workers=common.workers, progress=terminal.progress, **common.reading,
        )  # fmt: skip
        finder.save(output)
        for reason, names in finder.skipped.items():
            terminal.warn(
                f"Left out {counted(len(names), 'transcript')} {reason}, such as {names[0]}."
            )
        summary = finder.describe()
        summary["skipped"] = {reason: len(names) for reason, names in finder.skipped.items()}
        if summary["genes"] < _FEW_GENES:
            terminal.note(f"Accuracy suffers with fewer than {_FEW_GENES} genes.")
        learned = f"{counted(summary['genes'], 'gene')} with {counted(summary['exons'], 'exon')}"
        terminal.finish(f"Learned {learned}; saved in {output}.", summary)


@genes.command(sort_key=1)
def find(
    sequences: Sequences,
    /,
    *,
    model: Path,
    output: Annotated[Path | None, _OUTPUT] = None,
    strand: Literal["both", "forward"] = "both",
    seed: Seed = 0,
    common: Common = COMMON,
) -> None:
    """Find the coding regions of genes.

    Example: unbraid genes find contigs.fa --model species.model -o genes.gff3

    Args:
        model: The file that unbraid genes learn saved.
        output: A .gff3, .bed, .csv, .jsonl or .parquet file, or - for GFF3 on stdout.
        strand: The strands to search.
    """
    from unbraid.api.load import load
    from unbraid.io.output_file import check_outputs

    check_outputs([output], [model])
    with Terminal(common, output) as terminal:
        totals = load(model, "genes").annotate(
            sequences, output, strand=strand,
            workers=common.workers, progress=terminal.progress, **common.reading,
        )  # fmt: skip
        found = f"{counted(totals['genes'], 'gene')} with {counted(totals['exons'], 'exon')}"
        searched = (
            f"{counted(totals['sequences'], 'sequence')} ({counted(totals['bases'], 'base')})"
        )
        hints = ["Add -o genes.gff3 to write them."] if totals["genes"] else []
        terminal.finish(f"Found {found} in {searched}.", totals, lambda: hints)
