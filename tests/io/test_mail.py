import gzip
from base64 import b64encode
from email.message import EmailMessage
from random import Random

import pytest

import unbraid as ub
from unbraid.io import input_file
from unbraid.io.html import visible_text
from unbraid.io.mail.mailboxes import Mailbox
from unbraid.io.mail.mime import MAX_TEXT_BYTES, parse_message

ENVELOPE = b"From a@example.com Mon Mar  3 09:05:00 2025\n"


def rich_message():
    inner, message = EmailMessage(), EmailMessage()
    inner.set_content("Forwarded words")
    message["Subject"], message["From"] = "Grüße " * 20 + "End", "Büro <office@example.com>"
    message.set_content("Привет", charset="koi8-r", cte="base64")
    message.add_alternative(
        "<p>caf<b>é</b></p><script>x()</script>", "html", cte="quoted-printable"
    )
    message.add_attachment(b"\0secret" * 50, "application", "zip", filename="prix€.zip")
    message.add_attachment(inner)
    return message.as_bytes()


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_real_mime(line_end):
    message = parse_message((ENVELOPE + rich_message()).replace(b"\n", line_end))
    assert message.subject == "Grüße " * 20 + "End"
    assert message.sender == "Büro <office@example.com>"
    assert message.text.split() == ["Привет", "café", "Forwarded", "words"]
    assert "application/zip prix€.zip" in message.source


@pytest.mark.parametrize(
    ("raw", "subject", "text"),
    [
        (b"", "", ""),
        (b"just some words", "", "just some words"),
        (b"URGENT: call now", "", "URGENT: call now"),
        (b"Warning: read\n\nthis", "", "Warning: read\n\nthis"),
        (b"16   \nSubject: hi\n\nyou", "hi", "you"),
        (b"Subject: =?koi8-r*ru?b?8NLJ18XU?=\n\n", "Привет", ""),
        (b"Subject: hi\nno blank line\nat all", "hi", "no blank line\nat all"),
        (b"Subject: hi\nfirst line\n\nsecond", "hi", "first line\n\nsecond"),
        (b"To: a\nbroken line\nSubject: hi\n\nbody", "hi", "body"),
        (b"\xef\xbb\xbfSUBJECT: caf\xc3\xa9\n\nbody", "café", "body"),
        (b"Subject: caf\xc3\xa9 =?utf-8?q?cr=C3=A8me?=\n\n", "café crème", ""),
        (b"Subject: =?nonsense?q?hi?=\nContent-Type: text/plain; charset=hex\n\n41", "hi", "41"),
        (b"Content-Type: text/plain; charset=iso-8859-1\n\n\x80 5", "", "€ 5"),
        (b"Content-Type: multipart/mixed; boundary=x\n\nno parts", "", "no parts"),
        (b"Content-Type: multipart/mixed; boundary=x\n\n--x\n\nnever closed", "", "never closed"),
        (b"Content-Transfer-Encoding: BASE64\n\n" + b64encode(b"abcdef") + b"\nQ", "", "abcdef"),
        (b"Content-Transfer-Encoding: base64\n\n" + b64encode(b"abcd") + b"\nfooter", "", "abcd"),
    ],
)
def test_broken_messages_are_still_read(raw, subject, text):
    message = parse_message(raw)
    assert (message.subject, message.text) == (subject, text)


HOSTILE = {
    "nested": b"".join(
        b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(5000)
    ),
    "forwards": b"Content-Type: message/rfc822\n\n" * 5000,
    "parts": b"Content-Type: multipart/mixed; boundary=x\n\n" + b"--x\n\na\n" * 200_000,
    "headers": b"X: y\n" * 500_000,
    "words": b"Subject: " + b"=?utf-8?q?a" * 200_000,
    "parameters": b"Content-Type: text/plain" + b';a="' * 200_000,
    "pieces": b"Content-Type: text/plain; charset*=a; charset*0=b\n\nx",
    "punycode": b"Content-Type: text/plain; charset=punycode\n\n" + b"a" * 10**6,
    "surrogate": b"Content-Type: text/html; charset=utf-7\n\n+2AA-",
    "tags": b"Content-Type: text/html\n\n" + b"".join(b"<b a=%d><p>x" % n for n in range(10**5)),
    "lists": b"Content-Type: text/html\n\n" + b"<ul><li>x" * 10**5,
    "marks": ("a" + "\u0301\u0323" * 10**5).encode(),
}  # fmt: skip


