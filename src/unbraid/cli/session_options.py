"""Options that `learn`, `score` and `identify` share."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from unbraid.cli.options import Common, EventColumns
from unbraid.cli.terminal import Terminal

if TYPE_CHECKING:
    import polars as pl

SESSIONS = Group("Finding sessions (a model remembers these)", sort_key=1.2)
LEARNING = Group("Learning", sort_key=1.4)


def _option(group: Group, metavar: str, help: str) -> Parameter:
    return Parameter(group=group, metavar=metavar, help=help)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class SessionOptions:
    user: Annotated[
        str | None, _option(SESSIONS, "COLUMN", "The column of users, or none to pool them.")
    ] = None
    session: Annotated[str | None, _option(SESSIONS, "COLUMN", "The column of session ids.")] = None
    session_pattern: Annotated[
        str | None, _option(SESSIONS, "REGEX", r"The id in a message, such as 'blk_-?\d+'.")
    ] = None
    gap: Annotated[
        str | None, _option(SESSIONS, "TIME", "An idle time that ends a session, such as 30m.")
    ] = None
    length: Annotated[int | None, _option(SESSIONS, "N", "Cut into windows of N events.")] = None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class LearningOptions:
    clean: Annotated[
        bool, Parameter(group=LEARNING, help="Every session is normal: set none aside.")
    ] = False
    drift: Annotated[
        bool, Parameter(group=LEARNING, help="Allow for changing habits: an alarm takes more.")
    ] = False
    method: Annotated[
        Literal["auto", "tree", "vote"],
        Parameter(group=LEARNING, help="tree and vote are the slides' own."),
    ] = "auto"
    max_order: Annotated[int, _option(LEARNING, "N", "tree: the longest context.")] = 3
    window: Annotated[int, _option(LEARNING, "N", "vote: the events in a window.")] = 10
    max_edits: Annotated[
        int | None, _option(LEARNING, "N", "vote: how near is near. Default: a fifth of a window.")
    ] = None
    hashes: Annotated[
        int | None, _option(LEARNING, "K", "vote: search through the slides' hash, K to a table.")
    ] = None
    tables: Annotated[int | None, _option(LEARNING, "L", "vote: the tables of that hash.")] = None


FIND_SESSIONS, LEARN = SessionOptions(), LearningOptions()


def reading(
    sessions: SessionOptions, columns: EventColumns, common: Common, terminal: Terminal
) -> dict[str, Any]:
    """Keywords for any method of `Profiles` that reads events."""
    from unbraid.api.listener import Listener

    listener = Listener(terminal.progress, terminal.note, terminal.warn)
    running = {"workers": common.workers, "listener": listener}
    return asdict(sessions) | asdict(columns) | common.reading | running


def check_table_output(output: Path | None, *inputs: Path | None) -> None:
    from unbraid.io.output_file import check_outputs
    from unbraid.io.writers import output_format

    check_outputs([output], inputs)
    if output:
        output_format(output)


def write(table: pl.DataFrame, output: Path | None) -> None:
    from unbraid.io.writers import write_table

    if output:
        write_table(table, output)
