"""Turn timestamps as logs have them (tied, rounded, out of order) into gaps fit for evidence."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unbraid.core.arrays import Codes, Floats, Ints
from unbraid.core.events import Events

# A stamp behind one of this many before it is late; a longer lapse is a clock that was set back.
_MEMORY = 32
# With fewer distinct ticks than this, times say nothing that the order does not.
_FEWEST_TICKS = 8
# In microseconds. Saved models count turns by these classes, so they must never change.
_PAUSE_EDGES = 10 ** np.arange(2, 9)
PAUSE_CLASSES = len(_PAUSE_EDGES) + 2


def pause_classes(events: Events) -> Codes:
    """The power of ten of the pause before each event, from 1; or 0 where it is unknown."""
    classes = np.zeros(len(events), np.int32)
    if events.times is not None:
        pauses = np.diff(_rising(events.times))
        classes[1:] = 1 + np.searchsorted(_PAUSE_EDGES, pauses, side="right")
    return classes


def steady_clock(times: Ints, joints: Ints, seed: int) -> Floats | None:
    """Strictly increasing seconds for events in their given order, or None if times are no use.

    Tied events are scattered at random over their tick, and late ones up to the next stamp, so
    that rounding looks like neither coupling nor rhythm. `joints` are the positions at which
    one window of a sample follows another; the time between those is cut out.
    """
    times = _rising(times)
    recent = np.concatenate([np.full(_MEMORY - 1, times[0]), times])
    latest = sliding_window_view(recent, _MEMORY).max(axis=1)
    steps = np.maximum(np.diff(latest, prepend=latest[0]), 0)
    if np.count_nonzero(steps) < _FEWEST_TICKS:
        return None
    tick = np.gcd.reduce(steps)
    steps[joints] = np.median(steps[steps > 0])
    ticks = np.cumsum(steps)
    following = np.append(ticks, ticks[-1] + tick)[np.searchsorted(ticks, ticks, side="right")]
    room = np.where(times < latest, following - ticks, tick)
    seconds = np.sort(ticks + room * np.random.default_rng(seed).random(len(times))) / 1e6
    return seconds + np.arange(len(times)) * np.spacing(seconds[-1]) * 4  # type: ignore[no-any-return]


def _rising(times: Ints) -> Ints:
    """An export with the newest event first has the same gaps, so its times are mirrored."""
    steps = np.diff(times)
    return -times if np.count_nonzero(steps < 0) > 2 * np.count_nonzero(steps > 0) else times
