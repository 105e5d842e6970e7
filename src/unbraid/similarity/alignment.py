"""The edits between two items, written for a person to read."""

from collections.abc import Sequence
from typing import Any

from unbraid.similarity.coding import Coder

# Of a longer stretch without edits, only so many symbols at each end are shown.
_CONTEXT = 12


def show_edits(first: Any, second: Any, *, ignore_case: bool = False, words: bool = False) -> str:
    """One shortest way from `first` to `second`: `[old>new]`, `[-dropped]` and `[+added]`.

    >>> show_edits("kitten", "sitting")
    '[k>s]itt[e>i]n[+g]'
    >>> show_edits(["ls", "cd", "make"], ["ls", "make"])
    'ls [-cd] make'
    """
    from rapidfuzz.distance import Levenshtein

    coder = Coder(ignore_case, words)
    old, new = coder.symbols_of(first), coder.symbols_of(second)
    gap = "" if isinstance(old, str | bytes) else " "
    compared = old, new
    if gap:  # RapidFuzz takes the token "a" and the number 97 for the same.
        compared = coder.alphabet.learn(old).tolist(), coder.alphabet.learn(new).tolist()

    def spell(symbols: Sequence[Any]) -> str:
        if isinstance(symbols, bytes):
            return repr(symbols)[2:-1]
        return symbols if isinstance(symbols, str) else " ".join(map(str, symbols))

    pieces = []
    for tag, old_start, old_end, new_start, new_end in Levenshtein.opcodes(
        *compared, score_hint=32
    ):
        before, after = old[old_start:old_end], new[new_start:new_end]
        if tag == "replace":
            pieces.append(f"[{spell(before)}>{spell(after)}]")
        elif tag != "equal":
            pieces.append(f"[-{spell(before)}]" if tag == "delete" else f"[+{spell(after)}]")
        elif len(before) > 3 * _CONTEXT:
            pieces += [spell(before[:_CONTEXT]), "…", spell(before[-_CONTEXT:])]
        else:
            pieces.append(spell(before))
    return gap.join(pieces)
