"""What --report adds to each command: `python -m benchmarks.reports [NAME...]`."""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl

import unbraid as ub
from benchmarks.running import UNBRAID, measure, print_table

EVENTS, CASES, DOCUMENTS = 10_000_000, 30_000, 100_000
START = np.datetime64("2026-03-02", "us")


def events(folder, count):
    """Four sources, in sessions of 50 events."""
    symbols = ub.datasets.mixture(count, sources=4, symbols=15, seed=1).symbols
    pauses = np.random.default_rng(1).integers(1, 20_000, count)
    columns = {"time": START + pauses.cumsum(), "event": symbols, "session": np.arange(count) // 50}
    pl.DataFrame(columns).write_parquet(folder / "in.parquet")
    return count


def events_and_model(folder):
    events(folder, EVENTS)
    ub.Profiles.learn(pl.read_parquet(folder / "in.parquet", n_rows=50_000)).save(folder / "model")
    return EVENTS


def checkouts(folder):
    log = ub.datasets.checkouts(CASES, seed=1)
    ids = pl.when(pl.int_range(pl.len()) < pl.len() // 2).then("request")
    log.with_columns(case=ids).drop("request").write_parquet(folder / "in.parquet")
    return len(log)


def documents(folder):
    """Each third one is the one before it with a word changed."""
    words = np.random.default_rng(1).integers(10**6, size=(DOCUMENTS, 60))
    words[2::3, 1:] = words[1:-1:3, 1:]
    texts = [" ".join(map(str, row)) for row in words.tolist()]
    pl.DataFrame({"text": texts}).write_parquet(folder / "in.parquet")
    return DOCUMENTS


JOBS = {
    "split-small": (lambda folder: events(folder, EVENTS // 10), []),
    "split": (lambda folder: events(folder, EVENTS), []),
    "score": (events_and_model, ["--model", "model"]),
    "cases": (checkouts, []),
    "dedup": (documents, ["--approximate"]),
}


def best(command):
    """Of two runs, since the first may compile."""
    return min((measure(command) for _ in range(2)), key=lambda cost: cost.cpu)


def rows(names):
    yield "Command", "Rows", "CPU s", "with a page", "Peak MB", "with a page", "Page MB"
    for name in names:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            folder, (generate, options) = Path(scratch), JOBS[name]
            count, page = generate(folder), folder / "page.html"
            command = [
                *UNBRAID,
                name.partition("-")[0],
                folder / "in.parquet",
                *options,
                "--workers",
                "1",
                "-q",
            ]
            plain, paged = best(command), best([*command, "--report", page])
            costs = (f"{plain.cpu:.1f}", f"{paged.cpu:.1f}")
            peaks = (f"{plain.megabytes:.0f}", f"{paged.megabytes:.0f}")
            yield (
                f"`{command[len(UNBRAID)]}`",
                f"{count:,}",
                *costs,
                *peaks,
                f"{page.stat().st_size / 1e6:.2f}",
            )


if __name__ == "__main__":
    print_table(rows(sys.argv[1:] or JOBS))
