"""A frozen set of templates."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.alphabet import UNKNOWN
from unbraid.core.arrays import Codes
from unbraid.core.model_files import ModelFile
from unbraid.core.texts import Texts
from unbraid.templates.dialect import Dialect
from unbraid.templates.forms import ANY, Row, layout_and_tag, template_text, wording_of
from unbraid.templates.hashing import pack, unpack
from unbraid.templates.masking import PIECE
from unbraid.templates.records import Records
from unbraid.templates.trie import MAX_PIECES, Trie

# Saved forms fit only patterns made by the same grammar and masks. A change to those that alters
# patterns needs a new number, and the old rules kept for the models that name them.
RULES = 1


class Templates:
    """Templates, numbered in order of first appearance.

    Attributes:
        dialect: How the log was read. Later logs must be read the same way.
        texts: Each template's message, with `<*>` for each variable part.
        layouts: The shape of its header.
        tags: The program, logger or container that its header names, or "".
        form_codes: The template of each form that it was built from, then `UNKNOWN`.
    """

    def __init__(self, forms: Sequence[bytes], dialect: Dialect) -> None:
        self.dialect = dialect
        self._forms = forms
        self._trie = Trie(forms)
        members: dict[bytes, list[Row]] = defaultdict(list)
        rows = [form.split(PIECE) for form in forms]
        wordings = [wording_of(row) for row in rows]
        for wording, row in zip(wordings, rows, strict=True):
            members[wording].append(row)
        codes = {wording: code for code, wording in enumerate(members)}
        self.form_codes = np.array([*map(codes.get, wordings), UNKNOWN], np.int32)
        heads = [layout_and_tag(group) for group in members.values()]
        self.texts = [template_text(group) for group in members.values()]
        self.layouts = [layout for layout, _ in heads]
        self.tags = [tag for _, tag in heads]

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return f"{len(self):,} templates"

    def assign(self, records: Records) -> Codes:
        """Each record's template, or `UNKNOWN` where none fits."""
        forms = self._trie.match(records.patterns)
        strays = np.flatnonzero(forms == UNKNOWN)
        if len(strays):
            forms[strays] = self._lenient_trie.match(records.patterns.take(strays))
        return self.form_codes[forms][records.pattern_numbers]

    @cached_property
    def _lenient_trie(self) -> Trie:
        """Lets a word stand where learning saw only numbers, paths and the like."""
        rows = [form.split(PIECE) for form in self._forms]
        for row in rows:
            if any(row[2::2]):
                row[2::2] = [word or ANY for word in row[2::2]]
        return Trie([PIECE.join(row) for row in rows])

    def to_parts(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The fields and arrays to add to a model file."""
        forms = pack(self._forms)
        arrays: dict[str, NDArray[Any]] = {
            "templates.forms": forms.data,
            "templates.form_ends": forms.ends,
        }
        return {"templates.rules": RULES, "templates.dialect": self.dialect.to_json()}, arrays

    @classmethod
    def from_model(cls, file: ModelFile) -> Templates:
        file.require(file.field("templates.rules", int) == RULES, "templates.rules")
        data = file.array("templates.forms", np.uint8)
        ends = file.array("templates.form_ends", np.int64, within=(1, len(data)))
        file.require((np.diff(ends) > 0).all(), "templates.form_ends")
        forms = unpack(Texts(data, np.concatenate([[0], ends])[:-1], ends))
        counts = (form.count(PIECE) for form in forms)
        file.require(
            all(count & 1 and count < MAX_PIECES - 1 for count in counts), "templates.forms"
        )
        file.require(data.all(), "templates.forms")
        return cls(forms, Dialect.from_model(file, "templates.dialect"))
