"""Start-up, growth, formats and Ctrl-C, for every command: python -m benchmarks.everywhere"""

import argparse
import contextlib
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.everywhere.inputs import TABLES, write_inputs
from benchmarks.running import UNBRAID, measure, print_table

EXAMPLES = Path(__file__).parents[2] / "examples"
_READERS = {
    "csv": "read_csv(path, infer_schema=False)",
    "csv.gz": "read_csv(path, infer_schema=False)",
    "jsonl": "read_ndjson(path)",
    "parquet": "read_parquet(path)",
}


class Job(NamedTuple):
    """A command on the examples, and on generated input. Each may use an earlier one's model."""

    name: str
    example: str
    generated: str
    size: str
    formats: tuple = ()

    def command(self, arguments):
        return [*UNBRAID, *self.name.split(), *arguments.split(), "--quiet"]

    def on(self, format=None):
        return self.command(self.generated.format(format or (*self.formats, "")[0]))


_LINES, _EVENTS = (*TABLES, "txt"), "100,000 events"
JOBS = [
    Job("inspect", "app.log", "events.{}", _EVENTS, (*TABLES, "log")),
    Job("split", "app.log -o out.csv", "events.{} -o out.csv", _EVENTS, (*TABLES, "log")),
    Job("cases", "checkouts.csv -o out.csv", "cases.{} --case case -o out.csv", _EVENTS, TABLES),
    Job(
        "index",
        "customers.csv --text name --max-edits 2 -o index",
        "names.{} --max-edits 2 -o index",
        "50,000 names",
        _LINES,
    ),
    Job(
        "search",
        "index invoices.txt -o out.csv",
        "index queries.{} -o out.csv",
        "10,000 queries",
        _LINES,
    ),
    Job(
        "join",
        "customers.csv --text name --max-edits 2 -o out.csv",
        "names.{} --max-edits 2 -o out.csv",
        "50,000 names",
        _LINES,
    ),
    Job("dedup", "notices -o out.csv", "documents.{} -o out.csv", "5,000 documents", _LINES),
    Job("learn", "behavior/history.csv --gap 30m -o users", "events.{} -o users", _EVENTS, TABLES),
    *(
        Job(
            name,
            "behavior/today.csv --model users -o out.csv",
            "events.{} --model users -o out.csv",
            _EVENTS,
            TABLES,
        )
        for name in ("score", "identify")
    ),
    Job(
        "spam learn",
        "--spam mail/spam.mbox --ham mail/ham.mbox -o mail.model",
        "--spam spam.mbox --ham ham.mbox -o mail.model",
        "500 messages",
    ),
    Job(
        "spam score",
        "mail/inbox.mbox --model mail.model -o out.csv",
        "ham.mbox --model mail.model -o out.csv",
        "250 messages",
    ),
    Job(
        "genes learn",
        "genes/known.fa --annotation genes/known.gff3 -o genes.model",
        "genome.fa --annotation genome.gff3 -o genes.model",
        "300 genes",
    ),
    Job(
        "genes find",
        "genes/new.fa --model genes.model -o out.gff3",
        "genome.fa --model genes.model -o out.gff3",
        "300 genes",
    ),
]


def start_up(jobs):
    """Each command's first run has an empty cache of its own, so it compiles all that it uses."""
    yield "On the examples", "First run ever, s", "Later runs, s"
    yield "`--help`", "", _best([*UNBRAID, "--help"], 3)
    with contextlib.chdir(shutil.copytree(EXAMPLES, "examples")):
        for job in jobs:
            command = ["env", f"UNBRAID_CACHE_DIR=cache of {job.name}", *job.command(job.example)]
            yield f"`{job.name}`", _best(command, 1), _best(command, 3)


def growth(jobs):
    """Ctrl-C comes at a third and at two thirds of the larger run; the longer wait is shown."""
    yield "Command", "Usual input", "Seconds", "Ten times that, s", "Peak MB", "Ctrl-C, s"
    for job in jobs:
        with _inputs(1):
            usual = _best(job.on(), 2)
        with _inputs(10):
            large = measure(job.on())
            wait = max(_wait_after_interrupt(job.on(), large.seconds * at / 3) for at in (1, 2))
        figures = f"{large.seconds:.1f}", f"{large.megabytes:.0f}", f"{wait:.1f}"
        yield f"`{job.name}`", job.size, usual, *figures


def formats(jobs):
    """Seconds on the larger input, and in parentheses those that Polars takes only to read it."""
    yield "Command", *(f"`.{format}`" for format in TABLES), "Lines"
    with _inputs(10):
        for job in (job for job in jobs if job.formats):
            cells = [
                f"{_best(job.on(format), 1)} ({_reading(job, format)})" for format in job.formats
            ]
            yield f"`{job.name}`", *cells, *[""] * (len(_LINES) - len(cells))


def _reading(job, format):
    path = next(word for word in job.generated.split() if "{}" in word).format(format)
    script = f"import polars; path = {path!r}; polars.{_READERS.get(format, 'read_lines(path)')}"
    return _best([sys.executable, "-c", script], 1)


def _inputs(scale):
    folder = Path(f"times {scale}")
    if not folder.exists():
        folder.mkdir()
        write_inputs(folder, scale)
    return contextlib.chdir(folder)


def _best(command, repeats):
    return f"{min(measure(command).seconds for _ in range(repeats)):.1f}"


def _wait_after_interrupt(command, seconds):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        time.sleep(seconds)
        process.send_signal(signal.SIGINT)
        start = time.perf_counter()
    return time.perf_counter() - start


if __name__ == "__main__":
    parts = {"start-up": start_up, "growth": growth, "formats": formats}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--commands", nargs="+", help="include those that make their models")
    options = parser.parse_args()
    chosen = [job for job in JOBS if not options.commands or job.name in options.commands]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for part in options.only:
            print_table(parts[part](chosen))
