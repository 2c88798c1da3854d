"""What the references of window primitives share.

A window primitive takes arrays shaped ``(outer, n, inner)``, so that any axis of a contiguous
array can be the middle one without a copy. It slides along that axis with ``window <= n``, and
gives NaN where a window has fewer than `min_count` valid samples.
"""

from collections.abc import Callable
from math import nan

from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._loops import delayed, map_range


def valid_counts(series: Arrays, window: int) -> Array:
    """The number of complete samples in each window, as integers, which do not round."""
    xp = namespace(series[0])
    valid = ~(xp.isnan(series[0]) | xp.isnan(series[-1]))
    seen = xp.cumulative_sum(xp.astype(valid, xp.int32), axis=1, dtype=xp.int32)
    return seen - delayed((seen,), window, 0)


def finished(result: Array, series: Arrays, window: int, min_count: int) -> Array:
    """`result` in the input's dtype, with NaN where a window has too few valid samples."""
    xp = namespace(result)
    enough = valid_counts(series, window) >= min_count
    enough = xp.reshape(enough, enough.shape + (1,) * (result.ndim - 3))
    return xp.where(enough, xp.astype(result, series[0].dtype, copy=False), nan)


def map_windows(
    function: Callable[..., Array], series: Arrays, window: int, *, step: int = 1, cost: int = 1
) -> Array:
    """Apply `function` to blocks of windows, as matrices with a window in each row.

    Samples outside the series are NaN. With `step`, a row holds that many consecutive windows,
    and `function` returns a column for each. It may use `cost` times the memory of its input.
    """
    xp = namespace(series[0])
    outer, n, inner = series[0].shape
    starts = -(-n // step)
    length = window - 1 + starts * step

    def flatten(x: Array) -> Array:
        rows = xp.reshape(xp.permute_dims(x, (0, 2, 1)), (outer * inner, n))
        before, after = (
            xp.full((outer * inner, width), nan, dtype=x.dtype, device=device(x))
            for width in (window - 1, starts * step - n)
        )
        return xp.reshape(xp.concat([before, rows, after], axis=1), (-1,))

    flat = [flatten(x) for x in series]
    offsets = xp.arange(window - 1 + step, device=device(series[0]))

    def apply(index: Array) -> Array:
        places = (index // starts * length + index % starts * step)[:, None] + offsets
        rows = (xp.reshape(xp.take(x, xp.reshape(places, (-1,))), places.shape) for x in flat)
        return function(*rows)

    result = map_range(series, apply, outer * inner * starts, cost * offsets.shape[0])
    extra = result.shape[1 if step == 1 else 2 :]
    result = xp.reshape(result, (outer, inner, starts * step, *extra))
    return xp.moveaxis(result[:, :, :n, ...], 1, 2)
