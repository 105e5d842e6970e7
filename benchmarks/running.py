"""Time a whole command, and print a table."""

import subprocess
import sys
from typing import NamedTuple

UNBRAID = [sys.executable, "-m", "unbraid"]

# A child inherits its parent's peak memory, so a small process starts the one that is measured.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    output: str


def measure(command):
    launch = [sys.executable, "-c", _LAUNCHER, *command]
    printed = subprocess.run(launch, stdout=subprocess.PIPE, text=True, check=True).stdout
    output, _, figures = printed.rstrip().rpartition("\n")
    return Cost(*map(float, figures.split()), output)


def print_table(rows):
    """In Markdown, a row at a time. The first is the header."""
    for number, row in enumerate(rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
        if not number:
            print("|---" * len(row) + "|")
    print()
