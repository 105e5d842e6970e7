from random import Random

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from tests.naive.similarity import LETTERS, edited, random_text
from unbraid.similarity.verifiers.wavefront import long_distance


@pytest.mark.parametrize("alphabet", ["ab", "\0a\xff", LETTERS])
@pytest.mark.parametrize("length", [0, 1, 31, 1023, 1024, 1025, 9000])
def test_distances_at_and_around_the_limit(alphabet, length):
    random = Random(length)
    for _ in range(12):
        first = random_text(random, alphabet, length)
        second = edited(random, alphabet, first, random.choice([0, 1, 40, 900]))
        place, (added, dropped) = random.randint(0, length), random.choices([0, 2500], k=2)
        second = second[:place] + random_text(random, alphabet, added) + second[place + dropped :]
        distance = Levenshtein.distance(first, second)
        pair = [np.frombuffer(text.encode("latin-1"), np.uint8) for text in (first, second)]
        random.shuffle(pair)
        for limit in (0, max(distance - 1, 0), distance, distance + 1, 20_000):
            assert long_distance(*pair, limit) == min(distance, limit + 1)
