"""What the codes of a stream stand for: ready-made symbols, or templates of messages."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.core.alphabet import UNKNOWN, Alphabet
from unbraid.core.arrays import Codes
from unbraid.core.model_files import ModelFile, symbols_to_json
from unbraid.templates import Templates

Vocabulary: TypeAlias = Alphabet | Templates


def symbols_of(vocabulary: Vocabulary) -> Sequence[Hashable]:
    """Each code's symbol. Templates that differ only in their headers have the same text."""
    return vocabulary.texts if isinstance(vocabulary, Templates) else list(vocabulary)


def column_of(symbols: Sequence[Hashable]) -> pl.Series:
    """Symbols as a column: of Python objects, unless they are all of one plain type."""
    types = set(map(type, symbols)) - {type(None)}
    is_plain = len(types) <= 1 and types <= {bool, bytes, float, int, str}
    return pl.Series("event", symbols, None if is_plain else pl.Object)


def look_up(alphabet: Alphabet, symbols: Sequence[Hashable]) -> Codes:
    """The codes of distinct symbols. A file's `"7"` finds a model's `7`, and the reverse."""
    codes = alphabet.encode(symbols)
    strays = np.flatnonzero(codes == UNKNOWN)
    if len(strays):
        by_spelling = {str(symbol): code for code, symbol in enumerate(alphabet)}
        codes[strays] = [by_spelling.get(str(symbols[at]), UNKNOWN) for at in strays.tolist()]
    return codes


def vocabulary_parts(vocabulary: Vocabulary) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The fields and arrays to add to a model file."""
    if isinstance(vocabulary, Templates):
        return vocabulary.to_parts()
    return {"symbols": symbols_to_json(vocabulary)}, {}


def vocabulary_in(file: ModelFile) -> Vocabulary:
    if "symbols" not in file.fields:
        return Templates.from_model(file)
    symbols = file.symbols("symbols")
    alphabet = Alphabet(symbols)
    file.require(len(alphabet) == len(symbols), "list of symbols")
    return alphabet
