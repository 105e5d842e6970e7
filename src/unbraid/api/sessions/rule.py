"""How the rows of an input become sessions. A model remembers its rule."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from numbers import Real

import polars as pl

from unbraid.core.checks import whole_number
from unbraid.core.errors import InputError, UsageError
from unbraid.io.columns import listing, pick_column

_DURATION = re.compile(r"\s*(\d*\.?\d+)\s*(ms|s|sec|seconds?|m|min|minutes?|h|hours?|d|days?)?\s*")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
# With nothing to say where sessions end, about a hundred windows of a length in this range.
_WINDOWS, _SHORTEST_WINDOW, _LONGEST_WINDOW = 100, 10, 100
NO_COLUMN = "none"


@dataclass(frozen=True, slots=True, kw_only=True)
class SessionRule:
    """Rows are grouped by user and by id, then cut at gaps, then by length.

    Attributes:
        session: The column of ids, or "none".
        session_pattern: A regular expression for ids in the message: its first group, or all.
        gap: The idle seconds that end a session.
        length: The events in a window.
        user: The column of users, or "none".
    """

    session: str | None = None
    session_pattern: str | None = None
    gap: float | None = None
    length: int | None = None
    user: str | None = None

    def __post_init__(self) -> None:
        for name in ("session", "session_pattern", "user"):
            if not isinstance(getattr(self, name), str | None):
                raise UsageError(f"{name} must be a string, not {getattr(self, name)!r}.")
        if self.session is not None and self.session_pattern is not None:
            raise UsageError("Give --session or --session-pattern, not both.")
        if self.gap is not None:
            object.__setattr__(self, "gap", _seconds(self.gap))
        if self.length is not None:
            object.__setattr__(self, "length", whole_number("--length", self.length, 1, 2**31 - 1))
        try:
            pl.Series([""]).str.contains(self.session_pattern or "")
        except pl.exceptions.PolarsError as error:
            cause = next((line for line in str(error).splitlines() if line[:6] == "error:"), "")
            raise UsageError(
                f"--session-pattern {self.session_pattern!r} is no regular expression"
                f" ({cause[7:]})."
            ) from None

    @property
    def has_ids(self) -> bool:
        return bool(self.session or self.session_pattern)

    @property
    def is_set(self) -> bool:
        """Whether anything says where sessions end."""
        return replace(self, user=None) != SessionRule()

    def after(self, learned: SessionRule | None) -> SessionRule:
        """What was not asked for is as it was when the model was learned."""
        return self if self.is_set or learned is None else replace(learned, user=self.user)

    def settled(self, columns: Sequence[str], learned: SessionRule | None) -> SessionRule:
        """The rule for a table: its columns are found, and None where there is none."""
        rule = self.after(learned)
        user = _column(columns, "user", self.user, learned.user if learned else None)
        if self.is_set or (rule.is_set and rule.session is None):
            session = self.session and _column(columns, "session", self.session, None)
            return replace(rule, session=session, user=user)
        session = _column(columns, "session", None, rule.session) or pick_column(columns, "case")
        if session is None and rule.session and columns:
            raise InputError(
                f"The model's sessions came from the column {rule.session!r}; name this"
                f" input's with --session, or pass --gap or --length ({listing(columns)})."
            )
        return replace(rule, session=session, user=user)

    def with_windows(self, events: int) -> SessionRule:
        """This rule, or fixed windows if it says nothing."""
        length = min(max(events // _WINDOWS, _SHORTEST_WINDOW), _LONGEST_WINDOW)
        return self if self.is_set else replace(self, length=length)

    def __str__(self) -> str:
        parts = [
            self.session and f"from the column {self.session!r}",
            self.session_pattern and f"by the pattern '{self.session_pattern}'",
            self.gap and f"ended by {self.gap:g} idle seconds",
            self.length and f"in windows of {self.length:,} events",
        ]
        users = f", users from {self.user!r}" if self.user else ""
        return f"Sessions {', '.join(part for part in parts if part)}{users}."


def _column(
    columns: Sequence[str], role: str, given: str | None, learned: str | None
) -> str | None:
    name = learned if given is None and learned in (*columns, NO_COLUMN) else given
    if not columns or (name == NO_COLUMN and name not in columns):
        return None
    return pick_column(columns, role, name)


def _seconds(gap: object) -> float:
    seconds = gap.total_seconds() if isinstance(gap, timedelta) else gap
    if isinstance(gap, str) and (match := _DURATION.fullmatch(gap.lower())):
        unit = match[2] or "s"
        seconds = float(match[1]) * (0.001 if unit == "ms" else _SECONDS[unit[0]])
    if not isinstance(seconds, Real) or not 0 < float(seconds) < math.inf:
        raise UsageError(f"--gap must be a time such as 90s, 30m or 2h, not {gap!r}.")
    return float(seconds)
