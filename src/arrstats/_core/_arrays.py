"""Turn data as users hold it into floating arrays of one library."""

import sys
from numbers import Number
from typing import Any

import array_api_compat
import numpy as np
from array_api_compat import device

from arrstats._core._libraries import is_traced, library_of, namespace
from arrstats._core._types import Array, ArrayLike, Arrays, DType, Shape

_FLOAT64 = np.dtype(np.float64)
_NATIVE_FLOATS = frozenset({np.dtype(np.float32), _FLOAT64})


def as_floating(x: ArrayLike, name: str = "x") -> Array:
    """Return `x` as a float32 or float64 array in which every missing entry is NaN."""
    if type(x) is np.ndarray and x.dtype in _NATIVE_FLOATS and x.flags.aligned:
        return x
    if not is_foreign_array(x, name):
        return _as_numpy_floating(x, name)
    xp = namespace(x)
    if x.dtype == xp.float32 or x.dtype == xp.float64:
        return x
    if xp.isdtype(x.dtype, "real floating"):
        return xp.astype(x, xp.float32)
    if not xp.isdtype(x.dtype, ("integral", "bool")):
        raise TypeError(f"{name} must hold real numbers, got dtype {x.dtype}.")
    return xp.astype(x, widest_float(x))


def as_floating_together(**named: ArrayLike) -> Arrays:
    """Return the arguments as floating arrays of one library and dtype."""
    arrays = tuple(map(as_floating, named.values(), named))
    first, *names = named
    for other, name in zip(arrays[1:], names, strict=True):
        check_same_library(arrays[0], other, name, first)
    if all(x.dtype == arrays[0].dtype for x in arrays):
        return arrays
    xp = namespace(arrays[0])
    return tuple(xp.astype(x, xp.float64, copy=False) for x in arrays)


def as_floating_pair(x: ArrayLike, y: ArrayLike) -> Arrays:
    """Return `x` and `y` as floating arrays of one library, shape and dtype."""
    x, y = as_floating_together(x=x, y=y)
    if x.shape != y.shape:
        raise ValueError(f"x and y must have the same shape, got {x.shape} and {y.shape}.")
    return x, y


def as_table(x: Array, name: str = "x") -> Array:
    """A matrix as it is, or a vector as one feature."""
    if x.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (rows, features), got shape {x.shape}.")
    return x if x.ndim == 2 else x[:, None]


def as_parameter(values: ArrayLike, name: str, shape: Shape, x: Array) -> Array:
    """Return an option as a wide array beside `x`. Unlike data, it may come from the host."""
    foreign, values = is_foreign_array(values, name), as_floating(values, name)
    if values.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {values.shape}.")
    xp = namespace(x)
    if not foreign:
        return xp.asarray(values, dtype=widest_float(x), device=device(x))
    check_same_library(x, values, name)
    return xp.astype(values, widest_float(x), copy=False)


def require(valid: Array, values: Array, rule: str) -> Array:
    """Return `values` if all are valid, and else raise. Under a trace, the others become NaN."""
    xp = namespace(values)
    if is_traced(valid):
        return xp.where(valid, values, np.nan)
    if not xp.all(valid):
        got = f", got {float(values[~valid][0]):g}" if valid.ndim else ""
        raise ValueError(f"{rule}{got}.")
    return values


def check_broadcast(where: str, /, **shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        got = " and ".join(map(str, shapes.values()))
        raise ValueError(f"{' and '.join(shapes)} must broadcast{where}, got {got}.") from None


def check_same_library(x: Array, other: Array, name: str, first: str = "x") -> None:
    ours, theirs = library_of(x).name, library_of(other).name
    if ours != theirs:
        raise TypeError(
            f"{first} and {name} must come from one array library, got {ours} and {theirs}. "
            "Convert one of them; lists and data frames count as numpy."
        )
    # JAX places its own operands, and they may have no device yet.
    if ours != "jax" and x.device != other.device:
        raise ValueError(
            f"{first} and {name} must be on one device, got {x.device} and {other.device}."
        )


def is_foreign_array(x: ArrayLike, name: str) -> bool:
    """Whether `x` is an array that NumPy must not convert."""
    if isinstance(x, np.ndarray | np.generic):
        return False
    if array_api_compat.is_dask_array(x):
        raise TypeError(f"{name} must be in memory, got a Dask array. Call its compute() first.")
    return bool(array_api_compat.is_array_api_obj(x))


def is_column_major(x: Array) -> bool:
    strides = getattr(x, "strides", None)
    return strides is not None and abs(strides[0]) < abs(strides[-1])


def widest_float(like: Array) -> DType:
    """float64, unless the device of `like` has none, as in JAX's 32-bit mode."""
    if type(like) is np.ndarray:
        return _FLOAT64
    info = namespace(like).__array_namespace_info__()
    floats = info.dtypes(kind="real floating", device=device(like))
    return floats.get("float64", floats["float32"])


def index_dtype(like: Array) -> DType:
    """int64, or int32 in JAX's 32-bit mode."""
    if type(like) is np.ndarray:
        return np.dtype(np.intp)
    return (
        namespace(like).__array_namespace_info__().default_dtypes(device=device(like))["indexing"]
    )


def as_wide(x: Array) -> Array:
    """`x` in the widest floating dtype of its device."""
    return namespace(x).astype(x, widest_float(x), copy=False)


def nans(shape: tuple[int, ...], like: Array) -> Array:
    return namespace(like).full(shape, np.nan, dtype=like.dtype, device=device(like))


def as_numpy(x: ArrayLike, name: str) -> tuple[Array, Array | None]:
    """Return `x` as a NumPy array, and a mask of missing entries that are not plain NaN."""
    try:
        array = np.asarray(x)
    except ValueError as error:
        raise ValueError(f"{name} must be rectangular: {error}") from error
    missing = np.ma.getmaskarray(x) if _is_masked(x) else None
    if array.dtype == object:
        absent = np.asarray(np.frompyfunc(is_missing, 1, 1)(array), dtype=bool)
        missing = absent if missing is None else missing | absent
    return array, missing


def _as_numpy_floating(x: ArrayLike, name: str) -> Array:
    array, missing = as_numpy(x, name)
    narrow = array.dtype.name in ("float16", "bfloat16", "float32")
    if not narrow and array.dtype.kind not in "biufO":
        raise TypeError(f"{name} must hold real numbers, got dtype {array.dtype}.")
    if missing is not None:
        array = np.where(missing, np.nan, array)
    if array.dtype == object:
        for kind in set(map(type, array.flat)):
            if not issubclass(kind, Number | np.bool) or issubclass(kind, complex):
                raise TypeError(f"{name} must hold real numbers, got a {kind.__name__}.")
    return np.require(array, np.float32 if narrow else np.float64, "A")


def _is_masked(x: ArrayLike) -> bool:
    return "numpy.ma" in sys.modules and isinstance(x, np.ma.MaskedArray)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)
