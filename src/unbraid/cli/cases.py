"""`unbraid cases`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from unbraid.cli.options import COLUMNS, COMMON, OUTPUT, Common, EventColumns, Input, Report, Seed
from unbraid.cli.terminal import Terminal
from unbraid.core.errors import InputError

if TYPE_CHECKING:
    from rich.console import RenderableType

_KNOWING = Group("What is known", sort_key=1)

_Events = Annotated[
    tuple[str, ...], Parameter(group=_KNOWING, consume_multiple=1, metavar="EVENT...")
]
_Columns = Annotated[
    tuple[str, ...], Parameter(group=_KNOWING, consume_multiple=1, metavar="COLUMN...")
]
_Output = Annotated[
    Path | None, Parameter(name=["--output", "-o"], group=OUTPUT, allow_leading_hyphen=True)
]


def cases(
    input: Input,
    /,
    *,
    case: Annotated[str | None, Parameter(group=_KNOWING, metavar="COLUMN")] = None,
    case_pattern: Annotated[str | None, Parameter(group=_KNOWING, metavar="REGEX")] = None,
    missing: Annotated[
        str | None, Parameter(group=_KNOWING, metavar="TEXT", allow_leading_hyphen=True)
    ] = None,
    examples: Annotated[Path | None, Parameter(group=_KNOWING)] = None,
    model: Annotated[Path | None, Parameter(group=_KNOWING)] = None,
    start: _Events = (),
    end: _Events = (),
    agree: _Columns = (),
    ignore: _Columns = (),
    output: _Output = None,
    min_confidence: Annotated[float, Parameter(group=OUTPUT, metavar="P")] = 0.25,
    save: Annotated[Path | None, Parameter(group=OUTPUT, metavar="MODEL")] = None,
    report: Report = None,
    seed: Seed = 0,
    columns: EventColumns = COLUMNS,
    common: Common = COMMON,
) -> None:
    """Fill in missing request, login or ticket ids, learning from the rows that have one.

    Example: unbraid cases requests.csv --case request -o filled.csv

    Args:
        case: The column of ids, empty where they are missing.
        case_pattern: Instead, find the ids in the messages, as in 'req=(\\w+)'.
        missing: What the log writes where it has no id, such as - or NULL.
        examples: Learn from this log, which has ids, instead.
        model: Use a saved model instead of learning.
        start: Events that always start a case: symbols, or text in their messages.
        end: Events that always end a case.
        agree: Columns that never have two values within a case.
        ignore: Columns not to compare.
        output: Write the filled rows: .csv, .jsonl, .parquet, .xes, or - for CSV on stdout.
        min_confidence: Make no link that is less likely; its event starts a new case.
        save: Save the model.
    """
    from unbraid.api.linking.cases import cases as find_cases
    from unbraid.api.linking.summary import finding, warning
    from unbraid.api.listener import Listener
    from unbraid.api.load import load
    from unbraid.api.reports import check_report
    from unbraid.io.extensions import table_format
    from unbraid.io.output_file import check_outputs
    from unbraid.io.writers import output_format

    with Terminal(common, output) as terminal:
        check_outputs([output, save], [input, examples, model])
        check_report(report, [output, save], [input, examples, model])
        if output and table_format(output) != "xes":
            output_format(output)
        result = find_cases(
            input,
            case=case,
            case_pattern=case_pattern,
            missing=missing,
            examples=examples,
            model=load(model, "cases") if model else None,
            start=start,
            end=end,
            agree=agree,
            ignore=ignore,
            min_confidence=min_confidence,
            seed=seed,
            workers=common.workers,
            listener=Listener(terminal.progress, terminal.note, terminal.warn),
            **common.reading,
            **asdict(columns),
        )
        if save and result.model is None:
            raise InputError("There are no events, and so no model to save; check the input.")
        if output:
            result.write(output)
        if save and result.model:
            result.model.save(save)
        if report:
            result.report(report)
        summary = result.summary()
        terminal.finish(finding(summary), summary, lambda: _details(summary))
        if doubt := warning(summary):
            terminal.warn(doubt)


def _details(summary: Mapping[str, Any]) -> Iterator[RenderableType]:
    from rich.table import Table

    from unbraid.api.linking.summary import rule_name

    if trial := summary["trial"]:
        rule = trial["timeout_rule"]
        name = rule_name(rule)
        table = Table("", box=None, padding=(0, 0, 0, 2))
        for heading in ("link F1", "precision", "recall", "whole cases"):
            table.add_column(heading, justify="right")
        for method, scores in (("unbraid", trial), (f"best simple rule: {name}", rule)):
            shares = (
                scores[key] for key in ("link_f1", "link_precision", "link_recall", "exact_cases")
            )
            table.add_row(method, *("" if share is None else f"{share:.2f}" for share in shares))
        yield from (
            f"\nTrial, with the known ids of {trial['hidden_events']:,} events hidden",
            table,
        )
    if summary["filled"]:
        yield "\nNothing was written; add -o FILE."
