"""Learn templates from a stream of records, in bounded memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from unbraid.core.alphabet import UNKNOWN
from unbraid.core.arrays import Codes, Ints
from unbraid.core.errors import LimitError
from unbraid.core.events import Wording
from unbraid.core.texts import Texts
from unbraid.templates.dialect import Dialect
from unbraid.templates.free_text import cut_free_text
from unbraid.templates.hashing import pack, unpack
from unbraid.templates.merging import generalize
from unbraid.templates.model import Templates
from unbraid.templates.records import Records
from unbraid.templates.trie import Trie

MAX_TEMPLATES = 200_000
MAX_TEMPLATE_BYTES = 64 << 20
# New patterns wait until there are this many. More give better evidence and a longer pause.
_FOLD_AT = 4096
# Evenly spaced messages are kept as examples: at least half this many, each cut to this length.
_SAMPLE_SIZE, _EXAMPLE_BYTES = 32_768, 512


@dataclass(frozen=True, slots=True)
class Learned:
    """What one pass over a log found.

    Attributes:
        templates: The frozen templates.
        final_codes: The template of each provisional code that `TemplateLearner.add` returned.
        counts: How many records each template has.
        wording: What the templates say, with examples.
    """

    templates: Templates
    final_codes: Codes
    counts: Ints
    wording: Wording


class TemplateLearner:
    """Collects new patterns, and from time to time folds them into forms.

    A pattern that fits a form is not remembered, so memory follows the templates and not the
    lines. A fold happens at the record that brings the last pattern it waits for, so the result
    does not depend on how the log is cut into blocks.
    """

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._forms: list[bytes] = []
        self._examples: list[bytes] = []  # Of each form, then of each waiting pattern.
        self._trie = Trie([])
        self._waiting: dict[bytes, int] = {}
        # A provisional code is given to a waiting pattern. It leads to a form after the next fold.
        self._form_of_code: Codes = np.empty(0, np.int32)
        self._code_of_form = np.empty(0, np.int32)
        self._counts = np.zeros(0, np.int64)
        self._sample = _Sample()

    def add(self, records: Records) -> Codes:
        """Learn from the next records, and return their provisional codes."""
        codes = np.empty(len(records), np.int32)
        done = 0
        while done < len(records):
            done = self._add_until_fold(records, done, codes)
        self._sample.add(records.messages, codes)
        return codes

    def finish(self) -> Learned:
        """Freeze what has been learned."""
        self._fold()
        templates = Templates(self._forms, self._dialect)
        final_codes = templates.form_codes[self._form_of_code]
        counts = np.bincount(final_codes, self._counts, len(templates)).astype(np.int64)
        first_forms = np.unique(templates.form_codes[:-1], return_index=True)[1]
        examples = pack([self._examples[form] for form in first_forms] + self._sample.messages)
        example_codes = np.concatenate(
            [np.arange(len(templates)), final_codes[self._sample.codes]], dtype=np.int32
        )
        wording = Wording(
            templates.texts, templates.layouts, templates.tags, examples, example_codes
        )
        return Learned(templates, final_codes, counts, wording)

    def _add_until_fold(self, records: Records, start: int, codes: Codes) -> int:
        """Code the records from `start` to the next fold or the end, and say where that is."""
        numbers, stop = records.pattern_numbers[start:], len(records) - start
        pattern_codes = np.append(self._code_of_form, UNKNOWN)[self._trie.match(records.patterns)]
        # Near the limit, a fold that comes sooner refuses sooner.
        room = max(_FOLD_AT, min(len(self._forms) // 2, MAX_TEMPLATES * 9 // 8 - len(self._forms)))
        strays = np.flatnonzero(pattern_codes == UNKNOWN)
        first_rows = records.pattern_firsts
        if start:
            first_rows = np.full(len(pattern_codes), stop)
            first_rows[numbers[::-1]] = np.arange(stop - 1, -1, -1)
            strays = strays[first_rows[strays] < stop]
            strays = strays[np.argsort(first_rows[strays])]
        # Each stray is waiting already or takes up room, so no more than these come before a fold.
        strays, new = strays[:room], []
        for number, pattern in zip(
            strays.tolist(), unpack(records.patterns.take(strays)), strict=True
        ):
            if pattern not in self._waiting:
                self._waiting[pattern] = len(self._form_of_code) + len(self._waiting)
                new.append(number)
            pattern_codes[number] = self._waiting[pattern]
            if len(self._waiting) == room:
                stop = int(first_rows[number]) + 1
                break
        self._examples += _examples(records.messages, start + first_rows[new])
        codes[start : start + stop] = pattern_codes[numbers[:stop]]
        counts = np.zeros(len(self._form_of_code) + len(self._waiting), np.int64)
        counts[: len(self._counts)] = self._counts
        self._counts = counts + np.bincount(codes[start : start + stop], minlength=len(counts))
        if len(self._waiting) == room:
            self._fold()
        return start + stop

    def _fold(self) -> None:
        old_count = len(self._forms)
        patterns = [*self._forms, *self._waiting]
        coded = len(self._form_of_code)
        counts = np.bincount(self._form_of_code, self._counts[:coded], old_count).tolist()
        counts += self._counts[coded:].tolist()
        general = list(dict.fromkeys(cut_free_text(generalize(patterns), counts)))
        if len(general) > MAX_TEMPLATES or sum(map(len, general)) > MAX_TEMPLATE_BYTES:
            raise LimitError(
                f"These messages have over {MAX_TEMPLATES:,} different wordings (or "
                f"{MAX_TEMPLATE_BYTES >> 20} MB of them), so they are "
                "hardly a log; check that the right file or column was given."
            )
        # Where forms overlap, the trie has the last word; one that it never picks is dropped.
        picks = Trie(general).match(pack(patterns))
        picked, firsts, ranks = np.unique(picks, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        forms = np.argsort(order).astype(np.int32)[ranks]
        self._forms = [general[index] for index in picked[order]]
        self._examples = [self._examples[index] for index in firsts[order]]
        self._form_of_code = np.concatenate([forms[self._form_of_code], forms[old_count:]])
        self._code_of_form = np.unique(self._form_of_code, return_index=True)[1].astype(np.int32)
        self._trie = Trie(self._forms)
        self._waiting = {}


class _Sample:
    """Every n-th message, where n doubles whenever the sample outgrows its size."""

    def __init__(self) -> None:
        self.messages: list[bytes] = []
        self.codes = np.empty(0, np.int32)
        self._stride = 1
        self._seen = 0

    def add(self, messages: Texts, codes: Codes) -> None:
        while self._seen + len(codes) > self._stride * _SAMPLE_SIZE:
            self._stride *= 2
            self.messages, self.codes = self.messages[::2], self.codes[::2]
        rows = np.arange(-self._seen % self._stride, len(codes), self._stride)
        self.messages += _examples(messages, rows)
        self.codes = np.concatenate([self.codes, codes[rows]])
        self._seen += len(codes)


def _examples(messages: Texts, rows: Ints) -> list[bytes]:
    starts = messages.starts[rows]
    ends = np.minimum(messages.ends[rows], starts + _EXAMPLE_BYTES)
    return [text.strip() for text in unpack(Texts(messages.data, starts, ends))]
