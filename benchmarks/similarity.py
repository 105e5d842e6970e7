"""Edit-distance search and join against symscan, rensa and RapidFuzz, on the same threads.

    python -m benchmarks.similarity DATA_FOLDER [--only join query ...] [--scale 0.1]

Word lists come from --dictionaries (Debian: wamerican-insane, wbulgarian, wfrench, wngerman,
wpolish, wukrainian), documents from DATA_FOLDER/duplicates, and the DNA is generated. Every run
starts from Python lists. One-thread figures are CPU time, the best of several alternating runs.
Where the peer is exact, the two results are compared pair for pair.
"""

import argparse
import gzip
import json
import os
import subprocess
import tempfile
import time
from functools import cache, partial
from itertools import chain
from pathlib import Path

os.environ["RAYON_NUM_THREADS"] = "1"

import numpy as np
import polars as pl
import symscan
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from rensa import RMinHash, RMinHashLSH

import unbraid as ub
from benchmarks.running import UNBRAID, print_table
from benchmarks.strings import edited, random_texts, twins, typos
from unbraid.core.phrases import counted

OTHER_LANGUAGES = ("french", "ngerman", "polish", "bulgarian", "ukrainian")
# Work that takes longer than this in all is not repeated.
PATIENCE_SECONDS = 6


def race(*works, clock=time.process_time):
    """The best time and the last result of each."""
    best, results, start = [np.inf] * len(works), [None] * len(works), time.perf_counter()
    for attempt in range(7):
        for number, work in enumerate(works):
            if attempt == 0 or best[number] < PATIENCE_SECONDS:
                results[number], before = None, clock()
                results[number] = work()
                best[number] = min(best[number], clock() - before)
        if attempt and time.perf_counter() - start > PATIENCE_SECONDS:
            break
    return best, results


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 0.1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def versus(work, peer, theirs, ours, note=""):
    return work, peer, duration(theirs), duration(ours), f"{theirs / ours:,.1f}x", note


def require_same(table, left, right, distance):
    theirs = pl.DataFrame([left, right, distance], table.columns[:3], orient="col").cast(pl.Int64)
    if not theirs.sort(theirs.columns).equals(table.select(theirs.columns)):
        raise SystemExit("The peer and unbraid disagree.")
    return counted(len(table), "pair")


