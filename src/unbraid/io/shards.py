"""Many files and folders as one collection, in shards that can each be opened anywhere."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from unbraid.core.errors import UsageError
from unbraid.core.workers import chunks
from unbraid.io.extensions import table_format
from unbraid.io.folders import DocumentFiles, files_under, is_html_name, root_of, shown
from unbraid.io.formats import open_table
from unbraid.io.output_file import STANDARD
from unbraid.io.table import Table

_DOCUMENTS_PER_SHARD = 2048


@dataclass(frozen=True, slots=True)
class Shard:
    """A file of records, or a batch of files that are one document each.

    Attributes:
        name: The file as the user named it; None for documents and for a frame.
        path: Its absolute path, if it has one.
    """

    open: Callable[[], Table]
    name: str | None = None
    path: Path | None = None

    @classmethod
    def of(cls, table: Table, name: str | None = None, path: Path | None = None) -> Shard:
        """A table that is open already, and so can be read only in this process."""
        return cls(lambda: table, name, path)


def shards_of(
    inputs: Sequence[Path],
    format: str | None = None,
    encoding: str | None = None,
    note: Callable[[str], None] = lambda message: None,
    column: str | None = None,
) -> list[Shard]:
    """A file holds records unless it is a page. A folder holds documents, or mostly tables."""
    tables, documents = [], []
    for path in inputs:
        if format == DocumentFiles.format:
            if path == STANDARD:
                raise UsageError("Standard input is not a file of its own; name files or a folder.")
            documents += files_under(path) if path.is_dir() else [path]
        elif path != STANDARD and path.is_dir():
            files = files_under(path)
            own = [file for file in files if format or _is_table_name(file)]
            if 2 * len(own) < len(files):
                documents += files
                continue
            tables += own
            if others := len(files) - len(own):
                note(f"Reading the tables in {path}, and leaving out its other files ({others:,}).")
        else:
            (documents if is_html_name(path) and not format else tables).append(path)
    if tables and documents:
        raise UsageError(
            f"{tables[0]} holds records, but {documents[0]} is one document; name only one kind."
        )
    _require_distinct([*tables, *documents])
    if not tables:
        home, root = Path.cwd(), root_of(inputs)
        batches = [documents[part] for part in chunks(len(documents), _DOCUMENTS_PER_SHARD)]
        return [
            Shard(partial(DocumentFiles, batch, home, root, encoding)) for batch in batches or [[]]
        ]
    opener = partial(open_table, format=format, encoding=encoding, column=column)
    return [_file_shard(path, opener) for path in tables]


def require_files(paths: Sequence[Path]) -> None:
    """For a job that hands each of its inputs to a task."""
    _require_distinct(paths)
    if STANDARD in paths:
        raise UsageError("Standard input cannot be one of several inputs, nor go to a cluster.")


def _require_distinct(paths: Sequence[Path]) -> None:
    seen = set()
    for path in paths:
        if path.absolute() in seen:
            raise UsageError(f"{path} is named twice; name each input once.")
        seen.add(path.absolute())


def _is_table_name(path: Path) -> bool:
    # In a folder, a .json file is more often one indented object than a table.
    return bool(table_format(path)) and path.suffix.lower() != ".json"


def _file_shard(path: Path, opener: Callable[[Path], Table]) -> Shard:
    if path == STANDARD or not path.is_file():  # A pipe can be opened only once.
        return Shard.of(opener(path), shown(path))
    return Shard(partial(opener, path.absolute()), shown(path), path.absolute())
