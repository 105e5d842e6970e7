"""Findings in plain words. There may be millions, so each step works on a whole column."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from unbraid.api.sessions.table import SessionTable
from unbraid.behavior.detector import Verdicts
from unbraid.behavior.findings import Kind
from unbraid.behavior.sessions import BOUNDARY, NOBODY
from unbraid.core.arrays import Bools, Floats, offsets_of

# Of each kind of finding, this many are named and the rest counted.
_NAMED = 3
_LONGEST_NAME = 120
_SAMPLED_EVENTS = 1 << 17


class Replays(NamedTuple):
    """For each session, the id of the one that it copies or a null, and their similarity.

    Attributes:
        learned: Whether the original is in the model, and not earlier in the same input.
    """

    originals: pl.Series
    similarities: Floats
    learned: Bools


def named_findings(table: SessionTable, verdicts: Verdicts) -> pl.DataFrame:
    """Those that a reason names, each with its `row` and `line`, and the `count` of its kind."""
    records = verdicts.findings.records
    facts = pl.DataFrame({name: records[name].copy() for name in records.dtype.names or ()})
    # A step to an event that was already named would only say the same again.
    is_news = (pl.col("kind") != Kind.STEP) | pl.struct("session", "event").is_first_distinct()
    group = (pl.col("session").cast(pl.Int64) * len(Kind) + pl.col("kind")).rle_id()
    is_telling = (pl.col("kind") == Kind.NEW) | pl.Series(~table.stumps[records["session"]])
    facts = facts.filter(is_news, is_telling).with_columns(group=group)
    groups = facts["group"].to_numpy()
    sizes = np.bincount(groups)
    ranks = np.arange(len(groups)) - offsets_of(sizes)[groups]
    facts = facts.with_columns(count=sizes[groups]).filter(ranks < _NAMED)
    starts = table.sequences.offsets[facts["session"].to_numpy()]
    rows = table.rows[starts + facts["position"].to_numpy()]
    return facts.with_columns(row=rows, line=table.lines[rows])


def reasons(
    table: SessionTable,
    facts: pl.DataFrame,
    verdicts: Verdicts,
    users: Sequence[Hashable],
    replays: Replays | None,
) -> pl.Series:
    """Each session's, as clauses between semicolons. `users` are the model's."""

    def clause(sessions: Any, texts: Any) -> pl.DataFrame:
        return pl.DataFrame({"session": sessions}, {"session": pl.Int32}).with_columns(text=texts)

    def said_of(chosen: Bools, text: str) -> pl.DataFrame:
        return clause(np.flatnonzero(chosen), pl.repeat(text, pl.len()))

    mistaken, unexplained = np.flatnonzero(verdicts.lookalikes != NOBODY), verdicts.alarms.copy()
    unexplained[facts["session"].to_numpy()] = False
    others = _each(pl.Series(verdicts.lookalikes[mistaken]), lambda user: _quoted(users[user]))
    clauses = [
        clause(mistaken, "looks like user " + others),
        *(_clauses(table, kind, facts.filter(kind=kind.value)) for kind in Kind),
        said_of(_may_be_cut_off(table, facts), "perhaps cut off by the start or end of the input"),
        said_of(table.stumps, "too short to judge by anything but new events"),
        said_of(unexplained, "an unusual mix of familiar events"),
        said_of(
            ~verdicts.personal & bool(users),
            "no profile for this user, so scored against the population",
        ),
    ]
    if replays is not None:
        copies = replays.originals.is_not_null().arg_true().to_list()
        texts = pl.Series([_replay(replays, session) for session in copies], dtype=pl.String)
        clauses.insert(0, clause(copies, texts))
    return joined_by_session(pl.concat(clauses), len(table), "; ")


def joined_by_session(texts: pl.DataFrame, count: int, separator: str) -> pl.Series:
    """For each of `count` sessions its rows' `text`, or "" if it has none."""
    joined = texts.group_by("session").agg(pl.col("text").str.join(separator))
    return pl.repeat("", count, eager=True).scatter(joined["session"], joined["text"])


