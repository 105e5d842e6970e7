r"""A small backtracking matcher for regular expressions, which runs inside kernels.

Keeping the grammar of headers as data makes it readable, and keeps the compile time the same
however many formats it knows. The syntax is that of verbose `re` patterns, except that:

- a repeated character class never gives bytes back, as if written `[a-z]++`;
- nothing matches a line feed;
- a group's name may be used many times;
- `\p{level}` is a whole word of that kind in the lexicon;
- `(?#text)` is a label, reported along with the groups that the match passed through.
"""

from __future__ import annotations

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.kernels import subkernel
from unbraid.templates.lexicon import KINDS, look_up

# Lines built to backtrack without end are given up on, as having no header.
MAX_STEPS = 4096

_RUN, _MARK, _JUMP, _SPLIT, _LOOK, _WORD, _AGREE, _REFUSE, _FAIL, _ACCEPT = range(10)
_UNBOUNDED = 1 << 30
_ANY_BYTE = (1 << 256) - 1
_LINE_FEED = 10

_TOKEN = re.compile(
    r"""(\(\?\#[^)]*\) | \(\?P<\w+> | \(\?[:=!] | \\p\{\w+\}
        | \[\^?\]?(?:\\.|[^]\\])*\] | \\. | \S)
        ((?:[?*+] | \{\d+(?:,\d*)?\})\??)?""",
    re.VERBOSE,
)

# An operation and two numbers. Jumps are relative, so that pieces of code can be joined freely.
Instruction = tuple[int, int, int, int]


@dataclass(frozen=True, slots=True)
class Program:
    """A compiled pattern.

    Attributes:
        code: One row per instruction: the operation and its two arguments.
        choices: By instruction and next byte: for a run, whether it takes the byte; for a split,
            the first alternative that could.
        labels: The labels' texts. Group `g` marks its ends as `2g` and `2g + 1`, label `k` as `~k`.
    """

    code: Codes
    choices: NDArray[np.int16]
    labels: list[str]


def compile_pattern(pattern: str, groups: Sequence[str]) -> Program:
    parser = _Parser(pattern, groups)
    instructions = [*parser.alternatives()[0], (_ACCEPT, 0, 0, 0)]
    code = np.array([instruction[:3] for instruction in instructions], np.int32)
    jumps = np.isin(code[:, 0], (_SPLIT, _JUMP, _LOOK, _AGREE, _REFUSE))
    code[jumps, 1] += np.flatnonzero(jumps).astype(np.int32)
    return Program(code, _choices(instructions), parser.labels)


class _Parser:
    """Instructions here carry a fourth number: the bytes that a run takes, one bit each."""

    def __init__(self, pattern: str, groups: Sequence[str]) -> None:
        self._tokens = iter(_TOKEN.findall(pattern))
        self._groups = groups
        self.labels: list[str] = []

    def alternatives(self) -> tuple[list[Instruction], str]:
        """The code up to the closing parenthesis, and the repeat that follows it."""
        branches: list[list[Instruction]] = [[]]
        repeat = ""
        for token, suffix in self._tokens:
            if token == ")":
                repeat = suffix
                break
            if token == "|":
                branches.append([])
            else:
                branches[-1] += self._item(token, suffix)
        code = branches.pop()
        for branch in reversed(branches):
            code = [(_SPLIT, len(branch) + 2, 0, 0), *branch, (_JUMP, len(code) + 1, 0, 0), *code]
        return code, repeat

    def _item(self, token: str, repeat: str) -> list[Instruction]:
        if token.startswith("(?#"):
            self.labels.append(token[3:-1])
            return [(_MARK, -len(self.labels), 0, 0)]
        if token.startswith(r"\p"):
            return [(_WORD, KINDS[token[3:-1]], 0, _byte_set(f"[{string.ascii_letters}]"))]
        if not token.startswith("("):
            return [(_RUN, *_bounds(repeat), _byte_set(token))]
        body, repeat = self.alternatives()
        size = len(body)
        if token == "(?=":
            return [(_LOOK, size + 2, 0, 0), *body, (_AGREE, 1, 0, 0), (_FAIL, 0, 0, 0)]
        if token == "(?!":
            return [(_LOOK, size + 2, 0, 0), *body, (_REFUSE, 1, 0, 0)]
        if token != "(?:":
            mark = 2 * self._groups.index(token[4:-1])
            body = [(_MARK, mark, 0, 0), *body, (_MARK, mark + 1, 0, 0)]
        return _repeated(body, repeat)


