"""What the headers of a log's lines say about who wrote them."""

from functools import lru_cache

import numpy as np

from unbraid.core.events import Wording
from unbraid.separation.groups import Group
from unbraid.separation.sample import Sample

# A layout with less than this share of the lines may be a misread header or a stray banner.
_STRAY = 0.01
# Log odds added for a layout, or a tag, that two groups have and others lack.
_SAME_LAYOUT = 2.5
_SAME_TAG = 2.5


class Headers:
    """Two logging formats are two writers, however closely one answers the other."""

    def __init__(self, wording: Wording | None, sample: Sample) -> None:
        codes = sample.symbols.tolist()
        layouts = [wording.layouts[code] if wording else "" for code in codes]
        numbers = np.unique(layouts, return_inverse=True)[1]
        common = np.bincount(numbers, sample.counts) >= max(_STRAY * len(sample), 5)
        self.layouts = np.where(common[numbers] & (common.sum() > 1), numbers, -1)
        tags = [wording.tags[code] if wording else "" for code in codes]
        self._tags = tags if len(set(tags)) > 1 else [""] * len(tags)
        self._marks = lru_cache(4096)(self._find_marks)

    @property
    def differ(self) -> bool:
        return bool(self.layouts.max() >= 0)

    def allow(self, left: Group, right: Group) -> bool:
        ours, theirs = self._marks(left.symbols)[0], self._marks(right.symbols)[0]
        return not (ours and theirs and ours.isdisjoint(theirs))

    def bonus(self, left: Group, right: Group) -> float:
        (layouts, tags), others = self._marks(left.symbols), self._marks(right.symbols)
        return _SAME_LAYOUT * bool(layouts & others[0]) + _SAME_TAG * bool(tags & others[1])

    def _find_marks(self, symbols: frozenset[int]) -> tuple[set[int], set[str]]:
        layouts = set(self.layouts[list(symbols)].tolist()) - {-1}
        return layouts, {self._tags[symbol] for symbol in symbols} - {""}
