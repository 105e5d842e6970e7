"""Who is in a stream, how much each wrote and what its typical lines are."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.splitting.model import SplitModel
from unbraid.core.events import Wording
from unbraid.separation.labels import NO_SOURCE, Labels
from unbraid.templates import Templates

_TYPICAL = 10
_KEYS = {"source": pl.Int16, "workflow": pl.Int16, "code": pl.Int32}
# Small blocks are counted several at a time, since each count has a fixed cost.
_WAITING_BLOCKS, _WAITING_EVENTS = 16, 50_000
EVIDENCE = {
    "order": "the order of events",
    "switching": "how the sources take turns",
    "gaps": "the time between events",
    "text": "the text of the lines",
}


class Tally:
    """Counts of each symbol in each source, in memory that does not grow with the stream."""

    def __init__(self, model: SplitModel, wording: Wording | None = None) -> None:
        self._model, self._wording = model, wording
        self._counted = pl.DataFrame(schema={**_KEYS, "events": pl.Int64})
        self._waiting: list[pl.DataFrame] = []

    def add(self, codes: NDArray[np.integer], labels: Labels) -> None:
        self._waiting.append(
            pl.DataFrame([labels.sources, labels.workflows, codes], _KEYS, orient="col")
        )
        if len(self._waiting) > _WAITING_BLOCKS or len(codes) > _WAITING_EVENTS:
            self._counts()

    def has(self, source: int, workflow: int) -> bool:
        return not self._counts().filter(source=source, workflow=workflow).is_empty()

    def summary(self) -> dict[str, Any]:
        engine, counted = self._model.engine, self._counts()
        events = int(counted["events"].sum())
        groups: list[dict[int, Counter[int]]] = [defaultdict(Counter) for _ in engine.shares]
        unknown = 0
        for source, workflow, code, count in counted.sort(*_KEYS).iter_rows():
            if source == NO_SOURCE:
                unknown += count
            else:
                groups[source][workflow][code] = count
        examples = self._examples()

        def describe(counts: Counter[int]) -> dict[str, Any]:
            typical = [
                {"symbol": self._model.symbols[code], "events": count} | examples(code)
                for code, count in counts.most_common(_TYPICAL)
            ]
            size = {"events": counts.total(), "share": counts.total() / max(events, 1)}
            return size | {"symbols": len(counts), "typical": typical}

        sources = []
        for source, workflows in enumerate(groups):
            counts = Counter({code: n for part in workflows.values() for code, n in part.items()})
            sources.append(
                {"source": source, "background": source in engine.background}
                | describe(counts)
                | {"workflows": [{"workflow": w} | describe(part) for w, part in workflows.items()]}
            )
        return {
            "verdict": engine.verdict,
            "evidence": {term: float(strength) for term, strength in engine.evidence.items()},
            "events": events,
            "unknown": unknown,
            "templated": isinstance(self._model.vocabulary, Templates),
            "shared_symbols": [self._model.symbols[int(code)] for code in engine.shared],
            "sources": sources,
        }

    def _counts(self) -> pl.DataFrame:
        if self._waiting:
            new = pl.concat(self._waiting).group_by(*_KEYS).agg(events=pl.len().cast(pl.Int64))
            self._counted = pl.concat([self._counted, new]).group_by(*_KEYS).sum()
            self._waiting = []
        return self._counted

    def _examples(self) -> Callable[[int], dict[str, str]]:
        vocabulary, wording = self._model.vocabulary, self._wording
        if not isinstance(vocabulary, Templates):
            return lambda code: {}
        if wording is None:  # A saved model holds no line of the log that it was learned from.
            return lambda code: {"tag": vocabulary.tags[code]}
        firsts = np.unique(wording.example_codes, return_index=True)[1]
        return lambda code: {"tag": wording.tags[code], "example": wording.examples[firsts[code]]}


def finding(summary: Mapping[str, Any]) -> str:
    """The summary in a sentence or two."""
    events, count = summary["events"], len(summary["sources"])
    if not events:
        return "There are no events to split."
    size = f"{events:,} event{'s' * (events > 1)}"
    if summary["verdict"] == "no structure":
        return f"No structure in {size}: nothing tells one source from another."
    if summary["verdict"] == "one source":
        return f"One source in {size}: no split has enough evidence."
    *first, last = [EVIDENCE.get(term, term) for term in summary["evidence"]] or [""]
    terms = f"{', '.join(first)} and {last}" if first else last
    return f"{count} sources in {size}" + (f", told apart by {terms}." if terms else ".")
