"""Split a file or a pipe into outputs, in memory that does not grow with its length."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from unbraid.api.events.coding import encode, record
from unbraid.api.events.reading import EventInput
from unbraid.api.events.table import Rows
from unbraid.api.load import load
from unbraid.api.reports import check_report
from unbraid.api.splitting.labeling import NO_LABELS, Labeled, Labeling, label_columns
from unbraid.api.splitting.model import SplitModel
from unbraid.api.splitting.outputs import Selection, SourceFolder
from unbraid.api.splitting.split import fit, require_no_fitting
from unbraid.api.splitting.summary import Tally
from unbraid.core.errors import UsageError
from unbraid.core.events import Events
from unbraid.core.progress import Progress
from unbraid.core.workers import ordered_map
from unbraid.io.extensions import table_format
from unbraid.io.output_file import STANDARD, check_outputs
from unbraid.io.table import Block, threads_for
from unbraid.io.writers import Rendered, beside, output_format, table_writer
from unbraid.report.sketch import Sketch
from unbraid.separation.fit import SplitOptions
from unbraid.separation.labels import NO_SOURCE


@dataclass(frozen=True, kw_only=True)
class SplitJob:
    """One run of `unbraid split`.

    Attributes:
        reading: Keywords for `EventInput.open`.
        output: The table or, if the selection names anything, the input without what it drops.
        note: Told what was chosen.
        warn: Told what the user must know.
    """

    path: Path
    reading: Mapping[str, Any]
    options: SplitOptions
    selection: Selection
    output: Path | None
    out_dir: Path | None
    save: Path | None
    model: Path | None
    workers: int | None
    progress: Progress
    note: Callable[[str], None]
    warn: Callable[[str], None]
    report: Path | None = None

    def run(self) -> dict[str, Any]:
        """Do the work, and return the summary."""
        self.check()
        model: SplitModel | None = load(self.model, "split") if self.model else None
        if model:
            require_no_fitting(self.options, model)
        vocabulary = model.vocabulary if model else None
        input = EventInput.open(
            self.path, vocabulary=vocabulary, workers=self.workers, live=bool(model), **self.reading
        )
        folder = self._folder(input)
        if choices := input.choices():
            self.note(choices)
        sketch = Sketch() if self.report else None
        if model:
            labeled = self._apply(input, model, sketch)
            summary = self._write(input, model, Tally(model), labeled, folder)
        else:
            model, summary = self._learn(input, folder, sketch)
        if self.save:
            model.save(self.save)
        if self.report and sketch:
            from unbraid.api.splitting.report import SplitReport

            self.progress("Drawing", 0, None)
            SplitReport(model, summary, sketch).write(self.report, input.table.name)
        return summary

    @property
    def _wants_table(self) -> bool:
        return self.output is not None and not self.selection.groups

    def check(self) -> None:
        """Refuse before any work what would fail after it."""
        if STANDARD in (self.save, self.model):
            raise UsageError("A model is a file; give --save or --model a file's name.")
        check_outputs([self.output, self.save], [self.path, self.model])
        check_report(self.report, [self.output, self.save], [self.path, self.model])
        if self.output and self._wants_table:
            output_format(self.output)

    def _folder(self, input: EventInput) -> SourceFolder | None:
        if self.output and not self._wants_table:
            own = input.table.format
            if table_format(self.output) not in (None, own):
                self.warn(f"{self.output} gets the input's own format ({own}), whatever its name.")
        if self.out_dir is None:
            return None
        folder = SourceFolder(self.out_dir, input.table, self.path)
        for path in (self.output, self.save, self.model):
            if path and folder.could_write(path):
                raise UsageError(f"--out-dir may write {path} too; give it another name.")
        return folder

    def _learn(
        self, input: EventInput, folder: SourceFolder | None, sketch: Sketch | None
    ) -> tuple[SplitModel, dict[str, Any]]:
        rereads = bool(self.output or folder or self.selection.groups)
        if rereads:
            input.table.expect_second_pass(all_columns=self._wants_table)
        recording = record(input, self.workers, self.progress)
        model = fit(recording, self.options, self.workers, self.progress)
        labeling = Labeling(model, recording, self.workers)
        if not rereads:
            return model, labeling.summary(sketch)
        tally = Tally(model, recording.wording)
        labeled = labeling.beside(input, self.progress, sketch)
        return model, self._write(input, model, tally, labeled, folder)

    def _apply(
        self, input: EventInput, model: SplitModel, sketch: Sketch | None
    ) -> Iterator[Labeled]:
        """Label in the one pass that reads the input."""
        waiting: deque[tuple[Block, Events]] = deque()

        def stream() -> Iterator[Events]:
            for block, events in encode(input, model.vocabulary, self.workers, self.progress):
                waiting.append((block, events))
                yield events

        engine, has_warned = model.engine, False
        live, threads = input.table.live, threads_for(input.table, self.workers)
        for labels in engine.label_live(stream()) if live else engine.label(stream(), threads):
            block, events = waiting.popleft()
            strays = np.flatnonzero(labels.sources == NO_SOURCE)
            if len(strays) and not has_warned:
                self.warn(f"{block.place(int(strays[0]))} is the first that fits no known source.")
                has_warned = True
            if sketch:
                sketch.add_labeled(events, labels, model.source_count)
            yield block, events.codes, labels

    def _write(
        self,
        input: EventInput,
        model: SplitModel,
        tally: Tally,
        labeled: Iterable[Labeled],
        folder: SourceFolder | None,
    ) -> dict[str, Any]:
        for source, _ in self.selection.groups:
            if source >= model.source_count:
                raise UsageError(
                    f"There is no source {source}; the {model.source_count} found are numbered"
                    " from 0."
                )
        rows, writer, copy, kept = Rows(input, model.vocabulary), None, None, 0
        with ExitStack() as outputs:
            if folder:
                outputs.enter_context(folder.writing())
            if self.output and self._wants_table:
                writer = outputs.enter_context(table_writer(self.output))
            elif self.output:
                copy = outputs.enter_context(input.table.copier(self.output))

            def render(part: Labeled) -> tuple[Labeled, Rendered | None]:
                block, codes, labels = part
                if writer is None:
                    return part, None
                return part, rows.render(writer, block, codes, label_columns(labels))

            threads = threads_for(input.table, self.workers)
            for (block, codes, labels), rendered in ordered_map(render, labeled, threads):
                tally.add(codes, labels)
                chosen = self.selection.chosen(labels)
                kept += int(np.count_nonzero(chosen))
                if writer and rendered:
                    writer.append(rendered)
                if copy:
                    copy(block, chosen)
                if folder:
                    folder.add(block, labels, chosen)
            summary = tally.summary()
            if writer and not summary["events"]:
                writer.write(beside(rows.empty(), label_columns(NO_LABELS)))
            self._require_workflows(tally)
        if self.selection.groups:
            summary |= {"kept": kept, "dropped": summary["events"] - kept}
        return summary

    def _require_workflows(self, tally: Tally) -> None:
        for source, workflow in self.selection.groups:
            if workflow is not None and not tally.has(source, workflow):
                problem = f"No event is in workflow {source}.{workflow}"
                if not self.model:  # New data may well lack one that the model has.
                    raise UsageError(f"{problem}; run split with no options to list them.")
                self.warn(f"{problem}.")
