"""What a profile's codes stand for. Unlike other models it must tell new events apart."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.events.vocabulary import (
    Vocabulary,
    look_up,
    symbols_of,
    vocabulary_in,
    vocabulary_parts,
)
from unbraid.core.alphabet import UNKNOWN, Alphabet
from unbraid.core.arrays import Bools, Codes
from unbraid.core.errors import UsageError
from unbraid.core.model_files import ModelFile
from unbraid.core.texts import Texts
from unbraid.core.workers import chunks
from unbraid.templates import TemplateLearner, Templates, read_cells

_BLOCK_CELLS = 1 << 16
_TROUBLE = (
    "(?i)abort|cannot|corrupt|crash|denied|error|exception|fail|fatal|invalid|panic|refused"
    "|timed? ?out|unable|warn"
)


@dataclass(frozen=True)
class EventNames:
    """Codes run through `base`, then through each set of templates that was learned later."""

    base: Vocabulary
    later: tuple[Templates, ...] = ()

    @cached_property
    def symbols(self) -> list[Hashable]:
        return [symbol for part in (self.base, *self.later) for symbol in symbols_of(part)]

    @property
    def are_templates(self) -> bool:
        return isinstance(self.base, Templates)

    def tell_of_trouble(self) -> Bools:
        """For each code, whether its name says that something went wrong."""
        names = pl.Series([ascii(symbol) for symbol in self.symbols], dtype=pl.String)
        return names.str.contains(_TROUBLE).to_numpy()

    def with_symbols(self, symbols: Sequence[Hashable]) -> tuple[EventNames, Codes]:
        """These names and any new ones, with the code of each of the distinct `symbols`."""
        if not isinstance(self.base, Alphabet):
            raise UsageError("This model was learned from log messages; give it those.")
        alphabet, codes = extended(self.base, symbols)
        return EventNames(alphabet), codes

    def with_messages(self, messages: pl.Series) -> tuple[EventNames, Codes]:
        """The same for messages that fit no template of `base`."""
        assert isinstance(self.base, Templates)
        dialect, texts = self.base.dialect, Texts.of(messages)
        codes, first = np.full(len(texts), UNKNOWN, np.int32), len(self.base)

        def blocks() -> list[NDArray[np.intp]]:
            strays = np.flatnonzero(codes == UNKNOWN)
            return [strays[part] for part in chunks(len(strays), _BLOCK_CELLS)]

        for templates in self.later:
            for rows in blocks():
                found = templates.assign(read_cells(texts.take(rows), dialect))
                codes[rows] = np.where(found == UNKNOWN, UNKNOWN, first + found)
            first += len(templates)
        if not (strays := blocks()):
            return self, codes
        learner = TemplateLearner(dialect)
        found = np.concatenate(
            [learner.add(read_cells(texts.take(rows), dialect)) for rows in strays]
        )
        learned = learner.finish()
        codes[codes == UNKNOWN] = first + learned.final_codes[found]
        return EventNames(self.base, (*self.later, learned.templates)), codes

    def to_parts(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        fields, arrays = vocabulary_parts(self.base)
        for number, templates in enumerate(self.later):
            for ours, theirs in zip((fields, arrays), templates.to_parts(), strict=True):
                ours.update({f"later.{number}.{name}": value for name, value in theirs.items()})
        return fields | {"later": len(self.later)}, arrays

    @classmethod
    def from_file(cls, file: ModelFile) -> EventNames:
        def part(prefix: str) -> Templates:
            fields, arrays = (
                {key.removeprefix(prefix): at[key] for key in at if key.startswith(prefix)}
                for at in (file.fields, file.arrays)
            )
            return Templates.from_model(ModelFile(file.kind, fields, arrays))

        later = (part(f"later.{number}.") for number in range(file.field("later", int)))
        return cls(vocabulary_in(file), tuple(later))


def extended(alphabet: Alphabet, symbols: Sequence[Hashable]) -> tuple[Alphabet, Codes]:
    """The alphabet, or a copy with the symbols that it lacks, and the symbols' codes."""
    codes = look_up(alphabet, symbols)
    strays = np.flatnonzero(codes == UNKNOWN)
    if len(strays):
        alphabet = Alphabet(alphabet)
        codes[strays] = alphabet.learn([symbols[at] for at in strays.tolist()])
    return alphabet, codes
