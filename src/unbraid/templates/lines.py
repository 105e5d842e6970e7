"""Parse lines one by one, with no regard to their neighbors.

Most lines have the shape of an earlier one, and only one line of each shape is parsed and masked.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bools, Bytes, Ints
from unbraid.core.texts import Texts
from unbraid.templates.cleaning import cleaned
from unbraid.templates.hashing import number_distinct, pack, unpack
from unbraid.templates.headers import MESSAGE, Doubt, Headers, column, find_headers
from unbraid.templates.masking import mask
from unbraid.templates.shapes import number_shapes
from unbraid.templates.times import read_times


@dataclass(frozen=True, slots=True)
class Lines:
    """Line `i`, cleaned, is `texts[i]`, and its header is row `shapes[i]` of `headers`."""

    texts: Texts
    shapes: Ints
    headers: Headers

    @classmethod
    def parse(cls, raw: Texts, headers_end_at: Collection[Doubt]) -> Lines:
        shapes, firsts = number_shapes(raw)
        texts = cleaned(raw, firsts)
        if texts is not raw:
            shapes, firsts = number_shapes(texts)
        return cls(texts, shapes, find_headers(texts.take(firsts), headers_end_at))

    def take(self, rows: Ints | Bools) -> Lines:
        return Lines(self.texts.take(rows), self.shapes[rows], self.headers)

    def headed(self) -> Bools:
        return (self.headers.layouts.ends > self.headers.layouts.starts)[self.shapes]

    def blank(self) -> Bools:
        return self.texts.ends <= self.texts.starts

    def has(self, group: str) -> Bools:
        return self.headers.has(group)[self.shapes]

    def indents(self) -> Ints:
        """How far each line is indented; 0 for a frame of a stack trace."""
        start, end = self.headers.spans[:, column("indent") : column("indent") + 2].T
        return np.asarray(end - start, np.int64)[self.shapes]

    def continuations(self, own_indents: Collection[int] = ()) -> Bools:
        """The lines that by their look belong to the one before: stack traces and the like.

        At `own_indents`, a line that follows no stack trace is an event of its own.
        """
        if not any(self.headers.has(group).any() for group in ("continued", "thrown", "partial")):
            return np.zeros(len(self.shapes), bool)
        continued, headed = self.has("continued"), self.headed()
        if own_indents:
            indents = self.indents()
            is_own = np.isin(indents, list(own_indents))
            is_own[1:] &= ~(continued & ~self.blank() & (indents == 0))[:-1]
            continued &= ~is_own
        follows = self.has("partial") | (continued & ~self.blank())
        thrown, named = self.has("thrown"), self.has("named")
        joined = continued.copy()
        joined[self._unfinished() + 1] = True
        joined[1:] |= (thrown[1:] & headed[:-1]) | ((thrown | named)[1:] & follows[:-1])
        # A line with a stamp of its own is an event, whatever its message looks like.
        return joined & (self.has("wrapper") | ~self.has("enclosed"))

    def finished(self, headers_end_at: Collection[Doubt]) -> Lines:
        """These lines, with the next one's message added to each that waits for it."""
        if not self.headers.has("partial").any():
            return self
        texts, rows = self.texts, self._unfinished()
        parts = zip(unpack(texts.take(rows)), unpack(self.take(rows + 1).messages()), strict=True)
        longer = pack([b" ".join(pair) for pair in parts])
        starts, ends = texts.starts.copy(), texts.ends.copy()
        starts[rows], ends[rows] = longer.starts + len(texts.data), longer.ends + len(texts.data)
        data = np.concatenate([texts.data, longer.data])
        return Lines.parse(Texts(data, starts, ends), headers_end_at)

    def _unfinished(self) -> Ints:
        may_go_on = self.has("wrapper") | ~self.headed()
        return np.flatnonzero(self.has("partial")[:-1] & may_go_on[1:])

    def times(self, date_order: str) -> tuple[Ints, Bytes]:
        return read_times(self.texts, self.shapes, self.headers.spans, date_order)

    def messages(self) -> Texts:
        spans, starts = self.headers.spans, self.texts.starts
        offsets = [spans[:, side].astype(np.int64)[self.shapes] for side in (MESSAGE, MESSAGE + 1)]
        return Texts(self.texts.data, starts + offsets[0], starts + offsets[1])

    def patterns(self) -> tuple[Texts, Ints, Ints]:
        """The distinct patterns in order, each line's number among them, and their first lines."""
        rows = np.arange(len(self.shapes))
        firsts = np.zeros(len(self.headers.spans), np.int64)
        firsts[self.shapes[::-1]] = rows[::-1]
        stand_ins = firsts[self.shapes]
        # No line can stand in for another if its pattern keeps digits.
        keeps_digits = self.headers.has("status") | self.headers.has("tag_digit")
        if keeps_digits.any():
            stand_ins = np.where(keeps_digits[self.shapes], rows, stand_ins)
        masked = np.flatnonzero(stand_ins == rows)
        patterns = mask(
            self.texts.data, self.texts.starts[masked], self.shapes[masked], self.headers
        )
        numbers, distinct = number_distinct(patterns)
        rows[masked] = numbers
        return patterns.take(distinct), rows[stand_ins], masked[distinct]
