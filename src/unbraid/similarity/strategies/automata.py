"""Levenshtein automata that run on a whole tile of items at once, one bit for each.

After `i` symbols of a query, the state `(edits, shift)` holds the items whose first `i + shift`
symbols lie within `edits` edits of those (Wu and Manber, CACM 35(10), 1992). When all the items
have one length, few states can still lead to a match: eight at most under three edits. So there is
an automaton for each budget and difference in length, with its states in registers.
"""

from functools import reduce
from itertools import product
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types

from unbraid.core.instructions import call_llvm, instruction, pointer_to
from unbraid.similarity.vectors import LANES, has_avx512

# States, and the time to compile them, grow with the square and the cube of this.
MOST_EDITS = 6

_SHIFTS = 2 * MOST_EDITS + 1
_INT, _WORD = ir.IntType(32), ir.IntType(64)

_State: TypeAlias = tuple[int, int]


@instruction(types.boolean)
def run_automaton(builder: Any, *operands: Any) -> Any:
    """`run_automaton(data, start, length, holders, item_length, budget, within)`: any matches?

    The query is `data[start : start + length]`. Row `symbol * item_length + place` of `holders`
    has the items that hold a symbol at a place; `MOST_EDITS` rows around those must be readable.
    The last row of `within` says which items there are. Its row `edits` gets those within so many
    edits, from the difference in length up to `budget`.
    """
    _, _, length, _, item_length, budget, _ = operands
    # A strip of the tile is as wide as lets the states of three edits stay in registers.
    strip = ir.VectorType(_INT, LANES if has_avx512() else LANES // 4)
    matching = cgutils.alloca_once_value(builder, strip(None))
    choice = builder.add(builder.mul(budget, _WORD(_SHIFTS)), builder.sub(item_length, length))
    with cgutils.for_range_slice(builder, _WORD(0), _WORD(LANES), _WORD(strip.count)) as (lane, _):
        done = builder.append_basic_block()
        switch = builder.switch(choice, done)
        for most in range(MOST_EDITS + 1):
            for excess in range(-most, most + 1):
                builder.position_at_end(builder.append_basic_block())
                switch.add_case(_WORD(most * _SHIFTS + excess), builder.block)
                found = _write_automaton(builder, operands, (strip, lane), most, excess)
                builder.store(builder.or_(builder.load(matching), found), matching)
                builder.branch(done)
        builder.position_at_end(done)
    return _has_bits(builder, builder.load(matching))


def _write_automaton(
    builder: Any, operands: Any, strip: tuple[Any, Any], budget: int, excess: int
) -> Any:
    """For items `excess` symbols longer than the query. Returns the strip's matches."""
    data, start, length, holders, item_length, _, within = operands
    kind, lane = strip

    def address(array: Any, row: Any, offset: int) -> Any:
        first = builder.mul(builder.add(row, _WORD(offset)), _WORD(LANES))
        return pointer_to(builder, array, builder.add(first, lane), kind)

    members = builder.load(address(within, _WORD(0), MOST_EDITS + 1), align=4)
    slots = {
        (edits, shift): cgutils.alloca_once_value(builder, members if shift >= 0 else kind(None))
        for edits, shift in product(range(budget + 1), range(-budget, budget + 1))
        if abs(shift) <= edits and abs(excess - shift) <= budget - edits
    }
    with cgutils.for_range(builder, length) as loop:
        symbol = builder.load(builder.gep(data.data, [builder.add(start, loop.index)]))
        row = builder.add(builder.mul(builder.zext(symbol, _WORD), item_length), loop.index)
        shifts = sorted({shift for _, shift in slots})
        matches = {shift: builder.load(address(holders, row, shift), align=4) for shift in shifts}
        before = {state: builder.load(slot) for state, slot in slots.items()}
        after = _step(builder, before, matches)
        for state, items in after.items():
            builder.store(items, slots[state])
        # Any earlier, one item of so many is nearly always still in the running.
        with builder.if_then(builder.icmp_signed(">=", loop.index, _WORD(2 * budget))):
            # For each shift, the state with the most edits takes in the others.
            running = reduce(
                builder.or_, {shift: items for (_, shift), items in after.items()}.values()
            )
            with builder.if_then(builder.not_(_has_bits(builder, running))):
                loop.do_break()
    for edits in range(abs(excess), budget + 1):
        found = builder.load(slots[edits, excess])
        builder.store(found, address(within, _WORD(0), edits), align=4)
    return found


def _has_bits(builder: Any, vector: Any) -> Any:
    folded = call_llvm(builder, f"llvm.vector.reduce.or.v{vector.type.count}i32", _INT, vector)
    return builder.icmp_unsigned("!=", folded, _INT(0))


def _step(builder: Any, before: dict[_State, Any], matches: dict[int, Any]) -> dict[_State, Any]:
    """The states after one more symbol of the query. `before` ascends in edits."""
    after: dict[_State, Any] = {}
    for edits, shift in before:
        items = builder.and_(before[edits, shift], matches[shift])
        substituted, deleted = before.get((edits - 1, shift)), before.get((edits - 1, shift + 1))
        for edited in (substituted, deleted, after.get((edits - 1, shift - 1))):
            items = items if edited is None else builder.or_(items, edited)
        after[edits, shift] = items
    return after
