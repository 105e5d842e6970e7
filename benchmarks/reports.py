"""What --report adds to each command: `python -m benchmarks.reports [NAME...]`."""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl

import unbraid as ub
from benchmarks.running import UNBRAID, measure, print_table

EVENTS, CASES, DOCUMENTS = 10_000_000, 150_000, 1_000_000
START = np.datetime64("2026-03-02", "us")


def events(folder):
    """Four sources, in sessions of 50 events."""
    symbols = ub.datasets.mixture(EVENTS, sources=4, symbols=15, seed=1).symbols
    pauses = np.random.default_rng(1).integers(1, 20_000, EVENTS)
    columns = {
        "time": START + pauses.cumsum(),
        "event": symbols,
        "session": np.arange(EVENTS) // 50,
    }
    pl.DataFrame(columns).write_parquet(folder / "in.parquet")
    return EVENTS


def events_and_model(folder):
    events(folder)
    ub.Profiles.learn(pl.read_parquet(folder / "in.parquet", n_rows=50_000)).save(folder / "model")
    return EVENTS


def checkouts(folder):
    log = ub.datasets.checkouts(CASES, seed=1)
    ids = pl.when(pl.int_range(pl.len()) < pl.len() // 2).then("request")
    log.with_columns(case=ids).drop("request").write_parquet(folder / "in.parquet")
    return len(log)


def documents(folder):
    """Each third one is the one before it with a word changed."""
    words = np.random.default_rng(1).integers(10**6, size=(DOCUMENTS, 30))
    words[2::3, 1:] = words[1:-1:3, 1:]
    texts = pl.Series(words).cast(pl.List(pl.String)).list.join(" ")
    pl.DataFrame({"text": texts}).write_parquet(folder / "in.parquet")
    return DOCUMENTS


JOBS = {
    "split": (events, []),
    "score": (events_and_model, ["--model", "model"]),
    "cases": (checkouts, []),
    "dedup": (documents, ["--approximate"]),
}


def rows(names):
    yield "Command", "Rows", "CPU s", "with a page", "Peak MB", "with a page", "Page MB"
    for name in names:
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            generate, options = JOBS[name]
            count = generate(Path())
            command = [*UNBRAID, name, "in.parquet", *options, "--workers", "1", "--quiet"]
            with_page = [*command, "--report", "page.html"]
            measure(with_page)  # The first run may compile.
            costs = measure(command), measure(with_page)
            times = [f"{cost.cpu:.1f}" for cost in costs]
            peaks = [f"{cost.megabytes:,.0f}" for cost in costs]
            size = Path("page.html").stat().st_size / 1e6
            yield f"`{name}`", f"{count:,}", *times, *peaks, f"{size:.2f}"


if __name__ == "__main__":
    print_table(rows(sys.argv[1:] or JOBS))
