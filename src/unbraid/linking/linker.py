"""A learned model of how cases unfold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Codes, Floats
from unbraid.core.errors import ModelFileError
from unbraid.core.model_files import ModelFile
from unbraid.core.progress import Progress, silent
from unbraid.linking.candidates import Pairs
from unbraid.linking.crowding import with_crowds
from unbraid.linking.event_types import MAX_TYPES, RARE, EventTypes
from unbraid.linking.facts import TABLE_BITS, VERSION
from unbraid.linking.links import Links, links_of
from unbraid.linking.log import NONE, CaseLog
from unbraid.linking.rounds import REACHES, Round
from unbraid.linking.weights import UNTOLD, Table, blank_table, visit, weigh
from unbraid.metrics.links import predecessors

# Each round visits about this many events, and none more often than `_MOST_VISITS`.
_VISITS, _MOST_VISITS = 60_000, 5
# On each visit this share of events goes unrecognized, as practice for types never seen.
_DISGUISED = 0.05


@dataclass(frozen=True, slots=True)
class Effort:
    """How a job is run. Only the seed can change its result."""

    seed: int = 0
    workers: int | None = None
    progress: Progress = silent


@dataclass(frozen=True)
class Linker:
    """A table of weights for each round.

    Attributes:
        truly_starts: For each type, how often an event that follows none of its candidates
            starts a case, and does not continue one that is out of reach.
    """

    types: EventTypes
    tables: Sequence[Table]
    truly_starts: Floats

    @classmethod
    def learn(cls, log: CaseLog, effort: Effort) -> Linker:
        """From a log's known cases, taken to be whole. Its other events are their rivals."""
        random = np.random.default_rng(effort.seed)
        log = with_crowds(log, random) if log.known.all() else log
        told = log[np.flatnonzero(log.known)]
        known = EventTypes.learn(told, predecessors(told.cases))
        visits = min(-(-_VISITS // len(told)), _MOST_VISITS)
        truth = np.where(log.known, predecessors(log.cases), np.int32(UNTOLD))
        log = log.without_cases()
        types, tables = known.of(log), list[Table]()
        current = Round(log, types, known.follows, effort.workers)
        for number in range(len(REACHES)):
            effort.progress("Learning", number, len(REACHES))
            table = tables[-1].copy() if tables else blank_table()
            if tables:
                _apply(table, current, effort)
                current.advance()
                _apply(table, current, effort)
            for _ in range(visits):
                disguised = np.where(random.random(len(log)) < _DISGUISED, np.int32(RARE), types)
                scene, order = current.scene._replace(types=disguised), random.permutation(len(log))
                visit(scene, current.pairs, current.beliefs, table, order, truth)
            tables.append(table)
        return cls(known, tables, _truly_starts(current.pairs, truth, types, len(known.follows)))

    def link(self, log: CaseLog, least: float, effort: Effort) -> Links:
        """Give every event a case, by links whose chance is `least` or more."""
        types = self.types.of(log)
        current = Round(log, types, self.types.follows, effort.workers)
        for number, table in enumerate(self.tables):
            effort.progress("Linking", number, len(self.tables))
            if number:
                current.advance()
            _apply(table, current, effort)
        return links_of(log, current, least, self.truly_starts[types])

    def to_parts(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The fields and arrays for a model file. Only the facts that have a weight are kept."""
        facts = np.flatnonzero(np.any([table[:, 0] != 0 for table in self.tables], axis=0))
        return {"facts_version": VERSION, "types": list(self.types.names)}, {
            "follows": self.types.follows.astype(np.uint8),
            "truly_starts": self.truly_starts,
            "facts": facts.astype(np.int32),
            "weights": np.array([table[facts, 0] for table in self.tables]),
        }

    @classmethod
    def from_file(cls, file: ModelFile) -> Linker:
        if file.field("facts_version", int) > VERSION:
            raise ModelFileError("This model was saved by a later unbraid; upgrade to open it.")
        names = file.field("types", list)
        file.require(len(names) <= MAX_TYPES and all(type(name) is str for name in names), "types")
        count = len(names) + 1
        follows = file.array("follows", np.uint8, (count, count)) != 0
        facts = file.array("facts", np.int32, within=(0, (1 << TABLE_BITS) - 1))
        tables = [blank_table() for _ in REACHES]
        weights = file.array("weights", np.float32, (len(tables), len(facts)), (-1e6, 1e6))
        for table, row in zip(tables, weights, strict=True):
            table[facts, 0] = row
        truly_starts = file.array("truly_starts", np.float64, (count,), (0, 1))
        return cls(EventTypes(names, follows), tables, truly_starts)


def _apply(table: Table, current: Round, effort: Effort) -> None:
    weigh(current.scene, current.pairs, current.beliefs, table, effort.workers)
    current.settle()


def _truly_starts(pairs: Pairs, truth: Codes, types: Codes, type_count: int) -> Floats:
    later, is_missed = pairs.later(), truth >= 0
    is_missed[later[pairs.earlier == truth[later]]] = False
    starts = np.bincount(types[truth == NONE], minlength=type_count) + 1
    return starts / (starts + np.bincount(types[is_missed], minlength=type_count))
