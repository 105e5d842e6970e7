"""The types of event that a linker knows, and how another log's symbols map onto them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unbraid.core.arrays import Bools, Codes
from unbraid.linking.log import NONE, CaseLog

RARE = 0
MAX_TYPES = 2000

# A type seen less often than this may follow or precede anything.
_WELL_KNOWN = 20
# An unknown template stands in for a known one with which it shares this part of their words.
_LEAST_LIKENESS = 1 / 3


@dataclass(frozen=True)
class EventTypes:
    """Type `i + 1` is `names[i]`. All other symbols are the one type `RARE`.

    Attributes:
        follows: Whether the column's type is worth considering after the row's.
    """

    names: Sequence[str]
    follows: Bools

    @classmethod
    def learn(cls, log: CaseLog, before: Codes) -> EventTypes:
        """From a log and each event's true predecessor."""
        counts = np.bincount(log.codes[log.codes != NONE], minlength=len(log.symbols))
        # Names break ties, so that the order of the input's rows changes nothing.
        repeated = (
            (-counts[code], log.symbols[code]) for code in np.flatnonzero(counts > 1).tolist()
        )
        names = list(dict.fromkeys(name for _, name in sorted(repeated)))[:MAX_TYPES]
        learned = cls(names, np.zeros((len(names) + 1, len(names) + 1), np.bool_))
        types, linked = learned.of(log), before != NONE
        learned.follows[types[before[linked]], types[linked]] = True
        is_open = np.bincount(types, minlength=len(names) + 1) < _WELL_KNOWN
        is_open[RARE] = True
        learned.follows[is_open] = learned.follows[:, is_open] = True
        return learned

    def of(self, log: CaseLog) -> Codes:
        """The type of each event."""
        numbers = {name: number for number, name in enumerate(self.names, 1)}
        types = np.array([*(numbers.get(symbol, RARE) for symbol in log.symbols), RARE], np.int32)
        strangers = np.flatnonzero(types[:-1] == RARE)
        if log.are_templates and len(strangers):
            types[strangers] = self._most_alike([log.symbols[code] for code in strangers.tolist()])
        return types[log.codes]

    def _most_alike(self, templates: Sequence[str]) -> list[int]:
        holders: dict[str, list[int]] = {}
        sizes = np.ones(len(self.follows))
        for number, name in enumerate(self.names, 1):
            sizes[number] = len(words := _words(name))
            for word in words:
                holders.setdefault(word, []).append(number)
        found = []
        for words in map(_words, templates):
            shared = np.zeros(len(sizes))
            for word in words & holders.keys():
                shared[holders[word]] += 1
            likeness = shared / np.maximum(sizes + len(words) - shared, 1)
            found.append(int(likeness.argmax()) if likeness.max() >= _LEAST_LIKENESS else RARE)
        return found


def _words(template: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", template))
