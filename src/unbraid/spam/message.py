"""A message as it is decoded, and as the filter sees it."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from unbraid.spam.folding import fold

# Saved models depend on these.
VIEW_BYTES = 3000
EXCERPT_BYTES = 1000

# A mail program adds these once a message is filed, so they would give its label away.
_FILING_MARKS = re.compile(
    rb"\n(?:status|x-(?:status|keywords|uid|imap|gmail-labels|gm-thrid|mozilla-|evolution|folder"
    rb"|bogosity))[\w-]*:.*(?:\n[ \t].*)*",
    re.I,
)
# Signatures are random, and long enough to push every other header out of view.
_SIGNATURES = re.compile(rb"[ \t=][A-Za-z0-9+/]{48,}")


class Message(NamedTuple):
    """The parts of one message, decoded.

    Attributes:
        head: The header lines, as they were sent.
        text: What a reader would see in the body.
        source: The body's text parts before their HTML was removed, after a line for each part
            with its type and file name.
    """

    head: bytes
    subject: str
    sender: str
    message_id: str
    text: str
    source: str


class Views(NamedTuple):
    """The folded subject and text, the headers, and the body with its spelling and markup."""

    text: bytes
    head: bytes
    source: bytes

    @classmethod
    def of(cls, message: Message) -> Views:
        head = _FILING_MARKS.sub(b"", b"\n" + message.head)
        if len(head) > VIEW_BYTES:
            head = _SIGNATURES.sub(b"", head)
        source = message.source.strip()[:VIEW_BYTES].encode()
        views = _folded_text(message), _composed(head.strip()), _composed(source)
        return cls(*[view[:VIEW_BYTES].replace(b"\0", b" ") for view in views])

    @property
    def excerpt(self) -> bytes:
        """What edit distance compares."""
        return self.text[:EXCERPT_BYTES]


class Digest(NamedTuple):
    """All that is kept of a message: its views, and its subject, sender and id."""

    views: Views
    names: tuple[str, str, str]

    @classmethod
    def of(cls, message: Message) -> Digest:
        return cls(Views.of(message), (message.subject, message.sender, message.message_id))


def _composed(view: bytes) -> bytes:
    if view.isascii():
        return view
    text = view[: 2 * VIEW_BYTES].decode(errors="surrogateescape")
    return unicodedata.normalize("NFC", text).encode(errors="surrogateescape")


def _folded_text(message: Message) -> bytes:
    text = f"{message.subject} {message.text}"
    folded = fold(text[: 2 * VIEW_BYTES])
    # Padding with spaces or invisible characters must not hide the rest.
    return fold(text) if len(folded) < VIEW_BYTES < len(text) // 2 else folded
