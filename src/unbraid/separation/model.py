"""What was learned about a stream's sources, and how it labels events."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bools, Codes, Floats
from unbraid.core.errors import UsageError
from unbraid.core.events import Events
from unbraid.core.model_files import ModelFile
from unbraid.core.workers import ordered_map
from unbraid.separation.chains import MAX_STEPS, Chains, member_numbers
from unbraid.separation.clock import PAUSE_CLASSES, pause_classes
from unbraid.separation.decoding import MARGIN, Decoder
from unbraid.separation.labels import Labels, look_up
from unbraid.separation.margins import with_margins
from unbraid.separation.paper.window import WindowDecoder
from unbraid.separation.walks import walk

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Verdict = Literal["split", "one source", "no structure"]

MAX_SOURCES = 1_000


@dataclass(frozen=True, eq=False)
class Members:
    """One row for each symbol of each source, sorted by source and then by symbol.

    Attributes:
        workflows: The finer group within the source; 0 is its largest.
        events: How many events the source is thought to have written with this symbol.
        confidence: The probability that the symbol is in the right source. For a shared symbol
            it is 1, and each event gets a probability of its own.
    """

    sources: Codes
    symbols: Codes
    workflows: Codes
    events: Floats
    confidence: Floats

    def __getitem__(self, rows: NDArray[np.integer]) -> Members:
        return Members(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True, eq=False)
class Steps:
    """Member `seconds[i]` followed member `firsts[i]` of the same source `counts[i]` times."""

    firsts: Codes
    seconds: Codes
    counts: Floats


@dataclass(frozen=True, eq=False)
class SourceModel:
    """Sources, largest first, over the codes `range(symbol_count)`.

    Attributes:
        turns: Whose turn followed whose; see `Chains`.
        evidence: For each kind of evidence that the split rests on, its part of the whole.
        background: The sources that show no order, whose symbols may have several writers.
        window: Section 6 of the paper, when that is to tell shared symbols apart.
    """

    symbol_count: int
    members: Members
    steps: Steps
    turns: Floats
    verdict: Verdict
    evidence: Mapping[str, float]
    background: tuple[int, ...] = ()
    window: WindowDecoder | None = None

    @classmethod
    def empty(cls, symbol_count: int) -> SourceModel:
        """The model of a stream with no events."""
        codes, floats = np.empty(0, np.int32), np.empty(0)
        members, steps = Members(codes, codes, codes, floats, floats), Steps(codes, codes, floats)
        return cls(symbol_count, members, steps, np.zeros((1, 0, 0)), "no structure", {})

    @property
    def source_count(self) -> int:
        return int(self.turns.shape[1])

    @property
    def shares(self) -> Floats:
        events = np.bincount(self.members.sources, self.members.events, self.source_count)
        return events / max(events.sum(), 1e-300)

    @cached_property
    def shared(self) -> Codes:
        """The codes that several sources write."""
        return np.flatnonzero(np.bincount(self.members.symbols) > 1).astype(np.int32)

    def alphabet(self, source: int) -> Codes:
        return self.members.symbols[self._rows(source)]

    def transitions(self, source: int) -> csr_array[np.float64, tuple[int, int]]:
        """The chance of each step that was seen, with both axes along `alphabet(source)`."""
        rows = self._rows(source)
        return self._all_transitions[rows, rows]

    def sample(self, length: int, seed: int = 0) -> tuple[Codes, Codes]:
        """A stream drawn from the model: each event's code and its source."""
        if length < 0 or (length and not self.source_count):
            raise UsageError(f"Cannot draw {length} events from {self.source_count} sources.")
        switch = self.turns.sum(axis=0) + self.shares
        members = self.members
        drawn = walk(self._all_transitions, members.sources, members.events, switch, length, seed)
        return members.symbols[drawn], members.sources[drawn]

    def label(self, blocks: Iterable[Events], workers: int | None = None) -> Iterator[Labels]:
        """The labels of each block. With shared symbols it reads a little ahead."""
        if not len(self.shared):
            return ordered_map(lambda block: look_up(self._by_code, block.codes), blocks, workers)
        margined = with_margins(blocks, MARGIN, MARGIN)
        return ordered_map(lambda part: self._decode(*part), margined, workers)

    def label_live(self, blocks: Iterable[Events]) -> Iterator[Labels]:
        """The labels of each block as soon as it comes, from what has come so far."""
        if not len(self.shared):
            return self.label(blocks, workers=1)
        return (self._decode(*part) for part in with_margins(blocks, MARGIN, 0))

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The fields and arrays of a model file."""
        arrays = {"turns": self.turns, **(self.window.to_arrays() if self.window else {})}
        for prefix, table in (("member", self.members), ("step", self.steps)):
            arrays |= {f"{prefix}_{part.name}": getattr(table, part.name) for part in fields(table)}
        findings = {
            "symbol_count": self.symbol_count,
            "verdict": self.verdict,
            "evidence": dict(self.evidence),
            "background": list(self.background),
        }
        return findings, arrays

    @classmethod
    def from_file(cls, file: ModelFile) -> SourceModel:
        counts = (0, 1e18)
        symbol_count = file.field("symbol_count", int)
        file.require(0 <= symbol_count <= 100_000_000, "symbol_count")
        turns = file.array("turns", np.float64, (None, None, None), counts)
        pauses, sources, _ = turns.shape
        file.require(pauses in (1, PAUSE_CLASSES) and turns.shape[2] == sources, "turns")
        owners = file.array("member_sources", np.int32, within=(0, min(sources, 2**15) - 1))
        rows = (len(owners),)
        members = Members(
            owners,
            file.array("member_symbols", np.int32, rows, (0, symbol_count - 1)),
            file.array("member_workflows", np.int32, rows, (0, 2**15 - 1)),
            file.array("member_events", np.float64, rows, (1e-300, 1e18)),
            file.array("member_confidence", np.float64, rows, (0, 1)),
        )
        keys = owners.astype(np.int64) * symbol_count + members.symbols
        file.require(
            bool(np.all(np.diff(keys) > 0)) and len(np.unique(owners)) == sources, "member_sources"
        )
        firsts = file.array("step_firsts", np.int32, within=(0, len(owners) - 1))
        steps = Steps(
            firsts,
            file.array("step_seconds", np.int32, firsts.shape, (0, len(owners) - 1)),
            file.array("step_counts", np.float64, firsts.shape, (1e-300, 1e18)),
        )
        file.require(np.array_equal(owners[steps.firsts], owners[steps.seconds]), "step_seconds")
        verdict: Any = file.field("verdict", str)
        evidence, background = file.field("evidence", dict), file.field("background", list)
        file.require(verdict in get_args(Verdict), "verdict")
        file.require(all(isinstance(part, int | float) for part in evidence.values()), "evidence")
        file.require(all(source in range(sources) for source in background), "background")
        window = WindowDecoder.from_file(file) if "window_shares" in file.arrays else None
        model = cls(
            symbol_count, members, steps, turns, verdict, evidence, tuple(background), window
        )
        if len(model.shared):
            sizes = np.bincount(owners)
            file.require(max(int(sizes @ sizes), sources * symbol_count) <= MAX_STEPS, "size")
        if window:
            file.require(np.array_equal(window.shares > 0, model._owns), "window_shares")
        return model

    def _rows(self, source: int) -> slice:
        if source not in range(self.source_count):
            raise UsageError(f"There is no source {source}; this model has {self.source_count}.")
        return slice(*np.searchsorted(self.members.sources, [source, source + 1]).tolist())

    @cached_property
    def _all_transitions(self) -> csr_array[np.float64, tuple[int, int]]:
        from scipy.sparse import csr_array

        steps, size = self.steps, len(self.members.symbols)
        chances = steps.counts / np.bincount(steps.firsts, steps.counts)[steps.firsts]
        return csr_array((chances, (steps.firsts, steps.seconds)), shape=(size, size))

    @cached_property
    def _by_member(self) -> Labels:
        return Labels.table(self.members.sources, self.members.workflows, self.members.confidence)

    @cached_property
    def _by_code(self) -> Labels:
        members = np.full(self.symbol_count + 1, -1)
        members[self.members.symbols] = np.arange(len(self.members.symbols))
        return self._by_member[members]

    @cached_property
    def _owns(self) -> Bools:
        owns = np.zeros((self.source_count, self.symbol_count), np.bool_)
        owns[self.members.sources, self.members.symbols] = True
        return owns

    @cached_property
    def _decoder(self) -> Decoder:
        chains = Chains.empty(self._owns, PAUSE_CLASSES)
        chains.steps[chains.rows[self.steps.firsts] + self.steps.seconds] = self.steps.counts
        # Where a pause is unknown, or the model was learned without times, all turns count.
        chains.turns[:] = self.turns
        chains.turns[0] = self.turns.sum(axis=0)
        return Decoder(chains, chains.estimate())

    def _decode(self, events: Events, wanted: slice) -> Labels:
        codes = events.codes.astype(np.int32, copy=False)
        confidence: NDArray[np.floating]
        if self.window:
            sources, confidence = self.window.decode(codes)
            members = np.where(sources < 0, -1, member_numbers(self._owns)[sources, codes])
        else:
            members, confidence = self._decoder.decode(codes, pause_classes(events))
        labels = look_up(self._by_member, members[wanted])
        np.multiply(labels.confidence, confidence[wanted], out=labels.confidence)
        return labels
