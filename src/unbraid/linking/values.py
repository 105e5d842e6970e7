"""Gather the values that events carry: cells of columns, and the variable parts of messages."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from unbraid.core.arrays import Codes
from unbraid.linking.log import NONE, Values

MAX_COLUMNS = 12
MAX_MESSAGE_VALUES = 12

_WORD = r"\w(?:[\w.@-]*\w)?"
# A message's parts are compared with those of the same kind. The first pattern to fit decides.
_KINDS = {
    "address": r"^\d+(\.\d+){3}$",
    "long number": r"^\d{4,}$",
    "number": r"^[\d.]+$",
    "id": r"^.{6,}\d|\d.{6,}$",
    "word": "",
}
# What is learned about one particular cell needs it to occur this often.
_NAMED_COUNT = 5
_MESSAGES_AT_ONCE = 1 << 16


def gather_values(columns: Sequence[pl.Series], parts: pl.DataFrame | None, events: int) -> Values:
    """Number the cells of text columns, and the result of `message_parts`."""
    slots = 0 if parts is None or parts.is_empty() else int(parts["slot"].to_numpy().max()) + 1
    numbers = np.full((events, len(columns) + slots), NONE, np.int32)
    fields: list[int] = []
    names: list[int] = []
    for slot, column in enumerate(columns):
        ranks, distinct = numbered(column)
        numbers[:, slot] = np.where(ranks == NONE, NONE, ranks + len(fields))
        common = np.flatnonzero(np.bincount(ranks[ranks != NONE]) >= _NAMED_COUNT)
        checksums = np.zeros(len(distinct), np.int64)
        checksums[common] = [zlib.crc32(text.encode()) >> 1 for text in distinct.gather(common)]
        fields += [slot] * len(distinct)
        names += checksums.tolist()
    if parts is not None and slots:
        ranks, distinct = numbered(parts["word"])
        places = parts["row"].to_numpy(), len(columns) + parts["slot"].to_numpy()
        numbers[places] = ranks + len(fields)
        fits = np.array([distinct.str.contains(kind).to_numpy() for kind in _KINDS.values()])
        fields += (len(columns) + fits.argmax(axis=0)).tolist()
        names += [0] * len(distinct)
    labels = [column.name for column in columns] + [f"{kind} in the message" for kind in _KINDS]
    return Values(
        numbers, np.array(fields, np.int32), np.array(names, np.int32), labels, len(columns)
    )


def numbered(column: pl.Series) -> tuple[Codes, pl.Series]:
    """Each text's place among the distinct ones, or `NONE` for a null; and those texts."""
    distinct = column.drop_nulls().unique(maintain_order=True)
    ranks = column.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(NONE)
    return ranks.to_numpy(writable=True), distinct


def message_parts(messages: pl.Series, codes: Codes, templates: Sequence[str]) -> pl.DataFrame:
    """The words of each message that its template lacks, as `row`, `slot` and `word`."""
    fixed = _words(pl.Series(templates, dtype=pl.String)).rename({"row": "code"})
    parts = []
    for start in range(0, max(len(messages), 1), _MESSAGES_AT_ONCE):
        words = _words(messages.slice(start, _MESSAGES_AT_ONCE)).with_columns(pl.col("row") + start)
        words = words.with_columns(code=codes[words["row"].to_numpy()])
        varying = words.join(fixed, on=["code", "word"], how="anti", maintain_order="left")
        varying = varying.select("row", "word").unique(maintain_order=True)
        rows = varying["row"].to_numpy()
        slots = (np.arange(len(rows)) - np.searchsorted(rows, rows)).astype(np.int32)
        parts.append(varying.with_columns(slot=slots).filter(slots < MAX_MESSAGE_VALUES))
    return pl.concat(parts)


def _words(texts: pl.Series) -> pl.DataFrame:
    words = texts.str.extract_all(_WORD)
    rows = pl.DataFrame({"row": np.arange(len(texts), dtype=np.int32), "word": words})
    return rows.explode("word", empty_as_null=False).drop_nulls()
