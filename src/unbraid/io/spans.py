"""Pieces of one buffer of bytes, as a column or laid end to end."""

import numpy as np
import polars as pl

from unbraid.core.arrays import Bytes, Ints
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts

NEWLINE, RETURN = b"\n\r"


def as_column(texts: Texts, name: str = "") -> pl.Series:
    """The texts as strings, with U+FFFD for each byte that is not UTF-8."""
    whole = pl.Series([texts.data.tobytes()]).new_from_index(0, len(texts))
    spans = pl.DataFrame({"all": whole, "start": texts.starts, "size": texts.ends - texts.starts})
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


def lines_of(data: Bytes) -> Texts:
    """Each line without its LF or CRLF. The last needs neither."""
    ends = np.flatnonzero(data == NEWLINE)
    if len(data) and data[-1] != NEWLINE:
        ends = np.append(ends, len(data))
    starts = np.append(0, ends + 1)[:-1]
    return Texts(data, starts, ends - ((ends > starts) & (data[ends - 1] == RETURN)))


def is_blank(texts: Texts) -> np.ndarray:
    """Which texts are empty or only white space."""
    blank: np.ndarray = texts.starts == texts.ends
    rows = np.flatnonzero(~blank)
    edges = np.maximum(texts.data[texts.starts[rows]], texts.data[texts.ends[rows] - 1])
    for row in rows[edges <= ord(" ")]:
        blank[row] = texts[row].isspace()
    return blank
