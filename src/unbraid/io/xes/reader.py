"""Read XES (IEEE 1849), the event logs of process mining, as a table with a row per event."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.parsers import expat

import numpy as np
import polars as pl

from unbraid.core.errors import InputError, LimitError
from unbraid.core.progress import Progress, silent
from unbraid.io.frames import FrameBlock
from unbraid.io.input_file import InputFile
from unbraid.io.table import Block, Copier, Table
from unbraid.io.tape import Tape
from unbraid.io.xes.writer import CASE, NAME, TRACE_PREFIX, write_xes

MAX_DEPTH, MAX_KEYS, MAX_KEY_LENGTH, MAX_TAG_BYTES = 32, 1000, 1000, 1 << 24
# Every event gets a cell for each key, and a copy of its trace's attributes. So a crafted chunk of
# 1 MB could fill any memory.
MAX_BYTES_PER_CHUNK, _CELL_BYTES = 1 << 28, 32

_TYPES = {"int": pl.Int64, "float": pl.Float64, "boolean": pl.Boolean}

_Row = dict[str, str]


class Xes(Table):
    """The columns are the events' keys, then the traces' keys with the prefix `case:`.

    Keys are known only at the end of the file, so it is parsed once, a chunk at a time, into a
    temporary file of blocks.
    """

    format = "xes"

    def __init__(self, file: InputFile) -> None:
        self.name, self._tape, self._blocks = file.name, Tape(np.uint8), list[slice]()
        reader, unfit = _Reader(file), set[str]()
        for rows in filter(None, reader.batches()):
            frame = pl.DataFrame(rows, dict.fromkeys(reader.tags, pl.String))
            for column in frame:
                if _typed(column, reader.tags[column.name]).null_count() > column.null_count():
                    unfit.add(column.name)
            packed, start = io.BytesIO(), len(self._tape)
            frame.write_ipc_stream(packed, compression="lz4")
            self._tape.append(np.frombuffer(packed.getbuffer(), np.uint8))
            self._blocks.append(slice(start, len(self._tape)))
        self._tags = {key: "string" if key in unfit else tag for key, tag in reader.tags.items()}
        self.columns = sorted(self._tags, key=lambda key: key.startswith(TRACE_PREFIX))
        self.details = {"traces": reader.traces}

    def blocks(self, progress: Progress = silent, stage: str = "Reading") -> Iterator[Block]:
        done = 0
        for place in self._blocks:
            frame = self._complete(pl.read_ipc_stream(self._tape[place].tobytes()))
            yield FrameBlock(self.name, done, frame)
            done += len(frame)
            progress(stage, place.stop, len(self._tape))

    def empty(self) -> pl.DataFrame:
        return self._complete(pl.DataFrame())

    @contextmanager
    def copier(self, path: Path) -> Iterator[Copier]:
        frames = [self.empty()]
        yield lambda block, chosen: frames.append(block.frame().filter(chosen))
        write_xes(pl.concat(frames), path)

    def _complete(self, frame: pl.DataFrame) -> pl.DataFrame:
        absent = pl.Series(dtype=pl.String).clear(len(frame))
        return pl.DataFrame(
            _typed(frame.get_column(key, default=absent), self._tags[key]).alias(key)
            for key in self.columns
        )


def _typed(column: pl.Series, tag: str) -> pl.Series:
    """Null where a value is not of the type that its element claims."""
    if tag == "boolean":
        truths = {"true": True, "1": True, "false": False, "0": False}
        return column.str.to_lowercase().replace_strict(
            truths, default=None, return_dtype=pl.Boolean
        )
    return column.cast(_TYPES.get(tag, pl.String), strict=False)


class _Reader:
    """Turns the parser's calls into rows.

    Attributes:
        tags: For each key, the name of its element, such as `int`; `string` if that varies.
    """

    def __init__(self, file: InputFile) -> None:
        self.tags: dict[str, str] = {}
        self.traces = 0
        self._file, self._rows = file, list[_Row]()
        self._trace: _Row = {}
        self._trace_bytes = self._rows_bytes = 0
        # For each open element: its name, the row that its attributes go to, and their prefix.
        self._open: list[tuple[str, _Row | None, str]] = []
        is_recoded = file.encoding.name != "utf-8"
        self._parser = expat.ParserCreate("utf-8" if is_recoded else None)
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.StartDoctypeDeclHandler = self._refuse_doctype

    def batches(self) -> Iterator[list[_Row]]:
        if not self._file.head.strip():
            return
        try:
            fed = 0
            for chunk in self._file.chunks():
                self._parser.Parse(chunk)
                fed += len(chunk)
                # Expat may put off reading a long tag until it holds twice as much.
                if fed - self._parser.CurrentByteIndex > 2 * MAX_TAG_BYTES:
                    raise self._past(f"a tag is over {MAX_TAG_BYTES >> 20} MB long; shorten it")
                yield self._finished_rows()
            self._parser.Parse(b"", True)
            yield self._finished_rows()
        except expat.ExpatError as error:
            raise InputError(
                f"{self._file.name}, line {error.lineno}: {expat.ErrorString(error.code)}; the"
                " XML is damaged or cut short, or needs --encoding."
            ) from None
        except (LookupError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"{self._file.name}: {error}; pass --encoding.") from None

    def _finished_rows(self) -> list[_Row]:
        rows, self._rows, self._rows_bytes = self._rows, [], 0
        return rows

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, depth = tag.rpartition(":")[2], len(self._open)
        if depth > MAX_DEPTH:
            raise self._past(f"elements nest over {MAX_DEPTH} deep; flatten them")
        if not depth and tag != "log":
            raise InputError(f"{self._file.name} is XML but not XES: it has no <log> at its root.")
        _, row, prefix = self._open[-1] if depth else (tag, None, "")
        if tag == "event":
            if row is not None and CASE not in row:  # A trace without a name is still one case.
                self._put(row, CASE, "string", f"trace-{self.traces}")
            row, prefix = {}, ""
        elif tag == "trace":
            row, prefix, self.traces = self._trace, TRACE_PREFIX, self.traces + 1
        elif row is not None and "key" in attributes:
            key = prefix + attributes["key"]
            if len(key) > MAX_KEY_LENGTH:
                raise self._past(f"a key is over {MAX_KEY_LENGTH:,} characters long; shorten it")
            if "value" in attributes:
                self._trace_bytes += len(attributes["value"]) if row is self._trace else 0
                key = self._put(row, key, tag, attributes["value"])
            prefix = key + "/"
        self._open.append((tag, row, prefix))

    def _end(self, _: str) -> None:
        tag, row, _ = self._open.pop()
        if tag == "event" and row is not None:
            self._rows.append(row | self._trace)
            self._rows_bytes += self._trace_bytes + _CELL_BYTES * len(self.tags)
            if self._rows_bytes > MAX_BYTES_PER_CHUNK:
                raise self._past("as a table it would swell 250 times; drop some attributes")
        elif tag == "trace":
            self._trace, self._trace_bytes = {}, 0

    def _put(self, row: _Row, key: str, tag: str, value: str) -> str:
        plain, copies = key, 1
        while key in row:  # Lists repeat their keys.
            key = f"{plain}_{(copies := copies + 1)}"
        row[key] = value
        if self.tags.get(key) != tag:
            is_name = key in (NAME, CASE)
            self.tags[key] = "string" if is_name or key in self.tags else tag
            if len(self.tags) > MAX_KEYS:
                raise self._past(f"there are over {MAX_KEYS:,} keys; drop some")
        return key

    def _refuse_doctype(self, *_: object) -> None:
        """Entities can only be declared there, so none is ever expanded or fetched."""
        raise InputError(f"{self._place()}: XES has no DOCTYPE, and it is unsafe; remove it.")

    def _past(self, limit: str) -> LimitError:
        return LimitError(f"{self._place()}: {limit}.")

    def _place(self) -> str:
        return f"{self._file.name}, line {self._parser.CurrentLineNumber}"
