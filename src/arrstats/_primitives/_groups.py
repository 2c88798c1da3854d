"""Work on the groups of rows that share a code. A code outside ``range(count)`` is in no group."""

import itertools
import math
from collections.abc import Callable
from math import inf, nan

from array_api_compat import device

from arrstats._core._arrays import as_wide, index_dtype, nans
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._distances import measure
from arrstats._primitives._formulas._metrics import EUCLIDEAN
from arrstats._primitives._loops import delayed, invert_permutations, scan

NEUTRAL = {"add": 0.0, "minimum": inf, "maximum": -inf}


def tabulate(codes: Arrays, shape: Shape) -> Array:
    """How often each code occurs, or with two arrays each pair: a table of integers."""
    return count_codes(codes, shape, index_dtype(codes[0]))


@primitive
def count_codes(codes: Arrays, shape: Shape, dtype: DType) -> Array:
    xp, cells = namespace(codes[0]), math.prod(shape)
    cell = xp.zeros_like(codes[0])
    for code, count in zip(codes, shape, strict=True):
        cell = xp.where((cell >= 0) & (code >= 0) & (code < count), cell * count + code, -1)
    starts = group_starts(xp.sort(cell, stable=False), cells)
    return xp.reshape(xp.astype(starts[1:] - starts[:-1], dtype), shape)


@primitive
def order_by_code(codes: Arrays, count: int) -> Array:
    """A stable int32 argsort, in which all codes below 0 tie, and so do all from `count` on."""
    xp = namespace(codes[0])
    return xp.astype(xp.argsort(xp.clip(codes[0], -1, count), stable=True), xp.int32)


def trues_first(mask: Array) -> Array:
    """The int32 places where a vector is true, and then the others, each in their order."""
    xp = namespace(mask)
    return order_by_code((xp.astype(~mask, xp.int32),), 2)


@primitive
def group_moments(arrays: Arrays, dtype: DType) -> Array:
    """Sums over each group of rows ``(x, codes, centres, offsets)``: ``(groups, 2 * p + 1)``.

    They are of each feature's deviations ``x - centres[code] - offsets[code]``, then of their
    squares, and last of their lengths. An offset holds the digits that its centre has no room for.
    """
    x, codes, centres, offsets = arrays
    xp, count = namespace(x), centres.shape[0]
    grouped = (codes >= 0) & (codes < count)
    centres, offsets = (xp.take(a, xp.where(grouped, codes, 0), axis=0) for a in (centres, offsets))
    deviations = xp.where(grouped[:, None], xp.astype(x, dtype) - centres - offsets, 0.0)
    lengths = measure(EUCLIDEAN, deviations, xp.zeros_like(centres[:1, :]))
    terms = xp.concat([deviations, deviations * deviations, lengths[:, None]], axis=1)
    return reduce_groups((terms, codes), count, "add")


@primitive
def reduce_groups(arrays: Arrays, count: int, operation: str) -> Array:
    """Reduce ``(values, codes)`` to ``(count, ...)`` by one of the operations in `NEUTRAL`.

    Sums are pairwise, so their error does not grow with the size of a group.
    """
    values, codes = arrays
    xp, order = namespace(values), namespace(values).argsort(codes)
    codes = xp.take(codes, order)
    runs = running_by_group(xp.take(values, order, axis=0), codes, operation)
    starts = group_starts(codes, count)
    filled = starts[1:] > starts[:-1]
    last = xp.take(runs, xp.where(filled, starts[1:] - 1, 0), axis=0)
    return xp.where(xp.reshape(filled, (-1,) + (1,) * (last.ndim - 1)), last, NEUTRAL[operation])


def running_by_group(values: Array, sorted_codes: Array, operation: str) -> Array:
    """Reduce each value with those before it in its group. No other group can affect the result."""
    xp, n, neutral, codes = (
        namespace(values),
        values.shape[0],
        NEUTRAL[operation],
        sorted_codes[None, :],
    )

    def double(state: Arrays, steps: int) -> tuple[Arrays, None]:
        same = (delayed((codes,), steps, -1) == codes)[..., None]
        earlier = xp.where(same, delayed(state, steps, neutral), neutral)
        return (getattr(xp, operation)(state[0], earlier),), None

    (runs,), _ = scan(
        (xp.reshape(values, (1, n, -1)),), double, [1 << k for k in range((n - 1).bit_length())]
    )
    return xp.reshape(runs, values.shape)


@primitive
def each_group(
    arrays: Arrays, count: int, function: Callable[[Array], Array], shape: Shape
) -> Array:
    """For ``(x, codes)``, wide values of `shape` for each row: its group's ``function(rows)``.

    The rows keep their order. Where shapes must be static, rows of NaN follow them. A row in no
    group gets NaN.
    """
    x, codes = arrays
    xp = namespace(x)
    order = order_by_code((codes,), count)
    starts = [int(start) for start in xp.unstack(group_starts(xp.take(codes, order), count))]
    blank = nans((x.shape[0] - starts[-1] + starts[0], *shape), as_wide(x[:0, ...]))
    spans = [span for span in itertools.pairwise(starts) if span[0] < span[1]]
    results = [function(xp.take(x, order[start:stop], axis=0)) for start, stop in spans]
    results = [blank[: starts[0], ...], *results, blank[starts[0] :, ...]]
    return in_former_order(xp.concat(results), order)


@primitive
def first_copies(arrays: Arrays) -> Array:
    """For each row of a table, the int32 index of the first that equals it. NaN equals nothing."""
    (x,) = arrays
    xp, (n, p) = namespace(x), x.shape
    place = xp.arange(n, device=device(x))

    def sort_by(state: Arrays, column: int) -> tuple[Arrays, None]:
        key = xp.take(x[:, column], state[0])
        return (xp.take(state[0], xp.argsort(key, stable=True)),), None

    (order,), _ = scan((place,), sort_by, list(range(p)))
    rows = xp.take(x, order, axis=0)
    differs = xp.astype(xp.any(rows[1:, :] != rows[:-1, :], axis=1), place.dtype)
    run = xp.cumulative_sum(differs, include_initial=True)
    firsts = xp.take(order, xp.searchsorted(run, run))
    return xp.astype(in_former_order(firsts, order), xp.int32)


def in_former_order(values: Array, order: Array) -> Array:
    """Undo ``take(values, order)``."""
    return namespace(values).take(values, invert_permutations((order[None, :],))[0, :], axis=0)


def group_starts(sorted_codes: Array, count: int) -> Array:
    """Where each group starts, and last where they end."""
    xp = namespace(sorted_codes)
    wanted = xp.arange(count + 1, dtype=sorted_codes.dtype, device=device(sorted_codes))
    return xp.searchsorted(sorted_codes, wanted)


def of_own_group(values: Array, codes: Array, otherwise: float = nan) -> Array:
    """Each row's entry of a vector with one for each group."""
    xp = namespace(values)
    grouped = (codes >= 0) & (codes < values.shape[0])
    return xp.where(grouped, xp.take(values, xp.where(grouped, codes, 0)), otherwise)
