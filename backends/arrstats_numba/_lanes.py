"""`Lanes`: a SIMD vector that numba treats as a number, so formulas run on eight series at once.

Lanes live in flat arrays, `LANES` elements to a row. Loops over a series carry a dependency
from sample to sample, which no compiler vectorises; across series there is none.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

LANES = 8
_INDEX, _WORD = ir.IntType(32), ir.IntType(64)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


MASK, DOUBLES = Lanes(types.boolean), Lanes(types.float64)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = ir.IntType(1) if kind == MASK else manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


def common(*kinds: Any) -> Any:
    """The type that mixed lanes and scalars are converted to."""
    lanes = [kind for kind in kinds if isinstance(kind, Lanes)]
    return max(lanes, key=lambda kind: getattr(kind.dtype, "bitwidth", 0), default=types.float64)


def convert(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    if not isinstance(target, Lanes):
        return context.cast(builder, value, source, target)
    vector = context.get_value_type(target)
    if not isinstance(source, Lanes):
        scalar = context.cast(builder, value, source, target.dtype)
        return _shuffle(
            builder, builder.insert_element(vector(None), scalar, _INDEX(0)), [0] * LANES
        )
    if source == target:
        return value
    return (builder.fpext if target == DOUBLES else builder.fptrunc)(value, vector)


def _shuffle(builder: Any, a: Any, picks: list[int], b: Any = None) -> Any:
    return builder.shuffle_vector(a, b or a, ir.VectorType(_INDEX, len(picks))(picks))


def _define(function: Any, emit: Callable[..., Any], result: Any = None) -> None:
    @type_callable(function)
    def typing(context: Any) -> Any:
        return lambda a, b: (result or common(a, b)) if isinstance(common(a, b), Lanes) else None

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Number)
    @lower_builtin(function, Lanes, types.Boolean)
    @lower_builtin(function, types.Number, Lanes)
    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = common(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(convert(context, builder, v, source, kind) for v, source in pairs))


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _arithmetic(_instruction))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), MASK)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)


@type_callable(operator.neg)
def _type_negation(context: Any) -> Any:
    return lambda a: a if isinstance(a, Lanes) else None


@lower_builtin(operator.neg, Lanes)
def _negate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.fneg(values[0])


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    """A pointer to `width` elements of a contiguous array of any shape, from a flat index."""
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in (index, builder.add(index, _WORD(width - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    element = builder.gep(array.data, [index])
    vector = ir.VectorType(context.get_data_type(kind.dtype), width)
    return element if width == 1 else builder.bitcast(element, vector.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The lanes that start at a flat index."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address(context, builder, array, values[0], values[1], LANES), align=1)

    return Lanes(array.dtype)(array, types.int64), emit


@intrinsic
def element(typing: Any, array: Any, index: Any) -> Any:
    """The element at a flat index, as a float64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = builder.load(address(context, builder, array, values[0], values[1], 1))
        return context.cast(builder, value, array.dtype, types.float64)

    return types.float64(array, types.int64), emit


