import random

import pytest

from unbraid.core.errors import InputError, LimitError
from unbraid.templates import Dialect, read_log, records, template_log
from unbraid.templates.hashing import unpack

STAMP = b"2024-03-05 10:11:12,123 "
JAVA = b"""ERROR a.B: failed
java.lang.IllegalStateException: boom
\tat a.B.run(B.java:1)
Caused by: java.io.IOException
\t... 3 more
"""
PYTHON = b"""ERROR a.b: failed
Traceback (most recent call last):
  File "a.py", line 1, in <module>
KeyError: 'x'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "a.py", line 2, in <module>
db.errors.UniqueViolation: taken
"""
TRACES = {
    "go": b"""panic: runtime error: invalid memory address
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x47]

goroutine 7 [running]:
panic({0x4a0, 0xc01})
\t/go/src/runtime/panic.go:770 +0x132
github.com/a/b.(*conn).serve(0xc01, {0x1, 0x2})
\t/app/b.go:12 +0x1d
main.main.func1(...)
\t/app/main.go:9
created by net/http.(*Server).Serve in goroutine 1
\t/go/src/net/http/server.go:3 +0x5
exit status 2
""",
    "node": b"Error: refused\n    at f (/app/a.js:1:2) {\n  code: 'E'\n}\n",
    "dotnet": b"bad\n   at A()\n--- End of stack trace from previous location ---\n   at C()\n",
    "ruby": b"a.rb:3:in `f': boom (RuntimeError)\n\tfrom a.rb:7:in `g'\napp/u.rb:4:in 'U#save'\n",
    "php": b"PHP Fatal error: boom\nStack trace:\n#0 /a.php(3): f()\n#1 {main}\n  thrown in a\n",
    "rust": b"boom\nstack backtrace:\n   0: a::b\nnote: Some details are omitted, run with more\n",
}


def texts_of(data, size=1 << 20, workers=1):
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    blocks = read_log(chunks, Dialect.of_log(data), workers)
    return [text for block in blocks for text in unpack(block.texts)]


@pytest.mark.parametrize("stamp", [STAMP, b""])
@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_stack_trace_is_one_record(stamp, size):
    java = JAVA if stamp else JAVA.split(b"\n", 1)[1]
    expected = [stamp + text for text in [b"INFO a.B: up\n", PYTHON, b"INFO a.B: hm\n", java]]
    assert texts_of(b"".join(expected), size) == expected


@pytest.mark.parametrize("wrapper", [b"", b"2024-03-05T10:11:12Z stderr F ", b"web-1  | "])
@pytest.mark.parametrize("language", TRACES)
def test_traces_stay_whole_beside_a_program_that_never_stamps(language, wrapper):
    usual = [STAMP + b"INFO up\n", b"polling queue\n", b"queue.poll(3)\n"] * 30
    expected = [
        b"".join(wrapper + line for line in text.splitlines(keepends=True))
        for text in [*usual, TRACES[language], *usual]
    ]
    assert texts_of(b"".join(expected)) == texts_of(b"".join(expected), 400) == expected


def test_the_unstamped_rest_of_a_message_stays_with_it():
    expected = [STAMP + b"INFO up\n", STAMP + b"INFO ran\nSELECT 1\nFROM t\n", STAMP + b"INFO ok\n"]
    expected = (expected + expected[:1] * 9) * 30
    assert texts_of(b"".join(expected)) == expected


@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
def test_a_program_that_never_stamps_keeps_its_events(share):
    rng = random.Random(0)
    stamped = [STAMP + b"INFO up\n", STAMP + b"INFO down\n", STAMP + PYTHON]
    plain = [b"polling queue\n", b"got 3 jobs\n"]
    expected = [rng.choice(plain if rng.random() < share else stamped) for _ in range(500)]
    assert texts_of(b"".join(expected)) == expected


def test_a_program_that_indents_all_its_lines_keeps_its_events():
    rng = random.Random(0)
    texts = [STAMP + b"INFO %s\n" % word for word in (b"up", b"down", b"left")]
    texts += [b"  db query +2ms\n", b"  db done +1ms\n", STAMP + PYTHON]
    expected = rng.choices(texts, k=400)
    assert texts_of(b"".join(expected)) == texts_of(b"".join(expected), 300) == expected


