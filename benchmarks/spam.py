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
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

import unbraid as ub
from benchmarks.running import UNBRAID, measure, print_table
from unbraid.io.mail.mime import parse_message

_ENVELOPE = b"From a@example.com Mon Mar  3 09:05:00 2025\n"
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
        ("Whole, learning stops halfway", messages, messages[:half]),
        ("Subject and text", bare, bare),
        ("The same, later spam distorted", distorted, bare),
    ):
        filters = {"unbraid": _Ours()} | ({"bogofilter": _Bogofilter()} if has_peer else {})
        if with_slides and learned is messages:
            filters["The slides"] = _Ours("slides")
        for filter_name, filter in filters.items():
            yield name, filter_name, *_online(filter, shown, learned, labels)


def _online(filter, shown, learned, labels):
    start, results = time.perf_counter(), []
    is_frozen = len(learned) < len(shown)  # Then only the messages after it stops are scored.
    for number, (message, label) in enumerate(zip(shown, labels.tolist(), strict=True)):
        if number >= len(learned) or not is_frozen:
            results.append(filter.judge(message))
        if number < len(learned):
            filter.learn(learned[number], label)
    rate, half = len(labels) / (time.perf_counter() - start), len(labels) // 2
    scores, verdicts = np.array(results).T
    labels = labels[-len(scores) :]
    spam, ham = scores[labels], np.sort(scores[~labels])[::-1]
    auc = (rankdata(scores)[labels].mean() - (len(spam) + 1) / 2) / len(ham)
    caught = (100 * np.mean(spam > ham[int(loss * len(ham))]) for loss in (0.05, 0.01, 0.001))
    late, late_labels = verdicts[-half:], labels[-half:]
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
    """The first half is learned and the second scored; then ten shuffled copies of each."""
    yield "Whole command", "unbraid", "CPU", "Memory", "bogofilter"
    half, chance = len(messages) // 2, random.Random(0)
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            spam, ham, new, one, model = (Path(scratch, name) for name in "shnom")
            boxes = {spam: [], ham: [], new: [], one: [messages[half]]}
            for copy, (number, raw) in product(range(copies), enumerate(messages)):
                box = new if number >= half else spam if labels[number] else ham
                boxes[box].append(_shuffled(raw, chance) if copy else raw)
            for path, held in boxes.items():
                path.write_bytes(b"".join(map(_in_mbox, held)))
            peer, score = f"bogofilter -C -d {scratch} -M", ["score", "--model", model, "-o", "-"]
            jobs = {
                f"Learn {copies * half:,} messages": (
                    ["learn", "--spam", spam, "--ham", ham, "-o", model],
                    f"{peer} -s < {spam}; {peer} -n < {ham}",
                ),
                f"Score {len(boxes[new]):,}": ([*score, new], f"{peer} -TT < {new}"),
            } | ({"Score one": ([*score, one], f"{peer} -TT < {one}")} if copies == 1 else {})
            for name, (ours, theirs) in jobs.items():
                cost = min(measure([*UNBRAID, "spam", *ours, "-q"]) for _ in range(2))
                other = has_peer and f"{measure(['sh', '-c', f'{theirs}; true']).seconds:.2f} s"
                seconds = f"{cost.seconds:.2f} s", f"{cost.cpu:.2f} s"
                yield name, *seconds, f"{cost.megabytes:.0f} MB", other or ""


def _in_mbox(raw):
    raw = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
    return _ENVELOPE + raw.replace(b"\nFrom ", b"\n>From ") + b"\n\n"


def _shuffled(raw, chance):
    """The body's lines in another order, unless that would break its parts."""
    head, _, body = raw.partition(b"\n\n")
    lines = body.split(b"\n")
    if b"multipart" not in head.lower():
        chance.shuffle(lines)
    return head + b"\n\n" + b"\n".join(lines)


def _scale(messages, labels):
    """The corpus again and again, its lines shuffled each time."""
    yield "Messages learned", "Scored and learned per second of CPU", "Model file"
    chance, filter, count = random.Random(0), ub.SpamFilter(), 0

    def variant(number):
        number %= len(messages)
        return _shuffled(messages[number], chance), labels[number]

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