def _clauses(table: SessionTable, kind: Kind, facts: pl.DataFrame) -> pl.DataFrame:
    """The `session` and `text` of a clause for each session that has findings of this kind."""
    if facts.is_empty():
        return pl.DataFrame(schema={"session": pl.Int32, "text": pl.String})
    phrases = facts.with_columns(text=_phrase(table, kind, facts))
    clauses = phrases.group_by("session").agg(pl.col("text").str.join(", "), pl.first("count"))
    noun = "unlikely step" if kind == Kind.STEP else f"{kind.name.lower()} event"
    counts = clauses["count"]
    opening = _each(counts, lambda count: f"{noun}s " if count > 1 else f"{noun} ")
    rest = _each(counts - _NAMED, lambda more: f" and {more:,} more" if more > 0 else "")
    return clauses.select("session", text=opening + clauses["text"] + rest)


def _phrase(table: SessionTable, kind: Kind, facts: pl.DataFrame) -> pl.Expr:
    def name(column: str, boundary: str = "the end") -> pl.Series:
        symbols = table.names.symbols
        return _each(facts[column], lambda at: boundary if at == BOUNDARY else _quoted(symbols[at]))

    event, place = name("event"), pl.format(f"{table.unit} {{}}", "line")
    if kind == Kind.NEW:
        return pl.format("{} ({})", event, place)
    if kind == Kind.REPEATED:
        times, high = (_each(facts[column], "{:,.0f}".format) for column in ("times", "usual"))
        return pl.format("{} {} times (from {}; seldom over {})", event, times, place, high)
    share = _each(facts["usual"], _percent)
    if kind == Kind.MISSING:
        return pl.format("{} (in {} of normal sessions)", event, share)
    if kind == Kind.RARE:
        return pl.format("{} ({}; in {} of normal sessions)", event, place, share)
    step = name("previous", "the start"), event, place, name("expected"), share
    return pl.format("from {} to {} ({}), expected {} ({})", *step)


def _may_be_cut_off(table: SessionTable, facts: pl.DataFrame) -> Bools:
    """Sessions that start or end abruptly, close to where the input does."""
    starts, ends = np.zeros((2, len(table)), np.bool_)
    for is_abrupt, column in ((starts, "previous"), (ends, "event")):
        steps = facts.filter(pl.col("kind") == Kind.STEP, pl.col(column) == BOUNDARY)
        is_abrupt[steps["session"].to_numpy()] = True
    if table.input is None or not table.reading.rule.has_ids or not (starts | ends).any():
        return np.zeros_like(starts)
    # As many rows as commonly lie between two events of one session.
    offsets, rows = table.sequences.offsets, table.rows
    sample = offsets[: np.searchsorted(offsets, _SAMPLED_EVENTS) + 1]
    pauses = np.delete(np.abs(np.diff(rows[: sample[-1]])), sample[1:-1] - 1)
    reach = np.quantile(pauses, 0.99) if len(pauses) else 1
    edges = np.stack([table.first_rows, rows[offsets[1:] - 1]])
    is_near = np.minimum(edges, len(table.lines) - 1 - edges) < reach
    is_open: Bools = starts & is_near[0] | ends & is_near[1]
    return is_open


def _each(values: pl.Series, spell: Callable[[Any], str]) -> pl.Series:
    """Python spells each distinct value once."""
    distinct, places = np.unique(values.to_numpy(), return_inverse=True)
    return pl.Series(list(map(spell, distinct.tolist())), dtype=pl.String).gather(places)


def _replay(replays: Replays, session: int) -> str:
    alike = int(100 * replays.similarities[session] + 1e-9)
    noun = "learned session" if replays.learned[session] else "session"
    return f"replay of {noun} {_quoted(replays.originals[session])} ({alike}% the same)"


def _quoted(symbol: Hashable) -> str:
    text = str(symbol).encode(errors="replace").decode()
    return f"'{text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + '…'}'"


def _percent(share: float) -> str:
    """Never 0% for what happens, nor 100% for what sometimes does not.

    >>> [_percent(share) for share in (0.00004, 0.0035, 0.456, 0.9999, 1)]
    ['under 0.01%', '0.35%', '46%', 'over 99%', '100%']
    """
    if share < 1e-4:
        return "under 0.01%"
    return "over 99%" if 0.99 < share < 1 else f"{float(f'{100 * share:.2g}'):g}%"
