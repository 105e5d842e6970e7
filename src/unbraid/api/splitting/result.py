"""What `split` returns."""

from __future__ import annotations

import os
from collections.abc import Hashable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.events.reading import EventInput
from unbraid.api.events.recording import Recording
from unbraid.api.events.table import Rows, alongside
from unbraid.api.events.vocabulary import column_of
from unbraid.api.reports import check_report
from unbraid.api.splitting.labeling import Labeling, label_columns
from unbraid.api.splitting.model import SplitModel
from unbraid.api.splitting.summary import finding
from unbraid.io.writers import beside
from unbraid.report.sketch import Sketch
from unbraid.separation.labels import Labels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from unbraid.api.splitting.report import SplitReport


class SplitResult:
    """Each event's source, and the model behind it. Events are labeled when first asked for.

    Attributes:
        model: Save it, apply it to new data, or look into each source.

    >>> import unbraid as ub
    >>> result = ub.split(ub.datasets.mixture(2000, symbols=5, seed=1).symbols)
    >>> result.to_frame().columns
    ['event', 'source', 'workflow', 'confidence']
    """

    def __init__(
        self, model: SplitModel, recording: Recording, input: EventInput | None, workers: int | None
    ) -> None:
        self.model = model
        self._recording, self._input = recording, input
        self._labeling = Labeling(model, recording, workers)

    @property
    def labels(self) -> NDArray[np.int16]:
        """Each event's source. 0 is the largest, and -1 says that no known source fits."""
        return self._labels.sources

    @property
    def workflows(self) -> NDArray[np.int16]:
        """Each event's finer group within its source."""
        return self._labels.workflows

    @property
    def confidence(self) -> NDArray[np.float32]:
        """The probability that each event's source is right."""
        return self._labels.confidence

    @property
    def alphabets(self) -> list[set[Hashable]]:
        """Each source's symbols; for a log, its templates."""
        return self.model.alphabets

    @property
    def verdict(self) -> str:
        """`split`, `one source` or `no structure`."""
        return self.model.engine.verdict

    @property
    def evidence(self) -> dict[str, float]:
        """What the split rests on, strongest first: `order`, `switching`, `gaps` or `text`."""
        return dict(self.model.engine.evidence)

    def summary(self) -> dict[str, Any]:
        """What `unbraid split --json` prints: sources and workflows, with their typical lines."""
        return self._labeling.summary()

    def plot(self, width: float = 9.2) -> Figure:
        """A Matplotlib figure, `width` inches wide: the mixed stream above each source's lane.

        >>> import io, unbraid as ub
        >>> result = ub.split(ub.datasets.mixture(5000, sources=2, symbols=10, seed=1).symbols)
        >>> result.plot().savefig(io.BytesIO(), format="png")
        """
        from unbraid.report.drawing import plot

        return plot(self._report.draw, width)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the page of `unbraid split --report`."""
        check_report(path)
        self._report.write(Path(path), self._input.table.name if self._input else "")

    def to_frame(self) -> pl.DataFrame:
        """The input's columns, then `source`, `workflow` and `confidence`."""
        if self._input is None:
            symbols = column_of(list(self._recording.own_symbols or self.model.symbols))
            rows = symbols.gather(self._recording.codes[:]).to_frame()
        else:
            own = Rows(self._input, self.model.vocabulary)
            blocks = alongside(self._input.table.blocks(), ((e.codes,) for e in self._recording))
            rows = pl.concat([own.of(block, codes) for block, (codes,) in blocks] or [own.empty()])
        return beside(rows, label_columns(self._labels))

    def __len__(self) -> int:
        return len(self._recording)

    def __repr__(self) -> str:
        summary = self.summary()
        lines = [f"SplitResult: {finding(summary)}"]
        for source in summary["sources"][:10]:
            typical = ", ".join(repr(entry["symbol"]) for entry in source["typical"])
            lines.append(f"  source {source['source']}  {source['share']:6.1%}  {typical[:70]}")
        return "\n".join([*lines, "  ..."] if len(summary["sources"]) > 10 else lines)

    def _repr_html_(self) -> str:
        return self._report.cell()

    @cached_property
    def _report(self) -> SplitReport:
        from unbraid.api.splitting.report import SplitReport

        sketch = Sketch()
        return SplitReport(self.model, self._labeling.summary(sketch), sketch)

    @cached_property
    def _labels(self) -> Labels:
        return self._labeling.whole()
