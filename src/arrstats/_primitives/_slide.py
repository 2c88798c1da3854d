"""The one place that handles axes, memory order, several windows and empty input."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import array_api_extra as xpx
from array_api_compat import device

from arrstats._core._arrays import is_column_major, nans
from arrstats._core._checks import as_axis
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, Shape
from arrstats._core._window import Sizes, WindowLike, as_min_count, as_sizes
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._summary import Reduction
from arrstats._primitives._loops import staged
from arrstats._primitives._window_reduce import window_reduce

Compute = Callable[..., Array]


def slide(
    compute: Compute,
    series: Arrays,
    window: WindowLike,
    axis: int,
    min_count: int | None,
    rate: float | None,
    *options: Any,
    extra: Shape = (),
) -> Array:
    """Check the common arguments, and run ``compute(series, window, min_count, *options)``.

    `compute` gets non-empty ``(outer, n, inner)`` arrays and one window, in samples. It returns
    that shape, followed by the axes `extra`. Options must be hashable.
    """
    sizes = as_sizes(window, rate)
    if min_count is not None:
        min_count = as_min_count(min_count, sizes)
    axis = as_axis(axis, series[0].ndim)
    return staged(series, _each_window, compute, sizes, axis, min_count, options, extra)


def reduced(
    series: Arrays, window: int, min_count: int, reduction: Reduction, parameters: Values = ()
) -> Array:
    """The `compute` of a statistic that is one reduction."""
    return window_reduce(series, min(window, series[0].shape[1]), min_count, reduction, parameters)


def stacked[T](
    function: Callable[[T], Array], values: Sequence[T], shape: Shape, like: Array
) -> Array:
    """Put each ``function(value)``, of the given shape, on a new last axis."""
    xp = namespace(like)
    # Allocated first, so that a result too large for memory fails before any work is done.
    result = xp.empty((len(values), *shape), dtype=like.dtype, device=device(like))
    for index, value in enumerate(values):
        result = xpx.at(result)[index, ...].set(function(value), xp=xp)
    return xp.moveaxis(result, 0, -1)


def _each_window(
    series: Arrays,
    compute: Compute,
    sizes: Sizes,
    axis: int,
    min_count: int | None,
    options: tuple[Any, ...],
    extra: Shape,
) -> Array:
    x = series[0]
    shape = x.shape
    if not isinstance(sizes, int):
        rest = axis, min_count, options, extra
        return stacked(
            lambda size: _each_window(series, compute, size, *rest), sizes, shape + extra, x
        )
    needed = min_count or sizes
    if needed > shape[axis] or 0 in shape:
        return nans(shape + extra, x)
    xp = namespace(x)
    if len(shape) > 1 and is_column_major(x):  # its transpose needs no copy
        flip = tuple(reversed(range(len(shape))))
        series = tuple([xp.permute_dims(a, flip) for a in series])
        result = _along(series, compute, sizes, flip[axis], needed, options, extra)
        return xp.permute_dims(result, flip + tuple(range(len(shape), result.ndim)))
    return _along(series, compute, sizes, axis, needed, options, extra)


def _along(
    series: Arrays,
    compute: Compute,
    window: int,
    axis: int,
    min_count: int,
    options: tuple[Any, ...],
    extra: Shape,
) -> Array:
    shape = series[0].shape
    if len(shape) == 1:  # indexing costs a fraction of a reshape
        series = tuple([x[None, :, None] for x in series])
        return compute(series, window, min_count, *options)[0, :, 0, ...]
    xp = namespace(series[0])
    folded = prod(shape[:axis]), shape[axis], prod(shape[axis + 1 :])
    series = tuple([xp.reshape(x, folded) for x in series])
    return xp.reshape(compute(series, window, min_count, *options), shape + extra)
