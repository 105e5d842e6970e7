"""Section 4.3: English and Spanish, interleaved letter by letter."""

import re
import unicodedata
from functools import partial
from pathlib import Path

import numpy as np

import unbraid as ub
from benchmarks.paper.charts import Chart, mean_curves
from benchmarks.paper.contenders import DEFAULT, default_labels, labeling, paper
from unbraid.core.events import Events
from unbraid.markov.pairs import count_pairs
from unbraid.separation.paper.window import DEFAULT_RADIUS, WindowDecoder

FORTUNES = Path("/usr/share/games/fortunes")
ENGLISH = ["cookie", "humorists", "literature", "people", "politics", "science", "wisdom", "work"]
LETTERS = 27  # The space, then a to z.


def available(folder):
    return (folder / ENGLISH[0]).exists() and (folder / "es").exists()


def read_texts(folder):
    """English and Spanish as codes, without case, accents, punctuation or authors' names."""
    files = [folder / name for name in ENGLISH], sorted(folder.glob("es/*.fortunes"))
    return [letters("".join(path.read_text("utf-8") for path in paths)) for paths in files]


def letters(text):
    text = re.sub(r"^\s+--.*", "", text, flags=re.MULTILINE)
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore")
    spaced = np.frombuffer(re.sub(rb"[^a-z]+", b" ", plain), np.uint8).astype(np.int32)
    return (spaced - ord("a") + 1).clip(min=0)


def interleave(texts, length, seed, *, shared):
    """A stretch of each text, merged by a fair coin, and each letter's language."""
    random = np.random.default_rng(seed)
    labels, symbols = random.integers(2, size=length), np.empty(length, np.int32)
    for language, text in enumerate(texts):
        positions = random.integers(len(text)) + np.arange(np.sum(labels == language))
        offset = 0 if shared else language * LETTERS
        symbols[labels == language] = text.take(positions, mode="wrap") + offset
    return symbols, labels


def accuracy(label, problem):
    symbols, labels = problem
    return ub.metrics.accuracy(labels, label(symbols))


def told_the_chains(texts):
    """Section 6 with each language's true letter pairs: what knowing the answer is worth."""
    pairs = np.array([count_pairs([Events(text)], LETTERS).dense() + 0.5 for text in texts])
    totals = pairs.sum(axis=2, keepdims=True)
    shares = totals[..., 0] / totals.sum(axis=1) / len(texts)
    decoder = WindowDecoder(shares, pairs / totals, DEFAULT_RADIUS)
    return lambda symbols: decoder.decode(symbols)[0]


def english_and_spanish(folder, with_default):
    texts = read_texts(folder)
    robust = {"4.3, k given": labeling(paper("robust", 2))}
    default = {DEFAULT: default_labels} if with_default else {}

    def chart(title, methods, lengths, seeds, shared):
        problem = partial(interleave, texts, shared=shared)
        curves = mean_curves(methods | default, lengths, problem, accuracy, seeds)
        return Chart(title, "Letters", "Letters labeled right", lengths, curves, "{:.1%}")

    disjoint = {"4.1, k given": labeling(paper("known-k", 2)), **robust}
    overlapping = {
        "5 and 6, k given": labeling(paper("overlap", 2)),
        **robust,
        "6, true chains": told_the_chains(texts),
    }
    return [
        chart("Separate letters", disjoint, [500, 2000, 10_000, 100_000, 1_000_000], 10, False),
        chart("Shared letters", overlapping, [2000, 10_000, 100_000], 3, True),
    ]
