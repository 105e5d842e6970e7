"""`unbraid score`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from unbraid.cli.options import COLUMNS, COMMON, OUTPUT, Common, EventColumns, Input, Output, Seed
from unbraid.cli.session_options import (
    FIND_SESSIONS,
    LEARN,
    LearningOptions,
    SessionOptions,
    check_table_output,
    reading,
    write,
)
from unbraid.cli.terminal import Terminal, counted, harmless
from unbraid.core.errors import UsageError

if TYPE_CHECKING:
    import polars as pl

_SCORING = Group("Scoring", sort_key=1)
_SHOWN, _SHOWN_WITHOUT_ALARM, _WIDTH = 10, 3, 600


def score(
    input: Input,
    /,
    *,
    model: Annotated[Path | None, Parameter(group=_SCORING)] = None,
    false_alarms: Annotated[float, Parameter(group=_SCORING, metavar="RATE")] = 0.001,
    adapt: Annotated[bool, Parameter(group=_SCORING)] = False,
    replay: Annotated[bool, Parameter(group=_SCORING)] = False,
    output: Output = None,
    save: Annotated[Path | None, Parameter(group=OUTPUT, metavar="MODEL")] = None,
    sessions: SessionOptions = FIND_SESSIONS,
    learning: LearningOptions = LEARN,
    seed: Seed = 0,
    columns: EventColumns = COLUMNS,
    common: Common = COMMON,
) -> None:
    """Flag the sessions that are not normal, and say why.

    Example: unbraid score today.csv --model users.model

    Args:
        model: What unbraid learn saved. Without one, each session is compared with the others.
        false_alarms: The share of normal sessions that may raise an alarm.
        adapt: Follow changing habits, by learning from clearly normal sessions on the way.
        replay: Also flag a near copy of one of the user's earlier sessions.
        save: Save the adapted model.
    """
    from unbraid.api import profiles
    from unbraid.api.load import load
    from unbraid.io.output_file import STANDARD, check_outputs

    if adapt and not model:
        raise UsageError("--adapt needs a --model to start from; make one with unbraid learn.")
    if save and (not adapt or save == STANDARD):
        raise UsageError("--save writes what --adapt has learned; give it a file, and add --adapt.")
    check_table_output(output, input, model)
    check_outputs([output, save], [input, model])
    with Terminal(common, output) as terminal:
        options = reading(sessions, columns, common, terminal)
        options |= {"false_alarms": false_alarms, "replay": replay}
        if model:
            learned = load(model, kind="profiles")
            _require_as_learned(learning, learned.options)
            table = learned.score(input, adapt=adapt, **options)
        else:
            table = profiles.score(input, seed=seed, **options, **asdict(learning))
        write(table, output)
        if save:
            learned.save(save)
        summary = _summary(table, false_alarms)
        terminal.finish(_finding(summary), summary, lambda: _details(summary))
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


def _summary(table: pl.DataFrame, false_alarms: float) -> dict[str, Any]:
    from unbraid.api.profile_tables import own_columns

    table = own_columns(table)
    alarms = int(table["alarm"].sum())
    order = table.sort(~table["alarm"], "p_value", -table["score"], maintain_order=True)
    return {
        "sessions": len(table),
        "alarms": alarms,
        "false_alarms": false_alarms,
        "without_profile": int((table["profile"] == "population").sum())
        if "profile" in table
        else 0,
        "strangest": order.head(min(alarms, _SHOWN) or _SHOWN_WITHOUT_ALARM).to_dicts(),
    }


def _finding(summary: Mapping[str, Any]) -> str:
    if not summary["sessions"]:
        return "There are no events to score."
    expected = summary["false_alarms"] * summary["sessions"]
    chance = f"about {expected:,.0f}" if expected >= 1 else "under 1"
    alarms = counted(summary["alarms"], "alarm") if summary["alarms"] else "No alarm"
    return f"{alarms} in {counted(summary['sessions'], 'session')}; chance would give {chance}."


def _details(summary: Mapping[str, Any]) -> Iterator[str]:
    if summary["strangest"] and not summary["alarms"]:
        yield "The least usual:"
    for row in summary["strangest"]:
        user = "" if row.get("user") is None else f", user {harmless(row['user'], 60)}"
        place = f", from line {row['line']}" if "line" in row else ""
        yield f"\nsession {harmless(row['session'], 80)}{user}{place}  (p = {row['p_value']:.2g})"
        if row["reason"]:
            yield f"  {harmless(row['reason'], _WIDTH)}"
        yield from (
            f"    {harmless(line, 200)}" for line in row.get("evidence", "").splitlines()[:6]
        )
    if summary["alarms"] > _SHOWN:
        yield f"\n... and {summary['alarms'] - _SHOWN:,} more; -o FILE writes every session."
