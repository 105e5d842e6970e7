"""The differences between two documents, in pieces that a page can highlight."""

from __future__ import annotations

from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

# Characters: of unchanged text beside a change, of one change, and of one word.
_CONTEXT, _LONGEST_CHANGE, _LONGEST_WORD = 60, 120, 16
_MOST_CHANGES = 8
# Aligning is quadratic at worst, so it covers this much after the first difference.
_ALIGNED = 20_000


class Piece(NamedTuple):
    """A `gap` stands for text that is not shown, and says what that is."""

    kind: Literal["same", "old", "new", "gap"]
    text: str


def differences(old: str, new: str) -> list[Piece]:
    """Whole words are marked, since single letters are hard to see.

    >>> [tuple(piece) for piece in differences("a quick fox", "a quack fox")]
    [('same', 'a '), ('old', 'quick'), ('new', 'quack'), ('same', ' fox')]
    """
    changes, is_whole = _changes(old, new)
    pieces, done = [], 0
    for old_start, old_end, new_start, new_end in changes[:_MOST_CHANGES]:
        pieces += _shortened(Piece("same", old[done:old_start]), _CONTEXT * bool(done), _CONTEXT)
        for piece in (Piece("old", old[old_start:old_end]), Piece("new", new[new_start:new_end])):
            pieces += _shortened(piece, _LONGEST_CHANGE // 2, _LONGEST_CHANGE // 2)
        done = old_end
    if is_whole and len(changes) <= _MOST_CHANGES:
        return pieces + _shortened(Piece("same", old[done:]), _CONTEXT, 0)
    return [*pieces, Piece("gap", "… further differences are not shown")]


def _changes(old: str, new: str) -> tuple[list[list[int]], bool]:
    """Each change's start and end in both texts, and whether these are all."""
    first = Prefix.similarity(old, new)
    last = Postfix.similarity(old[first:], new[first:])
    parts = [text[first : len(text) - last] for text in (old, new)]
    is_whole = max(map(len, parts)) <= _ALIGNED
    changes: list[list[int]] = []
    for edit in Levenshtein.opcodes(*(part[:_ALIGNED] for part in parts), score_hint=32):
        bounds = edit.src_start, edit.src_end, edit.dest_start, edit.dest_end
        if edit.tag == "equal":
            continue
        if changes and not is_whole and bounds[0] > _ALIGNED // 2:
            break  # Near the cut, the alignment shows the cut and not the texts.
        old_start, old_end, new_start, new_end = (first + bound for bound in bounds)
        if changes and _is_one_change(old[changes[-1][1] : old_start]):
            changes[-1][1::2] = old_end, new_end
        else:
            changes.append([old_start, old_end, new_start, new_end])
    for change in changes:
        changed = [old[change[0] : change[1]], new[change[2] : change[3]]]
        if any(text[:1].isalnum() for text in changed):
            back = _word_length(old[max(change[0] - _LONGEST_WORD, 0) : change[0]][::-1])
            change[::2] = change[0] - back, change[2] - back
        if any(text[-1:].isalnum() for text in changed):
            ahead = _word_length(old[change[1] : change[1] + _LONGEST_WORD])
            change[1::2] = change[1] + ahead, change[3] + ahead
    return changes, is_whole


def _is_one_change(between: str) -> bool:
    """Whether two changes are in one word, or so near that what they share is chance."""
    return len(between) < 3 or (len(between) < 2 * _LONGEST_WORD and between.isalnum())


def _word_length(text: str) -> int:
    """Of the word that starts a text; 0 if it never ends, as in DNA or Chinese."""
    ends = (at for at, character in enumerate(text) if not character.isalnum())
    return next(ends, len(text) % _LONGEST_WORD)


def _shortened(piece: Piece, head: int, tail: int) -> list[Piece]:
    kind, text = piece
    if len(text) <= head + tail + _CONTEXT:
        return [piece] if text else []
    start, finish = text[:head], text[len(text) - tail :]
    start = start[: len(start) - _word_length(start[::-1][:_LONGEST_WORD])]
    finish = finish[_word_length(finish[:_LONGEST_WORD]) :]
    ends = Piece(kind, start), Piece("gap", "…"), Piece(kind, finish)
    return [end for end in ends if end.text]
