"""Each format read and written, beside the time that Polars takes for the same file.

    python -m benchmarks.formats [--rows 1000000] [--only csv jsonl ...]

The rows are the example log's, repeated. Times are the least CPU time of three runs on one thread.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

import polars as pl

import unbraid as ub
from benchmarks.running import print_table
from unbraid.api.events.coding import record
from unbraid.api.events.reading import EventInput
from unbraid.io.writers import write_table

EXAMPLE = Path(__file__).parents[1] / "examples" / "app.log"
FORMATS = ("csv", "csv.gz", "csv.zst", "jsonl", "parquet", "log", "log.gz")
PACKERS = {"gz": "gzip", "zst": "zstd", "": "uncompressed"}


def rows(count):
    events = ub.read_events(EXAMPLE)
    events = events[(pl.int_range(count, eager=True) % len(events))]
    return events.select(
        time=pl.col("time").dt.to_string("%FT%T%.3fZ"),
        user="user" + (pl.int_range(count) % 997).cast(pl.String),
        size=pl.int_range(count) * 7919 % 100_003,
        message=pl.col("text").str.extract(r".*", 0),
    )


def polars_reads(path, format):
    match format:
        case "csv" | "tsv":
            return pl.read_csv(path, separator="," if format == "csv" else "\t", infer_schema=False)
        case "jsonl":
            return pl.read_ndjson(path)
        case "parquet":
            return pl.read_parquet(path)
    return pl.read_csv(path, has_header=False, separator="\0", quote_char=None, infer_schema=False)


def polars_writes(frame, path, format, packer):
    options = {"compression": PACKERS[packer], "check_extension": False}
    match format:
        case "csv" | "tsv":
            frame.write_csv(path, separator="," if format == "csv" else "\t", **options)
        case "jsonl":
            frame.write_ndjson(path, **options)
        case "parquet":
            frame.write_parquet(path)
        case "log":
            frame.select("message").write_csv(
                path, include_header=False, quote_style="never", **options
            )


def seconds(work):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return f"{min(once() for _ in range(3)):.2f}"


def measure(name, frame, folder):
    format, _, packer = name.partition(".")
    path, ours = Path(folder, f"in.{name}"), Path(folder, f"out.{name}")
    their_writing = seconds(lambda: polars_writes(frame, path, format, packer))
    writing = [seconds(lambda: write_table(frame, ours)), their_writing] if format != "log" else []
    row = [
        f"`.{name}`",
        seconds(lambda: record(EventInput.open(path, workers=1), workers=1)),
        seconds(lambda: ub.read_events(path, workers=1)),
        seconds(lambda: polars_reads(path, format)),
        *(writing or ["", ""]),
    ]
    path.unlink()
    ours.unlink(missing_ok=True)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", default=FORMATS)
    options = parser.parse_args()
    frame = rows(options.rows)
    header = ["File", "To events", "`read_events`", "Polars reads", "Writing", "Polars writes"]
    with tempfile.TemporaryDirectory() as folder:
        print_table([header, *(measure(name, frame, folder) for name in options.only)])


if __name__ == "__main__":
    main()
