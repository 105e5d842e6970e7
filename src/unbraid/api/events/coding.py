"""Turn an input's rows into events: learning what the codes stand for, or under a saved model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property, partial
from itertools import filterfalse
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from unbraid.api.events.reading import EventInput
from unbraid.api.events.recording import Recording
from unbraid.api.events.vocabulary import Vocabulary, look_up
from unbraid.core.alphabet import UNKNOWN, Alphabet
from unbraid.core.arrays import Bools, Codes, Ints
from unbraid.core.errors import LimitError, UsageError
from unbraid.core.events import Events
from unbraid.core.progress import Progress, silent
from unbraid.core.texts import Texts
from unbraid.core.workers import ordered_map
from unbraid.io.logs import Log, LogBlock
from unbraid.io.table import Block, threads_for
from unbraid.io.tape import Tape
from unbraid.io.times import Clock, Stamps
from unbraid.templates import (
    HEAD_BYTES,
    HEAD_CELLS,
    Dialect,
    Records,
    TemplateLearner,
    Templates,
    read_cells,
)
from unbraid.templates.hashing import number_hashes

MAX_SYMBOLS = 500_000

Parsed = TypeVar("Parsed")


def record(
    input: EventInput,
    workers: int | None = None,
    progress: Progress = silent,
    vocabulary: Vocabulary | None = None,
) -> Recording:
    """The first pass: keep the input's events, and learn their vocabulary unless it is given."""
    coder = _coder(input, vocabulary)
    codes, times = Tape(np.int32), Tape(np.int64)
    for _, parsed, stamps in _parse(input, coder, workers, progress):
        if stamps is not None:
            # Rows before the first time take that time.
            times.append(np.concatenate([np.full(len(codes) - len(times), stamps[0]), stamps]))
        codes.append(coder.learn(parsed) if vocabulary is None else coder.assign(parsed))
    if vocabulary is None:
        return coder.finish(codes, times if len(times) else None)
    return Recording(vocabulary, codes, times if len(times) else None)


def record_sequence(sequence: Iterable[Hashable], vocabulary: Alphabet | None) -> Recording:
    """Symbols that are already in memory. Bytes serve as their own codes, with no copy."""
    if isinstance(sequence, np.ndarray) and sequence.dtype == np.uint8 and sequence.ndim == 1:
        bytes_ = Alphabet(range(256))
        if vocabulary is None or list(vocabulary) == list(bytes_):
            return Recording(bytes_, np.ascontiguousarray(sequence))
    alphabet = Alphabet()
    codes = alphabet.learn(sequence)
    if vocabulary is None:
        return Recording(alphabet, codes)
    final_codes = look_up(vocabulary, list(alphabet))
    return Recording(vocabulary, codes, final_codes=final_codes, own_symbols=alphabet)


def encode(
    input: EventInput,
    vocabulary: Vocabulary,
    workers: int | None = None,
    progress: Progress = silent,
) -> Iterator[tuple[Block, Events]]:
    """Each block with its events, coded by a saved vocabulary. What it lacks is `UNKNOWN`."""
    coder = _coder(input, vocabulary)
    for block, parsed, times in _parse(input, coder, workers, progress):
        yield block, Events(coder.assign(parsed), times)


def _parse(
    input: EventInput, coder: _Coder[Parsed], workers: int | None, progress: Progress
) -> Iterator[tuple[Block, Parsed, Ints | None]]:
    table = input.table
    if isinstance(table, Log):  # It parses on threads of its own.
        for block in table.blocks(progress):
            yield block, coder.parse(block), block.times if input.time else None
        return
    clock = Clock(table, input.time, input.time_format) if input.time else None

    def parse(block: Block) -> tuple[Block, Parsed, Stamps | None]:
        return block, coder.parse(block), clock.parse(block) if clock else None

    threads = threads_for(table, workers)
    for rows, parsed, stamps in ordered_map(parse, table.blocks(progress), threads):
        yield rows, parsed, clock.complete(stamps) if clock and stamps else None


def _coder(input: EventInput, vocabulary: Vocabulary | None) -> _Coder[Any]:
    if input.kind == "symbols" and not isinstance(vocabulary, Templates):
        return _SymbolCoder(input.column or "", vocabulary)
    if (input.kind != "symbols" or not input.column) and not isinstance(vocabulary, Alphabet):
        return _MessageCoder(input, vocabulary)
    learned, option = (
        ("log messages", "message") if input.kind == "symbols" else ("symbols", "event")
    )
    raise UsageError(f"This model was learned from {learned}; give it those, or pass --{option}.")


class _Coder(ABC, Generic[Parsed]):
    """`parse` may run on any thread. The rest runs on one, block after block."""

    @abstractmethod
    def parse(self, block: Block) -> Parsed: ...

    @abstractmethod
    def assign(self, parsed: Parsed) -> Codes: ...

    @abstractmethod
    def learn(self, parsed: Parsed) -> Codes: ...

    @abstractmethod
    def finish(self, codes: Tape[np.int32], times: Tape[np.int64] | None) -> Recording: ...


# A block's distinct symbols, and each row's place among them.
_Symbols = tuple[list[Hashable], Codes | Ints]


