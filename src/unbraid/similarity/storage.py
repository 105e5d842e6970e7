"""A corpus as the fields and arrays of a model file.

The items are the lasting part of the format. The partition indexes beside them only save time: a
release that changes their layout raises `_POSTINGS_LAYOUT`, and older ones are then built anew.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.model_files import ModelFile, symbols_to_json
from unbraid.similarity.bits import PADDING
from unbraid.similarity.coding import Coder
from unbraid.similarity.copies import Copies
from unbraid.similarity.corpus import Corpus
from unbraid.similarity.cutoff import Cutoff
from unbraid.similarity.items import MAX_LENGTH, Items
from unbraid.similarity.strategies.partition import Partition
from unbraid.similarity.strategies.postings import Postings

_POSTINGS_LAYOUT = 1
_MOST_SHELVES = 32


def to_parts(
    coder: Coder, corpus: Corpus, cutoff: Cutoff
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The partition indexes that were built for `cutoff` go along."""
    items = corpus.items
    fields = {
        "items": coder.kind,
        "ignore_case": coder.ignore_case,
        "words": coder.words,
        "symbols": symbols_to_json(coder.alphabet),
        "postings_layout": _POSTINGS_LAYOUT,
    }
    arrays: dict[str, NDArray[Any]] = {
        "data": items.data,
        "offsets": items.offsets,
        "last_copy": corpus.copies.last,
    }
    if items.wide is not None:
        arrays["wide"] = items.wide
    for number, planner in enumerate(corpus.planners):
        if isinstance(built := planner.built.get(cutoff), Partition):
            for name in ("classes", "directory", "entries"):
                arrays[f"shelf{number}_{name}"] = getattr(built.postings, name)
    return fields, arrays


def coder_from(file: ModelFile) -> Coder:
    kind, symbols = file.fields.get("items"), file.symbols("symbols")
    file.require(kind in (None, "text", "bytes", "tokens"), "kind of item")
    if kind != "tokens":
        file.require(all(type(s) is int and 0 <= s <= 0x10FFFF for s in symbols), "alphabet")
    return Coder(file.field("ignore_case", bool), file.field("words", bool), kind, symbols)


def corpus_from(file: ModelFile, cutoff: Cutoff) -> Corpus:
    """Checks everything that a kernel would index with, and copies no array."""
    data, offsets = file.array("data", np.uint8), file.array("offsets", np.int64)
    file.require(len(offsets) > 0 and offsets[0] == 0, "offsets")
    file.require(offsets[-1] == len(data) - PADDING, "offsets")
    file.require(np.all(offsets[:-1] <= offsets[1:]), "offsets")
    count = len(offsets) - 1
    last = file.array("last_copy", np.int32, (count,), (-1, count - 1))
    wide = file.array("wide", np.int32, data.shape) if "wide" in file.arrays else None
    items = Items(data, offsets, last >= 0, wide)
    postings = {}
    for number in range(_MOST_SHELVES):
        if f"shelf{number}_classes" in file.arrays and (
            file.fields.get("postings_layout") == _POSTINGS_LAYOUT
        ):
            shelf = Postings(
                file.array(f"shelf{number}_classes", np.int64, (None, 5)),
                file.array(f"shelf{number}_directory", np.uint32),
                file.array(f"shelf{number}_entries", np.int64),
                count,
            )
            file.require(shelf.is_sound(), "partition index")
            postings[number] = cutoff, shelf
    return Corpus(items, Copies(last), postings)


def cutoff_from(file: ModelFile) -> Cutoff | None:
    if file.fields.get("cutoff") is None:
        return None
    parts = file.field("cutoff", list)
    file.require(len(parts) == 3 and all(type(part) is int for part in parts), "cutoff")
    edits, numerator, denominator = parts
    file.require(0 <= edits <= MAX_LENGTH and 0 <= numerator <= denominator, "cutoff")
    file.require(0 < denominator < 1 << 30 and not (edits and numerator), "cutoff")
    return Cutoff(edits, numerator, denominator)
