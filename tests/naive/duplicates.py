"""Grouping by comparing each document with every kept one, and collections to try it on."""

from tests.naive.similarity import LETTERS, edited, matches, random_text


def groups(texts, against=(), order=None, within=True, **cutoff):
    """For each text, the position of the one kept for it. `against` is numbered on from them."""
    both = [*texts, *against]
    near = {(left, right) for left, right, _ in matches(both, texts, **cutoff)}
    kept, found = list(range(len(texts), len(both))), {}
    for row in order or range(len(texts)):
        found[row] = next((leader for leader in kept if (leader, row) in near), row)
        kept += [row] * (found[row] == row and within)
    return [found[row] for row in range(len(texts))]


def chains(random, count, lengths, alphabet=LETTERS):
    """Most texts are edits of an earlier one, which may be an edit itself."""
    texts = []
    for _ in range(count):
        if texts and random.random() < 0.6:
            text = random.choice(texts)
            texts.append(edited(random, alphabet, text, random.randint(0, len(text) // 7 + 1)))
        else:
            texts.append(random_text(random, alphabet, random.choice(lengths)))
    random.shuffle(texts)
    return texts
