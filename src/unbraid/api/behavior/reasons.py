"""Findings in plain words."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import groupby

from unbraid.api.sessions.reading import SessionTable
from unbraid.behavior.findings import Finding, Kind
from unbraid.behavior.sessions import BOUNDARY

# Of each kind of finding, this many are named and the rest counted.
_NAMED = 3
_LONGEST_NAME = 120


class Wording:
    """Says what was found in the sessions of one table."""

    def __init__(self, table: SessionTable) -> None:
        self._table = table
        self._names: dict[int, str] = {}

    def clauses(self, session: int, found: Sequence[Finding]) -> tuple[list[str], list[int]]:
        """A clause for each kind of finding, and the input's rows that they point to."""
        table, clauses, rows = self._table, [], []
        start, named = table.sequences.offsets[session], set[int]()
        for kind, group in groupby(found, lambda finding: finding.kind):
            # A step to an event that was already named would only say the same again.
            facts = [fact for fact in group if kind != Kind.STEP or fact.event not in named]
            named.update(fact.event for fact in facts)
            phrases = []
            for fact in facts[:_NAMED]:
                row = int(table.rows[start + fact.position])
                phrases.append(self._phrase(fact, f"{table.unit} {table.lines[row]}"))
                rows += [] if kind == Kind.MISSING or row in rows else [row]
            if phrases:
                more = f" and {len(facts) - _NAMED:,} more" if len(facts) > _NAMED else ""
                clauses.append(f"{_opening(kind, len(facts))}{', '.join(phrases)}{more}")
        return clauses, rows

    def _phrase(self, fact: Finding, place: str) -> str:
        event = self._name(fact.event, "the end")
        if fact.kind == Kind.NEW:
            return f"{event} ({place})"
        if fact.kind == Kind.MISSING:
            return f"{event} (in {_percent(fact.usual)} of normal sessions)"
        if fact.kind == Kind.RARE:
            return f"{event} ({place}; in {_percent(fact.usual)} of normal sessions)"
        if fact.kind == Kind.REPEATED:
            return f"{event} {fact.times:,} times (from {place}; seldom over {fact.usual:,.0f})"
        previous, expected = (
            self._name(fact.previous, "the start"),
            self._name(fact.expected, "the end"),
        )
        return f"from {previous} to {event} ({place}), expected {expected} ({_percent(fact.usual)})"

    def _name(self, code: int, boundary: str) -> str:
        if code == BOUNDARY:
            return boundary
        if code not in self._names:
            self._names[code] = quoted(self._table.names.symbols[code])
        return self._names[code]


def quoted(symbol: Hashable) -> str:
    text = str(symbol)
    return f"'{text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + '…'}'"


def _opening(kind: Kind, count: int) -> str:
    if kind == Kind.STEP:
        return "unlikely step "
    return f"{kind.name.lower()} event{'s' if count > 1 else ''} "


def _percent(share: float) -> str:
    """Never 0% for what happens, nor 100% for what sometimes does not.

    >>> [_percent(share) for share in (0.00004, 0.0035, 0.456, 0.9999, 1)]
    ['under 0.01%', '0.35%', '46%', 'over 99%', '100%']
    """
    if share < 1e-4:
        return "under 0.01%"
    return "over 99%" if 0.99 < share < 1 else f"{float(f'{100 * share:.2g}'):g}%"
