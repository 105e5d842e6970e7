"""A message as the filter sees it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Message:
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
