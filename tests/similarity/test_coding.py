from random import Random

import numpy as np
import pytest

from tests.naive import similarity as naive
from unbraid.similarity import coding, copies
from unbraid.similarity.coding import Coder
from unbraid.similarity.copies import Copies


@pytest.mark.parametrize("workers", [1, 3, 4])
def test_texts_coded_in_parts_on_threads_decode_to_themselves(workers, monkeypatch):
    monkeypatch.setattr(coding, "_SYMBOLS_AT_ONCE", 300)
    random = Random(0)
    # New symbols keep coming, a zero among them, until they no longer fit a byte.
    alphabets = ("ab", "ab\0", "aÿ\u0100😀", naive.IDEOGRAPHS, "ab")
    texts = [
        naive.random_text(random, a, random.randrange(90)) for a in alphabets for _ in range(60)
    ]
    coder, alone = Coder(), Coder()
    items = coder.learn(texts, workers)
    points = list(coder.alphabet)
    assert ["".join(chr(points[code - 1]) for code in items[i]) for i in range(300)] == texts
    np.testing.assert_array_equal(items.codes, alone.learn(texts).codes)
    assert coder.encode(["a\U0010ffff"], workers)[0].tolist() == [points.index(97) + 1, 0]


@pytest.mark.parametrize("workers", [1, 3, 4])
def test_copies_are_the_same_on_any_number_of_threads(workers, monkeypatch):
    monkeypatch.setattr(copies, "_SYMBOLS_PER_THREAD", 10)
    texts = [*naive.families(Random(0), "ab", 2000, range(12), edits=2), None]
    last = {text: place for place, text in enumerate(texts)} | {None: -1}
    assert Copies.of(Coder().learn(texts), workers).last.tolist() == [last[text] for text in texts]
