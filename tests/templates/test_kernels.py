"""Each kernel against a plain version of it."""

import random
import re
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest

from tests.naive import templates as naive
from unbraid.core.kernels import kernel
from unbraid.core.texts import Texts
from unbraid.templates import Dialect, find_ids, read_cells
from unbraid.templates.forms import ANY, REST
from unbraid.templates.hashing import DIGITS_ALIKE, number_distinct, pack, unpack
from unbraid.templates.line_ends import split_lines
from unbraid.templates.lines import Lines
from unbraid.templates.machine import BEGIN, MAX_STEPS, compile_pattern, match
from unbraid.templates.masking import PIECE
from unbraid.templates.trie import Trie


def random_text(rng, parts, most):
    return "".join(rng.choices(parts, k=rng.randint(0, most)))


def test_texts_are_numbered_by_first_appearance():
    rng = random.Random(0)
    texts = ["x" * rng.randint(0, 17) + random_text(rng, "09/:é", 3) for _ in range(3000)]
    alike = [re.sub("[0-9]", "0", text) for text in texts]
    for keys, options in [(texts, ()), (alike, (DIGITS_ALIKE,))]:
        order = list(dict.fromkeys(keys))
        numbers, firsts = number_distinct(Texts.of(texts), *options)
        assert numbers.tolist() == [order.index(key) for key in keys]
        assert firsts.tolist() == [keys.index(key) for key in order]


def test_lines_are_split_as_bytes_split_them():
    rng = random.Random(6)
    for _ in range(500):
        data = random_text(rng, ["\n", "\r", "x", "x" * 20], 40).encode()
        expected = re.findall(b"[^\n]*\n|[^\n]+", data)
        lines, offsets = split_lines(pack([data]).data)
        assert unpack(lines) == [line.removesuffix(b"\n").removesuffix(b"\r") for line in expected]
        assert offsets.tolist() == np.cumsum([0, *map(len, expected)]).tolist()


@kernel
def match_end(data, code, choices, work):
    return match(data, BEGIN, len(data), BEGIN, code, choices, work)[0]


def random_pattern(rng, depth):
    """A pattern in our syntax and in Python's. Each branch takes at least one byte."""
    atom = rng.choice(["a", "b", "[ab]", "[^a]", "."])
    ours = theirs = atom
    for _ in range(rng.randint(0, 3)):
        if depth and rng.random() < 0.5:
            branches = [random_pattern(rng, depth - 1) for _ in range(rng.randint(1, 3))]
            opening = rng.choice(["(?:", "(?:", "(?=", "(?!"])
            repeats = ["", "?", "*", "+", "*?", "??", "{1,2}", "{0,2}?"]
            closing = ")" + (rng.choice(repeats) if opening == "(?:" else "")
            ours += opening + "|".join(branch[0] for branch in branches) + closing
            theirs += opening + "|".join(branch[1] for branch in branches) + closing
        else:
            run = rng.choice(["a", "b", "[bc]"]) + rng.choice(["?", "*", "+", "{2}", "{1,2}"])
            ours, theirs = ours + run, theirs + run + "+"
    return ours, theirs


def test_the_matcher_agrees_with_re():
    rng = random.Random(1)
    work = np.empty(3 * MAX_STEPS, np.int64)
    for _ in range(300):
        ours, theirs = random_pattern(rng, 2)
        program = compile_pattern(ours, ())
        for _ in range(30):
            text = random_text(rng, "aabbc", 9)
            found = re.match(theirs, text)
            end = match_end(pack([text.encode()]).data, program.code, program.choices, work)
            assert end == (found.end() if found else 0), (ours, text)


def test_masking_agrees_with_the_plain_rules():
    rng = random.Random(2)
    parts = [
        *"   ,:=()[]\"'/@-_7",
        "x.",
        "ab",
        "face",
        "go",
        "Run",
        "com",
        "May",
        "ms",
        "UTC",
        "//",
    ]
    messages = ["say " + random_text(rng, parts, 12) for _ in range(5000)]
    records = read_cells(Texts.of(messages), Dialect.of_cells(Texts.of([])))
    patterns = unpack(records.patterns.take(records.pattern_numbers))
    for message, pattern in zip(messages, patterns, strict=True):
        assert pattern.decode().split(PIECE.decode())[1:] == naive.masked(message), message


def test_the_trie_picks_the_most_literal_form():
    rng = random.Random(3)

    def form(words, endings):
        pieces = [rng.choice([b"h", b"a much longer head"])]
        for _ in range(rng.randint(1, 4)):
            pieces += [rng.choice([b" ", b" ", b" ", b"="]), rng.choice(words)]
        return PIECE.join([*pieces, rng.choice(endings)])

    words = [b"", b"a", b"8 bytes!", b"8 bytes!!"]
    forms = list({form([*words, ANY, ANY], [b""] * 9 + [REST]): 0 for _ in range(150)})
    patterns = [form(words, [b"", b"", b"."]) for _ in range(600)]
    expected = [naive.best_form(forms, pattern) for pattern in patterns]
    assert Trie(forms).match(pack(patterns)).tolist() == expected
    assert -1 in expected


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%f%z",
        "%Y/%m/%d %H:%M:%S,%f %z",
        "[%d/%b/%Y:%H:%M:%S.%f %z]",
        "%a %b %d %H:%M:%S.%f %z %Y",
        "%B %d, %Y %I:%M:%S.%f %p %z",
    ],
)
def test_times_agree_with_datetime(spelling):
    rng = random.Random(4)
    micros = [rng.randrange(10**12, 5 * 10**15) for _ in range(500)]
    moments = [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=m) for m in micros]
    zones = [timezone(timedelta(minutes=15 * rng.randint(-48, 56))) for _ in moments]
    texts = [f"{m.astimezone(z):{spelling}} hi" for m, z in zip(moments, zones, strict=True)]
    assert Lines.parse(Texts.of(texts), ()).times("year-first")[0].tolist() == micros


def test_ids_agree_with_a_regular_expression():
    rng = random.Random(5)
    messages = [random_text(rng, [*"ab01._- :é", "10.0.0", "abcd"], 14) for _ in range(2000)]
    expected = [(row, word) for row, message in enumerate(messages) for word in naive.ids(message)]
    found = find_ids(Texts.of(messages))
    assert found.rows.tolist() == [row for row, _ in expected]
    assert found.lengths.tolist() == [len(word) for _, word in expected]
    pairs = set(zip(found.hashes.tolist(), (word for _, word in expected), strict=True))
    assert len(pairs) == len(dict(pairs)) == len({word for _, word in expected})
