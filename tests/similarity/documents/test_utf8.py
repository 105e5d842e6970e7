from collections import Counter
from random import Random

import numpy as np
import pytest

from unbraid.core.arrays import offsets_of
from unbraid.similarity.bits import PADDING
from unbraid.similarity.documents.utf8 import ASCII, Codebook, census, decode

# The first and last code point of each length in UTF-8.
BORDERS = "\0\x7f\x80\u07ff\u0800\uffff\U00010000\U0010ffff"


@pytest.mark.parametrize("plain", [0, 3, 100])
@pytest.mark.parametrize("is_wide", [False, True])
def test_any_rows_come_back_as_python_decodes_them(plain, is_wide):
    random = Random(plain)
    alphabet = BORDERS + "abcdefgh" * plain + "".join(map(chr, range(900, 900 + 300 * is_wide)))
    texts = ["".join(random.choices(alphabet, k=random.randrange(40))) for _ in range(300)]
    text = np.array(bytearray("".join(texts).encode() + bytes(PADDING)))
    others, counts = census(text)
    expected = Counter(ord(symbol) for symbol in "".join(texts) if ord(symbol) >= ASCII)
    assert dict(zip(others.tolist(), counts.tolist(), strict=True)) == expected

    points, rows = np.append(np.arange(ASCII), others), np.array(random.sample(range(300), 200))
    places = offsets_of(np.array([len(text.encode()) for text in texts]))
    offsets = offsets_of(np.array([len(texts[row]) for row in rows]))
    data, wide = np.zeros(offsets[-1], np.uint8), np.zeros(offsets[-1] * is_wide, np.int32)
    spans = np.stack([places[rows], places[rows + 1]])
    decode(text, np.arange(len(rows)), spans, offsets, Codebook.of(points), data, wide)
    decoded = "".join(map(chr, points[wide if is_wide else data]))
    assert decoded == "".join(texts[row] for row in rows)
