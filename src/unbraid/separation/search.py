"""Find the partition of the symbols with the most evidence, by splits, moves and merges."""

from itertools import combinations

import numpy as np

from unbraid.core.arrays import Floats
from unbraid.separation.evidence import DECISIVE, Evidence
from unbraid.separation.groups import Group, groups_of, labels_of
from unbraid.separation.merging import merge_groups
from unbraid.separation.neighbors import HOPELESS, affinities
from unbraid.separation.sample import Sample
from unbraid.separation.seeds import DENSE_SYMBOLS, seed_families

# A symbol is tried in this many other groups, those of highest affinity.
_RIVALS = 2
# Events scored in one sweep of moves. Only a huge alphabet reaches it.
_SWEEP_BUDGET = 50_000_000
# Cuts in a row that may fail to improve before the finer ones are skipped.
_PATIENCE = 6
_MOST_GROUPS = 500
# A seed is not polished if it trails the best by this many nats plus this part of its score.
_RECOVERABLE = 150.0
_RECOVERABLE_PART = 0.15
# Random starts for second-order sources, and the size up to which they are worth their time.
_RESTARTS = 6
_BLIND_SYMBOLS = 40
_BLIND_EVENTS = 10_000


class Search:
    """Local search over the partitions of one sample's symbols."""

    def __init__(self, evidence: Evidence, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        self.evidence = evidence
        self.sample = evidence.sample
        self._divisions: dict[Group, list[Group]] = {}

    def best(self, start: list[Group]) -> list[Group]:
        """The best partition found from `start`, with any number of groups."""
        total, groups = self.evidence.total, start
        while True:
            divided = [
                part for group in groups for part in max([group], self.divide(group), key=total)
            ]
            if divided == groups:
                return groups
            groups = self.polish(divided)

    def exactly(self, count: int, groups: list[Group]) -> list[Group]:
        """The best partition into `count` groups, found from the best of any size."""
        total, gain = self.evidence.total, self.evidence.gain
        while len(groups) < count:
            halves = {
                group: merge_groups(self.divide(group), gain, down_to=2)
                for group in groups
                if len(group.symbols) > 1
            }
            chosen = max(halves, key=lambda group: total(halves[group]) - total([group]))
            groups = [group for group in groups if group != chosen] + halves[chosen]
        return self._settle(merge_groups(groups, gain, down_to=count), keep_count=True)

    def decisive(self, groups: list[Group]) -> list[Group]:
        """The same partition, less the borders that the evidence only leans toward."""
        merged = merge_groups(
            groups,
            lambda left, right: self.evidence.gain(left, right) + DECISIVE,
            self._likely_pairs(groups),
        )
        return groups if len(merged) in (1, len(groups)) else self._settle(merged, keep_count=True)

    def polish(self, groups: list[Group], fewest: int = 1) -> list[Group]:
        """Move symbols and merge groups until neither gains."""
        while True:
            groups = self._settle(groups, keep_count=len(groups) <= fewest)
            merged = merge_groups(groups, self.evidence.gain, self._likely_pairs(groups))
            if len(merged) == len(groups) or len(merged) < fewest:
                return groups
            groups = merged

    def divide(self, group: Group) -> list[Group]:
        """The best division of a group into two or more, even if it loses."""
        if len(group.symbols) < 2:
            return [group]
        if group not in self._divisions:
            total = self.evidence.total
            seeds = sorted(map(list, dict.fromkeys(self._seeds(group))), key=total, reverse=True)
            record, division = total([group]), seeds[0]
            for seed in seeds:
                behind = record - total(seed) - _RECOVERABLE - _RECOVERABLE_PART * record
                if behind < 0 or self._blind(len(group.symbols)):
                    division = max(division, self.polish(seed, fewest=2), key=total)
                    record = max(record, total(division))
                if len(group.symbols) > DENSE_SYMBOLS:
                    break
            self._divisions[group] = division
        return self._divisions[group]

    def _seeds(self, group: Group) -> list[tuple[Group, ...]]:
        """The best cut of each family, seeded on the group's own events."""
        inner = Sample.of(self.sample.codes[group.positions])
        seeds = []
        for family in seed_families(inner):
            cuts: list[tuple[float, list[Group]]] = []
            for labels in family:
                parts = groups_of(self.sample, labels, inner.symbols, most=_MOST_GROUPS)
                cuts.append((self.evidence.total(parts), parts))
                if len(cuts) - np.argmax([total for total, _ in cuts]) > _PATIENCE:
                    break
            _, parts = max(cuts, key=lambda cut: cut[0])
            if len(parts) == 1:
                loner = Group.of(self.sample, [min(group.symbols)])
                parts = [loner, group - loner]
            seeds.append(tuple(sorted(parts, key=lambda part: min(part.symbols))))
        if self._blind(len(inner.symbols)) and len(inner.symbols) > 3:
            for _ in range(_RESTARTS):
                halves = self._random.permutation(len(inner.symbols)) % 2
                seeds.append(tuple(groups_of(self.sample, halves, inner.symbols)))
        return seeds

    def _blind(self, symbols: int) -> bool:
        """Hints come from pairs, which say little of second-order sources; so try more."""
        return (
            self.evidence.order > 1
            and symbols <= _BLIND_SYMBOLS
            and len(self.sample) <= _BLIND_EVENTS
        )

    def _likely_pairs(self, groups: list[Group]) -> list[tuple[int, int]]:
        if len(groups) <= 2 * _RIVALS + 2:
            return list(combinations(range(len(groups)), 2))
        pull = affinities(self.sample, groups)
        ties = np.array([pull[list(group.symbols)].sum(axis=0) for group in groups])
        np.fill_diagonal(ties, -np.inf)
        rivals = np.argsort(-ties, axis=1, kind="stable")[:, :_RIVALS]
        return [(index, rival) for index, row in enumerate(rivals.tolist()) for rival in row]

    def _settle(self, groups: list[Group], keep_count: bool) -> list[Group]:
        """Move single symbols until none gains."""
        while len(groups) > 1:
            pull = affinities(self.sample, groups)
            moved = self._move_all(groups, pull, keep_count) or self._sweep(
                groups, pull, keep_count
            )
            if moved == groups:
                break
            groups = moved
        return groups

    def _move_all(self, groups: list[Group], pull: Floats, keep_count: bool) -> list[Group] | None:
        """Send every symbol to its group of highest affinity at once, if that gains."""
        symbols = np.flatnonzero(labels_of(self.sample, groups) >= 0)
        if len(symbols) <= DENSE_SYMBOLS:
            return None
        moved = groups_of(self.sample, pull[symbols].argmax(axis=1), symbols)
        gains = self.evidence.total(moved) > self.evidence.total(groups)
        return moved if gains and not (keep_count and len(moved) < len(groups)) else None

    def _sweep(self, groups: list[Group], pull: Floats, keep_count: bool) -> list[Group]:
        score = self.evidence.score
        homes = labels_of(self.sample, groups)
        symbols = np.flatnonzero(homes >= 0)
        lead = pull[symbols] - pull[symbols, homes[symbols], None]
        lead[np.arange(len(symbols)), homes[symbols]] = -np.inf
        rivals = np.argsort(-lead, axis=1, kind="stable")[:, :_RIVALS]
        slots = dict(enumerate(groups))
        budget = _SWEEP_BUDGET
        least_lead = -1e9 if self._blind(len(symbols)) else -HOPELESS
        for row in np.argsort(-lead.max(axis=1), kind="stable"):
            home = int(homes[symbols[row]])
            hopeful = [r for r in rivals[row].tolist() if lead[row, r] > least_lead and r in slots]
            alone = len(slots[home].symbols) == 1
            if budget < 0 or not hopeful or (alone and (keep_count or len(slots) <= 2)):
                continue
            mover = Group.of(self.sample, [symbols[row]])
            rest = slots[home] - mover
            loss = score(slots[home]) - (0.0 if alone else score(rest))
            grown = {rival: slots[rival] | mover for rival in hopeful}
            gains = {rival: score(grown[rival]) - score(slots[rival]) for rival in hopeful}
            budget -= rest.events + sum(group.events for group in grown.values())
            best = max(gains, key=gains.__getitem__)
            if gains[best] > loss + 1e-6:
                slots[best], slots[home] = grown[best], rest
                if alone:
                    del slots[home]
        return list(slots.values())
