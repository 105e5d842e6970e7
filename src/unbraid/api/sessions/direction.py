"""Notice a table that runs newest first, as exports from log viewers do."""

from __future__ import annotations

import numpy as np

from unbraid.api.events.reading import EventInput
from unbraid.behavior.cutting import Cuts
from unbraid.core.errors import InputError
from unbraid.io.columns import pick_column
from unbraid.io.times import Clock

# A clock may step back now and then. It runs back if it does so this often, and seldom forward.
_FEWEST_BACK, _BACK_PER_FORWARD = 5, 20


def time_column(input: EventInput) -> str | None:
    """Times are not needed without a gap, so a doubt about their column does not stop the run."""
    try:
        return input.time or pick_column(input.table.columns, "time")
    except InputError:
        return None


def runs_backward(input: EventInput, cuts: Cuts) -> bool:
    """Whether time runs back within the sessions of a table's first rows."""
    if input.is_plain_text or not (column := time_column(input)):
        return False
    try:
        clock, block = Clock(input.table, column, input.time_format), input.table.first_block()
        times = clock.complete(clock.parse(block)) if block else None
    except InputError:
        return False
    if times is None:
        return False
    places = np.flatnonzero(cuts.rows < len(times))
    steps = np.diff(times[cuts.rows[places]])[~np.isin(places[1:], cuts.offsets)]
    back, forward = int(np.sum(steps < 0)), int(np.sum(steps > 0))
    return back >= max(_FEWEST_BACK, _BACK_PER_FORWARD * forward)
