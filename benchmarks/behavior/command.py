"""Whole commands, warm, with start-up, reading and writing; and how they grow."""

import tempfile
from pathlib import Path

import polars as pl

from benchmarks.behavior.data import labeled
from benchmarks.running import UNBRAID, measure


def command(folder):
    adfa, sea, hdfs = (labeled(folder, name) for name in ("adfa", "sea", "hdfs"))
    # Ten times the sessions, all different: the training set and as many test sessions as it takes.
    larger = pl.concat([adfa.train, adfa.test, _renamed(adfa.test.gather_every(2), 1)])
    larger = larger.filter(pl.col("session").rle_id() < 10 * adfa.train["session"].n_unique())
    jobs = {
        "20 HDFS sessions": (hdfs.train.head(400), hdfs.test.head(400), ()),
        "ADFA-LD": (adfa.train, adfa.test, ()),
        "ADFA-LD, 10x the training set": (larger, adfa.test, ()),
        "the same, 4x the sessions": (larger, _repeated(adfa.test, 4), ()),
        "SEA": (sea.train, sea.test, ()),
        "SEA --adapt": (sea.train, sea.test, ("--adapt",)),
        "SEA as 1,000 users": (_many_users(sea.test, 20), _many_users(sea.train, 20), ()),
        "HDFS": (hdfs.train, hdfs.test, ()),
        "HDFS, 500,000 sessions": (hdfs.train, _copies(hdfs.train, 103), ()),
    }
    yield "Data", "Events learned", "learn", "Events scored", "score", "Memory", "With no model"
    with tempfile.TemporaryDirectory() as scratch:
        train, test, model, out = (Path(scratch, name) for name in ("a.csv", "b.csv", "m", "o.csv"))
        for number, (name, (known, new, flags)) in enumerate(jobs.items()):
            known.write_csv(train)
            new.write_csv(test)
            for _ in range(1 if number else 2):  # The very first run may compile.
                learning = _cost("learn", train, "-o", model)
                scoring = _cost("score", test, "--model", model, "-o", out, *flags)
                alone = "" if flags else f"{_cost('score', test, '-o', out).seconds:.1f} s"
            yield (
                name, f"{len(known):,}", f"{learning.seconds:.1f} s", f"{len(new):,}",
                f"{scoring.seconds:.1f} s", f"{scoring.megabytes:.0f} MB", alone,
            )  # fmt: skip


def _renamed(events, number):
    return events.with_columns(pl.col("session") + f".{number}")


def _copies(events, times):
    return pl.concat(_renamed(events, at) for at in range(times))


def _repeated(events, times):
    """Each copy lacks another few events, so that no work is saved on equal sessions."""
    copies = (events.filter(pl.int_range(pl.len()) % 97 != at) for at in range(times))
    return pl.concat(_renamed(copy, at) for at, copy in enumerate(copies))


def _many_users(events, times):
    turn = pl.col("session").rle_id().over("user") % times
    return events.with_columns(user=pl.format("{}.{}", "user", turn))


def _cost(*arguments):
    return measure([*UNBRAID, *arguments, "-q"])
