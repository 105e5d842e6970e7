import email
import json
import math
import subprocess
import sys
from copy import deepcopy
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest

import unbraid as ub
from unbraid.cli.main import run
from unbraid.spam import language

MAIL = Path(__file__).parents[2] / "examples" / "mail"
VERDICTS = [True, False, True, True, True, False]
WORDS = ["".join(Random(n).choices("acdefhikmnoprstuvw", k=3 + n % 5)) for n in range(600)]


def stream(count, seed=0):
    """Spam and ham draw on overlapping halves of one vocabulary."""
    random = Random(seed)
    for _ in range(count):
        spam = random.random() < 0.4
        words = random.choices(WORDS[:400] if spam else WORDS[200:], k=25)
        yield f"Subject: {words[0]}\n\n{' '.join(words)}".encode(), spam


def trained(messages, method="auto"):
    filter = ub.SpamFilter(method)
    for raw, spam in messages:
        filter.learn(raw, spam=spam)
    return filter


@pytest.fixture
def unbraid(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("mail").symlink_to(MAIL)

    def run_(line, status=0):
        assert run(["spam", *line.split()]) == status, capsys.readouterr().err
        return capsys.readouterr()

    run_("learn --spam mail/spam.mbox --ham mail/ham.mbox -o model")
    return run_


@pytest.mark.parametrize("method", ["auto", "slides"])
def test_an_untrained_filter_knows_nothing(method, tmp_path):
    ub.SpamFilter(method).save(tmp_path / "model")
    filter = ub.load(tmp_path / "model")
    assert (filter.score(b"Subject: hi\n\nbuy"), filter.is_spam(b"buy")) == (0, False)
    assert filter.explain(b"buy").is_empty()
    assert filter.score_all([b"buy"])["nearest"].to_list() == [[]]
    filter.learn(b"", spam=True)
    assert math.isfinite(filter.score(b""))


@pytest.mark.parametrize("order", ["mixed", "spam first", "ham first"])
def test_any_order_of_learning_protects_ham(order):
    messages = list(stream(600))
    if order != "mixed":
        messages.sort(key=lambda message: message[1], reverse=order == "spam first")
    filter, new = trained(messages), list(stream(300, seed=1))
    verdicts, labels = np.array([(filter.is_spam(raw), spam) for raw, spam in new]).T
    assert verdicts[~labels].mean() <= 0.01
    assert verdicts[labels].mean() > 0.9


def test_the_threshold_loses_the_share_of_ham_asked_for():
    random = Random(0)
    filter = trained((raw, random.random() < 0.5) for raw, _ in stream(1200))
    lost = np.mean([filter.is_spam(raw, ham_loss=0.1) for raw, _ in stream(500, seed=1)])
    assert 0.03 < lost < 0.2


@pytest.mark.parametrize("method", ["auto", "slides"])
def test_a_saved_filter_goes_on_as_if_never_stopped(method, tmp_path):
    messages = sorted(stream(120), key=lambda message: message[1])
    trained(messages[:100], method).save(tmp_path / "model")
    resumed, straight = ub.load(tmp_path / "model"), trained(messages, method)
    for raw, spam in messages[100:]:
        resumed.learn(raw, spam)
    probes = [raw[:-9] for raw, _ in messages[::10]]
    assert resumed.score_all(probes).equals(straight.score_all(probes))
    assert resumed.describe() == straight.describe()
    assert deepcopy(straight).score(probes[0]) == straight.score(probes[0])


@pytest.mark.parametrize("method", ["auto", "slides"])
def test_a_mailbox_gets_what_its_messages_would_one_by_one(method):
    messages = [raw for raw, _ in stream(200)]
    one_by_one = trained([(raw, n % 2) for n, raw in enumerate(messages)], method)
    probes = [raw[:-20] for raw in messages] + [raw for raw, _ in stream(100, seed=1)] + [b""]
    tables = [
        ub.SpamFilter(method)
        .learn_all(ham=messages[::2], spam=messages[1::2], workers=workers)
        .score_all(probes, workers=workers)
        for workers in (1, 3)
    ]
    assert tables[0].equals(tables[1])
    assert tables[0]["score"].to_list() == pytest.approx([*map(one_by_one.score, probes)])
    for probe, nearest in zip(probes[::10], tables[0]["nearest"].to_list()[::10], strict=True):
        assert one_by_one.explain(probe).to_dicts() == nearest


def test_a_full_language_model_still_scores(monkeypatch):
    monkeypatch.setattr(language, "MAX_RUNS", 2500)
    languages = language.Languages()
    for raw, spam in stream(400):
        languages.learn([raw], [spam])
    assert all(len(array) < 3200 for array in languages.to_arrays().values())
    assert np.mean([(languages.score([raw]) > 0) == spam for raw, spam in stream(100, 1)]) > 0.9


def test_the_slides_score_is_the_similarity_to_the_nearest_spam():
    filter = trained([(b"aaaaaaaaaa", True), (b"cccccccccc", False)], "slides")
    assert [filter.score(raw) for raw in (b"aaaaaaaacc", b"cccccccccc")] == [0.8, 0]


def test_kinds_of_message():
    filter = trained(stream(30))
    raw, spam = next(stream(1))
    forms = raw, raw.decode(), bytearray(raw), email.message_from_bytes(raw)
    assert len({filter.score(form) for form in forms}) == 1
    assert filter.explain(raw).row(0)[:3] == (0, spam, 1.0)
    for call in (
        lambda: filter.score(None),
        lambda: filter.learn(raw, "ham"),
        lambda: filter.threshold(5),
    ):
        with pytest.raises(ub.UsageError):
            call()


def test_a_list_holds_messages_or_paths():
    paths = [MAIL / "spam.mbox", MAIL / "ham.mbox"]
    assert len(ub.campaigns(paths)) == 16
    assert ub.campaigns([email.message_from_string("Subject: x\n\ncafé")])["subject"][0] == "x"
    for mistake in ([*map(str, paths)], pl.DataFrame({"text": ["hi"]})):
        with pytest.raises(ub.UsageError):
            ub.campaigns(mistake)


def test_the_example(unbraid):
    summary = json.loads(unbraid("score mail/inbox.mbox --model model -o out.jsonl --json").out)
    assert [summary[key] for key in ("messages", "spam", "bulk", "campaigns")] == [6, 4, 3, 1]
    table = pl.read_ndjson("out.jsonl")
    assert table["spam"].to_list() == VERDICTS
    assert table["campaign"].to_list() == [None, None, 0, 0, 0, None]
    nearest = table["nearest"][0][0]
    assert (nearest["subject"], nearest["similarity"]) == ("Lowest mortgage rates ever", 1.0)
    assert "100% like known spam" in unbraid("score mail/inbox.mbox --model model").out
    assert "Bulk: 3 (50%), in 1 campaign." in unbraid("campaigns mail/inbox.mbox").out


def test_going_on_from_a_model_and_standard_input(unbraid):
    command = [sys.executable, "-m", "unbraid", "spam", "learn", "--ham", "-", "--json"]
    result = subprocess.run(
        [*command, "--model", "model", "-o", "model"],
        input=b"Subject: hi\n\nhello",
        capture_output=True,
    )
    assert json.loads(result.stdout)["ham"] == ub.load("model").describe()["ham"] == 9


def test_a_table_of_subjects_and_bodies(unbraid):
    Path("mail.csv").write_text('Subject;Body\nCheap pills;"Buy viagra online\nnow"\nLunch;\n')
    table = pl.read_csv(unbraid("score mail.csv --model model -o -").out.encode())
    assert table["subject"].to_list() == ["Cheap pills", "Lunch"]
    assert table["score"][0] == ub.load("model").score(
        "Subject: Cheap pills\n\nBuy viagra online\nnow"
    )


def test_subjects_stay_text(unbraid):
    Path("a.eml").write_bytes(b"Subject: =1+1 [red]\x1b[2J\n\nbody")
    assert r"=1+1 [red]\x1b[2J" in unbraid("score a.eml --model model").out
    assert ",'=1+1" in unbraid("score a.eml --model model -o -").out


def test_nothing_to_score(unbraid):
    Path("empty").touch()
    assert unbraid("score empty --model model").out == "Spam: 0 of 0 messages.\n"
    assert unbraid("score empty --model model -o -").out.startswith("message,subject")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("learn --spam mail/spam.mbox -o other", "both --spam and --ham"),
        ("learn --spam mail/spam.mbox --ham mail -o other", "as both spam and ham"),
        ("learn --ham mail/ham.mbox --model model --method slides -o other", "another method"),
        ("learn --spam model --ham mail/ham.mbox -o model", "also an input"),
        ("score missing --model model", "No such file"),
        ("score mail --model mail/ham.mbox", "not an unbraid model"),
        ("score mail --model model --typo", "Unknown option"),
        ("score --model model", "Name the mail"),
    ],
)
def test_mistakes(unbraid, line, cause):
    assert cause in unbraid(line, 2).err
