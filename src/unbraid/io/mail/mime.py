"""One message's bytes become its headers and text. Any bytes will do, and none takes long.

The standard library decodes headers, parameters and bodies. The parts are cut here, because its
parser visits every line of every attachment, once for each level of nesting.
"""

from __future__ import annotations

import binascii
import codecs
import email.message
import re
import string
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from unbraid.io.html import visible_text
from unbraid.spam.message import Message

# What lies past a limit is not read.
MAX_HEAD_BYTES, MAX_FIELD_BYTES, MAX_TEXT_BYTES = 1 << 16, 1 << 11, 1 << 16
MAX_PARTS, MAX_DEPTH = 100, 12

# An mbox's `From ` line, or the length with which Apple Mail begins a file.
_ENVELOPE = re.compile(rb"(?:\xef\xbb\xbf)?(?:From .*\n(?=[!-9;-~]+:|\r?\n)|\d+ *\n(?=[\w-]+: ))?")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_FIELDS = re.compile(rb"(?:[!-9;-~]++[ \t]*+:.*+(?:\n[ \t].*+)*+\n?)*+")
_HEADER_LINE = re.compile(rb"[ \t]|[!-9;-~]+:")
_WANTED = re.compile(
    rb"\n(subject|from|message-id|content-(?:type|transfer-encoding|disposition))[ \t]*:"
    rb"(.*(?:\n[ \t].*)*)",
    re.I,
)
_OTHER_USUAL = re.compile(rb"\n(?:to|cc|date|received|return-path|mime-version|x-[\w-]+):", re.I)
_NAMES = b"subject", b"from", b"message-id"
_DELIMITER_END = re.compile(rb"(--)?[ \t\r]*(?=\n|\Z)")
_NOT_BASE64 = bytes(set(range(256)) - set(f"{string.ascii_letters}{string.digits}+/".encode()))
# Senders who name these codecs mean their supersets. The last four are not character sets.
_CODECS = {"ascii": "utf-8", "iso8859-1": "cp1252", "gb2312": "gb18030", "euc_kr": "cp949"}
_CODECS |= dict.fromkeys(("idna", "punycode", "unicode-escape", "raw-unicode-escape"), "utf-8")

# The few header fields that are decoded, by their names in lower case.
Fields = dict[bytes, bytes]


class _Content(NamedTuple):
    """What the headers of a part say that it holds."""

    kind: str
    charset: str
    boundary: bytes
    name: str


def parse_message(raw: bytes) -> Message:
    r"""Decode a message. Text with no header lines is all body.

    >>> message = parse_message(b"Subject: =?utf-8?q?caf=C3=A9?=\n\nAt nine?")
    >>> message.subject, message.text
    ('café', 'At nine?')
    """
    if b"\n" not in raw:
        raw = raw.replace(b"\r", b"\n")
    head, body = _cut(raw[_end(_ENVELOPE, raw) :])
    top = _fields(head)
    if head and not top and not _OTHER_USUAL.search(b"\n" + head):
        head, body = b"", raw  # A text may begin like a header: "URGENT: call now".
    texts, sources, room = [], [], MAX_TEXT_BYTES
    for fields, content, data in islice(_leaves(top, body, MAX_DEPTH), MAX_PARTS):
        if fields is not top:
            sources.append(f"{content.kind} {content.name}")
        if content.kind.startswith(("text/", "multipart/")) and room > 0:
            payload = _payload(data[:room], fields.get(b"content-transfer-encoding", b""))
            source = _decoded(payload, content.charset).replace("\r\n", "\n")
            room -= len(data)
            sources.append(source)
            texts.append(visible_text(source) if content.kind == "text/html" else source)
    subject, sender, id = (_header_text(top.get(name, b"")) for name in _NAMES)
    return Message(head.replace(b"\r", b""), subject, sender, id, *map("\n".join, (texts, sources)))


def _end(pattern: re.Pattern[bytes], data: bytes) -> int:
    match = pattern.match(data, 0, MAX_HEAD_BYTES)
    return match.end() if match else 0


