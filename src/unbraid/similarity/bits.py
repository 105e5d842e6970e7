"""Machine words: single instructions that Numba does not expose, and what is built on them.

Words are signed 64-bit integers throughout, since Numba turns a mix of signs into floats.
Arrays of symbols end in `PADDING` spare bytes, so wide reads may start at any symbol.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import StarArgTuple
from numba.extending import intrinsic

from unbraid.core.arrays import Bytes
from unbraid.core.inlining import inlined

PADDING = 192

# Numba widens a narrow or unsigned integer with this, where `int()` would keep its type.
signed = cast(Callable[[Any], int], np.int64)

# Odd multipliers that spread every input bit over the high bits of the product.
GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)
_STIRRER = 0x2545F4914F6CDD1D

_WORD = ir.IntType(64)


def instruction(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *operands)`, which writes LLVM IR, callable from kernels.

    Integers reach `emit` as 64-bit values, and arrays as structures with `data` and `nitems`.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands = []
            packed = cgutils.unpack_tuple(builder, arguments[0])
            for kind, value in zip(signature.args[0], packed, strict=True):
                if isinstance(kind, types.Array):
                    value = context.make_array(kind)(context, builder, value)
                elif isinstance(kind, types.Integer):
                    value = context.cast(builder, value, kind, types.int64)
                operands.append(value)
            outcome = emit(builder, *operands)
            return context.get_dummy_value() if result is types.void else outcome

        def declare(typing_context: Any, *operands: Any) -> Any:
            return result(StarArgTuple.from_types(operands)), generate

        declare.__name__, declare.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(declare)

    return define


def pointer_to(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array.data, [index]), kind.as_pointer())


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


@inlined
def stir(word: int) -> int:
    word *= GOLDEN
    return (word ^ ((word >> 32) & 0xFFFFFFFF)) * _STIRRER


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
