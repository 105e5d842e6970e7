"""Which rows of a table belong to which session."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unbraid.api.events.reading import EventInput
from unbraid.api.sessions.blocks import map_blocks, messages_at
from unbraid.api.sessions.keys import MISSING, KeyCoder, Keys
from unbraid.api.sessions.rule import SessionRule
from unbraid.behavior.cutting import Cuts, cut
from unbraid.core.arrays import Bools, Codes, Ints
from unbraid.core.progress import Progress
from unbraid.io.columns import pick_column
from unbraid.io.table import Block
from unbraid.io.text_table import TextBlock


class _Part(NamedTuple):
    rows: Codes
    ids: pl.DataFrame
    users: pl.DataFrame
    lines: NDArray[np.integer]
    strays: pl.DataFrame


@dataclass(frozen=True, slots=True)
class Survey:
    """What a second pass over the input finds.

    Attributes:
        rows: The row of each of `ids` and `users`. A row that names two ids is there twice.
        lines: For each row of the input, the number that a person would look for.
        strays: The `row` and `message` of those that were asked for and have one.
    """

    rows: Codes
    ids: Keys | None
    users: Keys | None
    lines: NDArray[np.integer]
    strays: pl.DataFrame

    @classmethod
    def of(
        cls,
        input: EventInput,
        rule: SessionRule,
        is_stray: Bools,
        workers: int | None,
        progress: Progress,
    ) -> Survey:
        ids, users, nothing = KeyCoder(), KeyCoder(), pl.Series(dtype=pl.String)
        searched = _searched_column(input) if rule.session_pattern else None
        no_rows = np.empty(0, np.int32)

        def read(block: Block, span: slice) -> _Part:
            places = no_rows
            names = block.column(rule.session) if rule.session else nothing
            owners = block.column(rule.user) if rule.user else nothing
            if searched and rule.session_pattern:
                places, names = _ids_in(block.column(searched), rule.session_pattern)
                owners = owners.gather(places) if rule.user else nothing
            lines, strays = _lines(input, block, span), _strays(input, block, span, is_stray)
            return _Part(span.start + places, ids.pack(names), users.pack(owners), lines, strays)

        parts = list(map_blocks(read, input.table, workers, progress, "Finding sessions"))
        found = np.concatenate([no_rows, *(part.rows for part in parts)])
        return cls(
            found if searched else np.arange(len(is_stray), dtype=np.int32),
            ids.finish([part.ids for part in parts]) if rule.has_ids else None,
            users.finish([part.users for part in parts]) if rule.user else None,
            np.concatenate([no_rows, *(part.lines for part in parts)]),
            pl.concat([pl.DataFrame(), *(part.strays for part in parts)], how="diagonal"),
        )

    def sessions(
        self, rule: SessionRule, has_event: Bools, times: Ints | None, backward: bool = False
    ) -> tuple[Cuts, pl.Series, pl.Series | None]:
        """The sessions, with the id and the user of each. `backward` starts at the last row."""
        rows, ids, users = self.rows, self.ids, self.users
        kept = has_event[rows] if ids is None else has_event[rows] & (ids.numbers != MISSING)
        if not kept.all():
            rows, ids, users = rows[kept], ids and ids[kept], users and users[kept]

        def cut_by(keys: Codes) -> Cuts:
            if not backward:
                return cut(rows, keys, times, rule.gap, rule.length)
            last, turned = len(has_event) - 1, None if times is None else times[::-1]
            cuts = cut(last - rows[::-1], keys[::-1], turned, rule.gap, rule.length)
            return replace(cuts, rows=last - cuts.rows)

        if ids is None:
            keys = users.numbers + 1 if users else np.zeros(len(rows), np.int32)
            cuts = cut_by(keys)
            owners = users.named(cuts.keys - 1) if users else None
            return cuts, pl.Series(np.arange(len(cuts.keys))), owners
        keys, id_of, user_of = _paired(ids, users)
        cuts = cut_by(keys)
        names = ids.named(id_of[cuts.keys])
        if rule.gap or rule.length:
            names = names.cast(pl.String) + "#" + pl.Series(cuts.parts).cast(pl.String)
        return cuts, names, users.named(user_of[cuts.keys]) if users else None


def _paired(ids: Keys, users: Keys | None) -> tuple[Codes, Codes, Codes]:
    """A key for each id under each of its users; then each key's id, and its user.

    Logs often name the user on only some lines of a session, so the others take the nearest.
    """
    every_id = np.arange(len(ids.values), dtype=np.int32)
    owners = np.full_like(every_id, MISSING)
    if users is None:
        return ids.numbers, every_id, owners
    np.maximum.at(owners, ids.numbers, users.numbers)
    if ((users.numbers == owners[ids.numbers]) | (users.numbers == MISSING)).all():
        return ids.numbers, every_id, owners
    pairs = pl.DataFrame({"id": ids.numbers, "user": users.numbers})
    if users.numbers.min() == MISSING:
        stated = pl.col("user").replace(MISSING, None)
        pairs = pairs.with_columns(stated.forward_fill().backward_fill().over("id"))
    packed = pairs["id"].cast(pl.Int64) * 2**32 + pairs["user"].fill_null(MISSING) + 1
    coder = KeyCoder()
    keys = coder.finish([coder.pack(packed)])
    id_of, user_of = np.divmod(keys.values.to_numpy(), 2**32)
    return keys.numbers, id_of.astype(np.int32), user_of.astype(np.int32) - 1


def _searched_column(input: EventInput) -> str:
    """Ids are looked for in the messages, even where the events are ready-made symbols."""
    messages = pick_column(input.table.columns, "message") if input.kind == "symbols" else None
    return messages or input.column or ""


def _ids_in(texts: pl.Series, pattern: str) -> tuple[Codes, pl.Series]:
    """The place of each text once for each id that it names, and those ids."""
    texts = texts.cast(pl.String)
    matches = texts.str.extract_all(pattern)
    places = np.repeat(np.arange(len(texts), dtype=np.int32), matches.list.len().fill_null(0))
    ids = matches.explode(empty_as_null=False).drop_nulls()
    if pl.Series([""]).str.extract_groups(pattern).struct.fields:
        ids = ids.str.extract(pattern, 1)
        # Outside its line a match may not match again, as with \B; the first is read in place.
        if ids.has_nulls():
            ids = ids.fill_null(texts.str.extract(pattern, 1).gather(places))
    if (places[1:] == places[:-1]).any():
        is_new = pl.DataFrame({"place": places, "id": ids}).to_struct().is_first_distinct()
        return places[is_new.to_numpy()], ids.filter(is_new)
    return places, ids


def _lines(input: EventInput, block: Block, span: slice) -> NDArray[np.integer]:
    """A table that was made from a raw log points back to that log's lines."""
    lines = block.lines if isinstance(block, TextBlock) else np.arange(span.start, span.stop)
    if input.kind == "log" and not input.is_plain_text:
        stated = block.column("line").cast(pl.UInt32, strict=False)
        lines = lines if stated.has_nulls() else stated.to_numpy()
    return lines.astype(np.int32 if lines.max() < 2**31 else np.int64)


def _strays(input: EventInput, block: Block, span: slice, is_stray: Bools) -> pl.DataFrame:
    if not is_stray[span].any():
        return pl.DataFrame()
    places = np.flatnonzero(is_stray[span])
    messages = messages_at(input, block, places)
    strays = pl.DataFrame({"row": span.start + places, "message": messages})
    return strays.filter(pl.col("message") != "")
