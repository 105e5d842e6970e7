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
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from unbraid.core.arrays import Codes
from unbraid.core.inlining import inlined
from unbraid.core.instructions import call_llvm, instruction, pointer_to

LANES = 32
CHUNK = 16
POSTINGS_AT_ONCE = 16
CHECK_BITS = 5

Lanes: TypeAlias = Any

_INT, _WORD = ir.IntType(32), ir.IntType(64)
_VECTOR, _CHUNK = ir.VectorType(_INT, LANES), ir.VectorType(_INT, CHUNK // 4)
_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)
_REGISTER = ir.VectorType(_INT, POSTINGS_AT_ONCE)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned_zeros(size: int) -> Codes:
    """An int32 array that starts on a cache line; a vector across two loads at half the speed."""
    space = np.zeros(size + 16, np.int32)
    return space[-space.__array_interface__["data"][0] % 64 // 4 :][:size]


def has_avx512() -> bool:
    """Whether the processor that kernels are being compiled for has it."""
    return "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]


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
def lane_numbers(builder: Any) -> Any:
    return _VECTOR(list(range(LANES)))


@instruction(_lanes)
def shift_in(builder: Any, lanes: Any, value: Any) -> Any:
    """Each lane takes the value of the one before it, and the first takes `value`."""
    return builder.shuffle_vector(
        lanes, _repeat(builder, value), _VECTOR([LANES, *range(LANES - 1)])
    )


@instruction(types.int64)
def last_lane(builder: Any, lanes: Any) -> Any:
    return builder.sext(builder.extract_element(lanes, _INT(LANES - 1)), _WORD)


@instruction(_lanes)
def load(builder: Any, array: Any, row: Any) -> Any:
    """Row `row` of an int32 array, taken as rows of `LANES` values."""
    return builder.load(_row(builder, array, row), align=4)


@instruction(_lanes)
def load_bytes(builder: Any, data: Any, index: Any) -> Any:
    """The bytes from `data[index]` on, four to a lane."""
    return builder.load(pointer_to(builder, data, index, _VECTOR), align=1)


@instruction(types.void)
def store(builder: Any, array: Any, row: Any, lanes: Any) -> None:
    builder.store(lanes, _row(builder, array, row), align=4)


def _row(builder: Any, array: Any, row: Any) -> Any:
    return pointer_to(builder, array, builder.mul(row, _WORD(LANES)), _VECTOR)


@instruction(types.void)
def copy_chunk(builder: Any, data: Any, start: Any, chunks: Any, lane: Any) -> None:
    """Make the `CHUNK` bytes from `data[start]` on a lane's chunk. It never reads past `data`."""
    last = builder.sub(data.nitems, _WORD(CHUNK))
    start = call_llvm(builder, "llvm.smin.i64", _WORD, start, last)
    chunk = builder.load(pointer_to(builder, data, start, _CHUNK), align=1)
    place = builder.mul(lane, _WORD(_CHUNK.count))
    builder.store(chunk, pointer_to(builder, chunks, place, _CHUNK), align=4)


@instruction(types.void)
def transpose_chunks(builder: Any, chunks: Any) -> None:
    """Turn `LANES` chunks into four rows: each lane's first four bytes, its next four, ..."""
    size = _CHUNK.count
    whole = builder.load(
        pointer_to(builder, chunks, _WORD(0), ir.VectorType(_INT, size * LANES)), align=4
    )
    for row in range(size):
        lanes = builder.shuffle_vector(whole, whole, _VECTOR(list(range(row, size * LANES, size))))
        builder.store(lanes, _row(builder, chunks, _WORD(row)), align=4)


@instruction(types.void)
def store_chosen(builder: Any, array: Any, index: Any, lanes: Any, mask: Any) -> None:
    """Write the lanes of a mask side by side from flat `index` on. It needs room for all lanes."""
    for first in range(0, LANES, _REGISTER.count):
        half = _REGISTER(list(range(first, first + _REGISTER.count)))
        values, keep = (builder.shuffle_vector(v, v, half) for v in (lanes, _is_set(builder, mask)))
        index = _compress(builder, array, index, values, keep)


def _compress(builder: Any, array: Any, index: Any, values: Any, keep: Any) -> Any:
    """Store the kept ones of sixteen values, and return the index after them."""
    count = _count(builder, keep)
    # Of LLVM's portable forms, one is very slow on AMD, and the other crashes on narrow registers.
    if has_avx512():
        name = "llvm.x86.avx512.mask.compress.v16i32"
        packed = call_llvm(builder, name, _REGISTER, values, values, keep)
        builder.store(packed, pointer_to(builder, array, index, _REGISTER), align=4)
    else:
        with builder.if_then(builder.icmp_signed(">", count, _WORD(0))):
            target = builder.gep(array.data, [index])
            call_llvm(
                builder, "llvm.masked.compressstore.v16i32", ir.VoidType(), values, target, keep
            )
    return builder.add(index, count)


def _is_set(builder: Any, mask: Any) -> Any:
    return builder.icmp_signed("<", mask, _VECTOR(None))


def _count(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.ctpop(builder.bitcast(flags, ir.IntType(flags.type.count))), _WORD)


@instruction(_lanes)
def below(builder: Any, lanes: Any, bound: Any) -> Any:
    """All ones in the lanes that are less than `bound`, as signed numbers; zero elsewhere."""
    return builder.sext(builder.icmp_signed("<", lanes, _repeat(builder, bound)), _VECTOR)


@instruction(_lanes)
def choose(builder: Any, mask: Any, if_set: Any, if_clear: Any) -> Any:
    return builder.select(
        _is_set(builder, mask), _repeat(builder, if_set), _repeat(builder, if_clear)
    )


@instruction(types.int64)
def count_lanes(builder: Any, mask: Any) -> Any:
    return _count(builder, _is_set(builder, mask))


@instruction(_lanes)
def count_bits(builder: Any, lanes: Any) -> Any:
    return call_llvm(builder, f"llvm.ctpop.v{LANES}i32", _VECTOR, lanes)


@instruction(_lanes)
def equal_bytes(builder: Any, first: Any, second: Any) -> Any:
    """All ones in each byte where the two agree."""
    same = builder.icmp_unsigned(
        "==", *(builder.bitcast(lanes, _BYTES) for lanes in (first, second))
    )
    return builder.bitcast(builder.sext(same, _BYTES), _VECTOR)


@instruction(_lanes)
def least_bytes(builder: Any, first: Any, second: Any) -> Any:
    operands = (builder.bitcast(lanes, _BYTES) for lanes in (first, second))
    return builder.bitcast(
        call_llvm(builder, f"llvm.umin.v{_BYTES.count}i8", _BYTES, *operands), _VECTOR
    )


@inlined
def keep_lanes(
    found: Codes, count: int, mask: Lanes, left: Lanes, right: Lanes, distance: Lanes
) -> int:
    """Append the lanes of a mask to the three rows of `found[:, :count]`; the new count."""
    if count_lanes(mask):
        store_chosen(found, count, left, mask)
        store_chosen(found, count + found.shape[1], right, mask)
        store_chosen(found, count + 2 * found.shape[1], distance, mask)
    return int(count + count_lanes(mask))


def _reduction(name: str) -> Any:
    def reduce(builder: Any, lanes: Any) -> Any:
        value = call_llvm(builder, f"llvm.vector.reduce.{name}.v{LANES}i32", _INT, lanes)
        return builder.sext(value, _WORD)

    return instruction(types.int64)(reduce)


total, least, greatest = _reduction("add"), _reduction("smin"), _reduction("smax")


@instruction(types.int64)
def keep_close(builder: Any, *operands: Any) -> Any:
    """`keep_close(postings, start, begin, mark, limit, item_mask, floor, kept, count)`.

    A posting is an int64 with an item under `item_mask` and a mark in the other bits. Of the
    `POSTINGS_AT_ONCE` postings from `start` on, take those from `begin` on whose item is
    `floor` or more and whose mark differs from `mark` in at most `limit` bits, none of them
    among the top `CHECK_BITS`. Append their items to `kept[:count]`, which needs room for
    all, and return the new count.
    """
    postings, start, begin, mark, limit, item_mask, floor, kept, count = operands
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
        builder.icmp_unsigned(">=", items, _repeat(builder, floor, ints)),
        builder.icmp_signed("<=", bits, _repeat(builder, limit, words)),
        builder.icmp_unsigned("<", difference, words([1 << (64 - CHECK_BITS)] * size)),
    ):
        keep = builder.and_(keep, test)
    return _compress(builder, kept, count, items, keep)