class _SymbolCoder(_Coder[_Symbols]):
    def __init__(self, column: str, alphabet: Alphabet | None) -> None:
        self._column = column
        self._alphabet = Alphabet() if alphabet is None else alphabet
        self._has_holes = False
        # By the value as it is written, so that each is trimmed and normalized only once.
        self._codes: dict[Hashable, int] = {}

    def parse(self, block: Block) -> _Symbols:
        column = block.column(self._column)
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Null):
            distinct = Alphabet()
            ranks = distinct.learn(column)
            return list(distinct), ranks
        column = column.fill_nan(None) if column.dtype.is_float() else column
        numbers, firsts = number_hashes(column.hash().to_numpy(writable=True))
        return column.gather(firsts).to_list(), numbers

    def assign(self, parsed: _Symbols) -> Codes:
        return self._coded(parsed, partial(look_up, self._alphabet))

    def learn(self, parsed: _Symbols) -> Codes:
        codes = self._coded(parsed, self._alphabet.learn)
        self._has_holes |= bool(codes.min() == UNKNOWN)
        if len(self._alphabet) > MAX_SYMBOLS:
            raise LimitError(
                f"There are over {MAX_SYMBOLS:,} different symbols; if they are log messages,"
                " pass --message COLUMN or --format log."
            )
        return codes

    def finish(self, codes: Tape[np.int32], times: Tape[np.int64] | None) -> Recording:
        return Recording(self._alphabet, codes, times, has_holes=self._has_holes)

    def _coded(self, parsed: _Symbols, code: Callable[[list[Hashable]], Codes]) -> Codes:
        values, ranks = parsed
        if len(self._codes) > MAX_SYMBOLS:
            self._codes.clear()
        if new := list(filterfalse(self._codes.__contains__, values)):
            symbols = [_trimmed(value) for value in new]
            present = np.array([symbol is not None for symbol in symbols])
            codes = _with_holes(code([s for s in symbols if s is not None]), present)
            self._codes.update(zip(new, codes.tolist(), strict=True))
        return np.fromiter(map(self._codes.__getitem__, values), np.int32, len(values))[ranks]


def _trimmed(symbol: Hashable) -> Hashable:
    """Padding is no part of a symbol, though a space may be one. An empty cell is none."""
    if isinstance(symbol, str):
        return symbol.replace("\N{NO-BREAK SPACE}", " ").strip() or symbol or None
    return symbol


def _first_two_lines(records: pl.Series) -> tuple[Texts, Texts | None]:
    """What is read of each record of a raw log."""
    if not records.str.contains("\n", literal=True).any():
        return Texts.of(records), None
    first, second = (records.str.extract(line) for line in (r"(.*\S.*)", r"\S.*\n(.*)"))
    return Texts.of(first.str.strip_suffix("\r")), Texts.of(second.str.strip_suffix("\r"))


def _with_holes(codes: Codes, present: Bools | None) -> Codes:
    if present is None:
        return codes
    whole = np.full(len(present), UNKNOWN, np.int32)
    whole[present] = codes
    return whole


# A block's messages, and which rows have one, or None if all do.
_Messages = tuple[Records, Bools | None]


class _MessageCoder(_Coder[_Messages]):
    def __init__(self, input: EventInput, templates: Templates | None) -> None:
        self._input, self._templates = input, templates
        self._dialect = self._find_dialect() if templates is None else templates.dialect
        self._has_holes = False

    @cached_property
    def _learner(self) -> TemplateLearner:
        return TemplateLearner(self._dialect)

    def parse(self, block: Block) -> _Messages:
        if isinstance(block, LogBlock) and block.parsed is not None:
            return block.parsed, None
        column = self._input.column or ""
        if self._input.kind == "log":
            cells, seconds = _first_two_lines(block.strings(column))
        else:
            cells, seconds = block.texts(column), None
        present = cells.ends > cells.starts
        if present.all():
            return read_cells(cells, self._dialect, seconds), None
        seconds = seconds and seconds.take(present)
        return read_cells(cells.take(present), self._dialect, seconds), present

    def assign(self, parsed: _Messages) -> Codes:
        assert self._templates is not None
        return _with_holes(self._templates.assign(parsed[0]), parsed[1])

    def learn(self, parsed: _Messages) -> Codes:
        self._has_holes |= parsed[1] is not None
        return _with_holes(self._learner.add(parsed[0]), parsed[1])

    def finish(self, codes: Tape[np.int32], times: Tape[np.int64] | None) -> Recording:
        learned = self._learner.finish()
        final_codes = np.append(learned.final_codes, np.int32(UNKNOWN))
        return Recording(
            learned.templates, codes, times, final_codes, learned.wording, has_holes=self._has_holes
        )

    def _find_dialect(self) -> Dialect:
        table, column = self._input.table, self._input.column or ""
        if isinstance(table, Log):
            return table.dialect
        head = pl.Series(dtype=pl.String)
        is_log = self._input.kind == "log"
        for block in table.blocks():
            head.append(block.strings(column).fill_null(""))
            sizes = (head.str.len_bytes() + 1).cum_sum()
            if sizes[-1] >= HEAD_BYTES if is_log else len(head) >= HEAD_CELLS:
                break
        if is_log and len(head):
            lines = head.head(sizes.search_sorted(HEAD_BYTES) + 1)
            return Dialect.of_log("\n".join([*lines, ""]).encode())
        return Dialect.of_cells(Texts.of(head.head(HEAD_CELLS)))
