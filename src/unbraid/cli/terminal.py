"""What a command says: its summary on stdout, and notes and progress on stderr."""

from __future__ import annotations

import atexit
import json
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from unbraid.cli.options import Common
from unbraid.core.errors import UsageError
from unbraid.core.phrases import counted as counted
from unbraid.core.phrases import harmless as harmless

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.progress import Progress


class Terminal:
    """Use it in a `with` block around a command's work. `output` is the value of `-o`."""

    def __init__(self, common: Common, output: Path | None = None) -> None:
        if common.json and output == Path("-"):
            raise UsageError("--json and -o - both want stdout; give -o a file.")
        self._common, self._output = common, output
        self._bar: Progress | None = None
        self._stage = ""
        # Rows that go to the same screen would be drawn over.
        shares_screen = output == Path("-") and sys.stdout.isatty()
        self._draws = sys.stderr.isatty() and not common.quiet and not shares_screen

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear_bar()

    def note(self, message: str) -> None:
        """Something that was chosen or done, unless `--quiet`."""
        if not self._common.quiet:
            self.warn(message)

    def warn(self, message: str) -> None:
        """Something that the user must know, even with `--quiet`."""
        self._clear_bar()
        print(harmless(message), file=sys.stderr, flush=True)

    def progress(self, stage: str, done: float, total: float | None) -> None:
        """A `core.progress.Progress` that draws a bar, on a terminal only."""
        if not self._draws:
            return
        if self._bar is None or stage != self._stage:
            self._clear_bar()
            self._bar, self._stage = _start_bar(stage, total), stage
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)

    def finish(
        self,
        finding: str,
        summary: Mapping[str, Any],
        details: Callable[[], Iterable[RenderableType]] = tuple,
    ) -> None:
        """End a command: JSON if asked for; else the finding, and without `-o` its details too.

        Strings in `details` are never read as markup, but pass users' text through `harmless`.
        """
        self._clear_bar()
        if self._common.json:
            print(json.dumps(summary, default=str))
        elif self._output:
            self.note(finding)
        else:
            _show([harmless(finding), *details()])

    def _clear_bar(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def _show(parts: Iterable[RenderableType]) -> None:
    from rich.console import Console

    width = shutil.get_terminal_size((100, 24)).columns
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as page:
        for part in parts:
            console.print(part, soft_wrap=isinstance(part, str))
    text = "".join(line.rstrip(" ") + "\n" for line in page.get().splitlines())
    sys.stdout.write(text.encode(console.encoding, "replace").decode(console.encoding))


def _start_bar(stage: str, total: float | None) -> Progress:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(stage, total=total)
    bar.start()
    atexit.register(bar.stop)  # It hides the cursor.
    return bar
