"""One message's bytes become its headers and text. Any bytes will do, and none takes long.

The standard library decodes headers, parameters and bodies. The parts are cut here, because its
parser visits every line of every attachment, once for each level of nesting.
"""

import codecs
import email.message
import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from itertools import islice, pairwise

from unbraid.io.html import visible_text
from unbraid.spam.message import Message

# What lies past a limit is not read.
MAX_HEAD_BYTES, MAX_FIELD_BYTES, MAX_TEXT_BYTES = 1 << 16, 1 << 11, 1 << 16
MAX_PARTS, MAX_DEPTH = 100, 12

_ENVELOPE = re.compile(rb"(?:\xef\xbb\xbf)?(?:From [^\n]*\n(?=[!-9;-~]+:|\r?\n))?")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_FIELDS = re.compile(rb"(?:[!-9;-~]+[ \t]*:.*\n?(?:[ \t].*\n?)*)*")
_HEADER_LINE = re.compile(rb"[ \t]|[!-9;-~]+:")
_WANTED = re.compile(
    rb"\n(subject|from|message-id|content-(?:type|transfer-encoding|disposition))[ \t]*:"
    rb"(.*(?:\n[ \t].*)*)",
    re.I,
)
# Senders who name these codecs mean their supersets. The last four are not character sets.
_CODECS = {"ascii": "utf-8", "iso8859-1": "cp1252", "gb2312": "gb18030", "euc_kr": "cp949"}
_CODECS |= dict.fromkeys(("idna", "punycode", "unicode-escape", "raw-unicode-escape"), "utf-8")


def parse_message(raw: bytes) -> Message:
    r"""Decode a message. Text with no header lines is all body.

    >>> message = parse_message(b"Subject: =?utf-8?q?caf=C3=A9?=\n\nAt nine?")
    >>> message.subject, message.text
    ('café', 'At nine?')
    """
    if b"\n" not in raw:
        raw = raw.replace(b"\r", b"\n")
    raw = raw[_end(_ENVELOPE, raw) :]
    head, body = _cut(raw)
    top = _fields(head)
    texts, sources, room = [], [], MAX_TEXT_BYTES
    for part, content in islice(_leaves(top, body, MAX_DEPTH), MAX_PARTS):
        kind = part.get_content_type()
        if part is not top:
            sources.append(f"{kind} {_header_text(_parameter(part, 'name'))}")
        if kind.startswith(("text/", "multipart/")) and room > 0:
            source = _body_text(part, content[:room])
            room -= len(content)
            sources.append(source)
            texts.append(visible_text(source) if kind == "text/html" else source)
    subject, sender, id = (_header_text(top.get(n, "")) for n in ("subject", "from", "message-id"))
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


def _fields(head: bytes) -> email.message.Message:
    """The few fields that are decoded, each with its bytes as the characters of Latin-1."""
    part = email.message.Message()
    for name, value in dict(reversed(_WANTED.findall(b"\n" + head))).items():
        if name.decode() not in part:
            part.set_raw(name.decode(), b" ".join(value[:MAX_FIELD_BYTES].split()).decode("latin1"))
    return part


def _leaves(
    part: email.message.Message, body: bytes, depth: int
) -> Iterator[tuple[email.message.Message, bytes]]:
    """Every part that holds no others. A multipart with no boundary in it is one such."""
    kind, pieces = part.get_content_type(), []
    if depth and kind == "message/rfc822":
        pieces = [body]
    elif depth and kind.startswith("multipart/") and (boundary := _parameter(part, "boundary")):
        pieces = _between(b"\n" + body, b"\n--" + boundary.encode("latin1", "replace"))
    if not pieces:
        yield part, body
    for piece in pieces:
        head, content = _cut(piece)
        yield from _leaves(_fields(head), content, depth - 1)


def _between(body: bytes, delimiter: bytes) -> list[bytes]:
    lines = re.compile(re.escape(delimiter) + rb"(--)?[ \t\r]*(?=\n|\Z)").finditer(body)
    edges = [(line.start(), line.end(), line[1]) for line in islice(lines, MAX_PARTS + 1)]
    pairs = pairwise([*edges, (len(body), 0, None)])
    return [body[start + 1 : end] for (_, start, closes), (end, _, _) in pairs if not closes]


def _parameter(part: email.message.Message, name: str) -> str:
    try:
        value = part.get_param(name) or ""
        if name == "name" and not value:
            value = part.get_param("filename", "", "content-disposition")
    except (TypeError, ValueError):  # Its numbered pieces are out of order or out of range.
        return ""
    return value if isinstance(value, str) else value[2]


def _body_text(part: email.message.Message, content: bytes) -> str:
    if part.get("content-transfer-encoding", "").lower() == "base64":
        # A list's footer or a cut can leave a last group of one letter, which nothing decodes.
        content = re.sub(rb"[^A-Za-z0-9+/]", b"", content.partition(b"=")[0])
        content = content[: len(content) - (len(content) % 4 == 1)]
    part.set_payload(content.decode("ascii", "surrogateescape"))
    payload = part.get_payload(decode=True)
    decoded = _decoded(payload if isinstance(payload, bytes) else b"", _parameter(part, "charset"))
    return decoded.replace("\r\n", "\n")


def _header_text(value: str) -> str:
    try:
        pieces = decode_header(value)
    except (HeaderParseError, ValueError):
        pieces = [(value, None)]
    return "".join(
        _decoded(piece.encode("latin1", "replace") if isinstance(piece, str) else piece, charset)
        for piece, charset in pieces
    )


def _decoded(data: bytes, charset: str | None) -> str:
    """In the named character set, or UTF-8 if there is none by that name."""
    try:
        name = codecs.lookup(charset or "utf-8").name
        text = data.decode(_CODECS.get(name, name), "replace")
    except (LookupError, ValueError):
        text = data.decode(errors="replace")
    return text if text.isascii() else text.encode(errors="replace").decode()  # No surrogates.
