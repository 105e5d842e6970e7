"""JSON as programs export it: an array of objects, or objects that each take many lines."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from unbraid.core.arrays import Bools, Bytes, Ints
from unbraid.core.errors import InputError
from unbraid.core.kernels import kernel
from unbraid.io.extensions import is_json_lines_name
from unbraid.io.input_file import InputFile
from unbraid.io.json.reader import JsonBlock, JsonLines
from unbraid.io.output_file import writing
from unbraid.io.table import Block, Copier

_START = re.compile(
    rb"""(?:\xef\xbb\xbf)? \s*
    (?= (?P<wrapped> \{ \s* "(?i:records|events|entries|data|items|results|value)" \s* : \s* \[ )
        \s* \{ (?! (?s:.*?) \n \{ (?! \s* "Records" ) )
      | (?P<array> \[ ) \s* (?: \{ \s* " | \] \s* \Z )
      | (?P<objects> ) \{ \s* \n )""",
    re.VERBOSE,
)
_DEPTHS = {"objects": 0, "array": 1, "wrapped": 2}
_QUOTE, _BACKSLASH, _COMMA, _SPACE, _NEWLINE, _OPEN, _CLOSE = b'"\\, \n{}'
_OUTSIDE, _IN_STRING, _IN_ESCAPE = range(3)


def is_document(file: InputFile) -> bool:
    start = _START.match(file.head)
    # One record of JSON Lines may have a list under such a key, too.
    may_be_record = file.live or (file.path and is_json_lines_name(file.path))
    return start is not None and not (start["wrapped"] and may_be_record)


class JsonDocument(JsonLines):
    """Read as the JSON Lines that its records make, with no space between their tokens."""

    def __init__(self, file: InputFile) -> None:
        start = _START.match(file.head)
        assert start is not None
        self._depth = _DEPTHS[start.lastgroup or ""]
        self._opening = "".join(start[start.lastgroup or ""].decode().split())
        super().__init__(file)
        self.details["layout"] = "one JSON document" if self._depth else "objects of many lines"

    def place(self, line: int) -> str:
        return f"{self.name}, record {line}"

    def head(self) -> bytes:
        return next(self._as_lines([super().head(), b""]))

    def body(self) -> Iterator[bytes]:
        return self._as_lines(super().body())

    def _as_lines(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        state = np.zeros(3, np.int64)
        for chunk in chunks:
            lines = np.empty(2 * len(chunk), np.uint8)
            size = _unpack(np.frombuffer(bytearray(chunk), np.uint8), self._depth, state, lines)
            if size or not chunk:
                yield lines[:size].tobytes()
        if state.any():
            raise InputError(f"{self.name} ends in the middle of its JSON; check that it is whole.")

    @contextmanager
    def copier(self, path: Path) -> Iterator[Copier]:
        """A document of the same kind, unless the name asks for JSON Lines."""
        if not self._depth or is_json_lines_name(path):
            with super().copier(path) as copy_lines:
                yield copy_lines
            return
        encode, before = self.file.encoding.encoder(), "\n"
        with writing(path) as stream:

            def copy(block: Block, chosen: Bools) -> None:
                nonlocal before
                assert isinstance(block, JsonBlock)
                if chosen.any():
                    records = before + ",\n".join(block.objects().filter(chosen))
                    stream.write(encode(records.encode()))
                    before = ",\n"

            stream.write(encode(self.preamble + self._opening.encode()))
            yield copy
            stream.write(encode(b"\n%s\n" % b"]}"[: self._depth]))


@kernel
def _unpack(data: Bytes, outer: int, state: Ints, lines: Bytes) -> int:
    """Copy what lies within `outer` brackets, a line to a value, and return its size.

    `state` carries from chunk to chunk the depth, whether a string is open, and whether the list
    of records has ended, after which the rest of the object around it is left out.
    """
    depth, quoting, has_ended = state[0], state[1], state[2]
    size = 0
    for byte in data:
        is_kept, ends_line = depth >= outer, False
        if quoting == _IN_ESCAPE:
            quoting = _IN_STRING
        elif quoting == _IN_STRING:
            quoting = _OUTSIDE if byte == _QUOTE else _IN_ESCAPE if byte == _BACKSLASH else quoting
        elif byte == _QUOTE:
            quoting = _IN_STRING
        elif byte | _SPACE == _OPEN:  # A brace or a square bracket.
            depth += 1
        elif byte | _SPACE == _CLOSE:
            depth -= 1
            is_kept, ends_line = depth >= outer, depth == outer
            has_ended = depth > 0 and (has_ended or depth < outer)
        elif byte <= _SPACE or (byte == _COMMA and depth == outer):
            is_kept = False
        if is_kept and not has_ended:
            lines[size], lines[size + ends_line] = byte, _NEWLINE if ends_line else byte
            size += 1 + ends_line
    state[0], state[1], state[2] = depth, quoting, has_ended
    return size
