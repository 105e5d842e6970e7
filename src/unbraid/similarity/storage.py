"""A corpus as the fields and arrays of a model file.

The items are the lasting part of the format; `saved_filters.py` has the rest.
"""

from __future__ import annotations

from collections.abc import Iterable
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
from unbraid.similarity.methods import Method
from unbraid.similarity.saved_filters import LAYOUT, SavedFilter, filter_parts
from unbraid.similarity.strategies.anchors import Anchors
from unbraid.similarity.strategy import Strategy


def to_parts(
    coder: Coder, corpus: Corpus, cutoff: Cutoff, strategies: Iterable[Strategy]
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """`strategies` has one for each shelf, or none at all."""
    items = corpus.items
    fields: dict[str, Any] = {
        "items": coder.kind,
        "ignore_case": coder.ignore_case,
        "words": coder.words,
        "symbols": symbols_to_json(coder.alphabet),
        "filter_layout": LAYOUT,
        "filters": [],
    }
    arrays: dict[str, NDArray[Any]] = {
        "data": items.data,
        "offsets": items.offsets,
        "last_copy": corpus.copies.last,
    }
    if items.wide is not None:
        arrays["wide"] = items.wide
    for number, strategy in enumerate(strategies):
        settings, own = filter_parts(strategy, cutoff) or (None, {})
        fields["filters"].append(settings)
        arrays |= {f"shelf{number}_{name}": array for name, array in own.items()}
    return fields, arrays


def coder_from(file: ModelFile) -> Coder:
    kind, symbols = file.fields.get("items"), file.symbols("symbols")
    file.require(kind in (None, "text", "bytes", "tokens"), "kind of item")
    if kind != "tokens":
        file.require(all(type(s) is int and 0 <= s <= 0x10FFFF for s in symbols), "alphabet")
    return Coder(file.field("ignore_case", bool), file.field("words", bool), kind, symbols)


def corpus_from(file: ModelFile, cutoff: Cutoff, method: Method) -> Corpus:
    """Checks everything that a kernel would index with, and copies no array."""
    data, offsets = file.array("data", np.uint8), file.array("offsets", np.int64)
    file.require(len(offsets) > 0 and offsets[0] == 0, "offsets")
    file.require(offsets[-1] == len(data) - PADDING, "offsets")
    file.require(np.all(offsets[:-1] <= offsets[1:]), "offsets")
    count = len(offsets) - 1
    last = file.array("last_copy", np.int32, (count,), (-1, count - 1))
    wide = file.array("wide", np.int32, data.shape) if "wide" in file.arrays else None
    corpus = Corpus(Items(data, offsets, last >= 0, wide), Copies(last))
    if file.fields.get("filter_layout") == LAYOUT:
        saved = zip(corpus.planners, file.field("filters", list), strict=False)
        for number, (planner, settings) in enumerate(saved):
            if isinstance(settings, dict):
                built = SavedFilter(
                    file, f"shelf{number}_", settings, planner.shelf, cutoff
                ).restore()
                shape = built.gram_size if isinstance(built, Anchors) else cutoff
                corpus.built[method, number, shape] = built
                if built.is_exact:
                    planner.built[cutoff] = built
    return corpus


def cutoff_from(file: ModelFile) -> Cutoff | None:
    if file.fields.get("cutoff") is None:
        return None
    parts = file.field("cutoff", list)
    file.require(len(parts) == 3 and all(type(part) is int for part in parts), "cutoff")
    edits, numerator, denominator = parts
    file.require(0 <= edits <= MAX_LENGTH and 0 <= numerator <= denominator, "cutoff")
    file.require(0 < denominator < 1 << 30 and not (edits and numerator), "cutoff")
    return Cutoff(edits, numerator, denominator)
