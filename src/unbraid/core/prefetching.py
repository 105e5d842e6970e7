"""Ask for memory before it is needed."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from unbraid.core.instructions import call_llvm, instruction, pointer_to


@instruction(types.void)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """In a kernel, start bringing a contiguous `array.flat[index]` into the cache."""
    address = pointer_to(builder, array, index, cgutils.int8_t)
    for_reading, keep_close, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, as_data)
