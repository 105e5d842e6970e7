"""`unbraid identify`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from unbraid.cli.options import COLUMNS, COMMON, Common, EventColumns, Input, Output, Seed
from unbraid.cli.session_options import (
    FIND_SESSIONS,
    SessionOptions,
    check_table_output,
    reading,
    write,
)
from unbraid.cli.terminal import Terminal, counted, harmless

if TYPE_CHECKING:
    import polars as pl

_IDENTIFYING = Group("Identifying", sort_key=1)
_SHOWN = 20


def identify(
    input: Input,
    /,
    *,
    model: Annotated[Path, Parameter(group=_IDENTIFYING)],
    cross_test: Annotated[bool, Parameter(group=_IDENTIFYING)] = False,
    output: Output = None,
    sessions: SessionOptions = FIND_SESSIONS,
    seed: Seed = 0,
    columns: EventColumns = COLUMNS,
    common: Common = COMMON,
) -> None:
    """Name the likeliest user of each session.

    Example: unbraid identify unsigned.csv --model users.model

    Args:
        model: What unbraid learn saved, from events with users.
        cross_test: Instead, give the mean score of each user's sessions under each profile.
    """
    from unbraid.api.load import load

    check_table_output(output, input, model)
    with Terminal(common, output) as terminal:
        profiles, options = (
            load(model, kind="profiles"),
            reading(sessions, columns, common, terminal),
        )
        table = (profiles.cross_test if cross_test else profiles.identify)(input, **options)
        write(table, output)
        finding, summary = _of_cross_test(table) if cross_test else _of_sessions(table)
        terminal.finish(finding, summary, lambda: _details(summary))


def _of_sessions(table: pl.DataFrame) -> tuple[str, dict[str, Any]]:
    import polars as pl

    from unbraid.api.behavior.tables import own_columns

    users = own_columns(table).group_by("user", maintain_order=True)
    rows = users.agg(sessions=pl.len(), mean_confidence=pl.col("confidence").mean())
    rows = rows.sort("sessions", descending=True, maintain_order=True)
    finding = f"{counted(len(table), 'session')} most like {counted(len(rows), 'user')}."
    summary = {"sessions": len(table), "users": rows.to_dicts()}
    return finding if len(table) else "There are no events to identify.", summary


def _of_cross_test(matrix: pl.DataFrame) -> tuple[str, dict[str, Any]]:
    """For each user, the score under their own profile and under the best of the others."""
    rows = []
    for user, *values in matrix.rows():
        scores = dict(zip(matrix.columns[1:], values, strict=True))
        own, rival = scores.pop(str(user), None), min(scores, key=scores.__getitem__, default=None)
        rows.append(
            {"user": user, "own": own, "nearest_other": rival, "other": scores.get(rival or "")}
        )
    wins = sum(
        row["own"] is not None and (row["other"] is None or row["own"] < row["other"])
        for row in rows
    )
    finding = f"{wins:,} of {counted(len(rows), 'user')} fit their own profile best."
    return finding, {"fit_own_profile_best": wins, "users": rows}


def _details(summary: Mapping[str, Any]) -> Iterator[Any]:
    from rich.table import Table

    rows = summary["users"]
    if rows:
        table = Table(*(name.replace("_", " ") for name in rows[0]), box=None, padding=(0, 0, 0, 2))
        for row in rows[:_SHOWN]:
            cells = (f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row.values())
            table.add_row(*("" if cell is None else harmless(cell, 60) for cell in cells))
        yield table
    if rows[_SHOWN:]:
        yield f"... and {len(rows) - _SHOWN:,} more; -o FILE writes the whole table."
