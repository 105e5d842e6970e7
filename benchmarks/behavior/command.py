"""Whole commands, warm, with start-up, reading and writing; and how they grow."""

import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.behavior.data import labeled

# A child inherits its parent's peak memory, so a small process starts the one that is measured.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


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
        "HDFS": (hdfs.train, hdfs.test, ()),
    }
    yield "Data", "Events learned", "learn", "Events scored", "score", "score: CPU", "score: memory"
    with tempfile.TemporaryDirectory() as scratch:
        train, test, model, out = (Path(scratch, name) for name in ("a.csv", "b.csv", "m", "o.csv"))
        for name, (known, new, flags) in jobs.items():
            known.write_csv(train)
            new.write_csv(test)
            learning, _, _ = _best("learn", train, "-o", model)
            wall, cpu, memory = _best("score", test, "--model", model, "-o", out, *flags)
            yield (
                name, f"{len(known):,}", f"{learning:.1f} s", f"{len(new):,}",
                f"{wall:.1f} s", f"{cpu:.1f} s", f"{memory:.0f} MB",
            )  # fmt: skip


def _renamed(events, number):
    return events.with_columns(pl.col("session") + f".{number}")


def _repeated(events, times):
    """Each copy lacks another few events, so that no work is saved on equal sessions."""
    copies = (events.filter(pl.int_range(pl.len()) % 97 != at) for at in range(times))
    return pl.concat(_renamed(copy, at) for at, copy in enumerate(copies))


def _best(*arguments):
    """Seconds, CPU seconds and megabytes, in the quicker of two runs."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "unbraid", *arguments, "-q"]
    runs = (subprocess.run(command, capture_output=True, check=True).stdout for _ in range(2))
    return min(tuple(map(float, run.split())) for run in runs)