def _bounds(repeat: str) -> tuple[int, int]:
    if repeat.startswith("{"):
        least, comma, most = repeat.strip("{}?").partition(",")
        return int(least), int(most or _UNBOUNDED) if comma else int(least)
    return {"": (1, 1), "?": (0, 1), "*": (0, _UNBOUNDED), "+": (1, _UNBOUNDED)}[repeat[:1]]


def _repeated(body: list[Instruction], repeat: str) -> list[Instruction]:
    def optional(code: list[Instruction]) -> list[Instruction]:
        if lazy:
            return [(_SPLIT, 2, 0, 0), (_JUMP, len(code) + 1, 0, 0), *code]
        return [(_SPLIT, len(code) + 1, 0, 0), *code]

    lazy = len(repeat) > 1 and repeat.endswith("?")
    least, most = _bounds(repeat)
    if most == _UNBOUNDED:
        return body * least + optional([*body, (_JUMP, -len(body) - 1 - lazy, 0, 0)])
    rest: list[Instruction] = []
    for _ in range(most - least):
        rest = optional(body + rest)
    return body * least + rest


@cache
def _byte_set(token: str) -> int:
    members = re.findall(token.encode(), bytes(range(256)))
    return sum(1 << member[0] for member in members) & ~(1 << _LINE_FEED)


def _choices(instructions: list[Instruction]) -> NDArray[np.int16]:
    """Work back from the end, finding the bytes that a match could begin with at each step."""
    viable = [_ANY_BYTE] * (len(instructions) + 1)
    for at, (operation, first, _, members) in reversed(list(enumerate(instructions))):
        if operation in (_RUN, _WORD):
            viable[at] = members | (0 if first else viable[at + 1])
        elif operation in (_MARK, _JUMP):
            viable[at] = viable[at + (first if operation == _JUMP else 1)]
        elif operation == _SPLIT:
            viable[at] = viable[at + 1] | viable[at + first]
        elif operation == _LOOK:
            agrees = instructions[at + first - 1][0] == _AGREE
            viable[at] = viable[at + 1] & viable[at + first + 1] if agrees else viable[at + first]
    sets = b"".join(
        (viable[at + 1] if operation == _SPLIT else members).to_bytes(32, "little")
        for at, (operation, _, _, members) in enumerate(instructions)
    )
    bits = np.unpackbits(np.frombuffer(sets, np.uint8), bitorder="little")
    choices = bits.reshape(-1, 256).astype(np.int16)
    for at, (operation, first, _, _) in reversed(list(enumerate(instructions))):
        if operation == _SPLIT:
            other = choices[at + first] if instructions[at + first][0] == _SPLIT else at + first
            choices[at] = np.where(choices[at], at, other)
    return choices


@subkernel
def match(
    data: Bytes, position: int, end: int, code: Codes, choices: NDArray[np.int16], work: Ints
) -> tuple[int, int]:
    """Match at `position`, and return where the match ends and how many marks it passed.

    Row `i` of `work`, shaped (MAX_STEPS, 5), gets the i-th mark and its position. The other three
    columns are the stack of alternatives. No match is reported as an empty one.
    """
    start = position
    at = depth = marks = 0
    for _ in range(MAX_STEPS):
        operation, first = code[at, 0], code[at, 1]
        failed = False
        if operation == _RUN:
            least, stop = position + first, min(end, position + code[at, 2])
            while position < stop and choices[at, data[position]]:
                position += 1
            failed = position < least
        elif operation == _MARK:
            work[marks, 0], work[marks, 1] = first, position
            marks += 1
        elif operation == _JUMP:
            at = first - 1
        elif operation <= _LOOK:
            if operation == _SPLIT:
                at = choices[at, data[position] if position < end else _LINE_FEED]
                if code[at, 0] != _SPLIT:
                    continue
            work[depth, 2], work[depth, 3], work[depth, 4] = code[at, 1], position, marks
            depth += 1
        elif operation == _WORD:
            word = position
            while position < end and choices[at, data[position]]:
                position += 1
            failed = not look_up(data, word, position) & first
        elif operation <= _REFUSE:
            depth -= 1
            while work[depth, 2] != first:
                depth -= 1
            position = work[depth, 3]
            failed = operation == _REFUSE
            at += 1
        elif operation == _FAIL:
            failed = True
        else:
            return position, marks
        at += 1
        if failed:
            if depth == 0:
                break
            depth -= 1
            at, position, marks = work[depth, 2], work[depth, 3], work[depth, 4]
    return start, 0
