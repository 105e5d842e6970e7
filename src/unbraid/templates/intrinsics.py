"""Machine operations that Numba does not offer. Only kernels can call them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.cpython.unsafe import numbers

from unbraid.core.instructions import instruction, pointer_to

_WORD, _DOUBLE_WORD, _STRETCH = ir.IntType(64), ir.IntType(128), ir.VectorType(ir.IntType(8), 64)

trailing_zeros: Any = numbers.trailing_zeros


@instruction(types.uint64)
def load_eight(builder: Any, data: Any, start: Any) -> Any:
    """`data[start:start + 8]`, which must exist, as an integer."""
    return builder.load(pointer_to(builder, data, start, _WORD), align=1)


@instruction(types.uint64)
def line_feed_bits(builder: Any, data: Any, start: Any) -> Any:
    """A bit for each byte of `data[start:start + 64]`, which must exist, set at line feeds."""
    stretch = builder.load(pointer_to(builder, data, start, _STRETCH), align=1)
    equal = builder.icmp_unsigned("==", stretch, ir.Constant(_STRETCH, [10] * 64))
    return builder.bitcast(equal, _WORD)


@instruction(types.uint64)
def folded_product(builder: Any, left: Any, right: Any) -> Any:
    """The high half of a 128-bit product, exclusive-or its low half."""
    product = builder.mul(builder.zext(left, _DOUBLE_WORD), builder.zext(right, _DOUBLE_WORD))
    high = builder.lshr(product, ir.Constant(_DOUBLE_WORD, 64))
    return builder.trunc(builder.xor(product, high), _WORD)
