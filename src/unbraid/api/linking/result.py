"""The outcome of `cases`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from unbraid.api.linking.model import CaseModel
from unbraid.api.linking.reading import CaseInput
from unbraid.api.reports import check_report
from unbraid.core.arrays import Codes, Floats
from unbraid.io.columns import free_name
from unbraid.io.extensions import table_format
from unbraid.io.json.editing import appended, with_member
from unbraid.io.json.reader import JsonBlock
from unbraid.io.output_file import writing
from unbraid.io.writers import beside, write_table
from unbraid.io.xes.writer import CASE, NAME, RESOURCE, TIME, write_xes
from unbraid.linking.log import NONE
from unbraid.linking.recovery import Recovery

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from unbraid.api.linking.report import CaseReport

_NEW_ID = "unbraid-"
# The link F1 below which a result is of no use, and from which most cases come out whole.
_USABLE, _GOOD = 0.6, 0.9


@dataclass(frozen=True, repr=False, eq=False)
class CasesResult:
    """Every event's case. Arrays and frames are in the order of the input's rows.

    Attributes:
        model: What was learned, or None if there were no events.

    >>> import polars as pl, unbraid as ub
    >>> log = pl.DataFrame({"event": ["open", "close"] * 4, "case": [1, 1, 2, 2, 3, 3, None, None]})
    >>> ub.cases(log).cases.to_list()
    [1, 1, 2, 2, 3, 3, 4, 4]
    """

    model: CaseModel | None
    _input: CaseInput
    _recovery: Recovery

    @cached_property
    def cases(self) -> pl.Series:
        """The known ids, unchanged, and an id for every other row."""
        ids, known, numbers = self._input.frame[self._input.case], self._input.known, self._numbers
        if not ids.dtype.is_numeric() or not (known != NONE).any():
            ids = ids.cast(pl.String)
        rows = np.flatnonzero(known != NONE)
        spellings = ids.gather(rows[np.unique(known[rows], return_index=True)[1]])
        new = _new_ids(spellings, int(numbers.max(initial=NONE)) + 1 - len(spellings))
        filled = pl.concat([spellings.cast(new.dtype), new]).gather(numbers)
        return ids.cast(new.dtype).zip_with(pl.Series(known != NONE), filled)

    @cached_property
    def confidence(self) -> Floats:
        """The probability that a row follows the right event, or rightly starts its case.

        It is 1 where the id was known.
        """
        confidence = np.empty(len(self._input.order))
        confidence[self._input.order] = self._recovery.confidence.round(4)
        return confidence

    @property
    def estimated_link_f1(self) -> float | None:
        """The link F1 to expect on the rows that had no id, or None if nothing vouches for it."""
        return self._recovery.expected_f1

    @property
    def verdict(self) -> str:
        """`recovered`, `partly recovered`, `not recoverable`, `unmeasured` or `nothing to do`."""
        estimate = self.estimated_link_f1
        if (self._input.known != NONE).all():
            return "nothing to do"
        if estimate is None or self._recovery.is_unfamiliar:
            return "unmeasured"
        if estimate < _USABLE:
            return "not recoverable"
        return "partly recovered" if estimate < _GOOD else "recovered"

    def to_frame(self) -> pl.DataFrame:
        """The input's rows, with the column of cases filled in, and `confidence`."""
        filled = self._input.frame.with_columns(self.cases)
        return beside(filled, pl.DataFrame({"confidence": self.confidence}))

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write `to_frame` as CSV, JSON Lines, Parquet or XES, by the path's extension."""
        format, table = table_format(Path(path)), self._input.source.table
        if format == "xes":
            write_xes(self._with_standard_keys()[self._input.order], Path(path))
        elif format == table.format == "jsonl":
            with writing(Path(path)) as stream:
                stream.writelines(f"{record}\n".encode() for record in self._json_records())
        else:
            write_table(self.to_frame(), Path(path))

    def summary(self) -> dict[str, Any]:
        """What `unbraid cases --json` prints."""
        known, recovery = self._input.known, self._recovery
        known_cases = int(known.max(initial=NONE)) + 1
        trial = self.model and self.model.lesson.trial
        filled, measured = self._numbers[known == NONE], None
        if trial:
            rule = {"field": trial.rule.field, "timeout_seconds": trial.rule.seconds}
            measured = {"hidden_events": trial.hidden_events, **asdict(trial.scores)}
            measured["timeout_rule"] = rule | asdict(trial.rule.scores)
        return {
            "verdict": self.verdict,
            "estimated_link_f1": self.estimated_link_f1,
            "events": len(known),
            "filled": len(filled),
            "joined_known_cases": int(np.count_nonzero(filled < known_cases)),
            "known_cases": known_cases,
            "new_cases": len(np.unique(filled[filled >= known_cases])),
            "loose_ends": recovery.loose_ends,
            "case_column": self._input.case,
            "compared_columns": list(self.model.columns) if self.model else [],
            "trial": measured,
        }

    def plot(self, width: float = 9.2) -> Figure:
        """A Matplotlib figure, `width` inches wide: the whole log, and some cases on a timeline.

        >>> import io, unbraid as ub
        >>> result = ub.cases(ub.datasets.checkouts(100, seed=1), case="request")
        >>> result.plot().savefig(io.BytesIO(), format="png")
        """
        from unbraid.report.drawing import plot

        return plot(self._report.timeline.draw, width)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the page of `unbraid cases --report`."""
        check_report(path)
        self._report.write(Path(path))

    def _repr_html_(self) -> str:
        return self._report.cell()

    def __repr__(self) -> str:
        count = int(self._numbers.max(initial=NONE)) + 1
        return f"CasesResult({len(self._numbers):,} events in {count:,} cases, {self.verdict})"

    @cached_property
    def _numbers(self) -> Codes:
        numbers = np.empty(len(self._input.order), np.int32)
        numbers[self._input.order] = self._recovery.cases
        return numbers

    def _json_records(self) -> Iterator[str]:
        """The input's own text, so that nested values and the spelling of numbers survive."""
        input = self._input
        name = json.dumps(free_name("confidence", input.frame.columns))
        blocks = (block for block in input.source.table.blocks() if isinstance(block, JsonBlock))
        records = chain.from_iterable(block.objects() for block in blocks)
        is_new = (input.known == NONE) | bool(input.pattern)
        rows = zip(records, is_new.tolist(), self.cases, self.confidence.tolist(), strict=True)
        for record, needs_case, case, confidence in rows:
            if needs_case:
                record = with_member(record, input.case, json.dumps(case, ensure_ascii=False))
            yield appended(record, f"{name}:{confidence}")

    @cached_property
    def _report(self) -> CaseReport:
        from unbraid.api.linking.report import CaseReport

        return CaseReport(self._input, self._recovery, self.cases, self.summary())

    def _with_standard_keys(self) -> pl.DataFrame:
        """The frame, with cases, events, times and resources under their names in XES."""
        frame, input = self.to_frame(), self._input
        keys = {CASE: (input.case, self.cases)}
        if input.has_messages:
            templates = pl.Series([*input.symbols, None], dtype=pl.String).gather(input.codes)
            keys[NAME] = ("template" if input.source.kind == "log" else "", templates)
        elif input.source.column:
            keys[NAME] = (input.source.column, frame[input.source.column])
        if input.times is not None and input.source.time not in (None, TIME):
            keys[TIME] = (input.source.time, pl.Series(input.times).cast(pl.Datetime("us")))
        if "resource" in frame.columns and RESOURCE not in frame.columns:
            keys[RESOURCE] = ("resource", frame["resource"])
        rest = frame.drop([name for name, _ in keys.values()], strict=False)
        rest = rest.rename({key: f"original:{key}" for key in keys if key in rest.columns})
        return pl.DataFrame([*(column.alias(key) for key, (_, column) in keys.items()), *rest])


def _new_ids(known: pl.Series, count: int) -> pl.Series:
    """Ids that no known one equals: the next numbers, or else `unbraid-1` and so on."""
    numbers = pl.int_range(1, count + 1, eager=True)
    if not count:
        return known.clear()
    if known.dtype.is_numeric():
        highest = known.cast(pl.Float64).abs().to_numpy().max()
        if highest < 2**52:
            dtype = pl.Float64 if known.dtype.is_float() else pl.Int64
            return (numbers + int(highest)).cast(dtype)
    earlier = known.cast(pl.String).str.extract(rf"^\s*{_NEW_ID}(\d{{1,18}})\s*$").cast(pl.Int64)
    last = int(earlier.fill_null(0).to_numpy().max(initial=0))
    return _NEW_ID + (numbers + last).cast(pl.String)
