"""`split` as users run it: speed against Drain3, and memory.

    python -m benchmarks.command DATA_FOLDER [--lines 10000000] [--only speed memory ...]

The raw log is made from the Loghub samples in DATA_FOLDER/logs/loghub.tar.xz. Drain3 pins old
packages, so `--drain-python` may name the interpreter of an environment of its own. It is timed
on the first 200,000 lines and scaled; its cost for each line does not fall with length.
"""

import argparse
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import unbraid as ub
from benchmarks.running import UNBRAID, measure, print_table

SYSTEMS = ("OpenSSH", "Spark", "Apache", "HealthApp", "Hadoop")
EXAMPLE = Path(__file__).parent.parent / "examples" / "app.log"
PARTS = ("speed", "memory", "symbols")
DRAIN_LINES = 200_000
DRAIN = """
import itertools, sys, time
from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig
config = TemplateMinerConfig()
config.masking_instructions = [MaskingInstruction(r"\\d+", "NUM")]
miner = TemplateMiner(config=config)
start = time.perf_counter()
for line in itertools.islice(open(sys.argv[1]), int(sys.argv[2])):
    miner.add_log_message(line.rstrip())
print(time.perf_counter() - start)
"""


def unbraid(*arguments):
    return measure([*UNBRAID, *map(str, arguments)])


def messages_of(data):
    with tarfile.open(data / "logs" / "loghub.tar.xz") as archive:
        for system in SYSTEMS:
            name = next(n for n in archive.getnames() if re.search(f"{system}.*structured.csv", n))
            yield pl.read_csv(archive.extractfile(name).read(), infer_schema=False)["Content"]


def mixed_rows(data, length, step=500_000):
    """Each system replays its sample in order, with fresh digits, merged at random."""
    systems, random = list(messages_of(data)), np.random.default_rng(0)
    sizes = np.array([len(messages) for messages in systems])
    pool, played, clock = pl.concat(systems), np.zeros(len(systems), int), 1_772_323_200_000
    for done in range(0, length, step):
        sources = random.integers(len(systems), size=min(step, length - done))
        rows = np.empty(len(sources), int)
        for source, size in enumerate(sizes):
            turns = np.flatnonzero(sources == source)
            rows[turns] = sizes[:source].sum() + (played[source] + np.arange(len(turns))) % size
            played[source] += len(turns)
        times = clock + np.cumsum(random.geometric(0.1, len(sources)))
        clock = times[-1]
        parts = pool.str.extract_groups(
            r"^(?<head>.*?)(?<number>\d{3,})(?<tail>.*)$"
        ).struct.unnest()
        parts = parts.with_columns(whole=pool)[rows]
        fresh = pl.Series(random.integers(100, 100_000, len(rows))).cast(pl.String)
        yield pl.DataFrame(
            {
                "time": pl.Series(times).cast(pl.Datetime("ms")).dt.to_string("%FT%T%.3fZ"),
                "message": (parts["head"] + fresh + parts["tail"]).fill_null(parts["whole"]),
            }
        )


def write_log(path, frames):
    with path.open("wb") as file:
        for frame in frames:
            frame.write_csv(file, include_header=False, separator=" ", quote_style="never")
    return path


def speed(data, folder, options):
    log = write_log(folder / "mixed.log", mixed_rows(data, options.lines))
    sample = min(DRAIN_LINES, options.lines)
    drain = float(subprocess.check_output([options.drain_python, "-c", DRAIN, log, str(sample)]))
    drain *= options.lines / sample
    unbraid("split", EXAMPLE, "-q", "--save", folder / "warm.model", "--out-dir", folder / "warm")
    runs = {
        "`split`": ["--save", folder / "m"],
        "`split --workers 1`": ["--workers", 1],
        "`split --out-dir`": ["--out-dir", folder / "parts"],
        "`split -o out.csv`": ["-o", folder / "out.csv"],
        "`split -o out.parquet`": ["-o", folder / "out.parquet"],
        "`split --model -o out.csv`": ["--model", folder / "m", "-o", folder / "out.csv"],
    }

    def rows():
        yield "Drain3, templating only", f"{drain:.1f}", f"{drain:.1f}", "1x", ""
        for name, arguments in runs.items():
            cost = unbraid("split", log, "-q", *arguments)
            times = f"{cost.seconds:.1f}", f"{cost.cpu:.1f}"
            yield name, *times, f"{drain / cost.seconds:.0f}x", f"{cost.megabytes:.0f}"

    title = f"{options.lines:,} lines, {log.stat().st_size / 1e6:,.0f} MB"
    print_table([(title, "Seconds", "CPU seconds", "Against Drain3", "Peak MB"), *rows()])


def memory(data, folder, options):
    def row(lines):
        log = write_log(folder / "mixed.log", mixed_rows(data, lines))
        costs = [unbraid("split", log, "-q", *more) for more in ([], ["-o", os.devnull])]
        return f"{lines:,}", *(f"{c.megabytes:.0f} MB, {c.seconds:.1f} s" for c in costs)

    sizes = options.lines // 2, options.lines * 5
    print_table([("Lines", "Summary", "CSV table"), *map(row, sizes)])


def symbols(data, folder, options):
    part = np.asarray(ub.datasets.mixture(options.lines, sources=2, symbols=10).symbols, np.uint8)
    stream = np.tile(part, 10)
    pairs = stream[:-1].astype(np.uint16) * 256 + stream[1:]
    works = {
        "`np.bincount` of the pair codes": lambda: np.bincount(pairs),
        "`ub.split`": lambda: ub.split(stream),
        "`ub.split(...).labels`": lambda: ub.split(stream).labels,
    }

    def seconds(work):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    best = {name: min(seconds(work) for _ in range(3)) for name, work in works.items()}
    base = next(iter(best.values()))
    rows = [(name, f"{cost:.2f}", f"{cost / base:.1f}x") for name, cost in best.items()]
    print_table([(f"{len(stream):,} `uint8` symbols", "Seconds", "Against `bincount`"), *rows])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--lines", type=int, default=10_000_000, help="other sizes follow this")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--drain-python", default=sys.executable)
    options = parser.parse_args()
    parts = dict(zip(PARTS, (speed, memory, symbols), strict=True))
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](options.data, Path(folder), options)


if __name__ == "__main__":
    main()
