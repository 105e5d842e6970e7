"""How long work tells its caller where it is. Engines call it; only the command line draws it."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, done: float, total: float | None) -> None:
        """`done` of `total` units of `stage` are finished; `total` is None when unknown."""


def silent(stage: str, done: float, total: float | None) -> None:
    """The progress that nobody watches."""