@cache
def word_list(folder, name, count):
    """A run of neighbors, since a thinned list would have far fewer near pairs."""
    words = (folder / name).read_text("utf-8").splitlines()
    words = [word for word in words if word.isascii() or "english" not in name]  # For symscan.
    return words[max(0, len(words) - count) // 2 :][:count]


def english(options):
    return word_list(options.dictionaries, "american-english-insane", int(663_000 * options.scale))


def minhash_join(texts, tokens, hashes, bands, budget):
    """rensa names the candidates and RapidFuzz checks them. Returns the number of pairs."""
    sketches = RMinHash.from_token_sets(map(tokens, texts), hashes, 0)
    buckets = RMinHashLSH(0.5, hashes, bands)
    buckets.insert_many(sketches)
    found = enumerate(buckets.query_all(sketches))
    pairs = [(texts[left], texts[right]) for left, near in found for right in near if left < right]
    firsts, seconds = zip(*pairs, strict=True)
    if isinstance(budget, int):
        options = {"scorer": Levenshtein.distance, "score_cutoff": budget}
        return int((process.cpdist(firsts, seconds, **options) <= budget).sum())
    options = {"scorer": Levenshtein.normalized_similarity, "score_cutoff": budget - 1e-9}
    return int((process.cpdist(firsts, seconds, **options) > 0).sum())


def grams(size):
    return lambda text: [text[place : place + size] for place in range(len(text) - size + 1)]


def join(options):
    words = english(options)
    shuffled = [words[place] for place in np.random.default_rng(0).permutation(len(words))]
    for name, items, edits in (("", words, 1), (", shuffled", shuffled, 1), ("", words, 2)):
        times, (theirs, ours) = race(
            partial(symscan.get_neighbors_within, items, edits),
            partial(ub.join, items, max_edits=edits, workers=1),
        )
        work = f"Self-join of {len(words):,} words{name}, k={edits}"
        yield versus(work, "symscan", *times, require_same(ours, *theirs))


def query(options):
    words = english(options)
    matcher = process.Matcher(words, Levenshtein.distance)
    for edits, count in ((1, 100_000), (2, 30_000), (3, 4000)):
        queries, few = typos(words, count, edits), 200
        index = ub.EditIndex(words, max_edits=edits, workers=1)
        (theirs, scan, ours), (expected, _, found) = race(
            partial(symscan.CachedRef(words, edits).get_neighbors_across, queries, edits),
            partial(matcher.within, queries[:few], score_cutoff=edits),
            partial(index.within, queries),
        )
        work = f"One query of a batch, k={edits}"
        yield versus(work, "symscan", theirs / count, ours / count, require_same(found, *expected))
        yield versus(work, "RapidFuzz `Matcher.within`", scan / few, ours / count)


def nearest(options):
    words = english(options)
    queries = typos(words, 60, 3)

    def each(call):
        return lambda: [call(word) for word in queries]

    for name, edits in (("no cutoff", None), ("k=2", 2)):
        index = ub.EditIndex(words, max_edits=edits, workers=1)
        settings = {"scorer": Levenshtein.distance, "limit": 5, "score_cutoff": edits}
        times, (theirs, ours) = race(
            each(partial(process.extract, choices=words, **settings)),
            each(partial(index.nearest, count=5)),
        )
        if [[row[1] for row in rows] for rows in theirs] != [list(t["distance"]) for t in ours]:
            raise SystemExit("The peer and unbraid disagree.")
        work = f"Top 5, one query per call, {name}"
        yield versus(work, "RapidFuzz `extract`", *(np.array(times) / len(queries)))
    queries, index = typos(words, 600, 3), ub.EditIndex(words, workers=1)
    matcher = process.Matcher(words, Levenshtein.distance)
    times, _ = race(partial(matcher.topk, queries, 5), partial(index.nearest, queries, 5))
    yield versus("Top 5 in a batch, no cutoff", "RapidFuzz `Matcher.topk`", *np.divide(times, 600))


def languages(options):
    words = english(options)
    for name in OTHER_LANGUAGES:
        others = word_list(options.dictionaries, name, len(words))
        for edits in (1, 2):
            works = (
                partial(ub.join, items, max_edits=edits, workers=1) for items in (words, others)
            )
            (base, ours), (_, found) = race(*works)
            work = f"Self-join of {len(others):,} words of `{name}`, k={edits}, per word"
            note = f"{len(found):,} pairs"
            yield versus(work, "unbraid on English", base / len(words), ours / len(others), note)


def dna(options):
    for count, length, edits, approximate, shape in (
        (100_000, 150, 8, False, (10, 64, 32)),
        (20_000, 2000, 200, True, (10, 128, 64)),
    ):
        texts = twins(int(count * options.scale), length, edits)
        times, (theirs, ours) = race(
            partial(minhash_join, texts, grams(shape[0]), *shape[1:], edits),
            partial(ub.join, texts, max_edits=edits, approximate=approximate, workers=1),
        )
        work = f"{len(texts):,} strings of {length:,} bases, k={edits}"
        note = f"recall {2 * theirs / len(texts):.2%} and {2 * len(ours) / len(texts):.2%}"
        yield versus(work + ", approximate" * approximate, "rensa + `cpdist`", *times, note)


def documents(options):
    for name in ("reuters", "llvm-docs"):
        with gzip.open(options.data / "duplicates" / f"{name}.jsonl.gz") as lines:
            texts = [json.loads(line)["text"] for line in lines]
        times, (theirs, ours) = race(
            partial(minhash_join, texts, str.split, 128, 32, 0.9),
            partial(ub.join, texts, min_similarity=0.9, workers=1),
        )
        work, note = f"{len(texts):,} of `{name}` at 0.90", f"{theirs:,} and {len(ours):,} pairs"
        yield versus(work, "rensa + `cpdist`", *times, note)


def hard_cases(scale):
    random, letters = np.random.default_rng(0), "abcdefghijklmnopqrstuvwxyz"

    def texts(alphabet, count, length):
        return random_texts(random, alphabet, int(count * scale**0.5), length)

    def amplicons(count):
        regions = random_texts(random, "ACGT", 3, 70)
        return [
            regions[0] + t[:20] + regions[1] + t[20:] + regions[2] for t in texts("ACGT", count, 40)
        ]

    def prefixed(count, families, length):
        prefixes = random_texts(random, letters, families, length)
        return [prefixes[at % families] + end for at, end in enumerate(texts(letters, count, 16))]

    def clones(count, length, edits):
        (root,) = random_texts(random, "ACGT", 1, length)
        return [edited(random, "ACGT", root, edits) for _ in texts("A", count, 1)]

    yield "Amplicons of 250 with three conserved regions", amplicons(4000), 12
    yield "One shared prefix of 60, then 16 letters", prefixed(8000, 1, 60), 8
    yield "One shared prefix of 1,000, then 16 letters", prefixed(4000, 1, 1000), 8
    yield "Five shared prefixes of 1,000, then 16 letters", prefixed(4000, 5, 1000), 12
    yield "Clones of one string of 1,000, 10 edits each", clones(1200, 1000, 10), 16
    yield "Binary strings of 16", texts("01", 12_000, 16), 3
    yield "Binary strings of 64", texts("01", 8000, 64), 12
    yield "DNA of 8", texts("ACGT", 12_000, 8), 3
    yield "DNA of 20", texts("ACGT", 12_000, 20), 7
    yield "DNA of 150", texts("ACGT", 3000, 150), 65
    yield "DNA of 2,000", texts("ACGT", 400, 2000), 800
    yield "DNA of 30,000", texts("ACGT", 40, 30_000), 9000
    yield "Letters of 10, every pair a match", texts(letters, 3000, 10), 10


def worst(options):
    for name, texts, edits in hard_cases(options.scale):

        def scan(texts=texts, edits=edits):
            matcher = process.Matcher(texts, Levenshtein.distance)
            return matcher.within(score_cutoff=edits, exclude_self=True)

        def matrix(texts=texts, edits=edits):
            settings = {"scorer": Levenshtein.distance, "score_cutoff": edits, "dtype": np.int16}
            distances = process.cdist(texts, texts, **settings)
            left, right = np.nonzero(distances <= edits)
            left, right = left[left < right], right[left < right]
            return left, right, distances[left, right]

        ours = partial(ub.join, texts, max_edits=edits, workers=1)
        (*theirs, seconds), (_, expected, found) = race(scan, matrix, ours)
        peer = ("RapidFuzz `Matcher.within`", "RapidFuzz `cdist`")[np.argmin(theirs)]
        work = f"{name}: {len(texts):,} at k={edits:,}"
        yield versus(work, peer, min(theirs), seconds, require_same(found, *expected))


def workers(options):
    words, reads = english(options), twins(int(100_000 * options.scale), 150, 8)
    index = ub.EditIndex(words, max_edits=2)
    for name, work in {
        "Self-join of the words, k=1": partial(ub.join, words, max_edits=1),
        "Self-join of the words, k=2": partial(ub.join, words, max_edits=2),
        "100,000 queries, k=2": partial(index.within, typos(words, 100_000, 2)),
        "The reads, k=8": partial(ub.join, reads, max_edits=8),
    }.items():
        times, _ = race(
            *(partial(work, workers=count) for count in (1, 2)), clock=time.perf_counter
        )
        yield versus(f"{name}, two workers", "one worker", *times, "wall time")


def files(options):
    def command(*arguments):
        line = [*UNBRAID, *map(str, arguments), "-q"]
        return lambda: subprocess.run(line, check=True, stdout=subprocess.DEVNULL, env=environment)

    def alone(work, seconds, note=""):
        return work, "", "", duration(seconds), "", note

    with tempfile.TemporaryDirectory() as name:
        folder, words = Path(name), english(options)
        environment = os.environ | {"UNBRAID_CACHE_DIR": str(folder / "cache")}
        index, everything, few = folder / "index", folder / "words.txt", folder / "few.txt"
        everything.write_text("\n".join(words))
        few.write_text("\n".join(typos(words, 100, 2)))
        ub.EditIndex(words, max_edits=3).save(index)
        (seconds,), _ = race(partial(ub.load, index), clock=time.perf_counter)
        yield alone(
            "Opening the index of the words, k=3", seconds, f"{index.stat().st_size / 1e6:.0f} MB"
        )
        for work, run in {
            "`join` of 100 words": command("join", few, "--max-edits", 2),
            "`search` of that index for 100 words": command("search", index, few, "--nearest", 5),
            "`index` of the words, k=2": command(
                "index", everything, "--max-edits", 2, "-o", index
            ),
            "`join` of the words, k=1, to CSV": command(
                "join", everything, "--max-edits", 1, "-o", folder / "out.csv"
            ),
        }.items():
            environment["UNBRAID_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
            start = time.perf_counter()
            run()
            cold = time.perf_counter() - start
            (seconds,), _ = race(run, clock=time.perf_counter)
            yield alone(work, seconds, f"{duration(cold)} the first time, compiling")


PARTS = (join, query, nearest, languages, dna, documents, worst, workers, files)


def main():
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--dictionaries", type=Path, default=Path("/usr/share/dict"))
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--scale", type=float, default=1.0, help="shrinks the inputs")
    options = parser.parse_args()
    header = "Work", "Peer", "Peer's time", "unbraid", "Ratio", "Note"
    print_table(chain([header], *(parts[name](options) for name in options.only)))


if __name__ == "__main__":
    main()
