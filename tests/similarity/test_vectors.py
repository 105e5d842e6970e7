import numpy as np

from unbraid.core.kernels import kernel
from unbraid.similarity import bits, vectors
from unbraid.similarity.vectors import LANES


@kernel
def every_lane_operation(rows, data, starts, results):
    first, second = vectors.load(rows, 0), vectors.load(rows, 1)
    is_less = vectors.below(first, second)
    vectors.store(results, 0, (first & second) | (first ^ 5))
    vectors.store(results, 1, ~first + second - 3)
    vectors.store(results, 2, (first << 3) * second)
    vectors.store(results, 3, first >> (second & 31))
    vectors.store(results, 4, vectors.choose(is_less, first, 7))
    vectors.store(results, 5, vectors.count_bits(first) + vectors.repeat(1))
    vectors.store(results, 6, vectors.load_bytes(data, 1) ^ vectors.lane_numbers())
    vectors.store(results, 7, vectors.least_bytes(first, second))
    vectors.store(results, 8, vectors.equal_bytes(first & 0x01010101, second & 0x01010101))
    vectors.store_chosen(results, 9 * LANES, first, is_less)
    for lane in range(LANES):
        vectors.copy_chunk(data, starts[lane], results[10], lane)
    vectors.transpose_chunks(results[10])
    reduced = vectors.total(first >> 8), vectors.least(first), vectors.greatest(first)
    return vectors.count_lanes(is_less), reduced


@kernel
def every_word_operation(data, other):
    word = bits.word_at(data, 1)
    ends = bits.common_prefix(data, 0, other, 0, 24), bits.common_suffix(data, 24, other, 24, 24)
    return word, bits.trailing_zeros(40), bits.leading_zeros(40), ends


@kernel
def sift(postings, begin, mark, limit, floor, kept):
    return vectors.keep_close(postings, 0, begin, mark, limit, 255, floor, kept, 1)


def test_lanes_agree_with_numpy():
    random = np.random.default_rng(0)
    rows = random.integers(-(2**31), 2**31, (2, LANES), np.int32)
    data, starts = random.integers(0, 256, 140, np.uint8), 5 * np.arange(LANES)
    results = np.zeros((14, LANES), np.int32)
    chosen, reduced = every_lane_operation(rows, data, starts, results)
    first, second = rows
    plain = first.view(np.uint32)
    words = np.ndarray(137, np.int32, data, strides=1)
    expected = [
        (first & second) | (first ^ 5),
        ~first + second - 3,
        (first << 3) * second,
        (plain >> (second & 31).astype(np.uint32)).view(np.int32),
        np.where(first < second, first, 7),
        np.bitwise_count(plain) + 1,
        words[1:129:4] ^ np.arange(LANES),
        np.minimum(*rows.view(np.uint8)).view(np.int32),
        (np.equal(*rows.view(np.uint8) & 1) * np.uint8(255)).view(np.int32),
    ]
    np.testing.assert_array_equal(results[:9], expected)
    assert results[9, :chosen].tolist() == first[first < second].tolist()
    assert results[10:].tolist() == [
        words[np.minimum(starts, 124) + at].tolist() for at in (0, 4, 8, 12)
    ]
    assert reduced == ((plain >> 8).sum(), first.min(), first.max())


def test_words():
    data = np.arange(32, dtype=np.uint8)
    other = np.where(np.isin(data, [9, 13]), 0, data)
    word = int.from_bytes(bytes(range(1, 9)), "little")
    assert every_word_operation(data, other) == (word, 3, 58, (9, 10))


def test_sifting_applies_every_test():
    marks = np.zeros(16, np.int64)
    marks[[5, 6, 7]] = 0b11 << 8, 0b111 << 8, 1 << 62
    postings, kept = (marks ^ (9 << 20)) | np.arange(100, 116), np.zeros(17, np.int32)
    assert kept[1 : sift(postings, 2, 9 << 20, 2, 0, kept)].tolist() == [
        102,
        103,
        104,
        105,
        *range(108, 116),
    ]
    assert kept[1 : sift(postings, -5, 9 << 20, 0, 113, kept)].tolist() == [113, 114, 115]


def test_aligned_zeros_start_on_a_cache_line():
    arrays = [vectors.aligned_zeros(size) for size in range(1, 40)]
    assert [(len(a), a.ctypes.data % 64, a.any()) for a in arrays] == [
        (n, 0, False) for n in range(1, 40)
    ]
