"""Machine operations that Numba does not offer. Only kernels can call them."""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

_BYTE, _WORD, _DOUBLE_WORD = ir.IntType(8), ir.IntType(64), ir.IntType(128)


def _load(kind: Any, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.bitcast(builder.gep(array.data, [arguments[1]]), kind.as_pointer())
    return builder.load(address, align=1)


def _load_eight(typing_context: Any, data: Any, start: Any) -> Any:
    """`data[start:start + 8]`, which must exist, as an integer."""
    return types.uint64(data, types.int64), partial(_load, _WORD)


def _line_feed_bits(typing_context: Any, data: Any, start: Any) -> Any:
    """A bit for each byte of `data[start:start + 64]`, which must exist, set at line feeds."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _load(ir.VectorType(_BYTE, 64), context, builder, signature, arguments)
        equal = builder.icmp_unsigned("==", vector, ir.Constant(vector.type, [10] * 64))
        return builder.bitcast(equal, _WORD)

    return types.uint64(data, types.int64), generate


def _folded_product(typing_context: Any, left: Any, right: Any) -> Any:
    """The high half of a 128-bit product, exclusive-or its low half."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.mul(*(builder.zext(factor, _DOUBLE_WORD) for factor in arguments))
        high = builder.lshr(product, ir.Constant(_DOUBLE_WORD, 64))
        return builder.trunc(builder.xor(product, high), _WORD)

    return types.uint64(types.uint64, types.uint64), generate


load_eight: Any = intrinsic(_load_eight)
line_feed_bits: Any = intrinsic(_line_feed_bits)
folded_product: Any = intrinsic(_folded_product)
trailing_zeros: Any = numbers.trailing_zeros
