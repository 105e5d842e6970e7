"""`unbraid learn`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from unbraid.cli.options import COLUMNS, COMMON, OUTPUT, Common, EventColumns, Input, Seed
from unbraid.cli.session_options import (
    FIND_SESSIONS,
    LEARN,
    LearningOptions,
    SessionOptions,
    reading,
)
from unbraid.cli.terminal import Terminal, counted, harmless
from unbraid.core.errors import UsageError

_NAMED = 3


def learn(
    input: Input,
    /,
    *,
    output: Annotated[
        Path,
        Parameter(
            name=["--output", "-o"], group=OUTPUT, metavar="MODEL", allow_leading_hyphen=True
        ),
    ],
    print_trees: Annotated[bool, Parameter(group=OUTPUT)] = False,
    sessions: SessionOptions = FIND_SESSIONS,
    learning: LearningOptions = LEARN,
    seed: Seed = 0,
    columns: EventColumns = COLUMNS,
    common: Common = COMMON,
) -> None:
    """Learn what is normal, from sessions that mostly are.

    Example: unbraid learn history.csv --user login --gap 30m -o users.model

    Args:
        output: Where to save the profiles.
        print_trees: Print what --method tree has learned.
    """
    from unbraid.api.behavior.profiles import Profiles
    from unbraid.io.output_file import STANDARD, check_outputs

    if output == STANDARD:
        raise UsageError("A model cannot go to stdout; give -o a file.")
    if print_trees and (learning.method != "tree" or common.json):
        raise UsageError("--print-trees needs --method tree, and no --json.")
    check_outputs([output], [input])
    with Terminal(common, output) as terminal:
        options = reading(sessions, columns, common, terminal) | asdict(learning)
        profiles = Profiles.learn(input, seed=seed, **options)
        profiles.save(output)
        facts, aside = profiles.describe(), profiles.set_aside
        users = f" of {counted(facts['users'], 'user')}" if facts["users"] else ""
        learned = f"{counted(facts['sessions'], 'session')} ({counted(facts['events'], 'event')})"
        terminal.finish(f"Learned {learned}{users}.", facts | {"set_aside_sessions": aside})
        if aside:
            terminal.warn(
                f"Set aside {counted(len(aside), 'odd session')} ({', '.join(aside[:_NAMED])}"
                f"{', ...' if aside[_NAMED:] else ''}); more like them will raise alarms. To see"
                " why, score this input with the model; if they are normal, pass --clean."
            )
        for user in (profiles.users or [None]) if print_trees else ():
            title = "Everyone" if user is None else f"User {user}"
            print(*map(harmless, [title, *str(profiles.tree(user)).splitlines()]), sep="\n")
