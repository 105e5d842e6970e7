"""Sources for the rare symbols that the search left out."""

from collections import defaultdict

import numpy as np

from unbraid.core.arrays import Codes, Floats
from unbraid.core.events import Wording
from unbraid.separation.likeness import words
from unbraid.separation.placement import softmax

# A header's layout counts as this many words.
_LAYOUT_WORDS = 3


def guess_sources(
    missing: Codes, symbols: Codes, sources: Codes, wording: Wording | None
) -> tuple[Codes, Floats]:
    """A source and its probability for each `missing` code, given those of other `symbols`.

    A source with many symbols is the likelier to have one more. Templates also vote by their
    words, in a naive Bayes whose odds are tempered, since the words of a line are not independent.
    """
    sizes = np.bincount(sources)
    odds = np.tile(np.log(sizes), (len(missing), 1))
    if wording and len(missing):
        uses: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(len(sizes)))
        for code, source in zip(symbols.tolist(), sources.tolist(), strict=True):
            for word in set(_vocabulary(wording, code)):
                uses[word][source] += 1
        votes = {word: np.log(count / sizes + 0.1 / sizes.sum()) for word, count in uses.items()}
        for row, code in enumerate(missing.tolist()):
            cast = [votes[word] for word in _vocabulary(wording, code) if word in votes]
            odds[row] += sum(cast) / np.sqrt(max(len(cast), 1))
    chances = softmax(odds)
    return chances.argmax(axis=1).astype(np.int32), chances.max(axis=1)


def _vocabulary(wording: Wording, code: int) -> list[str]:
    header = [f"tag {wording.tags[code]}", *[f"layout {wording.layouts[code]}"] * _LAYOUT_WORDS]
    return sorted(words(wording.templates[code])) + header
