"""The SpamAssassin corpus, each message scored and then learned, beside bogofilter if installed.

    python -m benchmarks.spam DATA_FOLDER [accuracy] [speed] [scale] [peers] [slides]

The folder holds spam/spamassassin.tar.xz: messages in date order, with the label in the name.
"""

import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

import unbraid as ub
from benchmarks.running import UNBRAID, measure, print_table
from unbraid.io.mail.mime import parse_message

_DISTORTIONS = {"a": "@", "o": "0", "i": "1", "e": "3", "s": "$", "b": "6"}


def main(folder, *parts):
    parts = parts or ("accuracy", "speed", "scale", "peers", "slides")
    with tarfile.open(Path(folder, "spam", "spamassassin.tar.xz")) as archive:
        named = sorted((m.name, archive.extractfile(m).read()) for m in archive if m.isfile())
    messages, labels = [raw for _, raw in named], np.array([".spam" in name for name, _ in named])
    has_peer = "peers" in parts and shutil.which("bogofilter")
    if "accuracy" in parts:
        print_table(_accuracy(messages, labels, has_peer, "slides" in parts))
    if "speed" in parts:
        print_table(_speed(messages, labels, has_peer))
    if "scale" in parts:
        print_table(_scale(messages, labels))


def _accuracy(messages, labels, has_peer, with_slides):
    yield (
        "Mail", "Filter", "1 - AUC", "Caught at 5 / 1 / 0.1% of ham lost",
        "Default verdict, second half: ham lost, spam caught", "Messages/s",
    )  # fmt: skip
    bare = [_bare(raw) for raw in messages]
    chance, half = random.Random(0), len(bare) // 2
    late_spam = labels & (np.arange(len(bare)) >= half)
    distorted = [
        _distorted(raw, chance) if is_late else raw
        for raw, is_late in zip(bare, late_spam, strict=True)
    ]
    for name, shown, learned in (
        ("Whole", messages, messages),
        ("Subject and text", bare, bare),
        ("The same, later spam distorted", distorted, bare),
    ):
        filters = {"unbraid": _Ours()} | ({"bogofilter": _Bogofilter()} if has_peer else {})
        if with_slides and shown is messages:
            filters["The slides"] = _Ours("slides")
        for filter_name, filter in filters.items():
            yield name, filter_name, *_online(filter, shown, learned, labels)


def _online(filter, shown, learned, labels):
    start, results = time.perf_counter(), []
    for message, original, label in zip(shown, learned, labels.tolist(), strict=True):
        results.append(filter.judge(message))
        filter.learn(original, label)
    rate = len(labels) / (time.perf_counter() - start)
    scores, verdicts = np.array(results).T
    spam, ham = scores[labels], np.sort(scores[~labels])[::-1]
    auc = (rankdata(scores)[labels].mean() - (len(spam) + 1) / 2) / len(ham)
    caught = (100 * np.mean(spam > ham[int(loss * len(ham))]) for loss in (0.05, 0.01, 0.001))
    late, late_labels = verdicts[len(labels) // 2 :], labels[len(labels) // 2 :]
    return (
        f"{1 - auc:.3%}", " / ".join(f"{share:.1f}" for share in caught) + "%",
        f"{late[~late_labels].mean():.2%}, {late[late_labels].mean():.1%}", f"{rate:,.0f}",
    )  # fmt: skip


class _Ours:
    def __init__(self, method="auto"):
        self.filter = ub.SpamFilter(method)
        self.learn = self.filter.learn

    def judge(self, message):
        return self.filter.score(message), self.filter.is_spam(message)


class _Bogofilter:
    """One process for each step, as a mail server runs it."""

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory()

    def judge(self, message):
        result = self._run("-TT", message)
        return float(result.stdout or 0.5), result.returncode == 0

    def learn(self, message, spam):
        self._run("-s" if spam else "-n", message)

    def _run(self, flag, message):
        command = ["bogofilter", "-C", "-d", self._folder.name, flag]
        return subprocess.run(command, input=message, capture_output=True, check=False)


def _bare(raw):
    message = parse_message(raw)
    return f"Subject: {message.subject}\n\n{message.text}".encode()


def _distorted(raw, chance):
    """Half of the letters that have a look-alike get it."""
    letters = raw.decode().removeprefix("Subject:")
    changed = (_DISTORTIONS.get(each, each) if chance.random() < 0.5 else each for each in letters)
    return ("Subject:" + "".join(changed)).encode()


def _speed(messages, labels, has_peer):
    yield "Whole command", "unbraid", "CPU", "Memory", "bogofilter"
    half = len(messages) // 2
    with tempfile.TemporaryDirectory() as scratch:
        spam, ham, new, words, model = (Path(scratch, name) for name in ("s", "h", "n", "w", "m"))
        for folder in (spam, ham, new, words):
            folder.mkdir()
        for number, (raw, label) in enumerate(zip(messages, labels, strict=True)):
            (new if number >= half else spam if label else ham).joinpath(f"{number}").write_bytes(
                raw
            )
        peer, score = f"bogofilter -C -d {words}", ["score", "--model", model, "-o", "-"]
        jobs = {
            f"Learn {half:,} messages": (
                ["learn", "--spam", spam, "--ham", ham, "-o", model],
                f"{peer} -s -B {spam}/*; {peer} -n -B {ham}/*",
            ),
            f"Score {len(messages) - half:,}": ([*score, new], f"{peer} -TT -B {new}/*"),
            "Score one": ([*score, new / f"{half}"], f"{peer} -TT < {new}/{half}"),
        }
        for name, (ours, theirs) in jobs.items():
            cost = min(measure([*UNBRAID, "spam", *ours, "-q"]) for _ in range(2))
            other = f"{measure(['sh', '-c', f'{theirs}; true']).seconds:.2f} s" if has_peer else ""
            yield (
                name,
                f"{cost.seconds:.2f} s",
                f"{cost.cpu:.2f} s",
                f"{cost.megabytes:.0f} MB",
                other,
            )


def _scale(messages, labels):
    """The corpus again and again, its words shuffled each time."""
    yield "Messages learned", "Scored and learned per second of CPU", "Model file"
    chance, filter, count = random.Random(0), ub.SpamFilter(), 0

    def variant(number):
        head, _, body = messages[number % len(messages)].partition(b"\n\n")
        words = body[:20_000].split(b" ")
        return head + b"\n\n" + b" ".join(chance.sample(words, len(words))), labels[
            number % len(labels)
        ]

    for size in (5_000, 50_000):
        for first in range(count, size, 5000):
            batch = [variant(number) for number in range(first, min(first + 5000, size))]
            filter.learn_all(spam=[m for m, s in batch if s], ham=[m for m, s in batch if not s])
        batch, start = [variant(size + number) for number in range(1000)], time.process_time()
        for message, label in batch:
            filter.score(message)
            filter.learn(message, label)
        rate, count = len(batch) / (time.process_time() - start), size + len(batch)
        with tempfile.TemporaryDirectory() as scratch:
            filter.save(model := Path(scratch, "model"))
            yield f"{size:,}", f"{rate:,.0f}", f"{model.stat().st_size / 1e6:.0f} MB"


if __name__ == "__main__":
    main(*sys.argv[1:])
