"""`unbraid dedup`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from unbraid.cli.cluster_options import ONE_MACHINE, ClusterOptions
from unbraid.cli.match_options import CUTOFFS, MATCHING, Cutoffs, report_recall
from unbraid.cli.options import (
    COMMON,
    INPUT,
    OUTPUT,
    Common,
    IdColumn,
    Output,
    Report,
    Seed,
    TextColumn,
)
from unbraid.cli.terminal import Terminal, counted, harmless

_GROUPS_SHOWN, _WIDTH, _LINE = 8, 60, 84

Method = Literal["auto", "partition", "counts", "scan", "slides"]


def dedup(
    inputs: Annotated[list[Path], Parameter(allow_leading_hyphen=True)],
    /,
    *,
    cutoffs: Cutoffs = CUTOFFS,
    prefer: Annotated[
        Literal["first", "last", "longest", "shortest"], Parameter(group=MATCHING)
    ] = "first",
    against: Annotated[
        list[Path] | None, Parameter(group=MATCHING, metavar="PATH", allow_leading_hyphen=True)
    ] = None,
    only_against: Annotated[bool, Parameter(group=MATCHING)] = False,
    ignore_case: Annotated[bool, Parameter(group=MATCHING)] = False,
    approximate: Annotated[bool, Parameter(group=MATCHING)] = False,
    method: Annotated[Method, Parameter(group=MATCHING)] = "auto",
    text: TextColumn = None,
    id: IdColumn = None,
    against_text: Annotated[str | None, Parameter(group=INPUT, metavar="COLUMN")] = None,
    output: Output = None,
    unique: Annotated[Path | None, Parameter(group=OUTPUT, allow_leading_hyphen=True)] = None,
    groups_only: Annotated[bool, Parameter(group=OUTPUT)] = False,
    report: Report = None,
    seed: Seed = 0,
    machines: ClusterOptions = ONE_MACHINE,
    common: Common = COMMON,
) -> None:
    """Find near-duplicate documents, and keep one of each group.

    By default two documents are duplicates at a similarity of 0.9 or more. A folder's files are
    one document each, as are any files with --format documents.

    Example: unbraid dedup articles.jsonl --unique clean.jsonl

    Args:
        inputs: Tables, files of lines, or a folder of text and HTML; - for stdin.
        prefer: Which documents take precedence.
        against: Also drop what is near this collection, such as a test set. May be repeated.
        only_against: Do not compare the inputs with each other.
        ignore_case: Compare after case folding.
        approximate: For millions of documents; may keep a duplicate, and reports its recall.
        method: Force one exact strategy, or use the slides' hash, which misses duplicates.
        against_text: --text for the other collection, if it differs.
        unique: Write the kept records, unchanged, to this file or new folder.
        groups_only: Leave the inputs' own columns out of the table.
    """
    from unbraid.api.duplicates.job import DedupJob, cutoff_of
    from unbraid.api.duplicates.reading import Reading
    from unbraid.api.duplicates.summary import finding
    from unbraid.api.listener import Listener

    cutoff = cutoff_of(**cutoffs.keywords)
    with Terminal(common, unique if unique == Path("-") else output) as terminal:
        result = DedupJob(
            cutoff=cutoff,
            prefer=prefer,
            against=against,
            within=not only_against,
            approximate=approximate,
            method=method,
            reading=Reading(text=text, id=id, ignore_case=ignore_case, **common.reading),
            against_text=against_text,
            unique=unique,
            output=output,
            report=report,
            groups_only=groups_only,
            cluster=machines.cluster,
            scratch=machines.scratch,
            seed=seed,
            workers=common.workers,
            listener=Listener(terminal.progress, terminal.note, terminal.warn),
            shown=_GROUPS_SHOWN,
        ).run(inputs)
        summary: dict[str, Any] = (
            {"cutoff": str(cutoff)} | result.summary() | report_recall(result.recall, terminal)
        )
        terminal.finish(finding(summary), summary, lambda: _details(summary, unique))
        if textless := summary["missing"] - summary["unread"]:
            terminal.warn(f"{counted(textless, 'record')} with no text: kept, not compared.")


def _details(summary: Mapping[str, Any], unique: Path | None) -> Iterator[str]:
    if not summary["dropped"]:
        return
    against = summary["dropped_against"]
    yield f"Exact copies: {summary['identical']:,}." + (
        f" Near the other collection: {against:,}." if against else ""
    )
    if summary["largest"]:
        yield f"\n{'records':>9}  kept"
    for group in summary["largest"]:
        name = harmless(group.get("name", f"#{group['group']}"), _WIDTH)
        text = harmless(" ".join(group["text"].split()), _LINE - len(name))
        yield f"{group['records']:>9,}  {name}  {text}"
    if others := summary["groups"] - len(summary["largest"]):
        yield f"{'':>9}  and {counted(others, 'more group')}"
    if not unique:
        yield "\n--unique FILE writes the kept records; -o FILE writes every record's group."
