"""Pieces of one buffer of bytes, as a column or laid end to end."""

import numpy as np
import polars as pl

from unbraid.core.arrays import Bools, Bytes, Ints
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts


def as_column(texts: Texts, name: str = "") -> pl.Series:
    """The texts as strings, with U+FFFD for each byte that is not UTF-8."""
    sizes = texts.ends - texts.starts
    whole = pl.Series([joined(texts)]).new_from_index(0, len(texts))
    spans = pl.DataFrame({"all": whole, "start": sizes.cumsum() - sizes, "size": sizes})
    pieces = spans.select(pl.col("all").bin.slice(pl.col("start"), pl.col("size"))).to_series()
    try:
        return pieces.cast(pl.String).alias(name)
    except pl.exceptions.PolarsError:
        return pl.Series(name, [piece.decode(errors="replace") for piece in pieces], pl.String)


def joined(texts: Texts) -> bytes:
    """The texts end to end."""
    result = np.empty(int((texts.ends - texts.starts).sum()), np.uint8)
    _copy_spans(texts.data, np.ascontiguousarray(texts.starts), texts.ends.copy(), result)
    return result.tobytes()


@kernel
def _copy_spans(data: Bytes, starts: Ints, ends: Ints, result: Bytes) -> None:
    filled = 0
    for row in range(len(starts)):
        source = data[starts[row] : ends[row]]
        target = result[filled:]
        for at in range(len(source)):
            target[at] = source[at]
        filled += len(source)


def is_blank(texts: Texts) -> Bools:
    """Which texts are empty or only white space."""
    blank: Bools = texts.starts == texts.ends
    rows = np.flatnonzero(~blank)
    edges = np.maximum(texts.data[texts.starts[rows]], texts.data[texts.ends[rows] - 1])
    if len(rows := rows[edges <= ord(" ")]):
        blank[rows] = (as_column(texts.take(rows)).str.strip_chars() == "").to_numpy()
    return blank
