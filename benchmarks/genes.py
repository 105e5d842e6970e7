"""Coding regions in the Burset-Guigó genes, beside AUGUSTUS and SNAP where they are installed.

    python -m benchmarks.genes DATA_FOLDER [accuracy] [scale] [peers] [slides]

The folder holds genes/train.fa.gz, train.gff3.gz, test.fa.gz and test.gff3.gz.
"""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import unbraid as ub
from benchmarks.running import UNBRAID, measure, print_table
from unbraid.io.dna.reads import read_blocks
from unbraid.io.input_file import InputFile

_COMPLEMENT = str.maketrans("ACGT", "TGCA")
_SNAP_MODEL = "/usr/share/snap/HMM/mam46.hmm"


def main(folder, *parts):
    data, parts = Path(folder, "genes"), parts or ("accuracy", "scale", "peers", "slides")
    blocks = read_blocks(InputFile(data / "test.fa.gz"), "fasta")
    sequences = dict(row for block in blocks for row in block.iter_rows())
    truth = _exons(gzip.decompress((data / "test.gff3.gz").read_bytes()).decode())
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        forward = _Test(work / "forward.fa", sequences, truth)
        mixed = _Test(work / "mixed.fa", *_half_reversed(sequences, truth))
        learn = [*UNBRAID, "genes", "learn", data / "train.fa.gz", "-q"]
        learn += ["--annotation", data / "train.gff3.gz", "-o"]
        cost = measure([*learn, work / "auto"])
        print(f"Learning: {cost.seconds:.1f} s, {cost.cpu:.1f} s of CPU, {cost.megabytes:.0f} MB\n")
        if "slides" in parts:
            measure([*learn, work / "slides", "--method", "slides"])
        print_table(_accuracy(work, forward, mixed, parts))
        if "scale" in parts:
            print_table(_scale(work, "".join(sequences.values())))


def _find(fasta, model, *options):
    return [*UNBRAID, "genes", "find", fasta, "--model", model, "-q", "-o", "-", *options]


def _accuracy(work, forward, mixed, parts):
    yield "Method", "AC", "MCC", "Mean AC per sequence", "Exact exons: found, right", "Time", "CPU"
    for test, label, strand in ((forward, "forward", "forward"), (mixed, "both strands", "both")):
        if "accuracy" in parts:
            command = _find(test.path, work / "auto", "--strand", strand)
            yield f"unbraid, {label}", *test.run(command, repeats=3)
        if "peers" in parts and shutil.which("augustus"):
            command = ["augustus", "--species=human", f"--strand={strand}", "--softmasking=0"]
            command += ["--stopCodonExcludedFromCDS=false", test.path]
            yield f"AUGUSTUS, {label}", *test.run(command)
        if "peers" in parts and shutil.which("snap-hmm"):
            only = ["-plus"] if strand == "forward" else []
            yield (
                f"SNAP, {label}",
                *test.run(["snap-hmm", "-gff", "-quiet", *only, _SNAP_MODEL, test.path]),
            )
    if "slides" in parts:
        command = _find(forward.path, work / "slides", "--strand", "forward")
        yield "The slides' vote, forward", *forward.run(command)


def _scale(work, dna):
    yield "One sequence, both strands", "Time", "CPU", "Memory"
    for size in (10_000, 3_000_000, 30_000_000):
        _write_fasta(work / "long.fa", {"long": (dna * (size // len(dna) + 1))[:size]})
        cost = measure(_find(work / "long.fa", work / "auto"))
        yield (
            f"{size:,} bases",
            f"{cost.seconds:.1f} s",
            f"{cost.cpu:.1f} s",
            f"{cost.megabytes:.0f} MB",
        )


class _Test:
    def __init__(self, path, sequences, truth):
        self.path, self._sequences, self._truth = path, sequences, truth
        _write_fasta(path, sequences)

    def run(self, command, repeats=1):
        cost = min(measure(command) for _ in range(repeats))
        found = _exons(cost.output)
        masks = self._masks(self._truth), self._masks(found)
        pooled = ub.metrics.coding_accuracy(*map(np.concatenate, masks))
        mean = np.mean([each.ac for each in map(ub.metrics.coding_accuracy, *masks)])
        exact = len(found & self._truth)
        return (
            f"{pooled.ac:.3f}", f"{pooled.mcc:.3f}", f"{mean:.3f}",
            f"{exact / len(self._truth):.0%}, {exact / max(len(found), 1):.0%}",
            f"{cost.seconds:.1f} s", f"{cost.cpu:.1f} s",
        )  # fmt: skip

    def _masks(self, exons):
        masks = {name: np.zeros(len(dna), bool) for name, dna in self._sequences.items()}
        for name, start, end, _ in exons:
            masks[name][start:end] = True
        return list(masks.values())


def _exons(gff):
    rows = (line.split("\t") for line in gff.splitlines())
    kinds = ("CDS", "Einit", "Exon", "Eterm", "Esngl")  # SNAP has a name for each kind.
    return {(r[0], int(r[3]) - 1, int(r[4]), r[6]) for r in rows if len(r) > 7 and r[2] in kinds}


def _half_reversed(sequences, truth):
    turned = {name: dna.translate(_COMPLEMENT)[::-1] for name, dna in [*sequences.items()][::2]}
    exons = {
        (name, len(turned[name]) - end, len(turned[name]) - start, "-")
        if name in turned
        else (name, start, end, strand)
        for name, start, end, strand in truth
    }
    return sequences | turned, exons


def _write_fasta(path, sequences):
    with path.open("w") as file:
        for name, dna in sequences.items():
            file.write(f">{name}\n")
            file.writelines(dna[at : at + 60] + "\n" for at in range(0, len(dna), 60))


if __name__ == "__main__":
    main(*sys.argv[1:])
