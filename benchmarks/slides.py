"""The slides' experiments, on generated DNA.

    python -m benchmarks.slides [--figures docs/figures]

It prints the tables of docs/slides.md, and with --figures draws D against edit distance.
"""

import argparse
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.stats import spearmanr

import unbraid as ub
from benchmarks.running import print_table
from benchmarks.strings import edited, random_texts

DNA = "ACGT"
LENGTHS = (5000, 10_000, 50_000)


def same_length_copy(random, text, edits):
    return (edited(random, DNA, text, edits) + text)[: len(text)]


def embedding_against_edits(figures):
    random, rows, clouds = np.random.default_rng(0), [], []
    for length in LENGTHS:
        embedding, points = ub.WindowEmbedding(length), []
        for edits in np.geomspace(1, length // 4, 150).astype(int):
            (text,) = random_texts(random, DNA, 1, length)
            copy = same_length_copy(random, text, edits)
            if distance := Levenshtein.distance(text, copy, score_hint=int(edits)):
                points.append((distance, embedding.distance(text, copy)))
        distances, values = np.array(points).T
        upper, lower = (
            embedding.upper_bound(distances),
            embedding.claimed_lower_bound(distances - 1),
        )
        ceiling = 2 * embedding.grams_per_window / (embedding.dq + 1)
        rows.append(
            (
                f"{length:,}",
                f"{embedding.window}, {embedding.q1}-{embedding.q2}",
                f"{spearmanr(distances, values).statistic:.3f}",
                f"{(values <= upper).sum()} of {len(values)}",
                f"{(values >= lower).sum()} of {len(values)}",
                f"{distances[values > 0.95 * ceiling].min():,.0f}",
            )
        )
        clouds.append((length, distances, values, embedding))
    names = "Rank correlation", "Upper bound holds", "Lower bound holds", "First saturated at"
    print_table([("n", "w, q", *names), *rows])
    if figures:
        draw(clouds, figures / "embedding.svg")


def draw(clouds, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3), layout="constrained")
    for axes, (length, distances, values, embedding) in zip(
        figure.subplots(1, 3), clouds, strict=True
    ):
        edits = np.geomspace(1, distances.max(), 100)
        axes.loglog(distances, values, ".", markersize=3, label="D")
        axes.loglog(edits, embedding.upper_bound(edits), label="upper bound")
        lower = embedding.claimed_lower_bound(edits)
        axes.loglog(edits[lower > 0], lower[lower > 0], "--", label="claimed lower bound")
        axes.set(title=f"n = {length:,}", xlabel="edit distance", ylim=(0.01, 1000))
        axes.minorticks_off()
    figure.axes[0].legend(fontsize="small", loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "slides"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def configurations():
    text, cycle = "abcdefghijklmnopqrstuvwx", "abcde"
    pairs = {
        "Fork: the last three symbols differ": (text, text[:-3] + "XYZ"),
        "Loop: one symbol in the middle differs": (text, text.replace("l", "X")),
        "Two loops, which merge": (text, text.replace("j", "X").replace("o", "Y")),
        "Cycle of five, walked from two starts": ((cycle * 5)[:24], (cycle * 6)[2:26]),
        "Cycle of five, with one more turn": ("X" + cycle + "Y" * 9, "X" + cycle * 2 + "Y" * 9),
    }
    sizes = range(2, 10)
    rows = [
        (name, Levenshtein.distance(*pair), *(ub.DeBruijnGraph(*pair, q=q).distance for q in sizes))
        for name, pair in pairs.items()
    ]
    print_table([("Configuration", "Edits", *(f"q={q}" for q in sizes)), *rows])


def precision_and_order(length=1000, queries=40, relatives=100, hashes=5, near=50):
    """Each query has relatives at 1 to 100 edits; a neighbor is one within `near`."""
    random = np.random.default_rng(1)
    roots = random_texts(random, DNA, queries, length)
    counts = random.integers(1, 2 * near + 1, (queries, relatives))
    items = [
        same_length_copy(random, root, n)
        for root, row in zip(roots, counts, strict=True)
        for n in row
    ]
    order = random.permutation(len(items))
    items = [items[place] for place in order]
    rows = []
    for tables in (1, 2, 4, 6, 10, 20):
        cells = []
        for share in (0.5, 1, 2, 3, 4):
            if share * tables % 1:
                cells.append("")
                continue
            method = ub.HashSearch(hashes=hashes, tables=tables, candidates=int(share * tables))
            found = ub.EditIndex(items, max_edits=length, method=method).within(roots)
            cells.append(f"{(found['distance'] <= near).mean():.2f}")
        rows.append((tables, *cells, f"{ordering(roots, items, found, hashes, tables):.2f}"))
    print_table([("L", *(f"{share}L" for share in ("½", "", 2, 3, 4)), "Order at 4L"), *rows])


def ordering(queries, items, found, hashes, tables):
    """The share of pairs of candidates that the count of equal hashes puts in the right order."""
    functions = ub.CauchyHash(ub.WindowEmbedding(len(items[0])), hashes * tables)
    left, right, distances = found.select("query", "match", "distance").to_numpy().T
    votes = (functions(queries)[left] == functions(items)[right]).sum(axis=1)
    compared = (left[:, None] == left) & (distances[:, None] < distances)
    return ((np.sign(votes[:, None] - votes)[compared] + 1) / 2).mean()


def recall(count=5000, queries=300):
    random, rows = np.random.default_rng(2), []
    for length in (100, 1000):
        items = random_texts(random, DNA, count, length)
        for name, options in (
            ("slides", {"method": "slides"}),
            ("approximate", {"approximate": True}),
        ):
            cells = []
            for percent in (1, 5, 10, 20):
                edits = length * percent // 100
                copies = [edited(random, DNA, text, edits) for text in items[:queries]]
                found = ub.EditIndex(items, max_edits=edits, **options).within(copies)
                cells.append(f"{(found['query'] == found['match']).sum() / queries:.2f}")
            rows.append((f"{length:,}", name, *cells))
    print_table([("Length", "Method", "1% edits", "5%", "10%", "20%"), *rows])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", help="not used: all the data is generated")
    parser.add_argument("--figures", type=Path)
    embedding_against_edits(parser.parse_args().figures)
    configurations()
    precision_and_order()
    recall()


if __name__ == "__main__":
    main()
