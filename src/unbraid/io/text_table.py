"""What the text formats share: cutting a stream into blocks of whole records, and copying them."""

from __future__ import annotations

import codecs
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unbraid.core.arrays import Bools, Bytes, Ints
from unbraid.core.errors import InputError
from unbraid.core.progress import Progress, silent
from unbraid.core.texts import Texts
from unbraid.io.input_file import InputFile
from unbraid.io.output_file import writing
from unbraid.io.spans import joined
from unbraid.io.table import Block, Copier, Table
from unbraid.templates.line_ends import require_record_size

MAX_RECORD_BYTES = 32 << 20


@dataclass(frozen=True)
class TextBlock(Block):
    """Rows of a text file.

    Attributes:
        data: Their bytes, all of them: blank lines go with the record before.
        starts: Where each record starts.
        lines: The line on which each starts, from 1.
    """

    name: str
    data: Bytes
    starts: Ints
    lines: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def records(self) -> Texts:
        """Each record as it stands in the file, with its line end."""
        bounds = np.concatenate([[0], self.starts[1:], [len(self.data)]])
        return Texts(self.data, bounds[:-1], bounds[1:])

    def require_utf8(self) -> None:
        try:
            if self.data.max() >= 0x80:
                codecs.utf_8_decode(self.data.data, "strict", True)
        except UnicodeDecodeError as error:
            row = max(int(np.searchsorted(self.starts, error.start, "right")) - 1, 0)
            raise wrong_encoding(self.place(row)) from None


def wrong_encoding(place: str) -> InputError:
    return InputError(
        f"{place} is not valid UTF-8; name its encoding, for example --encoding cp1252."
    )


class TextTable(Table):
    """A file whose records are runs of lines.

    Attributes:
        preamble: What precedes the first record, and starts every copy.
    """

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.name, self.live = file.name, file.live
        self.preamble = codecs.BOM_UTF8 if file.head.startswith(codecs.BOM_UTF8) else b""
        self.details = {"encoding": file.encoding.name, "compression": file.compression or "none"}

    def head(self) -> bytes:
        """The file's first bytes after the preamble."""
        return self.file.head[len(self.preamble) :]

    def body(self) -> Iterator[bytes]:
        """The file's chunks after the preamble."""
        skip = len(self.preamble)
        for chunk in self.file.chunks():
            if len(chunk) > skip or not chunk:
                yield chunk[skip:]
            skip = max(skip - len(chunk), 0)

    @contextmanager
    def copier(self, path: Path) -> Iterator[Copier]:
        encode, latest = self.file.encoding.encoder(), self.preamble.removeprefix(codecs.BOM_UTF8)
        with writing(path) as stream:

            def copy(block: Block, chosen: Bools) -> None:
                nonlocal latest
                assert isinstance(block, TextBlock)
                if text := joined(block.records().take(chosen)):
                    # A file's last line may lack its end, and must not run into another's first.
                    is_open = latest and not latest.endswith(b"\n")
                    stream.write(encode(b"\n" + text if is_open else text))
                    latest = text[-1:]
                if self.live:
                    stream.flush()

            stream.write(encode(self.preamble))
            yield copy


class CutTable(TextTable):
    """A text format that can tell where its records start from the bytes alone."""

    @abstractmethod
    def cut(self, data: Bytes, first_line: int, *, last: bool) -> tuple[TextBlock, int]:
        """The records that start `data`, and the number of the line that follows them.

        `data` is whole lines. Unless it is the `last`, its final record is left out, since more
        of it may follow.
        """

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def blocks(self, progress: Progress = silent, stage: str = "Reading") -> Iterator[TextBlock]:
        pending, line, searched = bytearray(), 1 + self.preamble.count(b"\n"), 0
        for chunk in self.body():
            pending += chunk
            paused = self.live and not chunk
            if not paused and len(pending) < searched * 5 // 4:  # Keeps a huge record linear.
                continue
            if whole := pending.rfind(b"\n") + 1:
                # The block keeps this buffer, and the few bytes it leaves start the next one.
                data = np.frombuffer(pending, np.uint8, whole)
                block, after = self.cut(data, line, last=paused)
                pending = pending[len(block.data) if block else 0 :]
                if block:
                    line = after
                    yield block
            searched = len(pending)
            require_record_size(pending, MAX_RECORD_BYTES, self.place(line))
            progress(stage, self.file.position, self.file.size)
        block, line = self.cut(np.frombuffer(pending, np.uint8), line, last=True)
        if len(block.data) < len(pending):
            raise InputError(
                f"{self.place(line)} opens a quote that is never closed; close it, or check that"
                " the file is whole."
            )
        if block:
            yield block

    def first_block(self) -> Block | None:
        if not self.live:
            return next(self.blocks(), None)
        head = self.head()
        data = np.frombuffer(bytearray(head[: head.rfind(b"\n") + 1] or head), np.uint8)
        return self.cut(data, 1 + self.preamble.count(b"\n"), last=True)[0] or None
