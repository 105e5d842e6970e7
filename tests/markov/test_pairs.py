from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unbraid.core.errors import LimitError
from unbraid.core.events import Events
from unbraid.markov import pairs
from unbraid.markov.pairs import count_pairs


def assert_counts_match(counts, stream, size):
    found = zip(counts.firsts, counts.seconds, counts.counts, strict=True)
    expected = Counter(pair for pair in pairwise(stream) if min(pair) >= 0 and max(pair) < size)
    assert {(first, second): count for first, second, count in found} == expected
    occurrences = Counter(stream)
    assert counts.symbols.tolist() == [occurrences[code] for code in range(size)]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.lists(st.integers(-1, 5), max_size=12), max_size=6))
def test_blocks_count_as_one_sequence(blocks):
    counts = count_pairs((Events(np.array(block, np.int32)) for block in blocks), 4, workers=1)
    assert_counts_match(counts, [code for block in blocks for code in block], 4)
    assert np.array_equal(counts.pairs.toarray(), counts.dense())


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(("dtype", "lowest"), [(np.uint8, 0), (np.int32, -2)])
def test_the_compiled_path_agrees_across_chunks(monkeypatch, dtype, lowest, workers):
    monkeypatch.setattr(pairs, "_CHUNK", 500)
    monkeypatch.setattr(pairs, "_FEWEST_FOR_TABLE", 1)
    strided = np.random.default_rng(0).integers(lowest, 12, 6020).astype(dtype)[::2]
    counts = count_pairs([Events(strided[:1234]), Events(strided[1234:])], 10, workers)
    assert_counts_match(counts, strided.tolist(), 10)
    assert strided.flags.writeable


def test_a_huge_alphabet_is_counted_but_never_made_dense():
    stream = np.random.default_rng(0).integers(200_000, size=1000, dtype=np.int32)
    counts = count_pairs([Events(stream)], 200_000)
    assert_counts_match(counts, stream.tolist(), 200_000)
    with pytest.raises(LimitError, match="up to 4,000 distinct symbols"):
        counts.dense()


def test_compact_drops_codes_that_never_occur():
    counts = count_pairs([Events(np.array([7, 2, 2, 7, 4], np.int32))], 9)
    assert_counts_match(counts.compact(), [2, 0, 0, 2, 1], 3)
