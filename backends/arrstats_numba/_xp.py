"""The namespace that formulas get inside CPU kernels. It serves both lanes and scalars."""

from math import factorial, log, log1p
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import int32

from arrstats_numba._compile import inlined
from arrstats_numba._lanes import DOUBLES, LANES, MASK, Lanes, common, convert

__all__ = [
    "abs",
    "any",
    "astype",
    "ceil",
    "exp",
    "floor",
    "int32",
    "isnan",
    "log1p",
    "ones_like",
    "sqrt",
    "where",
]

# log(2) in two parts, of which the first has few enough digits for exact multiples.
_LOG_2 = 0.6931471803691238, 1.9082149292705877e-10
_PER_LOG_2 = 1 / log(2)
_EXP_SERIES = tuple(1 / factorial(k) for k in range(13, -1, -1))


def _llvm_function(name: str) -> Any:
    def apply(typing: Any, x: Any) -> Any:
        kind = common(x)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            suffix = f"v{LANES}f{kind.dtype.bitwidth}" if isinstance(kind, Lanes) else "f64"
            shape = ir.FunctionType(values[0].type, [values[0].type])
            callee = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.{suffix}")
            return builder.call(callee, values)

        return kind(kind), emit

    return intrinsic(apply)


abs, ceil, floor, sqrt = map(_llvm_function, ("fabs", "ceil", "floor", "sqrt"))


@intrinsic
def where(typing: Any, condition: Any, a: Any, b: Any) -> Any:
    kind = common(a, b)
    if condition == MASK and not isinstance(kind, Lanes):
        kind = Lanes(kind)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = zip(values[1:], (a, b), strict=True)
        return builder.select(values[0], *(convert(context, builder, *o, kind) for o in options))

    return kind(condition, a, b), emit


@intrinsic
def isnan(typing: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fcmp_unordered("uno", values[0], values[0])

    return (MASK if isinstance(x, Lanes) else types.boolean)(x), emit


@intrinsic
def any(typing: Any, condition: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = ir.IntType(LANES if condition == MASK else 1)
        return builder.icmp_unsigned("!=", builder.bitcast(values[0], bits), bits(0))

    return types.boolean(condition), emit


@intrinsic
def ones_like(typing: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return convert(context, builder, ir.DoubleType()(1), types.float64, x)

    return x(x), emit


@intrinsic
def astype(typing: Any, x: Any, dtype: Any) -> Any:
    """A mask as whole numbers. Lanes hold those as float64, in which they are exact."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(DOUBLES)
        return builder.select(values[0], vector([1.0] * LANES), vector([0.0] * LANES))

    return DOUBLES(MASK, dtype), emit


@inlined
def exp(x: Any) -> Any:
    """Of lanes that are not positive, to within rounding. LLVM's own takes one lane at a time."""
    x = where(x < -746.0, -746.0, x)
    doublings = floor(x * _PER_LOG_2 + 0.5)
    rest = x - doublings * _LOG_2[0] - doublings * _LOG_2[1]
    value = ones_like(x) * _EXP_SERIES[0]
    for k in range(1, len(_EXP_SERIES)):
        value = value * rest + _EXP_SERIES[k]
    return value * _power_of_two(doublings + 64.0) * 2.0**-64  # in two steps, to reach subnormals


@intrinsic
def _power_of_two(typing: Any, exponent: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        doubles, words = values[0].type, ir.VectorType(ir.IntType(64), LANES)
        # Adding 2 ** 52 leaves a whole number in the lowest bits.
        biased = builder.fadd(values[0], doubles([2.0**52 + 1023] * LANES))
        bits = builder.shl(builder.bitcast(biased, words), words([52] * LANES))
        return builder.bitcast(bits, doubles)

    return DOUBLES(DOUBLES), emit
