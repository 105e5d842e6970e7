"""Read a collection of documents into the store, each shard by a task of its own."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.api.duplicates.store import Part, Piece, store
from unbraid.api.jobs.workshop import Workshop
from unbraid.api.listener import Listener
from unbraid.api.load import is_model
from unbraid.core.arrays import Codes, Ints, offsets_of
from unbraid.core.errors import InputError, LimitError
from unbraid.core.phrases import counted
from unbraid.core.progress import Progress, silent
from unbraid.core.workers import ordered_map
from unbraid.io.columns import pick_column, require_column
from unbraid.io.dna.reads import reads_format
from unbraid.io.folders import DocumentFiles
from unbraid.io.frames import Frame, is_frame
from unbraid.io.lines import Lines
from unbraid.io.shards import Shard, shards_of
from unbraid.io.table import Block, Table, threads_for
from unbraid.similarity.coding import as_column, is_missing
from unbraid.similarity.items import MAX_ITEMS, MAX_LENGTH

# So many bytes of a collection stay in memory, on one machine, before the rest go to disk.
_IN_MEMORY = 1 << 28
# Up to so many files stay open between the passes, and so are read as they were at first.
_KEPT_OPEN = 32
_BYTES_CODED_AT_ONCE = 1 << 22


@dataclass(frozen=True, kw_only=True)
class Reading:
    text: str | None = None
    id: str | None = None
    ignore_case: bool = False
    format: str | None = None
    encoding: str | None = None


@dataclass(frozen=True, slots=True)
class _Loaded:
    parts: list[Part]
    lengths: Codes
    names: pl.Series | None
    choice: str | None
    is_documents: bool
    unread: Sequence[str] = ()


@dataclass(frozen=True)
class Collection:
    """Documents that have been stored.

    Attributes:
        lengths: Of each, or `MISSING`.
        firsts: The position of each shard's first document, then the number of them all.
        names: Their ids, or the paths of documents that are files.
        is_documents: Whether each is a file.
        unread: For each such file that may hold text but could not be read, the reason.
    """

    shards: list[Shard]
    parts: list[Part]
    lengths: Codes
    firsts: Ints
    names: pl.Series | None
    is_documents: bool
    unread: list[str]

    def __len__(self) -> int:
        return len(self.lengths)

    @classmethod
    def read(
        cls,
        source: Any,
        reading: Reading,
        shop: Workshop,
        listener: Listener,
    ) -> Collection:
        """`source` is paths, a frame, or a column of texts."""
        paths = paths_in(source)
        if paths:
            if saved := next(filter(is_model, paths), None):
                raise InputError(f"{saved} is a saved model or index; name documents here.")
            shards = shards_of(paths, reading.format, reading.encoding, listener.note, reading.text)
        else:
            shards = [Shard.of(Frame(source if is_frame(source) else _frame_of(source)))]
        if not shop.is_cluster and len(shards) <= _KEPT_OPEN:
            shards = [Shard.of(shard.open(), shard.name, shard.path) for shard in shards]
        in_memory = 0 if shop.is_cluster else _IN_MEMORY // len(shards)
        load = partial(_load, reading, shop.scratch, in_memory)
        if not paths or (len(shards) == 1 and not shop.is_cluster):
            loaded = [load(shards[0], shop.runner.threads, listener.progress)]
        else:
            loaded = []
            for shard in shop.runner.map(load, shards):
                loaded.append(shard)
                listener.progress("Reading", len(loaded), len(shards))
        if unread := [shop.as_typed(reason) for shard in loaded for reason in shard.unread]:
            listener.warn(f"{counted(len(unread), 'file')} could not be compared: {unread[0]}")
        for choice in dict.fromkeys(shard.choice for shard in loaded if shard.choice):
            listener.note(choice)
        firsts = offsets_of(np.array([len(shard.lengths) for shard in loaded]))
        if firsts[-1] > MAX_ITEMS // 2:
            raise LimitError(
                f"At most {MAX_ITEMS // 2:,} documents can be grouped; split the input."
            )
        names = [shard.names for shard in loaded if shard.names is not None]
        return cls(
            shards,
            [part for shard in loaded for part in shard.parts],
            np.concatenate([shard.lengths for shard in loaded]),
            firsts,
            pl.concat(names) if names else None,
            loaded[0].is_documents,
            unread,
        )


def paths_in(source: Any) -> list[Path]:
    """The files and folders that `source` names. A list of strings is texts, not paths."""
    if isinstance(source, str) and source != "-" and not os.path.lexists(source):
        raise InputError(f"There is no file {source[:80]!r}; to compare texts, put them in a list.")
    if isinstance(source, str | os.PathLike):
        return [Path(source)]
    is_paths = isinstance(source, Sequence) and all(isinstance(p, os.PathLike) for p in source)
    return list(map(Path, source)) if is_paths else []


def _frame_of(texts: Any) -> pl.DataFrame:
    column = as_column(texts)
    if not isinstance(column, pl.Series):
        strays = (item for item in column if not isinstance(item, str))
        if (stray := next((item for item in strays if not is_missing(item)), None)) is not None:
            raise InputError(f"A document is a string, not {type(stray).__name__}; convert it.")
        texts = [item if isinstance(item, str) else None for item in column]
        try:
            column = pl.Series(texts, dtype=pl.String)
        except UnicodeError:
            raise InputError("A document holds half a surrogate pair; decode it anew.") from None
    return column.to_frame("text")


def _load(
    reading: Reading,
    scratch: Path,
    in_memory: int,
    shard: Shard,
    threads: int,
    progress: Progress = silent,
) -> _Loaded:
    table = shard.open()
    is_documents = isinstance(table, DocumentFiles)
    if not table.columns:
        return _Loaded([], np.empty(0, np.int32), None, None, is_documents)
    asked, reading = reading.text, _with_columns(reading, table, shard)
    text, id = reading.text or "", reading.id
    names = [pl.Series(id, [], pl.String)]

    def code(block: Block) -> tuple[list[Piece], pl.Series | None]:
        frame = block.frame(list(dict.fromkeys([text, id or text])))
        texts = _as_texts(frame[text], block)
        rows = len(texts) * _BYTES_CODED_AT_ONCE // (int(texts.str.len_bytes().sum()) + 1) + 1
        slices = (texts.slice(start, rows) for start in range(0, len(texts), rows))
        pieces = [Piece.of(some, reading.ignore_case) for some in slices]
        return pieces, frame[id].cast(pl.String) if id else None

    def pieces() -> Iterator[Piece]:
        for some, ids in ordered_map(code, table.blocks(progress), threads_for(table, threads)):
            names.extend([] if ids is None else [ids])
            yield from some

    parts, lengths = store(pieces(), scratch, in_memory)
    was_chosen = len(table.columns) > 1 and table.format not in ("lines", "log", "documents")
    choice = f"Comparing the column {text!r}." if was_chosen else None
    if table.format in ("lines", "log") and asked not in (None, text):
        choice = f"{table.name} is read as plain text, which has no column {asked!r}; see --format."
    elif table.format == "lines" and shard.path and not reading.format:
        choice = (
            "Comparing lines. To compare whole files, name their folder or add --format documents."
        )
    unread = sorted(table.unread.values()) if isinstance(table, DocumentFiles) else []
    return _Loaded(parts, lengths, pl.concat(names) if id else None, choice, is_documents, unread)


def _with_columns(reading: Reading, table: Table, shard: Shard) -> Reading:
    if isinstance(table, DocumentFiles):
        return replace(reading, text="text", id="path")
    if isinstance(table, Lines) and reads_format(table.file, reading.format):
        raise InputError(
            f"{shard.name} holds FASTA or FASTQ records; compare them with unbraid join."
        )
    try:
        is_plain = table.format in ("lines", "log")
        text = require_column(table.columns, "text", None if is_plain else reading.text)
        return replace(reading, text=text, id=pick_column(table.columns, "id", reading.id))
    except ValueError as error:
        raise type(error)(f"{shard.name}: {error}" if shard.name else str(error)) from None


def _as_texts(column: pl.Series, block: Block) -> pl.Series:
    """Numbers and dates are compared as they are written."""
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object):
        raise InputError(f"The column {column.name!r} is not text; pick another with --text.")
    texts = column.cast(pl.String)
    if (texts.str.len_bytes() > MAX_LENGTH).any():
        for row in (texts.str.len_chars() > MAX_LENGTH).arg_true():
            raise LimitError(f"{block.place(row)} has over {MAX_LENGTH:,} characters; cut it up.")
    return texts
