"""python -m benchmarks.behavior DATA_FOLDER [PART ...]

DATA_FOLDER holds `behavior/` and `cases/`; docs/behavior-engine.md says where they come from.
The part `markov` compares with the peers that are installed: pip install vlmc knlm kenlm.
"""

import argparse
from pathlib import Path

from benchmarks.behavior import adaptation, command, detection, markov, slides
from benchmarks.running import print_table

PARTS = {
    "detection": detection.detection,
    "dirty": detection.dirty_training,
    "calibration": detection.calibration,
    "adfa": detection.limits,
    "adaptation": adaptation.adaptation,
    "replay": slides.replay,
    "slides": slides.methods,
    "hash": slides.hash_table,
    "markov": markov.markov,
    "command": command.command,
}

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
arguments = parser.parse_args()
for part in arguments.parts or PARTS:
    print(f"\n## {part}\n")
    print_table(PARTS[part](arguments.folder))
