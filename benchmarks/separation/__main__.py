"""How well the default separates: python -m benchmarks.separation DATA [--only NAME ...]"""

import argparse
from itertools import chain
from pathlib import Path

from benchmarks.running import print_table
from benchmarks.separation import logs, overlapping, symbols

PARTS = {
    "mixes": logs.mixes,
    "left-out": logs.left_out,
    "recovery": symbols.recovery,
    "events-needed": symbols.events_needed,
    "one-source": symbols.one_source,
    "large": symbols.large,
    "sharing": overlapping.sharing,
    "decoding": overlapping.decoding,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
parser.add_argument("--seeds", type=int, default=100)
options = parser.parse_args()
for name in options.only:
    header, rows = PARTS[name](options)
    print_table(chain([header], rows))