def test_an_indented_payload_stays_with_the_messages_that_have_one():
    rng = random.Random(0)
    texts = [STAMP + b"INFO %s\n" % word for word in (b"up", b"down", b"left", b"got")]
    texts += [STAMP + b"INFO %s\n  size: 1\n  name: a\n" % word for word in (b"sent", b"got")]
    expected = rng.choices(texts, k=400)
    assert texts_of(b"".join(expected)) == expected


def test_mariadb_stamps_only_the_first_query_of_a_second():
    queries = b"\t\t     3 Query\tSELECT a\n  FROM t\n\t\t     3 Init DB\tshop\n" * 10
    log = b"240305  9:11:12\t     3 Query\tSELECT a\n" + queries + b"240305  9:11:14\t     3 Quit\t"
    events, learned = template_log(log)
    assert learned.templates.texts == ["Query SELECT a", "Init DB shop", "Quit"]
    assert (events.times - events.times[0]).tolist() == [0] * 21 + [2_000_000]


def test_lines_that_are_all_indented_are_events():
    assert texts_of(b"  one\n  two\n") == [b"  one\n", b"  two\n"]


def test_container_lines_join_as_their_contents_do():
    docker = b'{"log":"%s\\n","stream":"stdout","time":"2024-03-05T10:11:12Z"}\n'
    cri = b"2024-03-05T10:11:12Z stdout %s\n"
    expected = [
        docker % b"failed" + docker % b"\\tat a.B.run(B.java:1)",
        cri % b"P a long" + cri % b"F line",
        cri % b"F next",
    ]
    assert texts_of(b"".join(expected)) == expected


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"\n\r\n" + data.replace(b"\n", b"\n\n"),
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"  \n"),
        lambda data: data.rstrip(),
        lambda data: data.replace(b"INFO ", "INFO\u00a0".encode()),
        lambda data: b"\0\0\0" + data.replace(b"job", b"j\0ob", 1),
        lambda data: data.replace(b"INFO", b"\x1b[1;32mINFO\x1b[0m").replace(b"job", b"\x1b[mjob"),
    ],
)
def test_invisible_bytes_change_nothing_and_are_kept(spoil):
    clean = STAMP + b"INFO a.b: job 1 done\n" + STAMP + PYTHON + STAMP + b"INFO a.b: job 22 done\n"
    (events, learned), (expected, truth) = template_log(spoil(clean)), template_log(clean)
    assert learned.templates.texts == truth.templates.texts == ["job <*> done", "failed"]
    assert learned.templates.layouts == truth.templates.layouts
    assert events.times.tolist() == expected.times.tolist()
    assert b"".join(texts_of(spoil(clean), 5)) == spoil(clean)


def test_any_bytes_come_back_whole_however_they_are_cut():
    rng = random.Random(1)
    parts = [STAMP, JAVA, b'{"log":"', b'"time":"', b"\\u", b"\n", b"\n", b"\r", b" ", b"\x1b["]
    parts += [bytes([byte]) for byte in b'\0\1\2\3\4\xef\xff"\\']
    for _ in range(60):
        data = b"x\n" + b"".join(rng.choices(parts, k=rng.randint(0, 60)))
        whole = texts_of(data)
        assert b"".join(whole) == data
        assert texts_of(data, rng.randint(1, 40), workers=2) == whole
        assert len(template_log(data)[0]) == len(whole)


def test_line_numbers_run_across_blocks():
    data = b"\n" + STAMP + JAVA + (STAMP + b"INFO up\n") * 2
    blocks = list(read_log([data[:50], data[50:]], Dialect.of_log(data)))
    assert [line for block in blocks for line in block.lines] == [2, 7, 8]
    assert sum(block.line_count for block in blocks) == 8


def test_an_idle_pipe_gives_up_its_complete_lines():
    def pipe():
        yield from [b"one\ntw", b""]
        raise AssertionError("Read past the pause.")

    assert unpack(next(read_log(pipe(), Dialect(), workers=1)).texts) == [b"one\n"]


def test_carriage_returns_alone_are_not_taken_for_one_long_line():
    with pytest.raises(InputError, match="carriage returns"):
        texts_of(b"one\rtwo\r")


def test_an_endless_record_is_refused(monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 1000)
    with pytest.raises(LimitError, match="a record of over"):
        texts_of(b"start\n" + b" more\n" * 1000, 100)
