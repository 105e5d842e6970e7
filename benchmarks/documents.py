"""A large corpus with known copies, assembled from real sentences."""

import re

import numpy as np
import polars as pl

from benchmarks.strings import edited

LETTERS = "abcdefghijklmnopqrstuvwxyz "


def texts_of(data, name):
    return pl.read_ndjson(data / "duplicates" / f"{name}.jsonl.gz")["text"].to_list()


def sentences_of(data):
    parts = (part for text in texts_of(data, "reuters") for part in re.split(r"(?<=\.) ", text))
    return sorted({part for part in parts if 40 <= len(part) <= 400})


def phrases_of(sentences):
    """Every three words in a row, as often as they occur."""
    words = " ".join(sentences).split()
    return [" ".join(words[start : start + 3]) for start in range(0, len(words) - 2, 3)]


def write_corpus(path, sentences, count, length):
    """Documents of at least `length` characters. Returns the pairs of an original and its copy.

    A tenth are copies, in which up to a tenth of the characters are edited at random places.
    """
    random = np.random.default_rng(0)
    sizes = np.array([len(sentence) + 1 for sentence in sentences])
    picks = random.integers(len(sentences), size=(count, 32), dtype=np.int32)
    planted = random.permutation(count)[: count // 10 * 2].reshape(-1, 2)
    picks[planted[:, 1]] = picks[planted[:, 0]]
    copies = set(planted[:, 1].tolist())

    def document(row):
        chosen = picks[row, : np.searchsorted(sizes[picks[row]].cumsum(), length) + 1]
        text = " ".join([sentences[pick] for pick in chosen.tolist()])
        if row in copies:
            return edited(random, LETTERS, text, random.integers(len(text) // 10 + 1))
        return text

    with path.open("wb") as file:
        for start in range(0, count, 10_000):
            rows = range(start, min(start + 10_000, count))
            pl.DataFrame({"id": rows, "text": list(map(document, rows))}).write_ndjson(file)
    return np.sort(planted, axis=1)
