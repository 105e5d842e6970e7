"""Cut an mbox (RFC 4155) into its messages."""

import re
from collections.abc import Iterable, Iterator

# Of a larger message only the start is read.
MAX_MESSAGE_BYTES = 1 << 26

# Not every program quotes a line of text that begins with `From `, such as "From Mon Mar 3 9:00".
_SEPARATOR = re.compile(
    rb"""\nFrom[ ](?=
        # A sender and a date as `asctime` writes it,
        [^\n]{0,300}[ ](?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[ ]+[A-Z][a-z]{2}[ ]+\d\d?[ ]+\d\d?:\d\d
          [^\n]{0,20}[ ]\d{4}
        # or a sender and perhaps another kind of date, between a blank line and a header.
        | (?:(?<=\n\nFrom[ ])|(?<=\n\r\nFrom[ ]))
          \S{1,300}(?:[ ][^\n]{0,40}\d:\d\d[^\n]{0,40})?\r?\n[A-Z][\w-]{1,40}:
    )""",
    re.VERBOSE,
)
_LONGEST_SEPARATOR = 500
_QUOTED_FROM = re.compile(rb"\n>(?=>*From )")
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*From [^:]")
_PLAIN_START = re.compile(_START.pattern + rb".{0,300}\d:\d\d.*\n[A-Z][\w-]{1,40}:")


def begins_mbox(head: bytes) -> bool:
    return bool(_START.match(head))


def is_plainly_mbox(head: bytes) -> bool:
    """Whether it could be nothing else, for a reader that does not expect mail."""
    return bool(_PLAIN_START.match(head))


def split_mbox(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each message with its `From ` line, and with one `>` taken off the quoted ones."""
    pieces = filter(begins_mbox, _cut(chunks))
    return (_QUOTED_FROM.sub(b"\n", piece.lstrip()) for piece in pieces)


def _cut(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held, searched = bytearray(), 0
    for chunk in chunks:
        held += chunk
        start = 0
        for end in [match.start() + 1 for match in _SEPARATOR.finditer(held, searched)]:
            yield bytes(held[start:end])
            start = end
        del held[:start]
        del held[MAX_MESSAGE_BYTES:-_LONGEST_SEPARATOR]
        searched = max(len(held) - _LONGEST_SEPARATOR, 0)
    yield bytes(held)
