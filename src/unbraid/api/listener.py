"""How a job speaks to whoever started it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

from unbraid.core.progress import Progress, silent


@dataclass(frozen=True, slots=True)
class Listener:
    """Who is told how a job is going: `note` gets choices, and `warn` what must not be missed."""

    progress: Progress = silent
    note: Callable[[str], None] = lambda message: None
    warn: Callable[[str], None] = lambda message: None


PYTHON_WARNINGS = Listener(warn=lambda message: warnings.warn(message, stacklevel=2))
