"""The few words whose meaning matters in any log, in a table that kernels can read."""

import numpy as np

from unbraid.core.arrays import Bytes, Hashes, Ints
from unbraid.core.inlining import inlined
from unbraid.templates.hashing import GOLDEN, load_word

LEVEL, USUAL_LEVEL, MONTH, WEEKDAY, ZONE, UNIT = (1 << bit for bit in range(6))
KINDS = {
    "level": LEVEL,
    "usual_level": USUAL_LEVEL,
    "month": MONTH,
    "weekday": WEEKDAY,
    "zone": ZONE,
}
VALUE_SHIFT = 8

_USUAL_LEVELS = """
    trace debug verbose info information notice warn warning err error severe crit critical alert
    emerg fatal panic dpanic
"""
# These count only in capitals or in brackets.
_OTHER_LEVELS = """
    note log system success failure emergency fine finer finest config trc dbg vrb inf wrn ftl
    debu erro fata detail hint statement context
"""
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_UNITS = "b kb mb gb tb kib mib gib tib ns us ms s sec secs msec usec min mins"
# Hours east of UTC. A name that several zones share has its most common meaning in logs.
ZONE_HOURS = {
    "utc": 0,
    "gmt": 0,
    "wet": 0,
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "sast": 2,
    "msk": 3,
    "ist": 5.5,
    "sgt": 8,
    "hkt": 8,
    "awst": 8,
    "jst": 9,
    "kst": 9,
    "aest": 10,
    "aedt": 11,
    "nzst": 12,
    "nzdt": 13,
    "brt": -3,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "hst": -10,
}

# Each word's kind, and above it a value: the month's number or the zone's minutes.
WORDS = {
    **dict.fromkeys(_USUAL_LEVELS.split(), LEVEL | USUAL_LEVEL),
    **dict.fromkeys(_OTHER_LEVELS.split(), LEVEL),
    **dict.fromkeys(_UNITS.split(), UNIT),
    **{name[:length]: WEEKDAY for name in _WEEKDAYS.split() for length in (3, 9)},
    **{
        name[:length]: MONTH | number << VALUE_SHIFT
        for number, name in enumerate(_MONTHS.split(), 1)
        for length in (3, 9)
    },
    "sept": MONTH | 9 << VALUE_SHIFT,
    **{name: ZONE | int(hours * 60) << VALUE_SHIFT for name, hours in ZONE_HOURS.items()},
}

_SLOT_BITS = 10
_SLOTS = 1 << _SLOT_BITS
_UPPER_CASE = np.uint64(0xDFDFDFDFDFDFDFDF)


def _build_table() -> tuple[Hashes, Ints]:
    keys, meanings = np.zeros(_SLOTS, np.uint64), np.zeros(_SLOTS, np.int64)
    for word, meaning in WORDS.items():
        start = int.from_bytes(word.upper().encode()[:8], "little")
        key = (start * int(GOLDEN) + len(word)) % 2**64
        slot = key >> 64 - _SLOT_BITS
        while keys[slot]:
            slot = (slot + 1) % _SLOTS
        keys[slot], meanings[slot] = key, meaning
    return keys, meanings


_KEYS, _MEANINGS = _build_table()


@inlined
def look_up(data: Bytes, start: int, end: int) -> int:
    """The entry of `WORDS` with this length and these first eight letters in any case, or 0."""
    key = (load_word(data, start, end) & _UPPER_CASE) * GOLDEN + np.uint64(end - start)
    slot = np.int64(key >> np.uint64(64 - _SLOT_BITS))
    while _KEYS[slot] != key and _KEYS[slot] != 0:
        slot = (slot + 1) & (_SLOTS - 1)
    return int(_MEANINGS[slot])
