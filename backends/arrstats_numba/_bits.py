"""Bit operations on 64-bit words."""

from typing import Any

from llvmlite import ir
from numba import int64
from numba.core import cgutils
from numba.extending import intrinsic

_WORD = ir.IntType(64)


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return int64(int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def bit_length(typing: Any, word: Any) -> Any:
    """As `int.bit_length`, of the word read as unsigned."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(_WORD(64), builder.ctlz(values[0], cgutils.false_bit))

    return int64(int64), emit


@intrinsic
def select_bit(typing: Any, word: Any, k: Any) -> Any:
    """The position of the k-th set bit, counting from 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits, rank = values
        if "+bmi2" in context.codegen().magic_tuple()[2]:
            shape = ir.FunctionType(_WORD, [_WORD, _WORD])
            deposit = cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.bmi.pdep.64")
            chosen = builder.call(deposit, [builder.shl(_WORD(1), rank), bits])
            return builder.cttz(chosen, cgutils.false_bit)
        position = _WORD(0)
        for step in (32, 16, 8, 4, 2, 1):
            further = builder.add(position, _WORD(step))
            below = builder.and_(bits, builder.sub(builder.shl(_WORD(1), further), _WORD(1)))
            fits = builder.icmp_signed("<=", builder.ctpop(below), rank)
            position = builder.select(fits, further, position)
        return position

    return int64(int64, int64), emit
