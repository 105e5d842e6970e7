"""Generated strings for the edit-distance benchmarks."""

import numpy as np


def random_texts(random, alphabet, count, length):
    symbols = np.frombuffer(alphabet.encode(), np.uint8)
    return [row.tobytes().decode() for row in random.choice(symbols, (count, length))]


def edited(random, alphabet, text, edits):
    symbols = list(text)
    for share, kind, symbol in random.random((edits, 3)):
        place, new = int(share * len(symbols)), [alphabet[int(symbol * len(alphabet))]]
        symbols[place : place + (kind < 2 / 3)] = new if kind > 1 / 3 else []
    return "".join(symbols)


def twins(count, length, edits, alphabet="ACGT"):
    """Random texts, each with one copy that is up to `edits` edits away, shuffled."""
    random = np.random.default_rng(0)
    texts = random_texts(random, alphabet, count // 2, length)
    texts += [edited(random, alphabet, text, random.integers(edits + 1)) for text in texts]
    return [texts[place] for place in random.permutation(len(texts))]


def typos(words, count, edits):
    random, letters = np.random.default_rng(1), "abcdefghijklmnopqrstuvwxyz"
    chosen = random.integers(len(words), size=count)
    return [edited(random, letters, words[at], random.integers(edits + 1)) for at in chosen]
