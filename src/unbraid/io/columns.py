"""Which column plays which part, and names for the columns we add."""

import re
from collections.abc import Container, Iterable, Sequence

from unbraid.core.errors import InputError, UsageError

# For each option, the names it finds by itself. An earlier group wins over a later one; two
# columns of the same group leave the choice to the user. `--id` is never guessed.
_USUAL_NAMES = {
    "event": (
        "event",
        "conceptname eventaction",
        "symbol activity eventtype eventname eventid eventcode",
        "template eventtemplate",
        "action command cmd syscall operation",
    ),
    "message": (
        "message msg",
        "@m fieldsmessage jsonpayloadmessage recordmessage bodystringvalue shortmessage",
        "content log logmessage body text raw textpayload @mt",
    ),
    "time": (
        "timestamp timetimestamp datetime",
        "time ts eventtime",
        "dateandtime timecreated timegenerated realtimetimestamp timeunixnano asctime @t t.$date",
        "date createdat",
    ),
    "session": ("session sessionid", "blockid traceid"),
    "user": ("user username userid", "account"),
    "case": ("case caseid caseconceptname",),
    "text": ("text", "content body document message string sequence", "name title"),
}
_ALL_USUAL = {name for groups in _USUAL_NAMES.values() for name in " ".join(groups).split()}
_CLASH_PREFIX = "unbraid_"
_MOST_LISTED = 30

MAX_COLUMNS = 20_000


def pick_column(columns: Sequence[str], role: str, given: str | None = None) -> str | None:
    """The column that the option `--ROLE` names, or else the one with a usual name, if any.

    >>> pick_column(["Time Stamp", "MSG"], "message")
    'MSG'
    """
    if given is not None:
        matches = [name for name in columns if name == given]
        matches = matches or [name for name in columns if _plain(name) == _plain(given)]
        if not matches and given == "case":  # XES has a name of its own for it.
            matches = [name for name in columns if name == "case:concept:name"]
        if len(matches) != 1:
            raise UsageError(f"There is no column {given!r} for --{role}; {listing(columns)}.")
        return matches[0]
    for group in _USUAL_NAMES.get(role, ()):
        matches = [name for name in columns if _is_among(name, group.split())]
        if len(matches) > 1:
            raise InputError(
                f"Both {matches[0]!r} and {matches[1]!r} could be the {role}; pick one with"
                f" --{role} ({listing(columns)})."
            )
        if matches:
            return matches[0]
    return None


def require_column(columns: Sequence[str], role: str, given: str | None = None) -> str:
    """Like `pick_column`, for a part that some column must play. A lone column plays it."""
    name = pick_column(columns, role, given)
    if name is None and len(columns) != 1:
        raise InputError(f"Name the {role} column with --{role}; {listing(columns)}.")
    return columns[0] if name is None else name


def listing(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in columns[:_MOST_LISTED])
    more = ", ..." if len(columns) > _MOST_LISTED else ""
    return f"the columns are {shown}{more}" if columns else "there are no columns"


def has_usual(columns: Sequence[str], role: str) -> bool:
    return any(pick_column([name], role) for name in columns)


def is_usual_name(name: str) -> bool:
    return len(name) < 40 and _is_among(name, _ALL_USUAL)


def free_name(name: str, taken: Sequence[str]) -> str:
    """`name`, or `unbraid_name` if the user's table has such a column."""
    while name.casefold() in map(str.casefold, taken):
        name = _CLASH_PREFIX + name
    return name


def distinct_names(header: Iterable[str]) -> list[str]:
    """A header with its blanks named and its repeats numbered.

    >>> distinct_names(["a", "", "a"])
    ['a', 'column_2', 'a_3']
    """
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        name = name or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def _is_among(name: str, usual: Container[str]) -> bool:
    return name in usual or _plain(name) in usual


def _plain(name: str) -> str:
    return re.sub(r"[\s_:@.-]+", "", name).casefold()
