"""Checks of arguments that every job shares."""

from numbers import Integral

from unbraid.core.errors import UsageError


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    """`value` as an int, if it is one and lies in the closed range. True and 2.0 are not."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    allowed = f", {least} or more" if most is None else f" from {least} to {most:,}"
    raise UsageError(f"{name} must be a whole number{allowed}; got {value!r}.")
