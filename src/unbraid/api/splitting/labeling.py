"""A model's labels for a recorded stream: counted, gathered whole, or beside the input's rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.events.reading import EventInput
from unbraid.api.events.recording import Recording
from unbraid.api.events.table import alongside
from unbraid.api.splitting.model import SplitModel
from unbraid.api.splitting.summary import Tally
from unbraid.core.progress import Progress
from unbraid.io.table import Block
from unbraid.report.sketch import Sketch
from unbraid.separation.labels import NO_SOURCE, Labels

NO_LABELS = Labels(np.empty(0, np.int16), np.empty(0, np.int16), np.empty(0, np.float32))

# A block of rows, with each row's code and labels.
Labeled = tuple[Block, NDArray[Any], Labels]


@dataclass(frozen=True, slots=True)
class Labeling:
    """Each method is one pass over the recording. A `sketch` is shown every event on the way."""

    model: SplitModel
    recording: Recording
    workers: int | None

    def summary(self, sketch: Sketch | None = None) -> dict[str, Any]:
        tally = Tally(self.model, self.recording.wording)
        for codes, labels in self._parts(sketch):
            tally.add(codes, labels)
        return tally.summary()

    def whole(self) -> Labels:
        whole = [np.empty(len(self.recording), array.dtype) for array in _arrays(NO_LABELS)]
        done = 0
        for _, labels in self._parts(None):
            for array, part in zip(whole, _arrays(labels), strict=True):
                array[done : done + len(part)] = part
            done += len(labels.sources)
        return Labels(*whole)

    def beside(
        self, input: EventInput, progress: Progress, sketch: Sketch | None
    ) -> Iterator[Labeled]:
        """Read the input again."""
        parts = ((codes, *_arrays(labels)) for codes, labels in self._parts(sketch))
        for block, (codes, *arrays) in alongside(input.table.blocks(progress, "Writing"), parts):
            yield block, codes, Labels(*arrays)

    def _parts(self, sketch: Sketch | None) -> Iterator[tuple[NDArray[Any], Labels]]:
        labeled = self.model.engine.label(self.recording, workers=self.workers)
        for events, labels in zip(self.recording, labeled, strict=True):
            if sketch:
                sketch.add_labeled(events, labels, self.model.source_count)
            yield events.codes, labels


def _arrays(labels: Labels) -> tuple[NDArray[Any], ...]:
    return labels.sources, labels.workflows, labels.confidence


def label_columns(labels: Labels) -> pl.DataFrame:
    """The columns that a split adds to a table. They are null where no source fits."""
    frame = pl.DataFrame(
        {"source": labels.sources, "workflow": labels.workflows, "confidence": labels.confidence}
    )
    if (labels.sources == NO_SOURCE).any():
        return frame.select(pl.when(pl.col("source") != NO_SOURCE).then(pl.all()))
    return frame
