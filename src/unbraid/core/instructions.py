"""Machine instructions that Numba does not expose, written as LLVM IR."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import StarArgTuple
from numba.extending import intrinsic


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


def call_llvm(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)
