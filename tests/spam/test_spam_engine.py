from random import Random

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from tests.naive import spam as naive
from unbraid.io.mail.mime import parse_message
from unbraid.spam import campaigns, memory
from unbraid.spam.features import Features
from unbraid.spam.folding import fold
from unbraid.spam.linear import LinearModel
from unbraid.spam.message import Views


def random_views(random, most=60):
    return Views(*(bytes(random.choices(b"abc", k=random.randrange(most))) for _ in range(3)))


@pytest.mark.parametrize(
    "distorted",
    ["m0rtg@ge", "MORTGAGE", "m.o.r.t.g.a.g.e", "m o r t g a g e", "mоrtgаgе",
     "ｍｏｒｔｇａｇｅ", "mort\u200bga\xadge", "mórtgàge", "mo\u0301rtgage"],
)  # fmt: skip
def test_distortions_fold_away(distorted):
    assert (
        fold(f"Cheap\xa0{distorted}\n today") == fold("cheap mortgage today") != fold("cheap today")
    )


def test_closing_up_matches_a_pattern():
    random = Random(0)
    for _ in range(3000):
        text = "".join(random.choices(["a.", "c ", "d-", "a", " ", ".", "\n", "2"], k=12))
        assert fold(text) == naive.closed_up(text.encode())


def test_padding_and_filing_marks_change_nothing():
    plain = Views.of(parse_message(b"To: a\n\nbuy now"))
    padded = b"X-Gmail-Labels: Spam\nTo: a\nStatus: RO\n\nbuy" + b" " * 20_000 + b"now"
    assert Views.of(parse_message(padded))[:2] == plain[:2]


def test_saved_models_keep_their_hashes():
    features = Features.of([Views(b"abcdabcd", b"abcd", b"abc")] * 2)
    assert features.runs.lengths.tolist() == [4, 1, 0] * 2
    mixed = int.from_bytes(b"\x01abcd") * 0x9E3779B97F4A7C15 % 2**64 >> 42
    assert features.runs[1] == features.runs[4] == mixed
    assert features.sketches[1, 1, mixed % 128] == (mixed // 128 + 1) % 254 + 1


def test_the_linear_model_matches_a_dictionary():
    random, model, oracle = Random(0), LinearModel(), naive.Linear()
    for _ in range(50):
        views, labels = [random_views(random) for _ in range(4)], random.choices([0, 1], k=4)
        expected = [*map(oracle.score, views)]
        assert model.score(Features.of(views)) == pytest.approx(expected, abs=1e-4)
        model.learn(Features.of(views), labels)
        for each, spam in zip(views, labels, strict=True):
            oracle.learn(each, spam)


@pytest.mark.parametrize("shared", [0, 300, 1000, 2000])
def test_sketches_estimate_the_share_of_common_runs(shared):
    first = Random(1).randbytes(2000)
    second = first[:shared] + Random(2).randbytes(2000 - shared)
    sketches = Features.of([Views(text, b"", b"") for text in (first, second)]).sketches[:, 0]
    assert naive.resemblance(*sketches) == pytest.approx(naive.jaccard(first, second), abs=0.1)


def test_the_memory_finds_the_nearest_among_the_latest(monkeypatch):
    monkeypatch.setattr(memory, "MAX_REMEMBERED", 250)
    random, known = Random(0), memory.Memory()
    learned = [random_views(random) for _ in range(280)]
    for first in range(0, 280, 40):
        numbers = range(first, first + 40)
        names = [(str(number), "", "") for number in numbers]
        known.add(Features.of(learned[first : first + 40]), names, [n % 2 for n in numbers])
    sketches, queries = Features.of(learned).sketches, Features.of([random_views(random, 200)] * 2)
    rows, resemblance = known.nearest(queries, 3)
    for query, view, label in np.ndindex(2, 2, 2):
        all_of = [naive.resemblance(queries.sketches[query, view], each[view]) for each in sketches]
        found = resemblance[query, view, label]
        assert found == pytest.approx(sorted(all_of[30 + label :: 2])[:-4:-1])
        best = known.describe(rows[query, view, label]).row(0, named=True)
        assert (best["subject"], all_of[best["number"]]) == (str(best["number"]), found[0])


def test_each_message_joins_the_first_leader_near_it():
    random, texts, expected = Random(0), [b"a" * 40], []
    for _ in range(80):
        text = bytearray(random.choice(texts))
        for at in random.sample(range(40), 4):
            text[at] = random.choice(b"abcdef")
        texts.append(bytes(text))
    for text in texts:
        near = (at for at in sorted(set(expected)) if Levenshtein.distance(text, texts[at]) <= 6)
        expected.append(next(near, len(expected)))
    assert campaigns.leaders([*texts, b"ok", b"ok"]).tolist() == [*expected, 81, 82]


def test_a_large_mailbox_gets_the_same_campaigns(monkeypatch):
    random = Random(0)
    texts = [random.randbytes(random.randrange(40, 1000)) for _ in range(200)]
    texts += [text[: len(text) * 9 // 10] for text in texts[:50]] + [texts[60]] * 5000
    monkeypatch.setattr(campaigns, "MOST_EXACT", 100)
    assert campaigns.leaders(texts).tolist() == [*range(200), *range(50), *[60] * 5000]
