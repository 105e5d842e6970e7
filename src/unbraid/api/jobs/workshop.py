"""Where a job of many tasks runs, and the scratch folder that holds its work in progress."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from unbraid.core.errors import UnbraidError, UsageError
from unbraid.core.files import replacing, scratch_folder
from unbraid.core.runners import Runner, Threads
from unbraid.core.workers import worker_count
from unbraid.io.extensions import table_format
from unbraid.io.output_file import STANDARD, writing


@dataclass(frozen=True)
class Workshop:
    runner: Runner
    scratch: Path
    inputs: Sequence[Path]

    @property
    def is_cluster(self) -> bool:
        return not self.runner.is_local

    def as_typed(self, message: str) -> str:
        """Tasks open absolute paths, but a message should name an input as the user did."""
        for path in self.inputs:
            if path.name:
                message = message.replace(str(path.absolute()), str(path))
            elif path == Path() and path.absolute().name:
                message = message.replace(f"{path.absolute()}{os.sep}", "")
        return message

    def write(self, make: Callable[[Path, int], None], output: Path, *, is_table: bool) -> None:
        """Have `make(path, threads)` write one output. On a cluster, a worker does."""
        if self.is_cluster:
            name = draft_name(output, is_table=is_table)
            (draft,) = self.runner.map(partial(_make_draft, make, self.scratch), [name])
            deliver(draft, output)
        else:
            make(output, self.runner.threads)


@contextmanager
def workshop(
    cluster: Any,
    scratch: str | os.PathLike[str] | None,
    workers: int | None,
    inputs: Sequence[Path],
) -> Iterator[Workshop]:
    """Threads, or the cluster if there is one. The scratch folder is removed afterward."""
    threads = Threads(worker_count(workers))
    if scratch is not None and not Path(scratch).is_dir():
        raise UsageError(f"There is no folder {scratch}; create it first.")
    for path in inputs:
        if path != STANDARD:
            path.stat()
        if cluster is not None and (path == STANDARD or not (path.is_file() or path.is_dir())):
            raise UsageError("A cluster's workers cannot read a pipe; save it to a shared file.")
    with ExitStack() as stack:
        place = stack.enter_context(scratch_folder(scratch))
        shop = Workshop(threads, place, inputs)
        if cluster is not None:
            from unbraid.api.jobs.cluster import connected

            runner = stack.enter_context(connected(cluster))
            runner.require_shared(place, inputs)
            shop = replace(shop, runner=runner)
        try:
            yield shop
        except UnbraidError as error:
            error.args = (shop.as_typed(str(error)),)
            raise
        except OSError as error:
            error.filename = error.filename and shop.as_typed(str(error.filename))
            raise


def own_folder(scratch: Path) -> Path:
    """A new folder for one run of a task, so that what a killed run left is never used."""
    return Path(tempfile.mkdtemp(dir=scratch))


def draft_name(output: Path, *, is_table: bool) -> str:
    """A name that asks for the format and compression that `output` does."""
    if is_table and not table_format(output):
        return "stream.csv"
    return "stream" if output == STANDARD else output.name


def deliver(draft: Path, output: Path) -> None:
    """Put a finished file in its place, whole or not at all."""
    if output != STANDARD and not os.path.lexists(output):
        with suppress(OSError):  # Only within one file system.
            draft.rename(output)
            return
    with (
        draft.open("rb") as source,
        (writing if output == STANDARD else replacing)(output) as target,
    ):
        shutil.copyfileobj(source, target)


def _make_draft(make: Callable[[Path, int], None], scratch: Path, name: str, threads: int) -> Path:
    draft = own_folder(scratch) / name
    make(draft, threads)
    return draft
