"""The namespace that formulas get inside CPU kernels. It serves both lanes and scalars."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import int32

from arrstats_numba._lanes import DOUBLES, LANES, MASK, Lanes, common, convert

__all__ = ["abs", "any", "astype", "ceil", "floor", "int32", "isnan", "ones_like", "sqrt", "where"]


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
