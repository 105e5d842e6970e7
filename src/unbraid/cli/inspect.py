"""`unbraid inspect`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from unbraid.cli.options import COLUMNS, COMMON, Common, EventColumns, Input, Seed
from unbraid.cli.terminal import Terminal, harmless

if TYPE_CHECKING:
    from rich.console import RenderableType

_CELL_WIDTH = 200


def inspect(
    path: Input, /, *, columns: EventColumns = COLUMNS, seed: Seed = 0, common: Common = COMMON
) -> None:
    """Show how a file would be read, or what a model holds.

    Example: unbraid inspect app.log
    """
    from unbraid.api import inspection

    with Terminal(common) as terminal:
        facts = inspection.inspect(
            path,
            **common.reading,
            **asdict(columns),
            workers=common.workers,
            progress=terminal.progress,
        )
        terminal.finish(str(path), facts, lambda: _details(facts))


def _details(facts: Mapping[str, Any]) -> Iterator[RenderableType]:
    """Plain facts one to a line, then a table for each list of records."""
    from rich.table import Table

    tables = {
        name: rows
        for name, rows in facts.items()
        if isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
    }
    width = max(map(len, facts))
    for name, value in facts.items():
        if name not in tables:
            yield f"  {name.replace('_', ' '):{width}}  {_cell(value)}"
    for name, rows in tables.items():
        if rows:
            table = Table(*(harmless(key, 40) for key in rows[0]), box=None, padding=(0, 0, 0, 2))
            for row in rows:
                table.add_row(*map(_cell, row.values()))
            yield from (f"\n{name.replace('_', ' ').capitalize()}", table)


def _cell(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{key} {_cell(item)}" for key, item in value.items()]
    if isinstance(value, list):
        value = ", ".join(map(str, value)) or None
    if isinstance(value, float):
        value = f"{value:,.3f}"
    if type(value) is int:
        value = f"{value:,}"
    return "none" if value is None else "tab" if value == "\t" else harmless(value, _CELL_WIDTH)
