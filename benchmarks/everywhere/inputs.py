"""Seeded inputs for every command. `scale` 1 is a usual size."""

import gzip
import textwrap

import numpy as np
import polars as pl

import unbraid as ub
from benchmarks.strings import typos

TABLES = ("csv", "csv.gz", "jsonl", "parquet")


def write_inputs(folder, scale):
    random = np.random.default_rng(scale)
    words = _words(random, 60_000)
    events = _events(15_000 * scale)
    _write_table(folder, "events", events)
    events.select("time", "message", "session").write_csv(
        folder / "events.log", include_header=False, separator=" ", quote_style="never"
    )
    known = pl.int_range(pl.len()) < pl.len() // 2
    _write_table(
        folder, "cases", events.select("time", "message", case=pl.when(known).then("session"))
    )
    names = _texts(random, words, 40_000 * scale, 2, skew=0.0)
    _write_texts(folder, "names", names + typos(names, 10_000 * scale, 2))
    _write_texts(folder, "queries", typos(names, 10_000 * scale, 2))
    documents = _texts(random, words, 4_500 * scale, 250)
    _write_texts(folder, "documents", documents + typos(documents, 500 * scale, 60))
    for name, vocabulary in (("ham", words), ("spam", np.roll(words, 50))):
        _write_mailbox(folder / f"{name}.mbox", _texts(random, vocabulary, 250 * scale, 300))
    _write_genome(folder, ub.datasets.genome(300 * scale, seed=7))


def _events(requests):
    number = pl.col("request").str.slice(1).cast(pl.Int64)
    frame = ub.datasets.checkouts(requests, seed=7)
    time = pl.col("time").dt.to_string("%FT%T%.3fZ")
    return frame.select(time, "message", session="request", user=pl.format("u{}", number % 20))


def _words(random, count):
    syllables = np.array([first + last for first in "bcdfghklmnprstvwz" for last in "aeiou"])
    return np.array(
        ["".join(random.choice(syllables, size)) for size in random.integers(1, 5, count)]
    )


def _texts(random, words, count, length, skew=1.0):
    """Words drawn by Zipf's law, with the exponent `skew`."""
    chances = np.arange(1, len(words) + 1) ** -skew
    rows = random.choice(len(words), (count, length), p=chances / chances.sum())
    return [" ".join(words[row].tolist()) for row in rows]


def _write_table(folder, name, frame):
    frame.write_csv(folder / f"{name}.csv")
    frame.write_ndjson(folder / f"{name}.jsonl")
    frame.write_parquet(folder / f"{name}.parquet")
    (folder / f"{name}.csv.gz").write_bytes(gzip.compress(frame.write_csv().encode(), 1))


def _write_texts(folder, name, texts):
    _write_table(folder, name, pl.DataFrame({"text": texts}))
    (folder / f"{name}.txt").write_text("\n".join([*texts, ""]))


def _write_mailbox(path, bodies):
    with path.open("w") as mailbox:
        for number, body in enumerate(bodies):
            sender = f"{path.stem}{number % 50}@example.com"
            mailbox.write(f"From {sender} Mon Mar  2 09:00:00 2026\nFrom: {sender}\n")
            mailbox.write(f"Subject: {body[:40]}\n\n{textwrap.fill(body)}\n\n")


def _write_genome(folder, genome):
    lines = (genome.dna[start : start + 80] for start in range(0, len(genome.dna), 80))
    (folder / "genome.fa").write_text("\n".join([">made", *lines, ""]))
    rows = [
        f"made\t.\tCDS\t{start + 1}\t{end}\t.\t{strand}\t.\tID=gene{number}"
        for number, (strand, exons) in enumerate(genome.genes)
        for start, end in exons
    ]
    (folder / "genome.gff3").write_text("\n".join(["##gff-version 3", *rows, ""]))