@intrinsic
def put(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a scalar at a flat index."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = address(context, builder, array, values[0], values[1], 1)
        builder.store(context.cast(builder, values[2], value, array.dtype), place)

    return types.void(array, types.int64, value), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write lanes, or a scalar to every lane, from a flat index on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = convert(context, builder, values[2], value, Lanes(array.dtype))
        builder.store(
            vector, address(context, builder, array, values[0], values[1], LANES), align=1
        )

    return types.void(array, types.int64, value), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring a flat index into the second level of cache. It may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.gep(context.make_array(array)(context, builder, values[0]).data, values[1:])
        place = builder.bitcast(place, cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [place.type, _INDEX, _INDEX, _INDEX])
        callee = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(callee, [place, _INDEX(0), _INDEX(2), _INDEX(1)])

    return types.void(array, types.int64), emit


@register_jitable
def empty_rows(rows: int, dtype: Any) -> Any:
    """Room for `rows` lanes, none of which straddles two cache lines."""
    room = np.empty((rows + 2) * LANES, dtype)
    start = -np.int64(room.ctypes.data) % 64 // room.itemsize
    return room[start : start + rows * LANES]


@intrinsic
def widen(typing: Any, value: Any) -> Any:
    """Lanes of float64 from lanes or a scalar; or a tuple of them from a tuple."""
    many = isinstance(value, types.BaseTuple)
    result = types.UniTuple(DOUBLES, len(value)) if many else DOUBLES

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not many:
            return convert(context, builder, values[0], value, DOUBLES)
        items = zip(cgutils.unpack_tuple(builder, values[0]), value, strict=True)
        widened = [convert(context, builder, item, kind, DOUBLES) for item, kind in items]
        return context.make_tuple(builder, result, widened)

    return result(value), emit


@intrinsic
def load_fields(typing: Any, array: Any, index: Any, step: Any, like: Any) -> Any:
    """A tuple of the type of `like`, whose items lie `step` elements apart."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _fields(context, builder, array, values[0], values[1], values[2], like)
        return context.make_tuple(builder, like, [builder.load(p, align=1) for p in places])

    return like(array, types.int64, types.int64, like), emit


@intrinsic
def store_fields(typing: Any, array: Any, index: Any, step: Any, fields: Any) -> Any:
    """Write the items of a tuple `step` elements apart."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _fields(context, builder, array, values[0], values[1], values[2], fields)
        for item, place in zip(cgutils.unpack_tuple(builder, values[3]), places, strict=True):
            builder.store(item, place, align=1)

    return types.void(array, types.int64, types.int64, fields), emit


def _fields(
    context: Any, builder: Any, kind: Any, array: Any, index: Any, step: Any, fields: Any
) -> list[Any]:
    width = LANES if isinstance(fields.dtype, Lanes) else 1
    indices = (builder.add(index, builder.mul(step, _WORD(k))) for k in range(len(fields)))
    return [address(context, builder, kind, array, index, width) for index in indices]


@intrinsic
def gather(typing: Any, array: Any, rows: Any) -> Any:
    """Each lane's element from its own row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = builder.fptosi(values[1], ir.VectorType(_INDEX, LANES))
        result = context.get_value_type(signature.return_type)(None)
        for lane in range(LANES):
            row = builder.zext(builder.extract_element(whole, _INDEX(lane)), _WORD)
            index = builder.add(builder.mul(row, _WORD(LANES)), _WORD(lane))
            element = builder.load(address(context, builder, array, values[0], index, 1))
            result = builder.insert_element(result, element, _INDEX(lane))
        return result

    return Lanes(array.dtype)(array, rows), emit


@intrinsic
def move(typing: Any, source: Any, start: Any, target: Any, end: Any) -> Any:
    """Copy one element, from one flat index to another."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = address(context, builder, source, values[0], values[1], 1)
        # Still a plain load, but one that LLVM does not turn into a slow gather or scatter.
        element = builder.load_atomic(place, "monotonic", source.dtype.bitwidth // 8)
        builder.store(element, address(context, builder, target, values[2], values[3], 1))

    return types.void(source, types.int64, target, types.int64), emit


@intrinsic
def transpose(typing: Any, source: Any, starts: Any, target: Any, ends: Any) -> Any:
    """Copy a square block, transposed. `starts` and `ends` are the flat indices of its rows."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def places(kind: Any, array: Any, indices: Any) -> list[Any]:
            flat = cgutils.unpack_tuple(builder, indices)
            return [address(context, builder, kind, array, index, LANES) for index in flat]

        rows = [builder.load(place, align=1) for place in places(source, *values[:2])]
        for bit in (1, 2, 4):  # swap this bit between the row's number and the column's
            low = [LANES + k - bit if k & bit else k for k in range(LANES)]
            picks = {0: low, bit: [k + bit for k in low]}
            rows = [
                _shuffle(builder, rows[k & ~bit], picks[k & bit], rows[k | bit])
                for k in range(LANES)
            ]
        for row, place in zip(rows, places(target, *values[2:]), strict=True):
            builder.store(row, place, align=1)

    indices = types.UniTuple(types.int64, LANES)
    return types.void(source, indices, target, indices), emit


@intrinsic
def add_lanes(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _halve(builder, values[0], builder.fadd)

    return lanes.dtype(lanes), emit


@intrinsic
def lane_bits(typing: Any, mask: Any) -> Any:
    """A word with a bit for each lane, the first lowest."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), _WORD)

    return types.int64(MASK), emit


@intrinsic
def join_lanes(typing: Any, fields: Any, largest: Any) -> Any:
    """The sum or else the largest of the lanes, for each item of a tuple."""
    result = types.UniTuple(types.float64, len(fields))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def join(a: Any, b: Any) -> Any:
            larger = builder.select(builder.fcmp_ordered(">", a, b), a, b)
            return builder.select(values[1], larger, builder.fadd(a, b))

        items = cgutils.unpack_tuple(builder, values[0])
        return context.make_tuple(builder, result, [_halve(builder, v, join) for v in items])

    return result(fields, types.boolean), emit


def _halve(builder: Any, lanes: Any, join: Callable[[Any, Any], Any]) -> Any:
    for half in (4, 2, 1):
        lanes = join(*(_shuffle(builder, lanes, [*range(k, k + half)]) for k in (0, half)))
    return builder.extract_element(lanes, _INDEX(0))
