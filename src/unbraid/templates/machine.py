r"""A small backtracking matcher for regular expressions, which runs inside kernels.

Keeping the grammar of headers as data makes it readable, and keeps the compile time the same
however many formats it knows. The syntax is that of verbose `re` patterns, except that:

- a repeated character class never gives bytes back, as if written `[a-z]++`;
- nothing matches a line feed;
- a group's name may be used many times;
- `\p{level}` is a whole word of that kind in the lexicon;
- at an empty group the matcher pauses, and never backtracks past it;
- `(?#text)` is a label, reported along with the groups that the match passed through.
"""

from __future__ import annotations

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Codes, Ints
from unbraid.core.inlining import inlined
from unbraid.templates.hashing import index
from unbraid.templates.lexicon import KINDS, look_up

# Lines built to backtrack without end are given up on, as having no header.
MAX_STEPS = 4096
MARK_UNIT = 1 << 40
# The first instruction. A plain 0 would make Numba compile the matcher a second time.
BEGIN: Any = np.int64(0)

_RUN, _MARK, _JUMP, _SPLIT, _LOOK, _WORD, _AGREE, _REFUSE, _FAIL, _PAUSE, _ACCEPT = range(11)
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
_PAUSE_HERE = (_PAUSE, 0, 0, 0)


@dataclass(frozen=True, slots=True)
class Program:
    """A compiled pattern.

    Attributes:
        code: Four numbers per instruction: the operation, two arguments and the next instruction.
        choices: 256 per instruction, by next byte. For a run, whether it takes the byte. For a
            split, the first split that has two ways to take it, or else the one way, inverted.
        labels: The labels' texts. Group `g` marks its ends as `2g` and `2g + 1`, label `k` as `~k`.
    """

    code: Codes
    choices: NDArray[np.int16]
    labels: list[str]


def compile_pattern(pattern: str, groups: Sequence[str]) -> Program:
    parser = _Parser(pattern, groups)
    instructions = [*parser.alternatives()[0], (_ACCEPT, 0, 0, 0)]
    landings = _landings(instructions)
    code = np.array([(*step[:3], landings[at + 1]) for at, step in enumerate(instructions)])
    jumps = np.isin(code[:, 0], (_SPLIT, _JUMP, _LOOK, _AGREE, _REFUSE))
    code[jumps, 1] += np.flatnonzero(jumps)
    return Program(code.astype(np.int32).ravel(), _choices(instructions, landings), parser.labels)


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
            body = [(_MARK, mark, 0, 0), *body, (_MARK, mark + 1, 0, 0) if body else _PAUSE_HERE]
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


def _landings(instructions: list[Instruction]) -> list[int]:
    """Each instruction's own place, or for a jump, where the jumps from it lead."""
    landings = list(range(len(instructions) + 1))
    for at, (operation, offset, _, _) in reversed(list(enumerate(instructions))):
        if operation == _JUMP:
            landings[at] = landings[at + offset]
    return landings


def _viable_bytes(instructions: list[Instruction]) -> list[int]:
    """For each instruction, the bytes that the rest of a match could begin with, one bit each."""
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
    return viable


def _choices(instructions: list[Instruction], landings: list[int]) -> NDArray[np.int16]:
    def as_table(sets: list[int]) -> NDArray[np.uint8]:
        packed = np.frombuffer(b"".join(bits.to_bytes(32, "little") for bits in sets), np.uint8)
        return np.unpackbits(packed, bitorder="little").reshape(-1, 256)

    choices = as_table([members for *_, members in instructions]).astype(np.int16)
    viable = as_table(_viable_bytes(instructions))

    def going_to(target: int, source: int) -> NDArray[np.int16] | int:
        skips_ahead = target > source and instructions[target][0] == _SPLIT
        return choices[target] if skips_ahead else ~target

    for at, (operation, offset, _, _) in reversed(list(enumerate(instructions))):
        if operation == _SPLIT:
            this, other = landings[at + 1], landings[at + offset]
            if_viable = np.where(viable[other], at, going_to(this, at))
            choices[at] = np.where(viable[this], if_viable, going_to(other, at))
    return choices.ravel()


@inlined
def match(
    data: Bytes,
    position: int,
    end: int,
    at: int,
    code: Codes,
    choices: NDArray[np.int16],
    work: Ints,
) -> tuple[int, int, int, int]:
    """Match from `position` and instruction `at`, up to the end or the next pause.

    Returns where the match ends, how many marks it passed, the instruction to go on from (or
    `BEGIN`), and the last position it looked at. No match is reported as an empty one. The first
    third of `work` gets each mark, times `MARK_UNIT`, plus its position; the rest is the stack.
    """
    start = reach = position
    depth = marks = 0
    for _ in range(MAX_STEPS):
        step = index(4 * at)
        operation, first = code[step], code[step + index(1)]
        if operation == _RUN:
            least, stop = position + first, min(end, position + code[step + index(2)])
            while position < stop and choices[index(256 * at + data[index(position)])]:
                position += 1
            if position >= least:
                at = code[step + index(3)]
                continue
        elif operation == _MARK:
            work[index(marks)] = first * MARK_UNIT + position
            marks += 1
            at = code[step + index(3)]
            continue
        elif operation == _JUMP:
            at = first
            continue
        elif operation <= _LOOK:
            if operation == _SPLIT:
                byte = data[index(position)] if position < end else _LINE_FEED
                at = choices[index(256 * at + byte)]
                if at < 0:  # The only alternative that could take this byte.
                    at = ~at
                    continue
            top = index(MAX_STEPS + 2 * depth)
            work[top], work[top + index(1)] = code[index(4 * at + 1)], marks * MARK_UNIT + position
            depth += 1
            at = code[index(4 * at + 3)]
            continue
        elif operation == _WORD:
            word = position
            while position < end and choices[index(256 * at + data[index(position)])]:
                position += 1
            if look_up(data, word, position) & first:
                at = code[step + index(3)]
                continue
        elif operation <= _REFUSE:
            depth -= 1
            while work[index(MAX_STEPS + 2 * depth)] != first:
                depth -= 1
            if operation == _AGREE:
                reach = max(reach, position)
                position = work[index(MAX_STEPS + 2 * depth + 1)] % MARK_UNIT
                at += 2
                continue
        elif operation != _FAIL:
            return position, marks, at + 1 if operation == _PAUSE else BEGIN, max(reach, position)
        reach = max(reach, position)
        if depth == 0:
            break
        depth -= 1
        top = index(MAX_STEPS + 2 * depth)
        at = work[top]
        marks, position = divmod(work[top + index(1)], MARK_UNIT)
    return start, 0, BEGIN, max(reach, position)
