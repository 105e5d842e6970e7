"""What a user can choose when profiles are learned."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from unbraid.core.checks import whole_number
from unbraid.core.errors import UsageError

MethodName = Literal["auto", "tree", "vote"]

# Each number's range, and the only method that reads it.
_NUMBERS = {
    "max_order": (0, 32, "tree"),
    "window": (2, 1000, "vote"),
    "max_edits": (0, 1000, "vote"),
    "hashes": (1, 64, "vote"),
    "tables": (1, 256, "vote"),
    "seed": (0, 2**63 - 1, None),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class ProfileOptions:
    """`auto` needs none of the numbers.

    Attributes:
        method: `auto`, or the slides' `tree` or `vote`.
        clean: The training data is known to hold no anomaly, so no session is set aside.
        drift: Hold out consecutive sessions, not random ones, so p-values allow for change.
            None does so if the training sessions show a change.
        max_order: The tree's longest context.
        window: The vote's window length, the slides' n.
        max_edits: How far a window may be from one that it votes for; by default a fifth of it.
        hashes: The slides' K. With `tables`, their L, the vote searches through their hash.
    """

    method: MethodName = "auto"
    clean: bool = False
    drift: bool = False
    max_order: int = 3
    window: int = 10
    max_edits: int | None = None
    hashes: int | None = None
    tables: int | None = None
    seed: int = 0

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> ProfileOptions:
        """Remove these from a call's keywords. None stands for the default."""
        given = {field.name: options.pop(field.name, None) for field in fields(cls)}
        return cls(**{name: value for name, value in given.items() if value is not None})

    def __post_init__(self) -> None:
        if self.method not in get_args(MethodName):
            choices = ", ".join(get_args(MethodName))
            raise UsageError(f"Unknown method {self.method!r}; choose from {choices}.")
        if self.clean not in (True, False) or self.drift not in (True, False):
            raise UsageError("clean and drift must be True or False.")
        object.__setattr__(self, "clean", bool(self.clean))
        for field in fields(self):
            value, flag = getattr(self, field.name), f"--{field.name.replace('_', '-')}"
            if field.name in _NUMBERS and value != field.default:
                least, most, method = _NUMBERS[field.name]
                object.__setattr__(self, field.name, whole_number(flag, value, least, most))
                if method not in (None, self.method):
                    raise UsageError(f"{flag} belongs to --method {method}; add that or drop it.")
        if (self.hashes is None) != (self.tables is None):
            raise UsageError("The slides' hash needs both --hashes and --tables.")
        if (self.max_edits or 0) >= self.window:
            raise UsageError("--max-edits must be less than --window, or every window is near.")
