"""Near-duplicate documents against rensa with a RapidFuzz check, on the same threads.

    python -m benchmarks.duplicates DATA_FOLDER [--only accuracy speed scale ...]

DATA_FOLDER/duplicates holds Reuters-21578 and the LLVM pages, with their lists of pairs. The large
corpus is written to the temporary folder, at 2 KB a document.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import unbraid as ub
from benchmarks.documents import phrases_of, sentences_of, texts_of, write_corpus
from benchmarks.running import UNBRAID, measure, print_table

SETS = ("reuters", "llvm-docs")


def minhash_pairs(batches, threads, patience=np.inf):
    """At 0.9: rensa names candidates by words, in 128 hashes and 32 bands, and RapidFuzz checks.

    Returns the pairs, and the share of the documents looked up within `patience` seconds.
    """
    deadline = time.monotonic() + patience
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    from rensa import RMinHash, RMinHashLSH

    texts, sketches = [], []
    for batch in batches:
        texts += batch
        sketches += RMinHash.from_token_sets(map(str.split, batch), 128, 0)
    buckets = RMinHashLSH(0.5, 128, 32)
    buckets.insert_many(sketches)
    options = {"scorer": Levenshtein.normalized_similarity, "score_cutoff": 0.9 - 1e-9}
    found = []
    for start in range(0, len(texts), 500):
        if time.monotonic() > deadline:
            return found, start / len(texts)
        near = enumerate(buckets.query_all(sketches[start : start + 500]), start)
        pairs = [(left, right) for left, rights in near for right in rights if left < right]
        sides = ([texts[pair[side]] for pair in pairs] for side in (0, 1))
        scores = process.cpdist(*sides, **options, workers=threads)
        found += [pair for pair, score in zip(pairs, scores, strict=True) if score]
    return found, 1


def run_peer(path, threads, patience):
    batches = pl.scan_ndjson(path).select("text").collect_batches(chunk_size=20_000, lazy=True)
    texts = (rows["text"].to_list() for rows in batches)
    print(json.dumps(minhash_pairs(texts, threads, patience)))


def accuracy(options):
    yield "Set", "Similarity", "True pairs", "Default: P / R / F", "Slides' hash: P / R / F"
    for name in SETS:
        texts = texts_of(options.data, name)
        listed = pl.read_csv(options.data / "duplicates" / f"{name}-pairs.csv.gz")
        for percent in (85, 90, 95, 100):
            near = listed.filter(pl.col("distance") <= pl.col("longer") * (100 - percent) // 100)
            truth, cells = set(near[:, :3].rows()), []
            for method in ("auto", "slides"):
                pairs = ub.join(texts, min_similarity=percent / 100, method=method, on_recall=None)
                hits = len(truth & set(pairs[:, :3].rows()))
                scores = hits / len(pairs), hits / len(truth), 2 * hits / (len(pairs) + len(truth))
                is_same = hits == len(pairs) == len(truth)
                cells.append("exact" if is_same else " / ".join(f"{s:.3f}" for s in scores))
            yield name, f"{percent / 100:.2f}", f"{len(truth):,}", *cells


def speed(options):
    """From a list in memory: the best of three, by CPU time if there is one thread."""
    yield "At 0.90", "rensa + check", "`join`", "`dedup`", "`join` is faster by"
    clock = time.process_time if options.threads == 1 else time.perf_counter
    for name in SETS:
        texts, best = texts_of(options.data, name), np.full(3, np.inf)
        for _ in range(3):
            start = clock()
            minhash_pairs([texts], options.threads)
            peer = clock()
            ub.join(texts, min_similarity=0.9, workers=options.threads)
            joined = clock()
            ub.dedup(texts, workers=options.threads)
            best = np.minimum(best, np.diff([start, peer, joined, clock()]))
        yield name, *(f"{seconds:.2f} s" for seconds in best), f"{best[0] / best[1]:.1f}x"


COSTS = "Input", "Tool", "Time", "CPU", "Memory", "Recall", "False pairs"


def corpus(options, count, kind="documents"):
    path = options.folder / f"{count}.{kind}.jsonl"
    if not path.exists():
        parts = sentences_of(options.data)
        parts, length = (parts, 1930) if kind == "documents" else (phrases_of(parts), 90)
        np.save(path.with_suffix(".npy"), write_corpus(path, parts, count, length))
    return path


def judged(path, tool, cost, pairs, cutoff=0.9):
    """Recall is of the planted pairs. Any other pair is measured here."""
    planted = set(map(tuple, np.load(path.with_suffix(".npy")).tolist()))
    found, false = set(map(tuple, pairs)), 0
    if others := found - planted:
        rows = pl.scan_ndjson(path).filter(pl.col("id").is_in(np.ravel(list(others)).tolist()))
        texts = dict(rows.collect().rows())
        scores = (Levenshtein.normalized_similarity(texts[a], texts[b]) for a, b in others)
        false = sum(score < cutoff - 1e-9 for score in scores)
    times = f"{cost.seconds:.1f} s", f"{cost.cpu:.1f} s", f"{cost.megabytes:,.0f} MB"
    count, kind = path.stem.split(".")
    return (
        f"{int(count):,} {kind}",
        tool,
        *times,
        f"{len(found & planted) / len(planted):.4f}",
        false,
    )


def dedup(options, path, *flags, cutoff=0.9):
    flags += () if cutoff == 0.9 else ("--min-similarity", str(cutoff))
    output = options.folder / "groups.parquet"
    common = ["--groups-only", "-o", output, "--workers", options.threads]
    cost = measure([*UNBRAID, "dedup", *map(str, [path, *flags, *common])])
    dropped = pl.read_parquet(output).with_row_index().filter(keep=False)
    tool = re.sub(r" tcp:\S+", "", " ".join(["`dedup", *flags])) + "`"
    return judged(path, tool, cost, dropped.select("group", "index").rows(), cutoff)


def scale(options):
    yield COSTS
    dedup(options, corpus(options, 10_000), "--approximate")  # Compiles the kernels.
    for count in (options.count // 10, options.count):
        yield dedup(options, corpus(options, count), "--approximate")


def peer(options):
    """Its candidates grow with the square of the count, so it is stopped after `--patience`."""
    yield COSTS
    for count in (options.count // 10, options.count):
        path = corpus(options, count)
        call = f"run_peer({str(path)!r}, {options.threads}, {options.patience})"
        cost = measure(
            [sys.executable, "-c", f"from benchmarks.duplicates import run_peer; {call}"]
        )
        pairs, done = json.loads(cost.output)
        tool = "rensa + check" + f", stopped after {done:.1%} of the documents" * (done < 1)
        yield judged(path, tool, cost, pairs)


def others(options):
    """Short texts, and a cutoff at which the exact filters pass most pairs."""
    yield COSTS
    posts = corpus(options, 2 * options.count, "posts")
    yield dedup(options, posts)
    yield dedup(options, posts, "--approximate", cutoff=0.85)
    yield dedup(options, corpus(options, options.count // 10), "--approximate", cutoff=0.8)


def exact(options):
    yield COSTS
    for count in (options.count // 10, options.count):
        yield dedup(options, corpus(options, count))


def cluster(options):
    """Worker processes on this machine. CPU and memory are the client's alone."""
    from distributed import LocalCluster

    yield COSTS
    health = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": health}
    with LocalCluster(n_workers=options.threads, threads_per_worker=1, **local) as workers:
        flags = "--approximate", "--cluster", workers.scheduler_address
        yield dedup(options, corpus(options, options.count), *flags)


def main():
    parts = {part.__name__: part for part in (accuracy, speed, scale, peer, exact, others, cluster)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--count", type=int, default=800_000, help="documents in the large corpus")
    parser.add_argument("--patience", type=float, default=90, help="seconds that the peer gets")
    parser.add_argument("--folder", type=Path, help="keep the corpus here, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.folder = options.folder or Path(folder)
        for name in options.only:
            print_table(parts[name](options))


if __name__ == "__main__":
    main()
