"""Where a split is written: a table, a file for each source, or the input without some."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unbraid.core.arrays import Bools
from unbraid.core.errors import UsageError
from unbraid.io.compression import uncompressed_name
from unbraid.io.extensions import table_format
from unbraid.io.output_file import STANDARD, check_outputs
from unbraid.io.table import Block, Copier, Table
from unbraid.separation.labels import NO_SOURCE, Labels

_GROUP = re.compile(r"([0-9]{1,4})(?:\.([0-9]{1,4}))?")

# A source, with one of its workflows or None for all of them.
Group = tuple[int, int | None]


@dataclass(frozen=True, slots=True)
class Selection:
    """The events that `--keep` and `--drop` leave. With both, the drops come out of the kept."""

    keep: Sequence[Group]
    drop: Sequence[Group]

    @classmethod
    def parse(cls, keep: Iterable[str], drop: Iterable[str]) -> Selection:
        return cls(_groups(keep, "--keep"), _groups(drop, "--drop"))

    @property
    def groups(self) -> list[Group]:
        return [*self.keep, *self.drop]

    def chosen(self, labels: Labels) -> Bools:
        chosen = _within(self.keep, labels) if self.keep else np.ones(len(labels.sources), np.bool_)
        return chosen & ~_within(self.drop, labels)


def _groups(words: Iterable[str], option: str) -> list[Group]:
    groups = []
    for word in (part for listed in words for part in listed.split(",")):
        match = _GROUP.fullmatch(word.strip())
        if not match:
            raise UsageError(
                f"{option} takes sources such as 1 or workflows such as 1.2, not {word!r};"
                " name the input before it."
            )
        groups.append((int(match[1]), int(match[2]) if match[2] else None))
    return groups


def _within(groups: Sequence[Group], labels: Labels) -> Bools:
    inside = np.zeros(len(labels.sources), np.bool_)
    for source, workflow in groups:
        inside |= (labels.sources == source) & (workflow is None or labels.workflows == workflow)
    return inside


class SourceFolder:
    """`source-0.log`, `source-1.log` and so on, and `unknown.log` for what fits no source."""

    def __init__(self, folder: Path, table: Table, input: Path) -> None:
        if folder == STANDARD or (folder.exists() and not folder.is_dir()):
            raise UsageError(f"{folder} is not a folder; give --out-dir a folder's name.")
        self._folder, self._table = folder, table
        self._suffix = _suffix(table, input)
        self._copiers: dict[Path, Copier] = {}
        self._files = ExitStack()
        self._earlier = [path for path in folder.glob("*") if self.could_write(path)]
        check_outputs(self._earlier, [input])

    def could_write(self, path: Path) -> bool:
        is_ours = is_source_name(path) and path.suffix == self._suffix
        return is_ours and path.parent.resolve() == self._folder.resolve()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """On success the files of an earlier split are gone, so none is taken for a source."""
        is_new = not self._folder.exists()
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            with self._files:
                yield
        except BaseException:
            if is_new:
                with suppress(OSError):
                    self._folder.rmdir()
            raise
        for path in set(self._earlier) - set(self._copiers):
            path.unlink(missing_ok=True)

    def add(self, block: Block, labels: Labels, chosen: Bools) -> None:
        for source in np.flatnonzero(np.bincount(labels.sources[chosen] + 1)) - 1:
            name = "unknown" if source == NO_SOURCE else f"source-{source}"
            path = self._folder / f"{name}{self._suffix}"
            if path not in self._copiers:
                self._copiers[path] = self._files.enter_context(self._table.copier(path))
            self._copiers[path](block, chosen & (labels.sources == source))


def is_source_name(path: Path) -> bool:
    return bool(re.fullmatch(r"source-\d+|unknown", path.stem))


def _suffix(table: Table, input: Path) -> str:
    name = uncompressed_name(input)
    if table_format(input) == table.format or name.suffix in (".log", ".txt"):
        return name.suffix
    return ".txt" if table.format == "lines" else f".{table.format}"
