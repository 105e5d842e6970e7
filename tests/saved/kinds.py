"""A small model of each kind, and a question for it.

`python -m tests.saved.kinds` keeps them, with their answers, in an archive named for this release.
"""

import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_LZMA, ZipFile

import polars as pl

import unbraid as ub

RELEASES = Path(__file__).parent
EXAMPLES = RELEASES.parents[1] / "examples"

WORDS = ["kitten", "mitten", "sitting", "Café", "кошка", "", None, "kitten", "a" * 70]
QUERIES = ["bitten", "cafe", "мошка", "z", "a" * 69]
SESSIONS = {
    "web": [["vim", "npm", "git", "npm", "git"][: 3 + n % 3] for n in range(40)],
    "data": [["psql", "pg_dump", "gzip", "scp", "psql"][n % 2 :] for n in range(40)],
}
STRANGE = [["vim", "npm", "git"], ["psql", "git", "nmap", "gzip"], ["scp"]]


class Kind(NamedTuple):
    make: Callable
    ask: Callable  # Takes the model and the folder of inputs, and gives JSON values.


def write_inputs(folder):
    """Copies, so that the questions stay the same when the examples and the generators change."""
    lines = (EXAMPLES / "app.log").read_bytes().splitlines(True)
    (folder / "app.log").write_bytes(b"".join(lines[1000:1060]))
    (folder / "symbols.json").write_text(json.dumps(_shared_symbols()[:150]))
    ub.datasets.checkouts(8, seed=1).drop("request").write_csv(folder / "checkouts.csv")
    shutil.copy(EXAMPLES / "mail/inbox.mbox", folder)
    shutil.copy(EXAMPLES / "genes/new.fa", folder)
    lines = (EXAMPLES / "behavior/backups.log").read_bytes().splitlines(True)
    (folder / "backups.log").write_bytes(b"".join(lines[:40]))


def columns(frame, *names):
    return frame.select(names).to_dict(as_series=False)


def _shared_symbols():
    return ub.datasets.mixture(6000, sources=2, symbols=5, shared=2, seed=2).symbols.tolist()


def _labels(result):
    return columns(result.to_frame(), "source", "workflow", "confidence")


def _split_symbols(**options):
    return Kind(
        lambda: ub.split(_shared_symbols(), **options).model,
        lambda model, at: _labels(model.apply(json.loads((at / "symbols.json").read_text()))),
    )


def _cases(model, at):
    result = ub.cases(at / "checkouts.csv", model=model)
    return {"case": result.cases.to_list(), "confidence": result.confidence.tolist()}


def _index(items=WORDS, queries=QUERIES, **options):
    def ask(index, _):
        tables = index.within(queries), index.nearest(queries, count=2)
        return [columns(table, "query", "match", "distance") for table in tables]

    return Kind(lambda: ub.EditIndex(items, **options), ask)


def _profiles(**options):
    def ask(profiles, _):
        scores = profiles.score({"web": STRANGE}, false_alarms=0.1)
        named = profiles.identify(STRANGE)
        return columns(scores, "score", "p_value", "alarm") | columns(named, "user", "confidence")

    return Kind(lambda: ub.Profiles.learn(SESSIONS, **options), ask)


def _sequence_model(model):
    return Kind(
        lambda: model().fit(["abracadabra" * 9, "barbara"]),
        lambda fitted, _: [bits.tolist() for bits in fitted.surprise(["abraz", "cab"])],
    )


def _spam(method):
    def make():
        mail = ub.SpamFilter(method)
        mail.learn_all(spam=EXAMPLES / "mail/spam.mbox", ham=EXAMPLES / "mail/ham.mbox")
        return mail

    return Kind(make, lambda mail, at: columns(mail.score_all(at / "inbox.mbox"), "score"))


def _genes(method):
    known = EXAMPLES / "genes/known.fa", EXAMPLES / "genes/known.gff3"
    return Kind(
        lambda: ub.GeneFinder.learn(*known, method=method),
        lambda finder, at: columns(finder.find(at / "new.fa"), "start", "end", "strand"),
    )


_TOKENS = [["git", "add", 7], ["git", "push"], [b"git", ("a", 1)]]
_READS = ["ACGTTGCAAGCT" * 20, "ACGTTGCAAGCT" * 19 + "ACGTAGCAAGCT", "TTGACCGATGCA" * 20]

KINDS = {
    "split-log": Kind(
        lambda: ub.split(EXAMPLES / "app.log").model,
        lambda model, at: _labels(model.apply(at / "app.log")),
    ),
    "split-shared": _split_symbols(overlap=True),
    "split-window": _split_symbols(method="overlap", sources=2),
    "cases": Kind(lambda: ub.cases(EXAMPLES / "checkouts.csv", case="case").model, _cases),
    "index-words": _index(
        max_edits=2, ignore_case=True, records=pl.DataFrame({"id": range(len(WORDS))})
    ),
    "index-many": _index(
        [f"{word}{n}" for n in range(300) for word in WORDS[:2]], max_edits=2, method="partition"
    ),
    "index-tokens": _index(_TOKENS, [["git", "add"]], min_similarity=0.5),
    "index-approximate": _index(_READS, _READS[:1], max_edits=9, approximate=True),
    "profiles": _profiles(),
    "profiles-tree": _profiles(method="tree"),
    "profiles-vote": _profiles(method="vote", window=3),
    "profiles-log": Kind(
        lambda: ub.Profiles.learn(EXAMPLES / "behavior/backups.log", session_pattern=r"job-\d+"),
        lambda model, at: columns(model.score(at / "backups.log"), "session", "score", "p_value"),
    ),
    "markov": _sequence_model(ub.MarkovModel),
    "suffix-tree": _sequence_model(ub.SuffixTree),
    "spam": _spam("auto"),
    "spam-slides": _spam("slides"),
    "genes": _genes("auto"),
    "genes-slides": _genes("slides"),
}


def keep_release(folder):
    write_inputs(folder)
    for name, kind in KINDS.items():
        model = kind.make()
        model.save(folder / f"{name}.model")
        (folder / f"{name}.answers.json").write_text(json.dumps(kind.ask(model, folder)))
    archive = RELEASES / f"{ub.__version__}.zip"
    with ZipFile(archive, "x", ZIP_LZMA) as kept:  # A release's files are never written again.
        for path in sorted(folder.iterdir()):
            kept.write(path, path.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        keep_release(Path(scratch))
