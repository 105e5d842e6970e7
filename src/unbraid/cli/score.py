"""`unbraid score`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from unbraid.cli.cluster_options import ONE_MACHINE, ClusterOptions, Inputs
from unbraid.cli.options import COLUMNS, COMMON, OUTPUT, Common, EventColumns, Output, Report, Seed
from unbraid.cli.session_options import (
    FIND_SESSIONS,
    LEARN,
    LearningOptions,
    SessionOptions,
    check_table_output,
    reading,
    write,
)
from unbraid.cli.terminal import Terminal, harmless
from unbraid.core.errors import UsageError

if TYPE_CHECKING:
    import polars as pl

_SCORING = Group("Scoring", sort_key=1)
_SHOWN, _SHOWN_WITHOUT_ALARM, _WIDTH = 10, 3, 600


def score(
    inputs: Inputs,
    /,
    *,
    model: Annotated[Path | None, Parameter(group=_SCORING)] = None,
    false_alarms: Annotated[float, Parameter(group=_SCORING, metavar="RATE")] = 0.001,
    adapt: Annotated[bool, Parameter(group=_SCORING)] = False,
    replay: Annotated[bool, Parameter(group=_SCORING)] = False,
    output: Output = None,
    save: Annotated[Path | None, Parameter(group=OUTPUT, metavar="MODEL")] = None,
    report: Report = None,
    sessions: SessionOptions = FIND_SESSIONS,
    learning: LearningOptions = LEARN,
    seed: Seed = 0,
    columns: EventColumns = COLUMNS,
    machines: ClusterOptions = ONE_MACHINE,
    common: Common = COMMON,
) -> None:
    """Flag the sessions that are not normal, and say why.

    Several files are scored each on its own, into one table.

    Example: unbraid score today.csv --model users.model

    Args:
        model: What unbraid learn saved. Without one, each session is compared with the others.
        false_alarms: The share of normal sessions that may raise an alarm.
        adapt: Follow changing habits, by learning from clearly normal sessions on the way.
        replay: Also flag a near copy of one of the user's earlier sessions.
        save: Save the adapted model.
    """
    from unbraid.api.behavior import unlabeled
    from unbraid.api.behavior.summary import finding
    from unbraid.api.load import load
    from unbraid.api.reports import check_report
    from unbraid.io.output_file import STANDARD, check_outputs

    if adapt and not model:
        raise UsageError("--adapt needs a --model to start from; make one with unbraid learn.")
    if save and (not adapt or save == STANDARD):
        raise UsageError("--save writes what --adapt has learned; give it a file, and add --adapt.")
    is_shared_out = len(inputs) > 1 or machines.cluster is not None
    if adapt and is_shared_out:
        raise UsageError("--adapt learns as it goes, so it takes one input, and no --cluster.")
    if report and is_shared_out:
        raise UsageError("--report shows one file, scored on this machine; give just one.")
    check_report(report, [output, save], [*inputs, model])
    check_table_output(output, *inputs, model)
    check_outputs([output, save], [*inputs, model])
    with Terminal(common, output) as terminal:
        options = reading(sessions, columns, common, terminal)
        options |= {"false_alarms": false_alarms, "replay": replay, "report": report}
        if model:
            learned = load(model, kind="profiles")
            _require_as_learned(learning, learned.options)
        else:
            options |= {"seed": seed} | asdict(learning)
        if is_shared_out:
            from unbraid.api.behavior.many import score_files

            table = score_files(inputs, model, **asdict(machines), **options)
        elif model:
            table = learned.score(inputs[0], adapt=adapt, **options)
        else:
            table = unlabeled.score(inputs[0], **options)
        write(table, output)
        if save:
            learned.save(save)
        summary = _summary(table, false_alarms, has_files=len(inputs) > 1)
        sentence = finding(len(table), summary["alarms"], false_alarms)
        terminal.finish(sentence, summary, lambda: _details(summary))
        if strangers := summary["without_profile"]:
            terminal.warn(
                f"{strangers:,} of {len(table):,} sessions have no user with a profile, and were"
                " scored against the population."
            )


def _require_as_learned(learning: LearningOptions, learned: object) -> None:
    for name, value in asdict(learning).items():
        if value not in (getattr(LEARN, name), getattr(learned, name)):
            flag = f"--{name.replace('_', '-')}"
            raise UsageError(f"{flag} is fixed when a model is learned; pass it to unbraid learn.")


def _summary(table: pl.DataFrame, false_alarms: float, has_files: bool) -> dict[str, Any]:
    from unbraid.api.behavior.summary import strangest_first
    from unbraid.api.behavior.tables import own_columns

    table = own_columns(table).with_columns([table[:, -1].alias("file")] if has_files else [])
    alarms = int(table["alarm"].sum())
    order = strangest_first(table)
    return {
        "sessions": len(table),
        "alarms": alarms,
        "false_alarms": false_alarms,
        "without_profile": int((table["profile"] == "population").sum())
        if "profile" in table
        else 0,
        "strangest": order.head(min(alarms, _SHOWN) or _SHOWN_WITHOUT_ALARM).to_dicts(),
    }


def _details(summary: Mapping[str, Any]) -> Iterator[str]:
    if summary["strangest"] and not summary["alarms"]:
        yield "The least usual:"
    for row in summary["strangest"]:
        user = "" if row.get("user") is None else f", user {harmless(row['user'], 60)}"
        place = f", from line {row['line']}" if "line" in row else ""
        place += f" of {harmless(row['file'])}" if "file" in row else ""
        yield f"\nsession {harmless(row['session'], 80)}{user}{place}  (p = {row['p_value']:.2g})"
        if row["reason"]:
            yield f"  {harmless(row['reason'], _WIDTH)}"
        yield from (
            f"    {harmless(line, 200)}" for line in row.get("evidence", "").splitlines()[:6]
        )
    if summary["alarms"] > _SHOWN:
        yield f"\n... and {summary['alarms'] - _SHOWN:,} more; -o FILE writes every session."
