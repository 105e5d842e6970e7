"""Model files that are wrong in one part, yet carry a valid checksum."""

from dataclasses import replace

import numpy as np

_ABSENT = object()


def crafted(file):
    """Each variant of a `ModelFile`, with a few words on what was done to it."""
    for name, array in file.arrays.items():
        others = {other: value for other, value in file.arrays.items() if other != name}
        yield f"no array {name}", replace(file, arrays=others)
        for change, wrong in _wrong_arrays(np.array(array)):
            yield f"array {name} {change}", replace(file, arrays=others | {name: wrong})
    for change, fields in _wrong_parts(dict(file.fields)):
        yield f"field {change}", replace(file, fields=fields)


def _wrong_arrays(array):
    yield "emptied", array[:0]
    yield "shortened", array[:-1]
    yield "doubled", np.concatenate([array, array])
    yield "reversed", array[::-1]
    yield "retyped", array.astype(np.float32 if array.dtype != np.float32 else np.int64)
    yield "zeroed", np.zeros_like(array)
    if array.ndim > 1:
        yield "narrowed", array[..., :-1]
    if array.size and array.dtype != bool:
        if array.dtype.kind == "f":
            extremes = [np.nan, np.inf, -1.0]
        else:
            limits = np.iinfo(array.dtype)
            extremes = [limits.max, max(limits.min, -1), min(int(array.max()) + 1, limits.max)]
        for extreme in extremes:
            for place in {0, array.size // 2, array.size - 1}:
                wrong = array.copy()
                wrong.flat[place] = extreme
                yield f"with {extreme} at {place}", wrong


def _wrong_parts(whole):
    """A JSON object or list with one of its parts replaced; of a list, only the first."""
    for key in whole if isinstance(whole, dict) else range(min(len(whole), 1)):
        for change, wrong in _wrong_values(whole[key]):
            changed = whole.copy()
            if wrong is _ABSENT:
                del changed[key]
            else:
                changed[key] = wrong
            yield f"{key} {change}", changed


def _wrong_values(value):
    yield "absent", _ABSENT
    for wrong in (None, "?", [[]], {}):
        yield f"= {wrong!r}", wrong
    if isinstance(value, int | float):
        for wrong in (-1, 0, 10**12, 10**30, float("nan")):
            yield f"= {wrong}", wrong
    elif isinstance(value, str):
        yield "= '('", "("
    elif isinstance(value, list):
        yield "doubled", value * 2
    if isinstance(value, list | dict):
        yield from _wrong_parts(value)