@pytest.mark.parametrize("name", HOSTILE)
def test_outsized_messages_are_read_within_the_limits(name):
    assert len(parse_message(HOSTILE[name]).text) <= MAX_TEXT_BYTES
    assert ub.SpamFilter().score(HOSTILE[name]) == 0


def test_no_damage_raises():
    random, raw = Random(0), rich_message()
    scraps = [
        b"\n",
        b"\0",
        b"\xff",
        b'"',
        b"*",
        b"=?",
        b"?=",
        b";",
        b"*0*=",
        b"'",
        b"%",
        b"--",
        b"",
    ]
    for _ in range(1500):
        damaged = bytearray(raw)
        for at in random.sample(range(len(raw)), 25):
            damaged[at : at + random.randrange(3)] = random.choice(scraps)
        message = parse_message(bytes(damaged))
        assert (message.subject + message.sender + message.source + message.text).encode()


def test_a_long_page_has_the_text_of_its_paragraphs():
    assert visible_text("<p>V<b>ia</B>gra<br>now</p>" * 500) == " ".join(["Viagra now"] * 500)


@pytest.mark.parametrize("chunk", [7, 1 << 20])
@pytest.mark.parametrize("saved", [bytes, gzip.compress, lambda data: data.replace(b"\n", b"\r\n")])
def test_mbox(tmp_path, monkeypatch, chunk, saved):
    monkeypatch.setattr(input_file, "CHUNK_BYTES", chunk)
    first = b"Subject: one\n\n>From here\n\nFrom 9:30 on\nwe meet\n\n"
    (tmp_path / "box").write_bytes(saved(ENVELOPE + first + ENVELOPE + b"Subject: two\n\nend"))
    places, raws = zip(*Mailbox(tmp_path / "box"), strict=True)
    assert [place[-5:] for place in places] == ["box#1", "box#2"]
    texts = [parse_message(raw).text for raw in raws]
    assert texts == ["From here\n\nFrom 9:30 on\nwe meet\n\n", "end"]


def test_a_line_of_text_with_a_date_starts_no_message(tmp_path):
    body = b"Away:\nFrom Mon Mar 3 9:00 until noon.\n\nFrom here, Mar 4 10:00.\n>>From quoted\n"
    (tmp_path / "box").write_bytes(ENVELOPE + b"Subject: one\n\n" + body)
    [(_, raw)] = Mailbox(tmp_path / "box")
    assert raw.endswith(body.replace(b">>", b">"))


def test_a_maildirs_file_is_one_message_whatever_it_quotes(tmp_path):
    (tmp_path / "cur").mkdir()
    (tmp_path / "cur" / "1700000000.1.host").write_bytes(raw := (ENVELOPE + b"To: a\n\n") * 2)
    assert [each for _, each in Mailbox(tmp_path)] == [raw]


def test_maildir_and_folders(tmp_path):
    names = [
        "cur/2",
        "cur/10",
        "new/1",
        "old/a.eml",
        "tmp/1",
        ".Junk/cur/1",
        "dovecot-uidlist",
        ".DS_Store",
    ]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"Subject: {name}\n\nbody")
    (tmp_path / "old" / "loop").symlink_to(tmp_path)
    assert [parse_message(raw).subject for _, raw in Mailbox(tmp_path)] == names[:4]


def test_in_a_folder_any_file_is_a_message(tmp_path):
    files = {"1": b"", "2": b"\x1f\x8bjunk", "3.eml": ENVELOPE + b"A: b\n\n" + ENVELOPE}
    (tmp_path / "cur").mkdir()
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    for name in ("4.gz", "cur/5,S=9:2,"):
        (tmp_path / name).write_bytes(gzip.compress(b"packed"))
    assert [raw for _, raw in Mailbox(tmp_path)] == [*files.values(), b"packed", b"packed"]


def test_an_archive_is_not_taken_for_a_message(tmp_path):
    (tmp_path / "mail.zip").write_bytes(b"PK\x03\x04....")
    with pytest.raises(ub.InputError, match="zip archive; unpack"):
        list(Mailbox(tmp_path / "mail.zip"))
