"""A batch of series as rows, of which the degenerate ones are set aside."""

from collections.abc import Callable
from math import nan, prod
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating, as_wide, index_dtype
from arrstats._core._checks import as_axis
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._loops import staged
from arrstats._primitives._samples import along_rows, as_result
from arrstats._primitives._sorted_statistics import kth_in_rows
from arrstats._primitives._sorting import places_in
from arrstats._primitives._units import unit_of


class Series(NamedTuple):
    rows: Array
    """Wide, in units of `unit`. A ramp stands in for a degenerate series, for gradients."""
    unit: Array
    """A column of powers of two near the ranges, so that no power overflows and ties stay ties."""
    usable: Array
    """A column."""

    def centred(self) -> Array:
        xp = namespace(self.rows)
        rows = self.rows - xp.mean(self.rows, axis=1, keepdims=True)
        return rows - xp.mean(rows, axis=1, keepdims=True)  # which takes out the first mean's error

    def or_nan(self, values: Array) -> Array:
        return namespace(values).where(self.usable, values, nan)


def as_series(rows: Array) -> Series:
    xp, rows = namespace(rows), as_wide(rows)
    finite = xp.all(xp.isfinite(rows), axis=1, keepdims=True)
    reach = 0.5 * xp.max(rows, axis=1, keepdims=True) - 0.5 * xp.min(rows, axis=1, keepdims=True)
    usable = finite & (reach > 0)
    reach, wide = xp.where(usable, reach, 1.0), rows.dtype == xp.float64
    unit = unit_of(reach**0.125) ** 8 if wide else unit_of(reach)  # which only spans float32
    if is_traced(usable) or not xp.all(usable):
        rows = xp.where(usable, rows, xp.astype(places_in(rows), rows.dtype))
    return Series(rows / unit, unit, usable)


def over_series(
    compute: Callable[..., Any], y: ArrayLike, axis: int, *options: Any, static: bool = True
) -> tuple[Any, Callable[..., Array]]:
    """``compute(series, *options)``, and a function that gives a result its shape and dtype.

    A result has the rows on its first axis. A column loses its second, unless told to `keep` it.
    Unless `static`, `compute` sees the values that its caller knows.
    """
    y = as_floating(y, "y")
    xp, axis = namespace(y), as_axis(axis, y.ndim)
    batch, rows = y.shape[:axis] + y.shape[axis + 1 :], along_rows(y, axis)
    if 0 in rows.shape:  # a constant stands in
        rows = xp.zeros(tuple(max(size, 1) for size in rows.shape), dtype=y.dtype, device=device(y))

    def shaped(values: Array, keep: bool = False) -> Array:
        values = xp.reshape(values[: prod(batch), ...], batch + values.shape[1:])
        return as_result(values if keep else values[..., 0], y.dtype)

    return staged((rows,), _run, compute, *options) if static else _run(
        (rows,), compute, *options
    ), shaped


def shared(column: Array) -> int | None:
    """The whole number that all rows are known to have, if any. Slices then replace masks."""
    if is_traced(column) or not namespace(column).all(column == column[0, 0]):
        return None
    return int(column[0, 0])


def later(rows: Array, steps: Array, length: int) -> Array:
    """The first `length` of each row from a column of places on. Its last value fills the end."""
    xp, n, start = namespace(rows), rows.shape[1], shared(steps)
    if start is not None and start + length <= n:
        return rows[:, start : start + length]
    steps = xp.astype(xp.where(steps < n, steps, n), index_dtype(rows))
    return kth_in_rows((rows,), places_in(rows)[:length] + steps)


def coordinates(rows: Array, delay: Array, m: int) -> tuple[Array, list[Array]]:
    """A column of the number of points in each row's embedding, and their coordinates."""
    count = rows.shape[1] - (m - 1) * delay
    length = room_for_all(count, rows.shape[1])
    return count, [rows[:, :length], *(later(rows, k * delay, length) for k in range(1, m))]


def room_for_all(count: Array, most: int) -> int:
    """A length that holds a column of counts, and is not 0."""
    return min(max(shared(count) or most, 1), most)


def only_first(count: Array, values: Array, fill: float = 0.0) -> Array:
    """Fill each row beyond its count. The rows are on the first axis, and time on the last."""
    xp, n = namespace(values), values.shape[-1]
    if shared(count) == n:
        return values
    count = xp.reshape(count, (-1,) + (1,) * (values.ndim - 1))
    return xp.where(xp.arange(n, dtype=count.dtype, device=device(count)) < count, values, fill)


def first_true(mask: Array, like: Array) -> Array:
    """A column of each row's first true place, or NaN, in the dtype of `like`."""
    xp = namespace(mask)
    place = xp.argmax(xp.astype(mask, xp.int8), axis=1, keepdims=True)
    return xp.where(xp.any(mask, axis=1, keepdims=True), xp.astype(place, like.dtype), nan)


@np.errstate(all="ignore")
def _run(arrays: Arrays, compute: Callable[..., Any], *options: Any) -> Any:
    return compute(as_series(arrays[0]), *options)
