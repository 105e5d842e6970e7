"""Who is in a stream, how much each wrote and what its typical lines are."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.split_model import SplitModel
from unbraid.core.events import Wording
from unbraid.separation.labels import NO_SOURCE, Labels
from unbraid.templates import Templates

_TYPICAL = 10
_EVIDENCE = {
    "order": "the order of events",
    "switching": "how the sources take turns",
    "gaps": "the time between events",
    "text": "the text of the lines",
}


class Tally:
    """Counts of each symbol in each source, in memory that does not grow with the stream."""

    def __init__(self, model: SplitModel, wording: Wording | None = None) -> None:
        self._model, self._wording = model, wording
        self._counts: Counter[tuple[int, int, int]] = Counter()
        self.unknown = 0

    def add(self, codes: NDArray[np.integer], labels: Labels) -> None:
        self.unknown += int(np.count_nonzero(labels.sources == NO_SOURCE))
        columns = {"source": labels.sources, "workflow": labels.workflows, "code": codes}
        counts = pl.DataFrame(columns).group_by(*columns).len()
        for source, workflow, code, count in counts.iter_rows():
            if source != NO_SOURCE:
                self._counts[source, workflow, code] += count

    def has(self, source: int, workflow: int) -> bool:
        return any(key[:2] == (source, workflow) for key in self._counts)

    def summary(self) -> dict[str, Any]:
        engine = self._model.engine
        events = self._counts.total() + self.unknown
        groups: list[dict[int, Counter[int]]] = [defaultdict(Counter) for _ in engine.shares]
        for (source, workflow, code), count in sorted(self._counts.items()):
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
            "unknown": self.unknown,
            "templated": isinstance(self._model.vocabulary, Templates),
            "shared_symbols": [self._model.symbols[int(code)] for code in engine.shared],
            "sources": sources,
        }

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
    *first, last = [_EVIDENCE.get(term, term) for term in summary["evidence"]] or [""]
    terms = f"{', '.join(first)} and {last}" if first else last
    return f"{count} sources in {size}" + (f", told apart by {terms}." if terms else ".")
