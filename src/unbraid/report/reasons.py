"""An alarm's reason, in pieces that a page can set apart."""

import re

# An event's name may hold quotes itself, so it ends only where the sentence can go on.
_NAME = re.compile(r"(?<= )'(.*?)'(?=$|; |, '| \(| to | and \d| [\d,]+ times)", re.DOTALL)
_BETWEEN_CLAUSES = re.compile(r"; (?![^(]*\))")


def clauses(reason: str) -> list[list[str]]:
    """In each clause, words and quoted names take turns.

    >>> clauses("rare event 'a; b' (line 2; in 1%); looks like user 'o'neil'")
    [['rare event ', 'a; b', ' (line 2; in 1%)'], ['looks like user ', "o'neil", '']]
    """
    found: list[list[str]] = [[]]
    for at, piece in enumerate(_NAME.split(reason)):
        ending, *others = [piece] if at % 2 else _BETWEEN_CLAUSES.split(piece)
        found[-1].append(ending)
        found += ([words] for words in others)
    return found
