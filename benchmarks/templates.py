"""Templates: grouping accuracy and speed beside Drain3, then memory and start-up.

    python -m benchmarks.templates DATA_FOLDER [--drain-python PATH] [--only accuracy speed ...]

Reads DATA_FOLDER/logs/loghub.tar.xz, linux.log.gz and access.log.gz. Drain3 pins old packages, so
`--drain-python` may name the interpreter of an environment of its own. Times are CPU times with
one worker.
"""

import argparse
import csv
import gzip
import io
import json
import os
import re
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.running import print_table
from unbraid.core.texts import Texts
from unbraid.templates import (
    Dialect,
    TemplateLearner,
    find_ids,
    read_log,
    template_log,
    template_messages,
)

NAMES = ("unbraid", "Drain3")
LOG_BYTES = 300_000_000
DRAIN_LINES = 40_000
DRAIN = """
import json, sys, time
from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig
config = TemplateMinerConfig()
config.masking_instructions = [MaskingInstruction(r"\\d+", "NUM")]
miner, lines = TemplateMiner(config=config), json.load(sys.stdin)
start = time.process_time()
groups = [miner.add_log_message(line)["cluster_id"] for line in lines]
print(json.dumps([groups, time.process_time() - start]))
"""


def drain(lines, options):
    """Drain3's group for each line, with digits masked, and the seconds it took."""
    command = [options.drain_python, "-c", DRAIN]
    return json.loads(subprocess.check_output(command, input=json.dumps(lines).encode()))


def loghub(data):
    """Each system's raw log and its labeled rows."""
    with tarfile.open(data / "logs" / "loghub.tar.xz") as archive:
        files = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
    return {
        Path(name).parent.name: (
            log.rstrip(b"\r\n") + b"\n",
            list(csv.DictReader(io.StringIO(files[f"{name}_structured.csv"].decode()))),
        )
        for name, log in sorted(files.items())
        if name.endswith(".log")
    }


def grouping_accuracy(truth, found):
    """The share of lines whose group is exactly the true one."""
    true_sizes, sizes = Counter(truth), Counter(found)
    pairs = Counter(zip(truth, found, strict=True))
    return sum(n for (a, b), n in pairs.items() if true_sizes[a] == n == sizes[b]) / len(truth)


def accuracy(options):
    scores = {}
    for system, (log, rows) in loghub(options.data).items():
        messages = [row["Content"] for row in rows]
        groupings = [
            template_log(log)[0].codes.tolist(),
            drain(log.decode().splitlines(), options)[0],
            template_messages(Texts.of(messages))[0].tolist(),
            drain(messages, options)[0],
        ]
        scores[system] = [grouping_accuracy([r["EventId"] for r in rows], g) for g in groupings]
    scores["Mean"] = np.mean(list(scores.values()), axis=0)
    peers = [f"{name}, {input}" for input in ("raw lines", "messages") for name in NAMES]
    rows = ([system, *(f"{score:.3f}" for score in row)] for system, row in scores.items())
    print_table([["System", *peers], *rows])


def replayed(log, random):
    """A log repeated to `LOG_BYTES`, with new hexadecimal ids every time."""
    in_id = np.zeros(len(log), bool)
    for found in re.finditer(rb"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}", log):
        in_id[found.start() : found.end()] = True
    original = np.frombuffer(log, np.uint8)
    places = np.flatnonzero(in_id & (original != ord("-")))
    copies = np.tile(original, (LOG_BYTES // len(log), 1))
    digits = np.frombuffer(b"0123456789abcdef", np.uint8)
    copies[:, places] = digits[random.integers(16, size=(len(copies), len(places)), dtype=np.uint8)]
    return copies.tobytes()


def ever_new(line_count, random):
    """Lines of one template, each with two words never seen before."""
    line = b"2024-03-05 10:11:12,123 INFO app.files: user ________ opened ________ from 10.0.0.1\n"
    lines = np.tile(np.frombuffer(line, np.uint8), (line_count, 1))
    lines[:, lines[0] == ord("_")] = random.integers(97, 123, (line_count, 16), np.uint8)
    return lines.tobytes()


def speed(options):
    random, samples = np.random.default_rng(0), loghub(options.data)
    logs = {
        "Linux syslog": gzip.decompress((options.data / "logs" / "linux.log.gz").read_bytes()),
        "Access log": gzip.decompress((options.data / "logs" / "access.log.gz").read_bytes()),
        "OpenStack": samples["OpenStack"][0],
        "All samples in turn": b"".join(log for log, _ in samples.values()),
        "Every line a new pattern": None,
    }

    def row(name, sample):
        log = replayed(sample, random) if sample else ever_new(2_000_000, random)
        lines = log[: 400 * DRAIN_LINES].decode(errors="replace").split("\n")[:DRAIN_LINES]
        theirs = len(lines) / drain(lines, options)[1]
        start = time.process_time()
        events, learned = template_log(log, workers=1)
        seconds = time.process_time() - start
        ours = len(events) / seconds
        figures = [len(learned.templates), len(log) / seconds / 1e6, ours, theirs, ours / theirs]
        return [name, *(f"{figure:,.0f}" for figure in figures)]

    template_log(logs["Linux syslog"])
    header = ["Log", "Templates", "MB/s", "Lines/s", "Drain3, lines/s", "Times faster"]
    print_table([header, *(row(name, sample) for name, sample in logs.items())])


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_megabytes(line_count, step=50_000):
    random = np.random.default_rng(0)
    dialect = Dialect.of_log(ever_new(step, random))
    learner = TemplateLearner(dialect)
    chunks = (ever_new(step, random) for _ in range(line_count // step))
    for records in read_log(chunks, dialect, workers=1):
        learner.add(records)
    learner.finish()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def memory(options):
    in_new_process(peak_megabytes, 50_000)  # Compiling must not count.
    rows = ([f"{n:,}", f"{in_new_process(peak_megabytes, n):.0f}"] for n in (5_000_000, 50_000_000))
    print_table([["Lines, each a new pattern", "Peak MB"], *rows])


def first_and_second_run(log):
    """The first run needs every kernel: it has Docker's lines, color codes and many ids."""
    docker = b'{"log":"\\u001b[0m%s\\n","time":"2024-03-05T10:11:12Z"}\n'
    ids = b"".join(docker % os.urandom(16).hex().encode() for _ in range(2000))
    start = time.process_time()
    find_ids(template_log(ids)[1].wording.examples)
    compiled = time.process_time()
    template_log(log, workers=1)
    return compiled - start, time.process_time() - compiled


def start_up(options):
    log = b"".join(log for log, _ in list(loghub(options.data).values())[:5])
    with tempfile.TemporaryDirectory() as os.environ["UNBRAID_CACHE_DIR"]:
        cold, _ = in_new_process(first_and_second_run, log)
        cached, warm = in_new_process(first_and_second_run, log)
    del os.environ["UNBRAID_CACHE_DIR"]
    steps = ["Compiling all kernels", "Loading them from the cache", "10,000 lines of 5 systems"]
    rows = zip(steps, (f"{seconds:.2f}" for seconds in (cold, cached, warm)), strict=True)
    print_table([["Step", "Seconds"], *rows])


def main():
    # A child's peak memory starts from its parent's, so memory goes before the large logs.
    parts = {"memory": memory, "start-up": start_up, "accuracy": accuracy, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--drain-python", default=sys.executable)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    for name, part in parts.items():
        if name in options.only:
            part(options)


if __name__ == "__main__":
    main()
