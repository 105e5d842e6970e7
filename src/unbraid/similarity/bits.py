"""Machine words: single instructions that Numba does not expose, and what is built on them.

Words are signed 64-bit integers throughout, since Numba turns a mix of signs into floats.
Arrays of symbols end in `PADDING` spare bytes, so wide reads may start at any symbol.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from unbraid.core.arrays import Bytes
from unbraid.core.inlining import inlined
from unbraid.core.instructions import instruction, pointer_to
from unbraid.core.kernels import signed

PADDING = 192

# Odd multipliers that spread every input bit over the high bits of the product.
GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)
_STIRRER = 0x2545F4914F6CDD1D

_WORD = ir.IntType(64)


@instruction(types.int64)
def word_at(builder: Any, data: Any, index: Any) -> Any:
    """The eight bytes from `data[index]` on, the first one lowest."""
    return builder.load(pointer_to(builder, data, index, _WORD), align=1)


@instruction(types.int64)
def trailing_zeros(builder: Any, word: Any) -> Any:
    return builder.cttz(word, cgutils.false_bit)


@instruction(types.int64)
def leading_zeros(builder: Any, word: Any) -> Any:
    return builder.ctlz(word, cgutils.false_bit)


@instruction(types.int64)
def wrapped_product(builder: Any, first: Any, second: Any) -> Any:
    """The low 64 bits. With `*` a signed overflow is undefined, and LLVM does build on that."""
    return builder.mul(first, second)


@inlined
def stir(word: int) -> int:
    word = wrapped_product(word, GOLDEN)
    return signed(wrapped_product(word ^ ((word >> 32) & 0xFFFFFFFF), _STIRRER))


@inlined
def hash_span(data: Bytes, start: int, length: int, seed: int) -> int:
    """A hash of `data[start : start + length]`. Saved indexes depend on its values."""
    while length >= 8:
        seed = stir(seed ^ word_at(data, start))
        start += 8
        length -= 8
    return stir(seed ^ (word_at(data, start) & ((1 << (8 * length)) - 1)))


@inlined
def slot_of(key: int, slots: int) -> int:
    """Spread keys over `range(slots)`, leaving their top eight bits for other uses."""
    return (((key >> 25) & 0x7FFFFFFF) * slots) >> 31


@inlined
def common_prefix(first: Bytes, first_at: int, second: Bytes, second_at: int, most: int) -> int:
    """How many bytes agree from these two places on, up to `most`."""
    length = 0
    while True:
        difference = word_at(first, first_at + length) ^ word_at(second, second_at + length)
        if difference or length + 8 >= most:
            return int(min(length + (trailing_zeros(difference) >> 3), most))
        length += 8


@inlined
def common_suffix(first: Bytes, first_end: int, second: Bytes, second_end: int, most: int) -> int:
    """How many bytes agree before these two places; the last seven of `most` may go unseen."""
    length = 0
    while length + 8 <= most:
        back = length + 8
        difference = word_at(first, first_end - back) ^ word_at(second, second_end - back)
        if difference:
            return int(length + (leading_zeros(difference) >> 3))
        length = back
    return length
