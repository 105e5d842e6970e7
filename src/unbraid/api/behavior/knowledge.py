"""All that a set of profiles knows, and how that is saved."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.sessions.rule import SessionRule
from unbraid.api.sessions.symbols import EventNames
from unbraid.api.sessions.table import REMEMBERED, Reading, SessionTable
from unbraid.behavior.detector import Detector
from unbraid.behavior.sessions import NOBODY
from unbraid.core.alphabet import Alphabet
from unbraid.core.arrays import Ints
from unbraid.core.model_files import ModelFile, symbols_to_json
from unbraid.core.texts import Texts
from unbraid.io.spans import as_column

_MOST_DESCRIBED = 20


@dataclass(frozen=True, slots=True)
class Knowledge:
    """A detector, and the names for its numbers.

    Attributes:
        ids: Those of the detector's history, as text.
        set_aside: The ids of the training sessions that are not in it.
    """

    detector: Detector
    reading: Reading
    users: Alphabet
    ids: pl.Series
    set_aside: list[str]

    def after_adapting(self, detector: Detector, origins: Ints, table: SessionTable) -> Knowledge:
        """`origins` number the detector's history: through this one's, then through the table."""
        ids = pl.concat([self.ids, table.ids.cast(pl.String)]).gather(origins)
        has_news = detector.history.sequences.codes.max() >= len(self.reading.names.symbols)
        reading = replace(self.reading, names=table.names) if has_news else self.reading
        return replace(self, detector=detector, reading=reading, ids=ids)

    def to_file(self) -> ModelFile:
        own, arrays = self.detector.to_parts()
        names, name_arrays = self.reading.names.to_parts()
        ids = Texts.of(self.ids)
        own |= names | {
            "users": symbols_to_json(self.users),
            "sessions": asdict(self.reading.rule),
            "columns": self.reading.columns,
            "set_aside": self.set_aside,
        }
        arrays |= name_arrays | {"ids.text": ids.data, "ids.ends": ids.ends}
        return ModelFile("profiles", own, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> Knowledge:
        names, users = EventNames.from_file(file), Alphabet(file.symbols("users"))
        detector = Detector.from_file(file, len(names.symbols), len(users))
        rule, columns = file.field("sessions", dict), file.field("columns", dict)
        file.require(rule.keys() <= asdict(SessionRule()).keys(), "rule for sessions")
        file.require(columns.keys() <= set(REMEMBERED), "list of columns")
        file.require(all(isinstance(name, str) for name in columns.values()), "list of columns")
        text = file.array("ids.text", np.uint8)
        ends = file.array("ids.ends", np.int64, (len(detector.history),), (0, len(text)))
        file.require((np.diff(ends) >= 0).all(), "list of ids")
        ids = as_column(Texts(text, np.append(0, ends[:-1]), ends))
        reading = Reading(names, SessionRule(**rule), columns)
        set_aside = file.field("set_aside", list)
        file.require(all(isinstance(name, str) for name in set_aside), "list of ids")
        return cls(detector, reading, users, ids, set_aside)

    def describe(self) -> dict[str, Any]:
        detector, names = self.detector, self.reading.names
        owners = detector.history.users
        counts = np.bincount(owners[owners != NOBODY], minlength=len(self.users))
        largest = np.argsort(-counts, kind="stable")[:_MOST_DESCRIBED].tolist()
        return {
            "kind": "profiles",
            "method": detector.options.method,
            "allows_for_drift": detector.options.drift,
            "sessions": len(detector.history),
            "learned_by_adapting": len(detector.history) - detector.trained,
            "set_aside": len(self.set_aside),
            "events": len(detector.history.sequences.codes),
            "templates" if names.are_templates else "symbols": len(names.symbols),
            "users": len(self.users),
            "users_with_a_profile": int(detector.has_profile.sum()),
            "cut_by": {key: value for key, value in asdict(self.reading.rule).items() if value},
            "largest_profiles": [
                {"user": self.users[user], "sessions": int(counts[user])} for user in largest
            ],
        }
