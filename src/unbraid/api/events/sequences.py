"""A user's list of sequences as codes."""

import sys
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import chain
from typing import Any, cast

import numpy as np
import polars as pl

from unbraid.core.alphabet import Alphabet
from unbraid.core.arrays import Codes, offsets_of
from unbraid.core.errors import InputError
from unbraid.core.model_files import ModelFile
from unbraid.core.sequences import Sequences

Symbols = Iterable[Hashable]


def coded(sequences: Iterable[Symbols], code: Callable[[Symbols], Codes]) -> Sequences:
    """Lay sequences end to end, and pass them through an alphabet's `learn` or `encode` once."""
    if isinstance(sequences, pl.Series) and sequences.dtype == pl.List:
        lengths = sequences.list.len().fill_null(0).to_numpy()
        symbols: Any = sequences.filter(lengths > 0).explode(empty_as_null=False)
    else:
        parts = _parts(sequences)
        lengths, symbols = np.fromiter(map(len, parts), np.int64, len(parts)), _joined(parts)
    return Sequences(code(symbols), offsets_of(lengths))


def alphabet_in(file: ModelFile) -> Alphabet:
    """The alphabet of a model that was learned from such sequences."""
    from unbraid.api.events.vocabulary import vocabulary_in

    alphabet = vocabulary_in(file)
    file.require(isinstance(alphabet, Alphabet), "list of symbols")
    return cast(Alphabet, alphabet)


def _parts(sequences: Any) -> list[Any]:
    pandas = sys.modules.get("pandas")
    is_table = isinstance(
        sequences, (pl.DataFrame, Mapping, *([pandas.DataFrame] if pandas else []))
    )
    if not is_table and not isinstance(sequences, str | bytes | bytearray):
        try:
            return [_sized(sequence) for sequence in sequences]
        except TypeError:
            pass
    raise InputError("Expected a list of sequences; for just one, pass [sequence].")


def _sized(sequence: Any) -> Any:
    if isinstance(sequence, str):
        return unicodedata.normalize("NFC", sequence)
    if sequence is None:
        return ()
    return sequence if hasattr(sequence, "__len__") else list(sequence)


def _joined(parts: list[Any]) -> Any:
    """One sequence of the fastest kind that keeps every symbol as it is."""
    if len(parts) == 1:
        return parts[0]
    kinds = set(map(type, parts))
    if kinds == {bytes}:
        return b"".join(parts)
    # An accent that begins one text must not merge with the letter that ends another.
    if kinds == {str} and unicodedata.is_normalized("NFC", text := "".join(parts)):
        return text
    if kinds <= {np.ndarray, pl.Series} and len({str(part.dtype) for part in parts}) == 1:
        return np.concatenate(parts) if kinds == {np.ndarray} else pl.concat(parts)
    return list(chain.from_iterable(parts))
