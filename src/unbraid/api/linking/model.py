"""What `cases` learned from one log, for use on others."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from unbraid.api.linking.reading import CaseInput, Hints
from unbraid.core.errors import InputError
from unbraid.core.model_files import ModelFile
from unbraid.io.columns import listing
from unbraid.linking.linker import Linker
from unbraid.linking.log import CaseLog
from unbraid.linking.recovery import Lesson
from unbraid.linking.trial import Trial
from unbraid.linking.values import MAX_COLUMNS


@dataclass(frozen=True, repr=False, eq=False)
class CaseModel:
    """How the cases of one kind of log unfold.

    Attributes:
        columns: The other columns that it compares.
        messages: Whether its events are log messages.
        timed: Whether it uses times.

    >>> import unbraid as ub
    >>> model = ub.cases(ub.datasets.checkouts(200, seed=1), case="request").model
    >>> live = ub.datasets.checkouts(20, at_once=1, seed=2).drop("request")
    >>> ub.cases(live, model=model).cases.n_unique()
    20
    """

    lesson: Lesson
    columns: tuple[str, ...]
    hints: Hints
    messages: bool
    timed: bool

    def view(self, input: CaseInput, hints: Hints) -> CaseLog:
        """An input as this model needs to see it, under further hints."""
        name = input.source.table.name
        if self.messages != input.has_messages:
            learned, option = ("messages", "message") if self.messages else ("symbols", "event")
            raise InputError(
                f"The cases were learned from {learned}; pick {name}'s with --{option}."
            )
        if self.timed and input.times is None:
            raise InputError(
                f"The cases were learned with times, and {name} has none; name them with --time,"
                " or learn with --time none."
            )
        if missing := [column for column in self.columns if not input.has_column(column)]:
            raise InputError(
                f"The cases were learned with the column {missing[0]!r}, which {name} lacks"
                f" ({listing(input.frame.columns)}); learn with --ignore for that column."
            )
        return input.log(self.columns, self.hints | hints, self.timed)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `load` and `unbraid cases --model` open."""
        fields, arrays = self.lesson.linker.to_parts()
        trial = self.lesson.trial
        fields |= asdict(self.hints) | {"trial": asdict(trial) if trial else None}
        fields |= {"columns": self.columns, "messages": self.messages, "timed": self.timed}
        ModelFile("cases", fields, arrays).write(Path(path))

    @classmethod
    def from_file(cls, file: ModelFile) -> CaseModel:
        def texts(name: str) -> tuple[str, ...]:
            file.require(all(type(text) is str for text in file.field(name, list)), name)
            return tuple(file.fields[name])

        file.require(len(texts("columns")) <= MAX_COLUMNS, "columns")
        lesson = Lesson(Linker.from_file(file), Trial.from_file(file))
        hints = Hints(texts("start"), texts("end"), texts("agree"))
        flags = file.field("messages", bool), file.field("timed", bool)
        return cls(lesson, texts("columns"), hints, *flags)

    def describe(self) -> dict[str, Any]:
        trial = self.lesson.trial
        return {
            "kind": "cases",
            "templates" if self.messages else "symbols": len(self.lesson.linker.types.names),
            "timed": self.timed,
            "columns": list(self.columns),
            **{name: list(hints) for name, hints in asdict(self.hints).items()},
            "trial": asdict(trial.scores) if trial else None,
        }

    def __repr__(self) -> str:
        return f"CaseModel({len(self.lesson.linker.types.names):,} types of event)"
