"""The slides' own methods."""

import numpy as np
import polars as pl

import unbraid as ub
from benchmarks.behavior.data import HDFS_NORMAL_WEIGHT, ROC_COLUMNS, auc, f1, labeled, roc

# The slides' table, on their FreeBSD sessions: by n and K, for L of 1, 5 and 10.
PUBLISHED = {
    (10, 5): (0.470, 0.984, 0.997),
    (10, 7): (0.431, 0.945, 0.987),
    (20, 5): (0.440, 0.942, 0.983),
    (20, 7): (0.403, 0.741, 0.942),
    (40, 5): (0.354, 0.848, 0.967),
    (40, 7): (0.230, 0.390, 0.836),
}


def methods(folder):
    yield (
        "Method",
        *(f"SEA {name}" for name in ROC_COLUMNS),
        "Users named",
        "ADFA-LD AUC",
        "HDFS F1",
    )
    sea, adfa, hdfs = (labeled(folder, name) for name in ("sea", "adfa", "hdfs"))
    for method in ("tree", "vote"):
        profiles = ub.Profiles.learn(sea.train, method=method)
        named = profiles.identify(sea.test).filter(~sea.truth)
        calls, blocks = (
            ub.Profiles.learn(data.train, method=method).score(data.test) for data in (adfa, hdfs)
        )
        yield (
            method,
            *roc(profiles.score(sea.test), sea.truth),
            f"{(named['user'] == named['stated_user']).mean():.0%}",
            f"{auc(calls['score'], adfa.truth):.3f}",
            f"{f1(blocks['alarm'], hdfs.truth, HDFS_NORMAL_WEIGHT):.2f}",
        )
        yield f"{method} --adapt", *roc(profiles.score(sea.test, adapt=True), sea.truth), "", "", ""


def hash_table(folder):
    """The share of genuine SEA blocks whose owner gets more votes than anyone else.

    It takes every seventh block. In parentheses, the slides' figure on their own data.
    """
    sea = labeled(folder, "sea")
    genuine = sea.test_sessions(np.flatnonzero(~sea.truth)[::7])

    def wins(**options):
        profiles = ub.Profiles.learn(sea.train, method="vote", **options)
        return f"{(profiles.score(genuine)['score'] < 0).mean():.3f}"

    yield "n", "K", "L = 1", "L = 5", "L = 10", "Exact search"
    for (window, hashes), published in PUBLISHED.items():
        cells = (
            f"{wins(window=window, hashes=hashes, tables=tables)} ({theirs:.3f})"
            for tables, theirs in zip((1, 5, 10), published, strict=True)
        )
        yield window, hashes, *cells, wins(window=window) if hashes == 5 else ""


def replay(folder):
    """Copies of SEA training blocks, with some commands replaced, dropped or added."""
    sea, random = labeled(folder, "sea"), np.random.default_rng(0)
    profiles, commands = ub.Profiles.learn(sea.train), sea.train["event"].unique().sort().to_list()
    originals = sea.train.group_by("user", "session", maintain_order=True).agg("event")[::5]
    yield "Sessions", "Called a replay", "Of those, original named"
    for edits in (0, 5, 10):
        copies = [
            _edited(events, edits, commands, random) for events in originals["event"].to_list()
        ]
        events = originals.with_columns(event=pl.Series(copies)).explode("event")
        found = profiles.score(events, replay=True)
        right = (found["replay_of"] == found["session"]).mean()
        yield (
            f"copies with {edits}% edits",
            f"{found['replay_of'].is_not_null().mean():.1%}",
            f"{right:.1%}",
        )
    found = profiles.score(sea.test, replay=True)["replay_of"].filter(~sea.truth)
    yield "genuine", f"{found.is_not_null().mean():.1%}", ""


def _edited(events, edits, commands, random):
    for _ in range(edits):
        at, (removed, added) = random.integers(len(events)), random.choice([(1, 1), (1, 0), (0, 1)])
        events[at : at + removed] = [commands[random.integers(len(commands))]] * added
    return events
