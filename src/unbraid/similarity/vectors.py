"""Vector instructions for kernels, as portable LLVM IR.

A `Lanes` value is `LANES` 32-bit integers that move in step. It takes `& | ^ ~ + - << >>`
(`>>` shifts in zeros), with an integer on the right standing for itself in every lane. LLVM
maps it to whatever the processor has: two AVX-512 registers, four of AVX2, eight of SSE or NEON.
"""

import operator
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from unbraid.core.arrays import Codes
from unbraid.similarity.bits import call_llvm, instruction, pointer_to

LANES = 32
POSTINGS_AT_ONCE = 16
CHECK_BITS = 5

Lanes: TypeAlias = Any

_INT, _WORD = ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_INT, LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned_zeros(size: int) -> Codes:
    """An int32 array that starts on a cache line; a vector across two loads at half the speed."""
    space = np.zeros(size + 16, np.int32)
    return space[-space.__array_interface__["data"][0] % 64 // 4 :][:size]


def _repeat(builder: Any, value: Any, kind: Any = _VECTOR) -> Any:
    """`value` in every lane, unless it is a vector already."""
    if isinstance(value.type, ir.VectorType):
        return value
    resize = builder.trunc if value.type.width > kind.element.width else builder.sext
    first = builder.insert_element(kind(None), resize(value, kind.element), _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, kind.count)(None))


def _define_operator(function: Any, opcode: str, *right: Any) -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, operands: Any, keywords: Any) -> Any:
            return _lanes(*operands) if operands[0] == _lanes else None

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return getattr(builder, opcode)(*(_repeat(builder, operand) for operand in operands))

    infer_global(function)(Typing)
    lower_builtin(function, _lanes, *right)(emit)


_define_operator(operator.invert, "not_")
for _opcode in ("and_", "or_", "xor", "add", "sub", "mul"):
    _define_operator(getattr(operator, _opcode), _opcode, types.Any)
_define_operator(operator.lshift, "shl", types.Any)
_define_operator(operator.rshift, "lshr", types.Any)


@instruction(_lanes)
def repeat(builder: Any, value: Any) -> Any:
    return _repeat(builder, value)


@instruction(_lanes)
def load(builder: Any, array: Any, row: Any) -> Any:
    """Row `row` of an int32 array, taken as rows of `LANES` values."""
    return builder.load(_row(builder, array, row), align=4)


@instruction(types.void)
def store(builder: Any, array: Any, row: Any, lanes: Any) -> None:
    builder.store(lanes, _row(builder, array, row), align=4)


def _row(builder: Any, array: Any, row: Any) -> Any:
    return pointer_to(builder, array, builder.mul(row, _WORD(LANES)), _VECTOR)


@instruction(_lanes)
def four_bytes(builder: Any, data: Any, starts: Any, offset: Any) -> Any:
    """For each lane, the bytes from `data[starts[lane] + offset]` on; never past the array.

    `starts` is an int64 array, or one integer for all lanes.
    """
    last = builder.sub(data.nitems, _WORD(4))

    def read(start: Any) -> Any:
        index = call_llvm(builder, "llvm.smin.i64", _WORD, builder.add(start, offset), last)
        return builder.load(pointer_to(builder, data, index, _INT), align=1)

    if isinstance(starts, ir.Value):
        return _repeat(builder, read(starts))
    lanes = _VECTOR(None)
    for lane in range(LANES):
        start = builder.load(builder.gep(starts.data, [_WORD(lane)]))
        lanes = builder.insert_element(lanes, read(start), _INT(lane))
    return lanes


@instruction(_lanes)
def below(builder: Any, lanes: Any, bound: Any) -> Any:
    """All ones in the lanes that are less than `bound`, as signed numbers; zero elsewhere."""
    return builder.sext(builder.icmp_signed("<", lanes, _repeat(builder, bound)), _VECTOR)


@instruction(_lanes)
def choose(builder: Any, mask: Any, if_set: Any, if_clear: Any) -> Any:
    is_set = builder.icmp_signed("<", mask, _VECTOR(None))
    return builder.select(is_set, _repeat(builder, if_set), _repeat(builder, if_clear))


@instruction(types.int64)
def set_lanes(builder: Any, mask: Any) -> Any:
    """One bit for each lane of a mask."""
    is_set = builder.icmp_signed("<", mask, _VECTOR(None))
    return builder.zext(builder.bitcast(is_set, ir.IntType(LANES)), _WORD)


@instruction(_lanes)
def count_bits(builder: Any, lanes: Any) -> Any:
    return call_llvm(builder, f"llvm.ctpop.v{LANES}i32", _VECTOR, lanes)


def _reduction(name: str) -> Any:
    def reduce(builder: Any, lanes: Any) -> Any:
        value = call_llvm(builder, f"llvm.vector.reduce.{name}.v{LANES}i32", _INT, lanes)
        return builder.sext(value, _WORD)

    return instruction(types.int64)(reduce)


total, least, greatest = _reduction("add"), _reduction("smin"), _reduction("smax")


@instruction(types.int64)
def keep_close(builder: Any, *operands: Any) -> Any:
    """`keep_close(postings, start, begin, mark, limit, item_mask, floor, end, kept, count)`.

    A posting is an int64 with an item under `item_mask` and a mark in the other bits. Of the
    `POSTINGS_AT_ONCE` postings from `start` on, take those from `begin` on whose item is in
    `range(floor, end)` and whose mark differs from `mark` in at most `limit` bits, none of them
    among the top `CHECK_BITS`. Append their items to `kept[:count]`, which needs room for all,
    and return the new count.
    """
    postings, start, begin, mark, limit, item_mask, floor, end, kept, count = operands
    size = POSTINGS_AT_ONCE
    words, ints = ir.VectorType(_WORD, size), ir.VectorType(_INT, size)
    found = builder.load(pointer_to(builder, postings, start, words), align=8)
    items = builder.and_(builder.trunc(found, ints), _repeat(builder, item_mask, ints))
    difference = builder.xor(found, _repeat(builder, mark, words))
    difference = builder.and_(difference, _repeat(builder, builder.not_(item_mask), words))
    bits = call_llvm(builder, f"llvm.ctpop.v{size}i64", words, difference)
    skipped = _repeat(builder, builder.sub(begin, start), ints)
    keep = builder.icmp_signed(">=", ints(list(range(size))), skipped)
    for test in (
        builder.icmp_signed(">=", items, _repeat(builder, floor, ints)),
        builder.icmp_signed("<", items, _repeat(builder, end, ints)),
        builder.icmp_signed("<=", bits, _repeat(builder, limit, words)),
        builder.icmp_unsigned("<", difference, words([1 << (64 - CHECK_BITS)] * size)),
    ):
        keep = builder.and_(keep, test)
    compress = f"llvm.experimental.vector.compress.v{size}i32"
    packed = call_llvm(builder, compress, ints, items, keep, ints(ir.Undefined))
    builder.store(packed, pointer_to(builder, kept, count, ints), align=4)
    added = builder.ctpop(builder.bitcast(keep, ir.IntType(size)))
    return builder.add(count, builder.zext(added, _WORD))