def _cut(raw: bytes) -> tuple[bytes, bytes]:
    """The header lines and the body. A few broken lines among many headers do not end them."""
    end = _end(_FIELDS, raw)
    ends_well = not end or raw.startswith((b"\n", b"\r\n"), end)
    if not ends_well and (blank := _BLANK_LINE.search(raw, end - 1)):
        lines = raw[: min(blank.start(), MAX_HEAD_BYTES)].split(b"\n")
        if sum(map(bool, map(_HEADER_LINE.match, lines))) >= 2 / 3 * len(lines) >= 2:
            end = blank.start() + 1
    return raw[: min(end, MAX_HEAD_BYTES)], raw[end:].lstrip(b"\r\n")


def _fields(head: bytes) -> Fields:
    """Each on one line. Of two with one name, the first counts."""
    found = reversed(_WANTED.findall(b"\n" + head))
    return {name.lower(): b" ".join(value[:MAX_FIELD_BYTES].split()) for name, value in found}


def _leaves(fields: Fields, body: bytes, depth: int) -> Iterator[tuple[Fields, _Content, bytes]]:
    """Every part that holds no others. A multipart with no boundary in it is one such."""
    content = _content(fields.get(b"content-type", b""), fields.get(b"content-disposition", b""))
    pieces = []
    if depth and content.kind == "message/rfc822":
        pieces = [body]
    elif depth and content.kind.startswith("multipart/") and content.boundary:
        pieces = _between(b"\n" + body, b"\n--" + content.boundary)
    if not pieces:
        yield fields, content, body
    for piece in pieces:
        head, inner = _cut(piece)
        yield from _leaves(_fields(head), inner, depth - 1)


def _between(body: bytes, delimiter: bytes) -> list[bytes]:
    pieces, start, at = [], 0, 0
    for _ in range(MAX_PARTS * MAX_DEPTH):  # An inner part's delimiter may begin like this one.
        if (at := body.find(delimiter, at)) < 0:
            break
        if line := _DELIMITER_END.match(body, at + len(delimiter)):
            if start:
                pieces.append(body[start:at])
            start = 0 if line[1] else line.end() + 1
        at += 1
    return [*pieces, body[start:]] if start else pieces


@lru_cache(256)
def _content(content_type: bytes, disposition: bytes) -> _Content:
    part = email.message.Message()
    part.set_raw("content-type", content_type.decode("latin1"))
    part.set_raw("content-disposition", disposition.decode("latin1"))
    kind = part.get_content_type()
    if kind.startswith("multipart/"):
        return _Content(kind, "", _parameter(part, "boundary"), "")
    name = _parameter(part, "name") or _parameter(part, "filename", "content-disposition")
    return _Content(kind, _parameter(part, "charset").decode("latin1"), b"", _header_text(name))


def _parameter(part: email.message.Message, name: str, field: str = "content-type") -> bytes:
    try:
        value = part.get_param(name, "", field)
    except (TypeError, ValueError):  # Its numbered pieces are out of order or out of range.
        return b""
    return (value if isinstance(value, str) else value[2]).encode("latin1", "replace")


def _payload(data: bytes, transfer_encoding: bytes) -> bytes:
    encoding = transfer_encoding.lower()
    if encoding.startswith(b"base64"):
        # A list's footer or a cut can leave a last group of one letter, which nothing decodes.
        letters = data.partition(b"=")[0].translate(None, _NOT_BASE64)
        return binascii.a2b_base64(letters[: len(letters) - (len(letters) % 4 == 1)] + b"==")
    return binascii.a2b_qp(data) if encoding.startswith(b"quoted-printable") else data


def _header_text(value: bytes) -> str:
    if b"=?" in value:
        try:
            return "".join(
                _decoded(piece.encode("latin1") if isinstance(piece, str) else piece, charset)
                for piece, charset in decode_header(value.decode("latin1"))
            )
        except (HeaderParseError, ValueError):
            pass
    return value.decode(errors="replace")


def _decoded(data: bytes, charset: str | None) -> str:
    """In the named character set, or UTF-8 if there is none by that name."""
    try:
        # RFC 2231 lets a language follow the name.
        stated = (charset or "utf-8").partition("*")[0]
        name = codecs.lookup(stated if stated.isascii() else "").name
        text = data.decode(_CODECS.get(name, name), "replace")
    except (LookupError, ValueError):
        text = data.decode(errors="replace")
    return text if text.isascii() else text.encode(errors="replace").decode()  # No surrogates.
